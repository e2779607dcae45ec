
#line 1 "kernel.cl"
int f(float x) { return x != 0 ? 1 : 2; }
