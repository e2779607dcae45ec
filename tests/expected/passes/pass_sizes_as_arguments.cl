
#line 1 "kernel.cl"
kernel void k(read_only image2d_t in, global int *out, int8 in_layout) { *out = in_layout.s0; }
