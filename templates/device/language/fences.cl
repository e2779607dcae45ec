// Replaces a fence with memory_order_relaxed, which has no effect.

static inline void clport_relaxed_fence(cl_mem_fence_flags flags)
{
}
