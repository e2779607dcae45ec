
#ifndef CLPORT_HAS_get_local_linear_id_CE6CC2F1
#define CLPORT_HAS_get_local_linear_id_CE6CC2F1
static inline size_t clport_get_local_linear_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
#endif

#ifndef CLPORT_HAS_get_sub_group_local_id_of_32_A9164EEE
#define CLPORT_HAS_get_sub_group_local_id_of_32_A9164EEE
static inline uint clport_get_sub_group_local_id_of_32(void)
{
    return clport_get_local_linear_id() % 32;
}
#endif

#ifndef CLPORT_HAS_get_work_group_size_B9D65844
#define CLPORT_HAS_get_work_group_size_B9D65844
// Returns the number of work-items in this work-group.
static inline uint clport_get_work_group_size(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
#endif

#ifndef CLPORT_HAS_get_sub_group_id_of_32_C75CC34D
#define CLPORT_HAS_get_sub_group_id_of_32_C75CC34D
static inline uint clport_get_sub_group_id_of_32(void)
{
    return clport_get_local_linear_id() / 32;
}
#endif

#ifndef CLPORT_HAS_get_sub_group_size_of_32_D37364EB
#define CLPORT_HAS_get_sub_group_size_of_32_D37364EB
static inline uint clport_get_sub_group_size_of_32(void)
{
    return min(32u, clport_get_work_group_size() - clport_get_sub_group_id_of_32() * 32);
}
#endif

#ifndef CLPORT_HAS_sub_group_broadcast_int_of_32_3F5F53EF
#define CLPORT_HAS_sub_group_broadcast_int_of_32_3F5F53EF
// All work-items of the work-group must call this together.
static inline int clport_sub_group_broadcast_int_of_32(int value, uint source_lane, local void *scratch)
{
    uint lane = clport_get_sub_group_local_id_of_32(), count = clport_get_sub_group_size_of_32();
    local int *lanes = (local int *)scratch + (clport_get_local_linear_id() - lane);
    lanes[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint source = source_lane;
    int result = lanes[source < count ? source : lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}
#endif

#line 1 "kernel.cl"
kernel void k(global int *x, local uint *clport_lanes) { x[get_global_id(0)] = clport_sub_group_broadcast_int_of_32(*x, 0, clport_lanes); }
