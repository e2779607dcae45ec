
#ifndef CLPORT_HAS_float4_at_A6C987E9
#define CLPORT_HAS_float4_at_A6C987E9
static inline float clport_float4_at(float4 v4, uint i)
{
    float2 v2 = i & 2 ? v4.hi : v4.lo;
    return i & 1 ? v2.y : v2.x;
}
#endif

#line 1 "kernel.cl"
float f(float4 v, int i) { ((private float *)&v)[i] += 1; return v.s2 + clport_float4_at(v, i); }
