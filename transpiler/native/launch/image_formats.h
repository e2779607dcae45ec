/* The channel orders and channel types of image formats. */
#ifndef CLPORT_LAUNCH_IMAGE_FORMATS_H
#define CLPORT_LAUNCH_IMAGE_FORMATS_H

#include "../os/compiler.h"
#include "opencl.h"

#include <stddef.h>

/* A cl_channel_order and its channels in memory order. */
typedef struct clport_channel_order {
    cl_uint code;
    const char *channels; /* a letter for each stored channel; x is padding */
    int is_srgb;
} clport_channel_order;

/* A cl_channel_type and its representation. */
typedef struct clport_channel_type {
    cl_uint code;
    char kind; /* i, u or f */
    unsigned char size, is_normalized;
    unsigned char packed_bits[4]; /* from the highest channel down; zeros if each has its own word */
} clport_channel_type;

/* Return the description of the channel order of `format`, or NULL if it is unknown. */
CLPORT_FUNCTION const clport_channel_order *clport_find_channel_order(cl_image_format format);

/* Return the description of the channel type of `format`, or NULL if it is unknown. */
CLPORT_FUNCTION const clport_channel_type *clport_find_channel_type(cl_image_format format);

/* Return the size in bytes of a pixel of `format`, or 0 if OpenCL does not define that format. */
CLPORT_FUNCTION size_t clport_get_pixel_size(cl_image_format format);

/* Return `format` as lowered kernels take it: the channel order in the upper 16 bits and the type in the lower. */
CLPORT_FUNCTION cl_uint clport_encode_format(cl_image_format format);

#endif /* CLPORT_LAUNCH_IMAGE_FORMATS_H */
