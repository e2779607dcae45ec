// Work-item ids and work-group sizes. Dimensions that a launch does not use have the size 1 and the id 0.

static inline size_t clport_get_local_linear_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static inline size_t clport_get_global_linear_id(void)
{
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

// Only the last work-group can be smaller than the enqueued size. A launcher that emulates non-uniform work-
// groups supplies that size.
static inline size_t clport_get_enqueued_local_size(uint dimension)
{
#ifdef CLPORT_WHOLE_GROUPS
    return clport_host_group(dimension);
#else
    size_t group_id = get_group_id(dimension);
    size_t group_start = get_global_id(dimension) - get_global_offset(dimension) - get_local_id(dimension);
    return group_id ? group_start / group_id : get_local_size(dimension);
#endif
}

// Returns the number of work-items in this work-group.
static inline uint clport_get_work_group_size(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
