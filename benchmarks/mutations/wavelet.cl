// targets: cl3.0-minimal
constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;

kernel void k(read_only image2d_t in, write_only image2d_t out)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float2 pixel = 1 / convert_float2(get_image_dim(in)), at = (convert_float2(p) + 0.5f) * pixel;
    write_imagei(out, p, 3 * read_imagei(in, mirrored, at - 2 * pixel) - read_imagei(in, mirrored, at + 3 * pixel));
}
