
#line 1 "kernel.cl"
void show(size_t size) { printf("%4lu", (long)(size_t)(size)); }
