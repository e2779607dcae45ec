// Qualcomm's vector of 32 floats.
typedef struct __attribute__((aligned(128))) { float16 lo, hi; } clport_float32;

static inline clport_float32 clport_float32_from_halves(float16 lo, float16 hi)
{
    clport_float32 result = {lo, hi};
    return result;
}

// Returns a vector whose 32 components are all `value`.
static inline clport_float32 clport_float32_splat(float value)
{
    return clport_float32_from_halves((float16)(value), (float16)(value));
}
