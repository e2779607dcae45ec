// targets: cl3.0-minimal, cl1.2, cl1.1 with slices
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void k(read_only image3d_t in, write_only image3d_t out)
{
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 v = read_imagef(in, border, p + (int4)(1, 0, -1, 0)) - read_imagef(in, border, p - (int4)(1, 1, -1, 0));
    if ((p.x + p.y) % 5)
        write_imagef(out, p, 1.5f * v + 0.0625f * get_image_depth(out));
}
