
#ifndef CLPORT_HAS_float4_by_4_E5CD77BC
#define CLPORT_HAS_float4_by_4_E5CD77BC
typedef union __attribute__((packed, aligned(4))) {
    float4 value;
    uint chunks[sizeof(float4) / sizeof(uint)];
} clport_float4_by_4;
#endif

#ifndef CLPORT_HAS_load_global_float4_by_4_383E3ECE
#define CLPORT_HAS_load_global_float4_by_4_383E3ECE
static inline float4 clport_load_global_float4_by_4(global const void *address, ptrdiff_t index)
{
    global const float4 *aligned = address;
    if ((size_t)address % sizeof(float4) == 0)
        return aligned[index];
    global const clport_float4_by_4 *source = address;
    clport_float4_by_4 copy;
    for (uint i = 0; i < sizeof copy.chunks / sizeof copy.chunks[0]; i++)
        copy.chunks[i] = source[index].chunks[i];
    return copy.value;
}
#endif

#line 1 "kernel.cl"
kernel void k(global float4 *out, global float *row, int x) { *out = clport_load_global_float4_by_4(row + x, 0); }
