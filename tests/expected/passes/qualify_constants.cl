
#line 1 "kernel.cl"
constant const int table[] = {3, 1, 4};
