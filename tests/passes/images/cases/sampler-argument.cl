// The host chooses the sampler, so its modes are known only at launch.
// target: cl1.2
// without: normalized-samplers
// tolerance: 2e-5
// args: in3:RGBA/FLOAT sampler:NORMALIZED/REPEAT/LINEAR out3:RGBA/FLOAT
// size: 13 7 5
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void k(read_only image3d_t in, sampler_t given, write_only image3d_t out) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(out, p, read_imagef(in, given, convert_float4(p) * 0.237f - 1.1f));
}
