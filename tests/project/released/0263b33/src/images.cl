kernel void fill(write_only image3d_t first, write_only image3d_t second)
{
    write_imagef(first, (int4)(0), (float4)(1));
    write_imagef(second, (int4)(0), (float4)(2));
}
kernel void sample(read_only image3d_t volume, sampler_t sampler, global float4 *out)
{
    *out = read_imagef(volume, sampler, (float4)(0.5f));
}
kernel void peek(read_only image3d_t volume, global float4 *out) { *out = read_imagef(volume, (int4)(0)); }
