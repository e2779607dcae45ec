// Helpers that are called with each space, through prototypes, results and further helpers.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 buf:int32
// size: 192 / 48
int total(const int *values, int count), twice(const int *values);
static inline const int *larger(const int *a, const int *b) { return *a > *b ? a : b; }
void copy(int *to, const generic int *from) { to[0] = from[0]; vstore2(vload2(0, from + 1), 0, to + 1); }
void advance(const int **cursor) { ++*cursor; }
int unused(int *p) { return twice(p); }

kernel void k(global const int *in, global int *out) {
    local int tile[48 * 3];
    int mine[3];
    size_t i = get_global_id(0), l = get_local_id(0);
    copy(mine, in + i);
    copy(tile + 3 * l, mine);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int *near = &tile[(3 * l + 7) % 140], *far = in + 2 * i, count = 3, *own = mine;
    advance(&near);
    advance(&far);
    copy(out + 4 * i, near);
    out[4 * i + 3] = twice(far) + twice(near) + total(own, count) + *larger(near, near + 1) + larger(far, in)[1];
}

int total(const int *values, int count) {
    int sum = 0;
    for (int steps = 0, *v = (int *)values; v < values + count; v++, steps++) sum += *v * steps;
    return sum;
}
int twice(const int *values) { return 2 * total(values, 2); }
