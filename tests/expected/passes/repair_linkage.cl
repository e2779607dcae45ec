
#line 1 "kernel.cl"
static inline int twice(int x) { return 2 * x; }
