// Flat, layered and solid images, a filter at the border and a read without a sampler, all on buffers.
// target: cl3.0-minimal
// tolerance: 2e-5
// args: in2:BGRA/UNORM_INT8 in3:R/HALF_FLOAT ina:RGBA/SNORM_INT8 out3:RGBA/FLOAT
// size: 13 7 5
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t fade = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void k(image2d_t photo, image3d_t fog, image2d_array_t frames, write_only image3d_t out) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 colour = read_imagef(photo, edge, p.xy - 2) + read_imagef(fog, fade, convert_float4(p) * 1.3f - 1);
    write_imagef(out, p, colour + read_imagef(frames, p) * get_image_array_size(frames));
}
