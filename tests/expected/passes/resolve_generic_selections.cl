
#line 1 "kernel.cl"
float f(float x) { return fabs(x); }
