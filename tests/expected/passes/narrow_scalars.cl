
#line 1 "kernel.cl"
uchar4 f(uchar4 bytes) { return bytes + (uchar)1; }
