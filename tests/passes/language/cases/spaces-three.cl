// A helper that walks a pointer, reached directly and through another, with all three spaces in one expression.
// target: cl1.2
// options: -cl-std=CL2.0
// args: buf:int32 zero:int32 zero:float32
// size: 192 / 48
int sum_of(const int *first, const int *end) { int sum = 0; while (first != end) sum += *first++; return sum; }
int pair(const int *p) { return sum_of(p, p + 2); }
void record(atomic_float *total, int v) { atomic_fetch_add_explicit(total, v, memory_order_relaxed, memory_scope_device); }

kernel void k(global const int *in, global int *out, global atomic_float *totals) {
    local int tile[96];
    size_t i = get_global_id(0), l = get_local_id(0);
    int own[3] = {in[i], 2, 3};
    tile[l] = tile[48 + l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = pair(in + i) + work_group_scan_inclusive_add(pair(tile + l)) + sum_of(own, own + 3);
    record(totals + (in[i] & 3), out[i]);
}
