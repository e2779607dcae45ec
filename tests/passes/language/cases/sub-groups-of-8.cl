// A declared size, so every result is that of the original. The last sub-group has only four work-items.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 zero:int32
// size: 88 / 44
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
int pair_sum(int v) { return v + sub_group_shuffle_xor(v, 1); }

__attribute__((intel_reqd_sub_group_size(8), work_group_size_hint(44, 1, 1)))
kernel void k(global const int *in, global int *out) {
    int v = in[get_global_id(0)];
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    out += 32 * get_global_id(0);
    *out++ = lane + 100 * size + 10000 * get_sub_group_id();
    *out++ = get_num_sub_groups() + 100 * get_max_sub_group_size() + 10000 * get_enqueued_num_sub_groups();
    for (int round = 0; round < 2; round++) *out++ = pair_sum(v + round);
    *out++ = sub_group_reduce_add(v);
    *out++ = sub_group_scan_inclusive_min((uint)v);
    *out++ = sub_group_scan_exclusive_max(v);
    *out++ = as_int(sub_group_scan_exclusive_min((float)v));
    *out++ = sub_group_broadcast((long)v, 3);
    *out++ = !sub_group_all(v > -80) + 2 * !sub_group_any(v > 80);
    int up = sub_group_shuffle_up(v, 2), down = sub_group_shuffle_down(v, 1);
    *out++ = (lane >= 2 ? up : 0) + (lane + 1 < size ? 3 * down : 0);
    uint4 ballot = sub_group_ballot(v > 0 || lane == 2);
    *out++ = ballot.x & get_sub_group_le_mask().x;
    *out++ = sub_group_ballot_inclusive_scan(ballot) + 100 * sub_group_ballot_exclusive_scan(ballot);
    *out++ = sub_group_ballot_find_lsb(ballot) + 100 * !sub_group_inverse_ballot(ballot);
    *out++ = get_sub_group_eq_mask().x + 256 * get_sub_group_lt_mask().x;
    *out++ = sub_group_broadcast_first(v) + 1000 * !sub_group_non_uniform_all_equal(v > -80);
    *out++ = sub_group_clustered_reduce_add(v, 4);
    *out++ = sub_group_non_uniform_scan_exclusive_and(v);
    *out++ = sub_group_non_uniform_reduce_xor((short)v);
    *out++ = sub_group_broadcast((int4)(v, 1, 2 * v, 3), 1).z;
}
