global int counter = STEP;
kernel void total(global T *x) { *x = work_group_reduce_add(*x) * 3 + sub_group_reduce_add(counter++); }
