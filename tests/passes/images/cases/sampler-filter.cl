// Software filtering of a line and of layers.
// target: cl1.2
// without: linear-filter
// tolerance: 2e-5
// args: in1a:RGBA/FLOAT ina:R/UNORM_INT16 zero:float32
// size: 64
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void k(image1d_array_t lines, image2d_array_t layers, global float4 *out) {
    const float t = get_global_id(0) * 0.233f - 1;
    out[get_global_id(0)] = read_imagef(lines, smooth, (float2)(t, t / 2)) + read_imagef(layers, smooth, (float4)(t, 7 - t, t / 3, 0));
}
