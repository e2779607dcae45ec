
#ifndef CLPORT_HAS_amd_bfe_uint_A2AB0660
#define CLPORT_HAS_amd_bfe_uint_A2AB0660
static inline uint clport_amd_bfe_uint(uint a, uint b, uint c)
{
    uint offset = b & 31u, width = min(c & 31u, 32u - offset);
    uint field = as_uint(as_uint(a) << (32u - offset - width)) >> as_uint(32u - width);
    return width == 0u ? (uint)(0) : field;
}
#endif

#line 1 "kernel.cl"
uint f(uint word) { return clport_amd_bfe_uint(word, 8u, 4u); }
