// Right for every sub-group size, with control flow that differs between sub-groups.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 zero:int32
// size: 192 / 48
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
int butterfly(int v) {
    for (uint mask = 1; mask < get_sub_group_size(); mask *= 2) v += sub_group_shuffle_xor(v, mask);
    return v;
}

kernel void k(global const int *in, global int *out) {
    int v = in[get_global_id(0)], lane = get_sub_group_local_id();
    global int *sums = out + 8 * get_group_id(0);
    int sum = sub_group_any(v > 90) ? sub_group_reduce_add(v) : butterfly(v);
    if (lane == 0) atomic_add(sums, sum);
    int before = sub_group_scan_exclusive_add(v);
    if (lane == get_sub_group_size() - 1) atomic_add(sums + 1, before + v);
    uint positive = sub_group_ballot_bit_count(sub_group_ballot(v > 0));
    if (sub_group_elect()) atomic_add(sums + 2, positive);
    atomic_add(sums + 3, sub_group_shuffle(v, (lane + 1) % get_sub_group_size()));
    atomic_max(sums + 4, sub_group_scan_exclusive_max(v) < v ? v : 0);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
    atomic_add(sums + 5, sub_group_broadcast(lane, 0) + (get_sub_group_id() < get_num_sub_groups()));
}
