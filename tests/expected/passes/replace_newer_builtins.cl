
#ifndef CLPORT_HAS_ctz_int_FD9151EB
#define CLPORT_HAS_ctz_int_FD9151EB
static inline int clport_ctz_int(int value)
{
    uint x = as_uint(value), trailing = ~x & (x - (uint)1);
    x = (uint)32 - clz(trailing);
    return as_int(x);
}
#endif

#line 1 "kernel.cl"
int f(int x) { return clport_ctz_int(x); }
