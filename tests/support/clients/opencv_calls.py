"""Saves the results of OpenCV calls that it runs through OpenCL. Usage: opencv_calls.py FILE.npz"""

import sys

import cv2
import numpy as np

assert cv2.ocl.useOpenCL(), "OpenCV found no device"
to_device = cv2.UMat
noise = np.random.default_rng(0).integers(0, 255, (96, 128), np.uint8)
picture = cv2.GaussianBlur(noise, (5, 5), 0)
moved, doubles, points = np.roll(picture, 1, 1), picture / 7.0, np.float32([[[40, 40], [70, 50]]])
results = {
    "blur": cv2.GaussianBlur(to_device(picture), (5, 5), 1.2),
    "resize": cv2.resize(to_device(picture), (75, 51)),
    "flow": cv2.calcOpticalFlowPyrLK(
        to_device(picture), to_device(moved), to_device(points), None, maxLevel=1
    )[0],
    "double multiply": cv2.multiply(to_device(doubles), to_device(doubles)),
    "double exp": cv2.exp(to_device(doubles / 9)),
    "double sum": to_device(np.float64([cv2.sumElems(to_device(doubles))[0]])),
}
np.savez(sys.argv[1], **{name: result.get() for name, result in results.items()})
