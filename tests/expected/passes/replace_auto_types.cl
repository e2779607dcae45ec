
#line 1 "kernel.cl"
void f(global float *image, int y) { global float *row = image + y; *row = 0; }
