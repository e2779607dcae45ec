/* Copies of a region of pixels between images, buffers and host memory. */
#ifndef CLPORT_LAUNCH_REGION_COPY_H
#define CLPORT_LAUNCH_REGION_COPY_H

#include "../os/compiler.h"
#include "opencl.h"
#include "sequence.h"

#include <stddef.h>

/* The source or destination of a copy. As in OpenCL, the layers of a 1D array count as rows here. */
typedef struct clport_copy_endpoint {
    cl_mem memory;
    int is_image;
    size_t origin[3];                      /* in an image */
    size_t offset, row_pitch, slice_pitch; /* in a buffer, as bytes */
} clport_copy_endpoint;

/* The size of a copy in pixels, and that of a pixel in bytes. */
typedef struct clport_copy_extent {
    size_t region[3];
    size_t pixel_size;
} clport_copy_extent;

/* Return the size in bytes of `extent` without padding. */
CLPORT_FUNCTION size_t clport_get_extent_size(const clport_copy_extent *extent);

/* Return the endpoint for `extent` stored without padding at `offset` in `buffer`. */
CLPORT_FUNCTION clport_copy_endpoint clport_make_packed_endpoint(cl_mem buffer, size_t offset,
                                                                 const clport_copy_extent *extent);

/* Return whether `endpoint` is a buffer with padding between the rows or slices of `extent`. */
CLPORT_FUNCTION int clport_has_padding(const clport_copy_endpoint *endpoint, const clport_copy_extent *extent);

/* The host's side of a transfer. A pitch of 0 means no padding. */
typedef struct clport_host_transfer {
    char *data;
    size_t row_pitch, slice_pitch;
    int is_source;
    cl_bool blocking;
} clport_host_transfer;

/*
 * Append commands to `sequence` that transfer `extent` between `endpoint` and `host`, in the direction that `host`
 * gives.
 */
CLPORT_FUNCTION cl_int clport_transfer_region(const clport_copy_endpoint *endpoint, const clport_copy_extent *extent,
                                              clport_host_transfer host, clport_sequence *sequence);

/*
 * Append commands to `sequence` that copy `extent` from `source` to `destination`. A staging buffer is created in
 * `context` if one is an image and the other has padding.
 */
CLPORT_FUNCTION cl_int clport_copy_region(cl_context context, const clport_copy_endpoint *source,
                                          const clport_copy_endpoint *destination, const clport_copy_extent *extent,
                                          clport_sequence *sequence);

/*
 * Append commands to `sequence` that fill `extent` at `destination` with `pixel`. They copy from a buffer in `context`
 * that holds one slice, since clEnqueueFillBuffer takes no pitches and OpenCL 1.1 has no fill commands.
 */
CLPORT_FUNCTION cl_int clport_fill_region(cl_context context, clport_copy_endpoint destination,
                                          clport_copy_extent extent, const char *pixel, clport_sequence *sequence);

#endif /* CLPORT_LAUNCH_REGION_COPY_H */
