"""Saves what gputools' image functions give, to the file that is named. It knows nothing of clport."""

import sys

import gputools
import numpy as np
from gputools import OCLArray, OCLImage
from gputools.convolve.convolve import convolve

random = np.random.default_rng(0)
plane = random.uniform(0, 1, (24, 32)).astype(np.float32)
volume = random.uniform(0, 1, (8, 12, 16)).astype(np.float32)
counts = (volume * 1000).astype(np.uint16)
matrix = np.identity(4) + np.pad(random.uniform(-0.2, 0.2, (3, 4)), [(0, 1), (0, 0)])


def resample_images():
    """With these sizes no sample falls on the edge between two pixels, where either may be the nearest."""
    image = OCLImage.empty((6, 8, 22), np.float32)
    image.copy_image_resampled(OCLImage.from_array(volume))
    array = OCLArray.empty((8, 6, 10), np.float32)
    array.copy_image_resampled(image)
    return array.get()


results = {
    "scale": gputools.scale(volume, (1.5, 0.7, 2)),
    "scale uint16": gputools.scale(counts, 2, interpolation="nearest"),
    "affine": gputools.affine(volume, matrix),
    "rotate": gputools.rotate(volume, (1, 1, 0), 0.4, mode="edge"),
    "shift": gputools.shift(volume, (1.25, -2, 3), interpolation="nearest"),
    "map_coordinates": gputools.map_coordinates(plane, random.uniform(-2, 30, (2, 200))),
    "geometric_transform": gputools.geometric_transform(plane, "c0*.7f+1,c1+.3f*c0", plane.shape),
    "nlm2": gputools.denoise.nlm2(plane, 0.3),
    "nlm3": gputools.denoise.nlm3(volume, 0.3, 1, 1),
    "bilateral2": gputools.denoise.bilateral2(plane, 2, 0.5),
    "bilateral3": gputools.denoise.bilateral3(volume, 1, 0.5),
    "convolve": convolve(volume, volume[:3, :3, :3]),
    "convolve_spatial2": gputools.convolve_spatial2(plane, random.uniform(0, 1, (2, 2, 3, 3))),
    "copy_image_resampled": resample_images(),
}
np.savez(sys.argv[1], image_type=type(OCLImage.from_array(plane)).__module__, **results)
