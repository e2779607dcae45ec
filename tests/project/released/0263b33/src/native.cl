kernel void main(global int *x) { *x = work_group_reduce_add(*x); }
