
#ifndef CLPORT_HAS_atomic_fetch_add_global_float_4DB730B0
#define CLPORT_HAS_atomic_fetch_add_global_float_4DB730B0
static inline float clport_atomic_fetch_add_global_float(volatile global atomic_float *object, float value, memory_order order, memory_scope scope)
{
    float old = atomic_load_explicit(object, memory_order_relaxed, scope);
    while (!atomic_compare_exchange_weak_explicit(object, &old, old + value, order, memory_order_relaxed, scope))
        continue;
    return old;
}
#endif

#line 1 "kernel.cl"
void f(global atomic_float *sum) { clport_atomic_fetch_add_global_float(sum, 1.0f, memory_order_seq_cst, memory_scope_device); }
