/* Splitting of an NDRange whose work-groups the driver rejects into up to eight launches. */
#include "range_splitting.h"

#include <string.h>

int clport_has_local_size(const clport_range *range, const size_t size[3])
{
    for (cl_uint axis = 0; axis < 3; axis++)
        if (size[axis] != (axis < range->dimensions ? range->local_size[axis] : 1))
            return 0;
    return 1;
}

void clport_shrink_groups(clport_range *range, cl_kernel kernel, cl_device_id device)
{
    clport_range group = clport_with_group_limit(*range, (size_t)-1);
    memcpy(group.global_size, range->local_size, sizeof group.global_size);
    clport_choose_local_size(&group, kernel, device);
    memcpy(range->local_size, group.local_size, sizeof range->local_size);
}

int clport_is_local_size_supported(const clport_range *range, cl_kernel kernel, cl_device_id device)
{
    clport_range shrunk = *range;
    clport_shrink_groups(&shrunk, kernel, device);
    return memcmp(shrunk.local_size, range->local_size, sizeof shrunk.local_size) == 0;
}

int clport_needs_range_splitting(const clport_range *range, const clport_kernel *kernel,
                                 const clport_kernel_instance *instance, cl_device_id device)
{
    int is_uniform = 1;
    for (cl_uint axis = 0; axis < range->dimensions; axis++) {
        if (!range->local_size[axis] || !range->global_size[axis])
            return 0;
        is_uniform &= range->global_size[axis] % range->local_size[axis] == 0;
    }
    if (kernel->plan->work_group_dependence == CLPORT_GROUPS_FIXED ||
        (instance->required_group_size[0] && !clport_has_local_size(range, instance->required_group_size)))
        return 0;
    if (!is_uniform)
        return kernel->program->allows_non_uniform;
    return kernel->plan->work_group_dependence != CLPORT_GROUPS_SHARED &&
           !clport_is_local_size_supported(range, instance->kernel, device);
}

void clport_append_id_emulation_options(clport_text *options, const clport_range *range,
                                        clport_work_group_dependence dependence)
{
    if (dependence == CLPORT_GROUPS_FREE)
        return;
    clport_append_format(options, " -D" CLPORT_ID_EMULATION_MACRO "=%d", dependence == CLPORT_GROUPS_SHARED);
    for (unsigned axis = 0; axis < 3; axis++)
        clport_append_format(options, " -DCLPORT_GROUP_%u=%zu -DCLPORT_OFFSET_%u=%zu", axis,
                             axis < range->dimensions ? range->local_size[axis] : 1, axis,
                             axis < range->dimensions ? range->global_offset[axis] : 0);
}

unsigned clport_split_range(const clport_range *range, clport_work_group_dependence dependence,
                            clport_range sub_ranges[8])
{
    unsigned count = 0;
    for (unsigned edges = 0; edges < 1u << range->dimensions; edges++) {
        clport_range sub_range = *range;
        for (cl_uint axis = 0; axis < range->dimensions; axis++) {
            size_t size = range->global_size[axis], remainder = size % range->local_size[axis];
            int is_edge = edges >> axis & 1;
            sub_range.global_size[axis] = is_edge ? remainder : size - remainder;
            sub_range.local_size[axis] = is_edge ? remainder : range->local_size[axis];
            sub_range.global_offset[axis] = dependence != CLPORT_GROUPS_FREE
                                                ? size - 1
                                                : range->global_offset[axis] + (is_edge ? size - remainder : 0);
        }
        if (clport_multiply_sizes(sub_range.global_size, sub_range.dimensions))
            sub_ranges[count++] = sub_range;
    }
    return count;
}
