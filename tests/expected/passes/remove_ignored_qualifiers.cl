
#line 1 "kernel.cl"
kernel void k(global int *x, int n) {}
