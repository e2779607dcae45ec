// Each C11 function, in both spaces, in helpers and in structs. No result depends on who comes first.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 zero:int32 zero:uint32 zero:float32 zero:int32
// size: 192 / 48
typedef atomic_uint Counter;
typedef struct { Counter seen; atomic_flag taken; } Tally;

void count(Counter *counter, memory_order order) { atomic_fetch_add_explicit(counter, 1, order); }
void multiply(volatile atomic_uint *product, uint factor) {
    uint old = atomic_load_explicit(product, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(product, &old, (old | 1) * factor, memory_order_relaxed, memory_order_relaxed)) {}
}

kernel void k(global const int *in, global atomic_int *ints, global Counter *uints, global atomic_float *floats, global int *out) {
    local Tally tally;
    local atomic_float most;
    local int expected[48];
    int i = get_global_id(0), l = get_local_id(0), v = in[i];
    if (l == 0) {
        atomic_init(&tally.seen, 5);
        atomic_init(&most, -1e9f);
        atomic_flag_clear(&tally.taken);
    }
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    count(&tally.seen, memory_order_acq_rel);
    count(uints, memory_order_relaxed);
    multiply(uints + 1, 2 * v + 1);
    atomic_fetch_sub(ints, v);
    atomic_fetch_min(ints + 1, v);
    atomic_fetch_max_explicit(uints + 2, v, memory_order_relaxed, memory_scope_device);
    atomic_fetch_or(uints + 3, 1u << (v & 15));
    atomic_fetch_xor(ints + 2, v);
    if (!atomic_flag_test_and_set(&tally.taken)) atomic_fetch_add(ints + 3, 1);
    atomic_fetch_add(floats, (float)v);
    atomic_fetch_sub_explicit(floats + 1, 0.5f, memory_order_release);
    atomic_fetch_min(floats + 2, (float)v);
    atomic_fetch_max(&most, (float)v);

    global atomic_int *own = ints + 16 + i;
    atomic_store(own, v);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_work_group);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_relaxed, memory_scope_device);
    int exchanged = atomic_exchange(own, v + 1) + atomic_fetch_and(own, 0x3c);
    expected[l] = i % 2 ? (v + 1) & 0x3c : -1;
    bool swapped = atomic_compare_exchange_strong(own, &expected[l], 999);
    atomic_store(floats + 16 + i, 1.5f * v);
    float kept = 1.5f * v;
    swapped ^= !atomic_compare_exchange_strong(floats + 16 + i, &kept, atomic_load(floats + 16 + i) + 1);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    vstore4((int4)(exchanged, swapped, expected[l], atomic_load(&tally.seen) + (int)atomic_load(&most)), i, out);
}
