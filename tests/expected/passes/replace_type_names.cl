
#line 1 "kernel.cl"
unsigned long f(void) { return 1UL << 40; }
