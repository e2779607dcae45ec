/* Conversion of a color to a pixel by the rules of OpenCL C, without libm. */
#ifndef CLPORT_LAUNCH_COLOR_ENCODING_H
#define CLPORT_LAUNCH_COLOR_ENCODING_H

#include "../os/compiler.h"
#include "image_formats.h"
#include "opencl.h"

/*
 * Return `channel` converted to `bit_count` bits of `type`, by way of sRGB if `is_srgb`. `channel` holds the bits of a
 * float, or for an integer type that is not normalized those of an int or a uint.
 */
CLPORT_FUNCTION cl_uint clport_encode_channel(const clport_channel_type *type, unsigned bit_count, int is_srgb,
                                              cl_uint channel);

/*
 * Convert `color` to `format` and store it at `pixel`. `color` is as clEnqueueFillImage takes it: four channels, or one
 * float for a depth image.
 */
CLPORT_FUNCTION void clport_encode_color(cl_image_format format, const void *color, char *pixel);

#endif /* CLPORT_LAUNCH_COLOR_ENCODING_H */
