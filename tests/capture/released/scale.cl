#include "scale.h"
kernel void scale(global T *x, int by, local int *scratch, global int *unused) { x[get_global_id(0)] *= by * SCALE; }
kernel void look(read_only image2d_t in, sampler_t sampler, global float4 *out) { *out = read_imagef(in, sampler, (int2)(1)); }
