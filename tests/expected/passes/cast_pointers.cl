
#line 1 "kernel.cl"
ulong f(ulong8 v) { private ulong *p = (private ulong *)(&v); return *p; }
