// Linear ids and work-group functions in three dimensions, in a helper, a macro and a loop.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 buf:int32
// size: 10 6 4 / 5 3 2
#define MEAN(x) (work_group_reduce_add(x) / (int)(get_enqueued_local_size(0) * get_enqueued_local_size(1)))
int rank(void);
int centred(int v) { return v - MEAN(v) + rank(); }
int rank(void) { return work_group_scan_exclusive_add(1); }

kernel void k(global const int *in, global int *out) {
    size_t i = get_global_linear_id();
    int v = in[i];
    for (int round = 0; round < 3; round++)
        v = centred(v) + work_group_broadcast(v, round, 2, 1) + work_group_reduce_min(work_group_scan_inclusive_max(v));
    out[4 * i] = v;
    out[4 * i + 1] = get_local_linear_id();
    out[4 * i + 2] = !work_group_any(in[i] > 95) + 2 * !work_group_all(in[i] > -96);
    out[4 * i + 3] = MEAN(2.0f * v) > 0;
}
