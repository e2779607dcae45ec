
#ifndef CLPORT_HAS_float32_9FC6E5A0
#define CLPORT_HAS_float32_9FC6E5A0
// Qualcomm's vector of 32 floats.
typedef struct __attribute__((aligned(128))) { float16 lo, hi; } clport_float32;
#endif

#ifndef CLPORT_HAS_float32_from_halves_CB08A081
#define CLPORT_HAS_float32_from_halves_CB08A081
static inline clport_float32 clport_float32_from_halves(float16 lo, float16 hi)
{
    clport_float32 result = {lo, hi};
    return result;
}
#endif

#ifndef CLPORT_HAS_float32_splat_458F7B2C
#define CLPORT_HAS_float32_splat_458F7B2C
// Returns a vector whose 32 components are all `value`.
static inline clport_float32 clport_float32_splat(float value)
{
    return clport_float32_from_halves((float16)(value), (float16)(value));
}
#endif

#line 1 "kernel.cl"

float f(void) { clport_float32 v = clport_float32_splat(0); return v.hi.s1; }
