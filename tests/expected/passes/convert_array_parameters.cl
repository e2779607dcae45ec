
#line 1 "kernel.cl"
int f(int *a) { return a[0]; }
