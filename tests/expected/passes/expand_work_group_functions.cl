
#ifndef CLPORT_HAS_get_local_linear_id_CE6CC2F1
#define CLPORT_HAS_get_local_linear_id_CE6CC2F1
static inline size_t clport_get_local_linear_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}
#endif

#ifndef CLPORT_HAS_work_group_broadcast_int_6F5EE789
#define CLPORT_HAS_work_group_broadcast_int_6F5EE789
static inline int clport_work_group_broadcast_int(int value, size_t x, local void *scratch)
{
    local int *shared = (local int *)scratch;
    if (clport_get_local_linear_id() == x)
        *shared = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = *shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}
#endif

#line 1 "kernel.cl"
kernel void k(global int *x, local uint *clport_scratch) { *x = clport_work_group_broadcast_int(*x, 0, clport_scratch); }
