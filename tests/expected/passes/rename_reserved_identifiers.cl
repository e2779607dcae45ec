
#line 1 "kernel.cl"
int f(int generic_) { return generic_; }
