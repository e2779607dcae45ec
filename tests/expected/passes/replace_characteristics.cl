
#line 1 "kernel.cl"
int f(void) { return 3 - (-1021); }
