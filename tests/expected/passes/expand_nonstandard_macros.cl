
#line 1 "kernel.cl"

int f(int x) { return max(x, 7); }
