
#line 1 "kernel.cl"
constant int table[] = {3, 1, 4};
#line 1 "kernel.cl"
int f(int i) { return table[i]; }
