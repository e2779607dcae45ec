// The usual reduction: one value for each sub-group in a short table, which the first sub-group then folds.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 zero:int32
// size: 192 / 16
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void k(global const int *in, global int *out) {
    local int partial[4];
    uint lane = get_sub_group_local_id();
    int sum = sub_group_reduce_add(in[get_global_id(0)]);
    if (lane == 0) partial[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        sum = sub_group_reduce_add(lane < get_num_sub_groups() ? partial[lane] : 0);
        sum += sub_group_shuffle(sum, get_sub_group_size() - 1);
        if (lane == 0) out[get_group_id(0)] = sum;
    }
}
