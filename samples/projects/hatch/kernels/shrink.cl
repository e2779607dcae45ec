// Halves a picture's size: between four pixels, the linear filter gives their mean.
constant sampler_t mean = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void halve(read_only image2d_t large, write_only image2d_t small)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(small, at, read_imagef(large, mean, convert_float2(2 * at + 1)));
}
