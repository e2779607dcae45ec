/* The NDRange of a launch. */
#include "range.h"

#include "common.h"
#include "device_info.h"
#include "errors.h"
#include "text.h"

clport_range clport_range_3d(size_t x, size_t y, size_t z)
{
    clport_range range = {3, {x, y, z}, {0, 0, 0}, {0, 0, 0}, 0};
    return range;
}

clport_range clport_range_2d(size_t x, size_t y)
{
    clport_range range = clport_range_3d(x, y, 1);
    range.dimensions = 2;
    return range;
}

clport_range clport_range_1d(size_t x)
{
    clport_range range = clport_range_3d(x, 1, 1);
    range.dimensions = 1;
    return range;
}

clport_range clport_with_local_size(clport_range range, size_t x, size_t y, size_t z)
{
    range.local_size[0] = x;
    range.local_size[1] = y;
    range.local_size[2] = z;
    return range;
}

clport_range clport_with_offset(clport_range range, size_t x, size_t y, size_t z)
{
    range.global_offset[0] = x;
    range.global_offset[1] = y;
    range.global_offset[2] = z;
    return range;
}

clport_range clport_with_group_limit(clport_range range, size_t limit)
{
    range.group_limit = limit;
    return range;
}

/* Return the maximum work-group size of `kernel` on `device`, or 1 if the query fails. */
static inline size_t clport_get_max_group_size(cl_kernel kernel, cl_device_id device)
{
    size_t limit = 1;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    return limit;
}

void clport_choose_local_size(clport_range *range, cl_kernel kernel, cl_device_id device)
{
    size_t axis_limits[16] = {1, 1, 1};
    size_t remaining_items = clport_min_size(range->group_limit, clport_get_max_group_size(kernel, device));
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof axis_limits, axis_limits, NULL);
    for (cl_uint axis = 0; axis < range->dimensions; axis++) {
        size_t size = clport_min_size(clport_min_size(remaining_items, axis_limits[axis]), range->global_size[axis]);
        while (size > 1 && range->global_size[axis] % size)
            size--;
        range->local_size[axis] = size ? size : 1;
        remaining_items /= range->local_size[axis];
    }
}

size_t clport_multiply_sizes(const size_t *sizes, cl_uint count)
{
    size_t product = 1;
    for (cl_uint axis = 0; axis < count; axis++)
        product *= sizes[axis];
    return product;
}

/* Append `label` and the first `count` elements of `sizes` to `text`, separated by " x ". */
static inline void clport_append_sizes(clport_text *text, const char *label, const size_t *sizes, cl_uint count)
{
    for (cl_uint axis = 0; axis < count; axis++)
        clport_append_format(text, "%s%zu", axis ? " x " : label, sizes[axis]);
}

cl_int clport_explain_launch_failure(const clport_range *range, const size_t required_group_size[3], cl_kernel kernel,
                                     clport_sequence *sequence, cl_int code)
{
    clport_text *message = &sequence->message;
    cl_device_id device = NULL;
    if (clport_get_queue_device(sequence, &device))
        return code;
    clport_set_error(message, code, "the launch was refused");
    clport_append_sizes(message, "; the global size is ", range->global_size, range->dimensions);
    if (range->local_size[0]) {
        clport_append_sizes(message, " and the local size ", range->local_size, range->dimensions);
        clport_append_format(message, "; the kernel's groups hold at most %zu",
                             clport_get_max_group_size(kernel, device));
    }
    if (required_group_size[0])
        clport_append_sizes(message, ", and must be ", required_group_size, 3);
    cl_ulong used_size = 0, total_size = clport_get_device_integer(device, CL_DEVICE_LOCAL_MEM_SIZE);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used_size, &used_size, NULL);
    if (used_size > total_size)
        clport_append_format(message, "; it takes %zu bytes of local memory, and the device has %zu", (size_t)used_size,
                             (size_t)total_size);
    return clport_prefix_device_name(message, device, code);
}
