// Returns `product`. The call keeps it from being fused with a sum, as the original rounded it to float first.
static inline float clport_prevent_contraction(float product)
{
    return product;
}

// Returns x / y correctly rounded, which equals a division in double converted to float.
static inline float clport_divide_correctly_rounded(float x, float y)
{
    uint x_abs = as_uint(x) & 0x7FFFFFFFu, y_abs = as_uint(y) & 0x7FFFFFFFu;
    uint sign = (as_uint(x) ^ as_uint(y)) & 0x80000000u;
    if (max(x_abs, y_abs) > 0x7F800000u || (x_abs == y_abs && x_abs - 1 >= 0x7F7FFFFFu))
        return NAN;
    if (max(x_abs - 1, y_abs - 1) >= 0x7F7FFFFFu)
        return as_float(sign | (x_abs > y_abs ? 0x7F800000u : 0));
    // Normalize both significands to 24 bits, also for subnormals, so that their quotient is in [1, 2).
    int x_shift = max((int)clz(x_abs) - 8, 0), y_shift = max((int)clz(y_abs) - 8, 0);
    x_abs <<= x_shift;
    y_abs <<= y_shift;
    uint dividend = (x_abs & 0x7FFFFF) | 0x800000, divisor = (y_abs & 0x7FFFFF) | 0x800000;
    int is_less = dividend < divisor;
    int field = ((int)(x_abs >> 23) - x_shift) - ((int)(y_abs >> 23) - y_shift) + 127 - is_less;
    dividend <<= is_less;
    // The device's division is within 16 of the 25-bit quotient, so the residual fits 32 bits.
    uint quotient = (uint)((float)dividend / (float)divisor * 0x1p24f) - 16;
    uint residual = (dividend << 24) - quotient * divisor;
    quotient += residual / divisor;
    int discarded_bits = clamp(2 - field, 1, 26);
    uint is_above_tie = (residual % divisor != 0) | (quotient >> discarded_bits & 1);
    uint rounded = (quotient + (1u << (discarded_bits - 1)) - 1 + is_above_tie) >> discarded_bits;
    return as_float(sign | min(((uint)clamp(field - 1, 0, 254) << 23) + rounded, 0x7F800000u));
}
