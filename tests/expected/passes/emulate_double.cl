
#ifndef CLPORT_HAS_double_7FE640E1
#define CLPORT_HAS_double_7FE640E1
// The bits of an IEEE 754 binary64 number.
typedef ulong clport_double;
#endif

#define CLPORT_DOUBLE_SIGN 0x8000000000000000UL

#ifndef CLPORT_HAS_double_fabs_1EE7F224
#define CLPORT_HAS_double_fabs_1EE7F224
static inline clport_double clport_double_fabs(clport_double x)
{
    return x & ~CLPORT_DOUBLE_SIGN;
}
#endif

#define CLPORT_DOUBLE_INFINITY 0x7FF0000000000000UL

#ifndef CLPORT_HAS_double_isnan_99432335
#define CLPORT_HAS_double_isnan_99432335
static inline int clport_double_isnan(clport_double x)
{
    return clport_double_fabs(x) > CLPORT_DOUBLE_INFINITY;
}
#endif

#ifndef CLPORT_HAS_double_isunordered_CFF5E64A
#define CLPORT_HAS_double_isunordered_CFF5E64A
static inline int clport_double_isunordered(clport_double x, clport_double y)
{
    return clport_double_isnan(x) | clport_double_isnan(y);
}
#endif

#ifndef CLPORT_HAS_double_isordered_6B274A62
#define CLPORT_HAS_double_isordered_6B274A62
static inline int clport_double_isordered(clport_double x, clport_double y)
{
    return !clport_double_isunordered(x, y);
}
#endif

#ifndef CLPORT_HAS_double_signbit_7248F7E0
#define CLPORT_HAS_double_signbit_7248F7E0
static inline int clport_double_signbit(clport_double x)
{
    return (int)(x >> 63);
}
#endif

#ifndef CLPORT_HAS_double_to_ordered_integer_5670CAE9
#define CLPORT_HAS_double_to_ordered_integer_5670CAE9
// Returns an integer that is ordered as the doubles are. Both zeros map to 0.
static inline long clport_double_to_ordered_integer(clport_double x)
{
    long magnitude = (long)clport_double_fabs(x);
    return clport_double_signbit(x) ? -magnitude : magnitude;
}
#endif

#ifndef CLPORT_HAS_double_isless_1D46D050
#define CLPORT_HAS_double_isless_1D46D050
static inline int clport_double_isless(clport_double x, clport_double y)
{
    return clport_double_isordered(x, y) & (clport_double_to_ordered_integer(x) < clport_double_to_ordered_integer(y));
}
#endif

#ifndef CLPORT_HAS_double_negate_F3B8565B
#define CLPORT_HAS_double_negate_F3B8565B
static inline clport_double clport_double_negate(clport_double x)
{
    return x ^ CLPORT_DOUBLE_SIGN;
}
#endif

#line 1 "kernel.cl"
kernel void k(global clport_double *x) { x[0] = clport_double_isless(x[1], x[2]) ? clport_double_negate(x[1]) : x[2]; }
