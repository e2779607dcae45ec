// The inner kernel gets its images in another order, a sampler from the host and a constant one.
// target: cl3.0-minimal
// args: in2:R/FLOAT in2:RGBA/SIGNED_INT16 sampler:NORMALIZED/REPEAT/NEAREST zero:float32
// size: 13 7
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void inner(image2d_t, sampler_t, image2d_t, global float4 *);
kernel void k(image2d_t grey, image2d_t counts, sampler_t given, global float4 *out) {
    inner(counts, given, grey, out);
    inner((counts), border, grey, out + 100);
}
kernel void inner(image2d_t counts, sampler_t s, image2d_t grey, global float4 *out) {
    float2 at = (float2)(get_global_id(0), get_global_id(1)) * 1.137f - 0.71f;
    out[get_global_id(1) * 13 + get_global_id(0)] = convert_float4(read_imagei(counts, s, at)) + read_imagef(grey, s, at);
}
