
#line 1 "kernel.cl"
kernel void k(global float *x) { float sum = x[0]; x[0] = sum * x[1]; }
