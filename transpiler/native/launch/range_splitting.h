/* Splitting of an NDRange whose work-groups the driver rejects into up to eight launches. */
#ifndef CLPORT_LAUNCH_RANGE_SPLITTING_H
#define CLPORT_LAUNCH_RANGE_SPLITTING_H

#include "../os/compiler.h"
#include "kernel.h"
#include "opencl.h"
#include "plan.h"
#include "range.h"
#include "text.h"

#include <stddef.h>

/* Return whether the local size of `range` is `size`, where unused dimensions are 1. */
CLPORT_FUNCTION int clport_has_local_size(const clport_range *range, const size_t size[3]);

/* Give `range` the largest local size that divides its current one and that `kernel` supports on `device`. */
CLPORT_FUNCTION void clport_shrink_groups(clport_range *range, cl_kernel kernel, cl_device_id device);

/* Return whether the local size of `range` is within the limits of `kernel` on `device`. */
CLPORT_FUNCTION int clport_is_local_size_supported(const clport_range *range, cl_kernel kernel, cl_device_id device);

/*
 * Return whether `device` rejected a launch of `instance` because of the work-groups of `range`, although the original
 * `kernel` may have accepted them.
 */
CLPORT_FUNCTION int clport_needs_range_splitting(const clport_range *range, const clport_kernel *kernel,
                                                 const clport_kernel_instance *instance, cl_device_id device);

/*
 * Append to `options` the macros that `clport_get_id_emulation_source` needs for `range`. Append nothing if
 * `dependence` says that the kernel cannot observe its work-groups.
 */
CLPORT_FUNCTION void clport_append_id_emulation_options(clport_text *options, const clport_range *range,
                                                        clport_work_group_dependence dependence);

/*
 * Split `range` into the non-empty uniform `sub_ranges` for a kernel with `dependence`, and return their number. The
 * full work-groups come first, and then those at each edge. The first has the largest work-groups, so it fails if any
 * does.
 */
CLPORT_FUNCTION unsigned clport_split_range(const clport_range *range, clport_work_group_dependence dependence,
                                            clport_range sub_ranges[8]);

#endif /* CLPORT_LAUNCH_RANGE_SPLITTING_H */
