
#line 1 "kernel.cl"
kernel void k(global int *x) { local int count;
#line 1 "kernel.cl"
if (*x) { count = 0; } }
