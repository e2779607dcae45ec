
#line 1 "kernel.cl"
typedef struct { uint y[768]; } Curve;
kernel void k(global const uchar *clport_arguments, global uint *out) { global const Curve *curve = (global const Curve *)(clport_arguments + 0); *out = (*curve).y[1]; }
