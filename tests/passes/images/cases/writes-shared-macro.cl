// One macro writes a 2D image, which stays an image, and a 3D one, which does not.
// target: cl1.2
// options: -DGAIN=1.25f
// args: out2:RGBA/UNORM_INT8 out3:RGBA/UNORM_INT8
// size: 13 7 5
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define PUT(image, at, value) write_imagef(image, at, (value) * GAIN)
kernel void k(write_only image2d_t top, write_only image3d_t volume) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 v = convert_float4(p) / 9.7f - 0.1f;
    PUT(volume, p, v);
    if (p.z == 0)
        PUT(top, p.xy, v);
}
