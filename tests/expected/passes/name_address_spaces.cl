
#line 1 "kernel.cl"
float first_global(global const float *v) { return v[0]; }

#line 1 "kernel.cl"
float first_local(local const float *v) { return v[0]; }
#line 2 "kernel.cl"
kernel void k(global float *x, local float *t) { *x = first_global(x) + first_local(t); }
