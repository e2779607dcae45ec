
#ifndef CLPORT_HAS_half_790EF295
#define CLPORT_HAS_half_790EF295
// The bits of an IEEE 754 binary16 number.
typedef ushort clport_half;
#endif

#ifndef CLPORT_HAS_half_from_float_079EB947
#define CLPORT_HAS_half_from_float_079EB947
static inline clport_half clport_half_from_float(float x)
{
    clport_half bits;
    vstore_half_rte(x, 0, (private half *)&bits);
    return bits;
}
#endif

#ifndef CLPORT_HAS_half_to_float_41671E9C
#define CLPORT_HAS_half_to_float_41671E9C
static inline float clport_half_to_float(clport_half x)
{
    return vload_half(0, (const private half *)&x);
}
#endif

#ifndef CLPORT_HAS_half_mul_3B0742CD
#define CLPORT_HAS_half_mul_3B0742CD
static inline clport_half clport_half_mul(clport_half x, clport_half y)
{
    return clport_half_from_float(clport_half_to_float(x) * clport_half_to_float(y));
}
#endif

#line 1 "kernel.cl"
kernel void k(global clport_half *x) { x[0] = clport_half_mul(x[0], x[1]); }
