// Functions, types and calls that come from macros, and a branch that is not taken.
// target: cl1.2
// options: -cl-std=CL2.0 -DELEMENT=int
// args: buf:int32 buf:int32
// size: 192 / 48
#define POINTER(type) type *
#define DEFINE_SUM(type) type sum_##type(const type *p) { return p[0] + p[1]; }
#define PEEK(p) peek(p)
#define SWAP(a, b) do { ELEMENT *left = &(a), *right = &(b), kept = *left; *left = *right; *right = kept; } while (0)
DEFINE_SUM(int)
ELEMENT peek(POINTER(ELEMENT) p) {
#ifdef NEVER
    return p[1];
#else
    return p[0]; // This comment is in each clone.
#endif
}

kernel void k(global int *in, global int *out) {
    local int tile[96];
    size_t i = get_global_id(0), l = get_local_id(0);
    int mine = 1;
    tile[2 * l] = tile[2 * l + 1] = in[i];
    SWAP(mine, tile[2 * l]);
    SWAP(out[i], mine);
    out[i] += mine + PEEK(in + i) + 2 * PEEK(tile + 2 * l) + sum_int(in + i) + 3 * sum_int(tile + 2 * l);
}
