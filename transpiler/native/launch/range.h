/* The NDRange of a launch. */
#ifndef CLPORT_LAUNCH_RANGE_H
#define CLPORT_LAUNCH_RANGE_H

#include "../os/compiler.h"
#include "opencl.h"
#include "sequence.h"

#include <stddef.h>

/* The sizes and the offset of a launch. */
typedef struct clport_range {
    cl_uint dimensions;
    size_t global_size[3], global_offset[3];
    size_t local_size[3]; /* zeros: the kernel's required size if it has one, or else any */
    size_t group_limit;   /* without a local size, the maximum work-items per group, or 0 */
} clport_range;

/* Return a range with the global size `x` by `y` by `z`. */
CLPORT_FUNCTION clport_range clport_range_3d(size_t x, size_t y, size_t z);

/* Return a range with the global size `x` by `y`. */
CLPORT_FUNCTION clport_range clport_range_2d(size_t x, size_t y);

/* Return a range with the global size `x`. */
CLPORT_FUNCTION clport_range clport_range_1d(size_t x);

/* Return `range` with the local size `x` by `y` by `z`. */
CLPORT_FUNCTION clport_range clport_with_local_size(clport_range range, size_t x, size_t y, size_t z);

/* Return `range` with the global offset `x`, `y`, `z`. */
CLPORT_FUNCTION clport_range clport_with_offset(clport_range range, size_t x, size_t y, size_t z);

/*
 * Return `range` with a local size that the launch chooses to divide the global size, within `limit` work-items and the
 * limits of the kernel and the device.
 */
CLPORT_FUNCTION clport_range clport_with_group_limit(clport_range range, size_t limit);

/*
 * Set the local size of `range` within its `group_limit` and the limits of `kernel` on `device`. Each axis in turn
 * takes the largest divisor of its global size that still fits, x first, since neighbors along x share cache lines.
 */
CLPORT_FUNCTION void clport_choose_local_size(clport_range *range, cl_kernel kernel, cl_device_id device);

/* Return the product of the first `count` elements of `sizes`. */
CLPORT_FUNCTION size_t clport_multiply_sizes(const size_t *sizes, cl_uint count);

/*
 * Set the message of `sequence` for a launch of `kernel` that failed with `code`, and return `code`. The message gives
 * `range`, any `required_group_size`, and the relevant limits of the device.
 */
CLPORT_FUNCTION cl_int clport_explain_launch_failure(const clport_range *range, const size_t required_group_size[3],
                                                     cl_kernel kernel, clport_sequence *sequence, cl_int code);

#endif /* CLPORT_LAUNCH_RANGE_H */
