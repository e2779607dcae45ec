// Defines clport_wide, an unpacked extended-precision number for rounding and for the math functions.

// Rounding directions (IEEE 754, 4.3): to nearest even, to zero, up, down, to nearest with ties away.
#define CLPORT_RTE 0
#define CLPORT_RTZ 1
#define CLPORT_RTP 2
#define CLPORT_RTN 3
#define CLPORT_RTA 4

// The number significand / 2^63 * 2^exponent. Unless it is zero, the significand's top bit is set.
// That is 11 bits more than a double has, and there is no overflow, infinity or NaN.
typedef struct {
    ulong significand;
    int exponent;
    int negative;
} clport_wide;

static inline clport_wide clport_wide_make(int negative, int exponent, ulong significand)
{
    clport_wide x;
    x.significand = significand;
    x.exponent = exponent;
    x.negative = negative;
    return x;
}

// Shifts `significand` until its top bit is set. Zero gets the lowest exponent, so exponents order magnitudes.
static inline clport_wide clport_wide_normalize(int negative, int exponent, ulong significand)
{
    int shift = (int)clz(significand | 1);
    return clport_wide_make(negative, significand != 0 ? exponent - shift : -65536, significand << shift);
}

// Converts the integer n. The sign comes from a shift, as Mesa 22 miscompiles `n < 0` for a widened int.
static inline clport_wide clport_wide_from_integer(long n)
{
    return clport_wide_normalize((int)((ulong)n >> 63), 63, abs(n));
}

// Unpacks the double x. An infinity becomes 2^1024.
static inline clport_wide clport_wide_from_double(clport_double x)
{
    ulong magnitude = clport_double_fabs(x);
    int field = max((int)(magnitude >> 52), 1);
    ulong significand = magnitude - ((ulong)(field - 1) << 52);
    return clport_wide_normalize(clport_double_signbit(x), field - 1023 + 11, significand);
}

// Returns magnitude / 2^shift, rounded to an integer in `direction`. `shift` is at least 1.
static inline ulong clport_round_shifted(ulong magnitude, int shift, int negative, int direction)
{
    ulong retained = shift < 64 ? magnitude >> shift : 0;
    ulong discarded = shift <= 64 ? magnitude << (64 - shift) : (ulong)(magnitude != 0);
    if (direction == CLPORT_RTE)
        return retained + ((discarded | (retained & 1)) > 0x8000000000000000UL);
    if (direction == CLPORT_RTA)
        return retained + (discarded >> 63);
    return retained + (discarded != 0 && direction == (negative ? CLPORT_RTN : CLPORT_RTP));
}

// Returns the bits of |x| in the binary format with `fraction_bits` and `max_exponent`.
static inline ulong clport_wide_encode(clport_wide x, int fraction_bits, int max_exponent, int direction)
{
    ulong infinity = (ulong)(2 * max_exponent + 1) << fraction_bits;
    if (x.exponent > max_exponent) {
        int rounds_away = direction == CLPORT_RTE || direction == (x.negative ? CLPORT_RTN : CLPORT_RTP);
        return rounds_away ? infinity : infinity - 1;
    }
    // The hidden bit, and a carry out of the rounding, each add one to the exponent's field.
    int exponent = max(x.exponent, 1 - max_exponent);
    int shift = 63 - fraction_bits + exponent - x.exponent;
    ulong field = (ulong)(exponent + max_exponent - 1) << fraction_bits;
    return field + clport_round_shifted(x.significand, shift, x.negative, direction);
}

// Rounds x to a double in `direction`.
static inline clport_double clport_wide_round_toward(clport_wide x, int direction)
{
    return (ulong)x.negative << 63 | clport_wide_encode(x, 52, 1023, direction);
}

// Rounds x to the nearest double, ties to even.
static inline clport_double clport_wide_round(clport_wide x)
{
    return clport_wide_round_toward(x, CLPORT_RTE);
}

// Returns the integer nearest to x. |x| must be below 2^31.
static inline int clport_wide_round_to_int(clport_wide x)
{
    int magnitude = (int)clport_round_shifted(x.significand, 63 - x.exponent, 0, CLPORT_RTE);
    return x.negative ? -magnitude : magnitude;
}

static inline clport_wide clport_wide_negate(clport_wide x)
{
    return clport_wide_make(!x.negative, x.exponent, x.significand);
}

// Returns x * 2^exponent.
static inline clport_wide clport_wide_scale(clport_wide x, int exponent)
{
    return clport_wide_make(x.negative, x.exponent + exponent, x.significand);
}

// Returns whether |x| < |y|.
static inline int clport_wide_is_smaller(clport_wide x, clport_wide y)
{
    return x.exponent < y.exponent || (x.exponent == y.exponent && x.significand < y.significand);
}

// The following operations truncate their results. The error is at most a few units in the 64th bit.

static inline clport_wide clport_wide_add(clport_wide x, clport_wide y)
{
    int swap = clport_wide_is_smaller(x, y);
    int negative = swap ? y.negative : x.negative;
    int exponent = max(x.exponent, y.exponent);
    int distance = exponent - min(x.exponent, y.exponent);
    ulong larger = swap ? y.significand : x.significand;
    ulong smaller = distance < 64 ? (swap ? x.significand : y.significand) >> distance : 0;
    if (x.negative != y.negative)
        return clport_wide_normalize(negative, exponent, larger - smaller);
    ulong sum = larger + smaller;
    int carry = sum < larger;
    return clport_wide_make(negative, exponent + carry, sum >> carry | (ulong)carry << 63);
}

static inline clport_wide clport_wide_sub(clport_wide x, clport_wide y)
{
    return clport_wide_add(x, clport_wide_negate(y));
}

static inline clport_wide clport_wide_add_integer(clport_wide x, int n)
{
    return clport_wide_add(x, clport_wide_from_integer(n));
}

static inline clport_wide clport_wide_mul(clport_wide x, clport_wide y)
{
    ulong high = mul_hi(x.significand, y.significand);
    int carry = (int)(high >> 63);
    ulong significand = carry ? high : high << 1 | (x.significand * y.significand) >> 63;
    return clport_wide_make(x.negative ^ y.negative, x.exponent + y.exponent + carry, significand);
}

// Returns 2^127 / d, slightly underestimated, for d >= 2^63.
static inline ulong clport_reciprocal(ulong d)
{
    // Newton's iteration from the line 48/17 - 32/17 d, with 30 bits after the point.
    uint d_high = (uint)(d >> 32);
    uint seed = 0xB4B4B4B4u - mul_hi(d_high, 0x78787878u);
    for (int i = 0; i < 3; i++)
        seed = (uint)((ulong)seed * (0x80000000u - mul_hi(d_high, seed)) >> 30);
    seed -= 4;
    // Now d * seed is 1 - e for a small positive e, and 1 / (1 - e) is 1 + e + e^2.
    ulong error = ~(((ulong)d_high * seed << 2) + ((d & 0xFFFFFFFFu) * seed >> 30));
    ulong estimate = (ulong)seed << 33;
    return estimate + mul_hi(estimate, error + mul_hi(error, error));
}

// Returns 2^95 / sqrt(d), slightly underestimated, for d >= 2^62.
static inline ulong clport_reciprocal_sqrt(ulong d)
{
    // Newton's iteration from the line 17/8 - 39/32 d, with 30 bits after the point.
    uint d_high = (uint)(d >> 32);
    uint seed = 0x88000000u - mul_hi(d_high, 0x4E000000u);
    for (int i = 0; i < 4; i++) {
        uint product = (uint)((ulong)mul_hi(d_high, seed) * seed >> 30);
        seed = (uint)((ulong)seed * (0xC0000000u - product) >> 31);
    }
    seed -= 8;
    // Now d * seed^2 is 1 - e for a small positive e, and 1 / sqrt(1 - e) is 1 + e/2 + 3/8 e^2.
    ulong error = ~mul_hi(d, (ulong)seed * seed << 2) << 2;
    ulong estimate = (ulong)seed << 33;
    return estimate + mul_hi(estimate, (error >> 1) + (3 * mul_hi(error, error) >> 3));
}

// Returns x / y. y must not be zero.
static inline clport_wide clport_wide_div(clport_wide x, clport_wide y)
{
    return clport_wide_mul(x, clport_wide_normalize(y.negative, -1 - y.exponent, clport_reciprocal(y.significand)));
}

// Returns sqrt(|x|).
static inline clport_wide clport_wide_sqrt(clport_wide x)
{
    if (x.significand == 0)
        return x;
    ulong radicand = x.significand >> (~x.exponent & 1);
    return clport_wide_normalize(0, (x.exponent >> 1) + 1, mul_hi(radicand, clport_reciprocal_sqrt(radicand)));
}

// Evaluates a polynomial at |x| < 1. Its `count` coefficients are positive and decreasing, with 63 fraction bits.
static inline clport_wide clport_wide_evaluate_series(constant ulong *coefficients, int count, clport_wide x)
{
    ulong fraction = x.exponent > -65 ? x.significand >> (-1 - x.exponent) : 0;
    ulong sum = 0;
    // Mesa would unroll a loop with a counter at every call.
    for (constant ulong *next = coefficients + count; next != coefficients;) {
        ulong term = mul_hi(sum, fraction);
        sum = *--next + (x.negative ? -term : term);
    }
    return clport_wide_normalize(0, 0, sum);
}
