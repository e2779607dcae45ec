
#line 1 "kernel.cl"
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global int *x) {}
