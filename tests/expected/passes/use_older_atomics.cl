
#line 1 "kernel.cl"
void f(global int *n) { atomic_add(n, 1); }
