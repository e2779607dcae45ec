// The binary64 format of IEEE 754 (3.4), its classes (5.7.2), sign operations (5.5.1) and order (5.11).

// The bits of an IEEE 754 binary64 number.
typedef ulong clport_double;

#define CLPORT_DOUBLE_SIGN 0x8000000000000000UL

#define CLPORT_DOUBLE_INFINITY 0x7FF0000000000000UL

// The smallest normal number, which is also the mask of the hidden bit of a significand.
#define CLPORT_DOUBLE_MIN_NORMAL 0x0010000000000000UL

#define CLPORT_DOUBLE_QUIET_BIT 0x0008000000000000UL

// The NaN that an invalid operation returns. Its sign is unspecified; this one matches x86 and NVIDIA.
#define CLPORT_DOUBLE_DEFAULT_NAN 0xFFF8000000000000UL

#define CLPORT_DOUBLE_ONE 0x3FF0000000000000UL

static inline clport_double clport_double_fabs(clport_double x)
{
    return x & ~CLPORT_DOUBLE_SIGN;
}

static inline clport_double clport_double_negate(clport_double x)
{
    return x ^ CLPORT_DOUBLE_SIGN;
}

static inline clport_double clport_double_copysign(clport_double x, clport_double y)
{
    return clport_double_fabs(x) | (y & CLPORT_DOUBLE_SIGN);
}

static inline int clport_double_signbit(clport_double x)
{
    return (int)(x >> 63);
}

static inline int clport_double_iszero(clport_double x)
{
    return clport_double_fabs(x) == 0;
}

static inline int clport_double_isnonzero(clport_double x)
{
    return clport_double_fabs(x) != 0;
}

static inline int clport_double_isnan(clport_double x)
{
    return clport_double_fabs(x) > CLPORT_DOUBLE_INFINITY;
}

static inline int clport_double_isinf(clport_double x)
{
    return clport_double_fabs(x) == CLPORT_DOUBLE_INFINITY;
}

static inline int clport_double_isfinite(clport_double x)
{
    return clport_double_fabs(x) < CLPORT_DOUBLE_INFINITY;
}

static inline int clport_double_isnormal(clport_double x)
{
    return clport_double_fabs(x) >= CLPORT_DOUBLE_MIN_NORMAL && clport_double_isfinite(x);
}

// Returns the first NaN operand, made quiet, or else the default NaN (IEEE 754, 6.2).
static inline clport_double clport_double_propagate_nan(clport_double x, clport_double y)
{
    clport_double fallback = (y & ~CLPORT_DOUBLE_SIGN) > CLPORT_DOUBLE_INFINITY ? y : CLPORT_DOUBLE_DEFAULT_NAN;
    return ((x & ~CLPORT_DOUBLE_SIGN) > CLPORT_DOUBLE_INFINITY ? x : fallback) | CLPORT_DOUBLE_QUIET_BIT;
}

static inline clport_double clport_double_nan(ulong code)
{
    return clport_double_fabs(code) | CLPORT_DOUBLE_INFINITY | CLPORT_DOUBLE_QUIET_BIT;
}

// Returns an integer that is ordered as the doubles are. Both zeros map to 0.
static inline long clport_double_to_ordered_integer(clport_double x)
{
    long magnitude = (long)clport_double_fabs(x);
    return clport_double_signbit(x) ? -magnitude : magnitude;
}

static inline int clport_double_isunordered(clport_double x, clport_double y)
{
    return clport_double_isnan(x) | clport_double_isnan(y);
}

static inline int clport_double_isordered(clport_double x, clport_double y)
{
    return !clport_double_isunordered(x, y);
}

static inline int clport_double_isequal(clport_double x, clport_double y)
{
    return (x == y && !clport_double_isnan(x)) || clport_double_iszero(x | y);
}

static inline int clport_double_isnotequal(clport_double x, clport_double y)
{
    return !clport_double_isequal(x, y);
}

static inline int clport_double_isless(clport_double x, clport_double y)
{
    return clport_double_isordered(x, y) & (clport_double_to_ordered_integer(x) < clport_double_to_ordered_integer(y));
}

static inline int clport_double_islessequal(clport_double x, clport_double y)
{
    return clport_double_isordered(x, y) & (clport_double_to_ordered_integer(x) <= clport_double_to_ordered_integer(y));
}

static inline int clport_double_isgreater(clport_double x, clport_double y)
{
    return clport_double_isless(y, x);
}

static inline int clport_double_isgreaterequal(clport_double x, clport_double y)
{
    return clport_double_islessequal(y, x);
}

static inline int clport_double_islessgreater(clport_double x, clport_double y)
{
    return clport_double_isordered(x, y) & clport_double_isnotequal(x, y);
}

static inline clport_double clport_double_fmax(clport_double x, clport_double y)
{
    return clport_double_isnan(x) || clport_double_isless(x, y) ? y : x;
}

static inline clport_double clport_double_fmin(clport_double x, clport_double y)
{
    return clport_double_isnan(x) || clport_double_isless(y, x) ? y : x;
}

static inline clport_double clport_double_max(clport_double x, clport_double y)
{
    return clport_double_isless(x, y) ? y : x;
}

static inline clport_double clport_double_min(clport_double x, clport_double y)
{
    return clport_double_isless(y, x) ? y : x;
}

static inline clport_double clport_double_maxmag(clport_double x, clport_double y)
{
    if (clport_double_isunordered(x, y) || clport_double_fabs(x) == clport_double_fabs(y))
        return clport_double_fmax(x, y);
    return clport_double_fabs(x) > clport_double_fabs(y) ? x : y;
}

static inline clport_double clport_double_minmag(clport_double x, clport_double y)
{
    if (clport_double_isunordered(x, y) || clport_double_fabs(x) == clport_double_fabs(y))
        return clport_double_fmin(x, y);
    return clport_double_fabs(x) < clport_double_fabs(y) ? x : y;
}

static inline clport_double clport_double_clamp(clport_double x, clport_double low, clport_double high)
{
    return clport_double_fmin(clport_double_fmax(x, low), high);
}

static inline clport_double clport_double_step(clport_double edge, clport_double x)
{
    return clport_double_isless(x, edge) ? 0 : CLPORT_DOUBLE_ONE;
}

static inline clport_double clport_double_sign(clport_double x)
{
    if (clport_double_isnan(x))
        return 0;
    return clport_double_iszero(x) ? x : clport_double_copysign(CLPORT_DOUBLE_ONE, x);
}

static inline clport_double clport_double_nextafter(clport_double x, clport_double y)
{
    if (clport_double_isunordered(x, y))
        return clport_double_propagate_nan(x, y);
    if (clport_double_isequal(x, y))
        return y;
    if (clport_double_iszero(x))
        return clport_double_copysign(1, y);
    return clport_double_isless(x, y) == clport_double_signbit(x) ? x - 1 : x + 1;
}
