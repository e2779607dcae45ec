// Emulates the ids and sizes of the NDRange that the host enqueued, when that runs as several sub-ranges or
// in smaller work-groups. A launcher prepends this to a program, and defines the host's local size and
// offset. Each sub-range's global offset is the host's global size minus one, so one build serves every
// global size. Even parameters have a prefix, as the host's -D options apply here.

// Returns the host's local size. Stored outputs call this function by name.
size_t clport_host_group(uint clport_dim)
{
    return clport_dim == 0 ? CLPORT_GROUP_0 : clport_dim == 1 ? CLPORT_GROUP_1 : clport_dim == 2 ? CLPORT_GROUP_2 : 1;
}

size_t clport_get_host_global_offset(uint clport_dim)
{
    return clport_dim == 0 ? CLPORT_OFFSET_0 : clport_dim == 1 ? CLPORT_OFFSET_1 : clport_dim == 2 ? CLPORT_OFFSET_2 : 0;
}

size_t clport_get_host_global_size(uint clport_dim)
{
    return get_global_offset(clport_dim) + 1;
}

// Returns this sub-range's first index in the host's NDRange. One that is smaller than a work-group is at the
// end.
size_t clport_get_sub_range_start(uint clport_dim)
{
    if (get_global_size(clport_dim) < clport_host_group(clport_dim))
        return clport_get_host_global_size(clport_dim) - get_global_size(clport_dim);
    return 0;
}

// Returns the work-item's index in the host's NDRange, without the global offset.
size_t clport_get_host_index(uint clport_dim)
{
    return clport_get_sub_range_start(clport_dim) + (get_global_id(clport_dim) - get_global_offset(clport_dim));
}

size_t clport_get_host_global_id(uint clport_dim)
{
    return clport_get_host_global_offset(clport_dim) + clport_get_host_index(clport_dim);
}

size_t clport_get_host_num_groups(uint clport_dim)
{
    return get_global_offset(clport_dim) / clport_host_group(clport_dim) + 1;
}

// With CLPORT_WHOLE_GROUPS, the compiler must be able to prove that the result is uniform in a work-group.
size_t clport_get_host_group_id(uint clport_dim)
{
    if (CLPORT_WHOLE_GROUPS)
        return clport_get_sub_range_start(clport_dim) / clport_host_group(clport_dim) + get_group_id(clport_dim);
    return clport_get_host_index(clport_dim) / clport_host_group(clport_dim);
}

size_t clport_get_host_local_id(uint clport_dim)
{
    return CLPORT_WHOLE_GROUPS ? get_local_id(clport_dim) : clport_get_host_index(clport_dim) % clport_host_group(clport_dim);
}

size_t clport_get_host_local_size(uint clport_dim)
{
    return min(get_global_size(clport_dim), clport_host_group(clport_dim));
}

#undef get_global_offset
#undef get_global_size
#undef get_global_id
#undef get_num_groups
#undef get_group_id
#undef get_local_id
#undef get_local_size
#define get_global_offset clport_get_host_global_offset
#define get_global_size clport_get_host_global_size
#define get_global_id clport_get_host_global_id
#define get_num_groups clport_get_host_num_groups
#define get_group_id clport_get_host_group_id
#define get_local_id clport_get_host_local_id
#define get_local_size clport_get_host_local_size
#define reqd_work_group_size(x, y, z)
#define __reqd_work_group_size__(x, y, z)

#if __OPENCL_C_VERSION__ >= 200
#undef get_enqueued_local_size
#undef get_global_linear_id
#undef get_local_linear_id
#undef get_enqueued_num_sub_groups
#define get_enqueued_local_size clport_host_group
#define get_global_linear_id() \
    ((clport_get_host_index(2) * get_global_size(1) + clport_get_host_index(1)) * get_global_size(0) + clport_get_host_index(0))
#define get_local_linear_id() \
    ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#define get_enqueued_num_sub_groups() \
    ((CLPORT_GROUP_0 * CLPORT_GROUP_1 * CLPORT_GROUP_2 - 1) / get_max_sub_group_size() + 1)
#endif
