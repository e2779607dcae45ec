// targets: cl3.0-minimal, cl1.2 without normalized-samplers
kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t sampler)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    float2 at = convert_float2(p) * (float2)(0.213f, 0.377f) - 0.71f;
    write_imagef(out, p, read_imagef(in, sampler, at) + 0.25f * read_imagef(in, sampler, at * 5.3f));
}
