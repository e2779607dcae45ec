
#ifndef CLPORT_HAS_clamp_nearest_FFCD0FB1
#define CLPORT_HAS_clamp_nearest_FFCD0FB1
constant sampler_t clport_clamp_nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
#endif

#line 1 "kernel.cl"
float4 f(image2d_t in, int2 at) { return read_imagef(in, clport_clamp_nearest, at); }
