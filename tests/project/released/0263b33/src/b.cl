int twice(int);
kernel void k(global int *x) { *x = twice(*x); }
