// The border is opaque only where the image has no alpha. One helper gets a lowered sampler and a native one.
// target: cl1.2
// without: normalized-samplers
// tolerance: 2e-5
// args: in2:R/FLOAT in2:RGBA/UNORM_INT8 out2:RGBA/FLOAT
// size: 13 7
#define FILTER CLK_FILTER_LINEAR
constant sampler_t plain = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST,
                   scaled = CLK_ADDRESS_CLAMP | FILTER | CLK_NORMALIZED_COORDS_TRUE;
float4 look(read_only image2d_t image, sampler_t s, float2 at) { return read_imagef(image, s, at); }
kernel void k(read_only image2d_t grey, read_only image2d_t colour, write_only image2d_t out) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float2 at = convert_float2(p) * (float2)(0.11f, 0.23f) - 0.19f;
    float4 nearest = look(grey, plain, at * 9.1f) + read_imagef(grey, plain, p);
    write_imagef(out, p, look(grey, scaled, at) + look(colour, scaled, at) + nearest / 4);
}
