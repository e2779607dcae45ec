// The image passes through a prototype without names, two helpers and every query.
// target: cl1.1
// args: out3:RGBA/SNORM_INT16
// size: 13 7 5
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
void mirror(write_only image3d_t, int4, float);
void put(write_only image3d_t image, int4 p, float v) {
    write_imagef(image, p, (float4)(v, -v, get_image_channel_order(image) == CLK_RGBA, get_image_dim(image).z / 8.0f));
}
void mirror(write_only image3d_t image, int4 p, float v) {
    put(image, (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 1) - 1 - p, v);
}
void kernel k(write_only image3d_t out) {
    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    mirror(out, p, (p.x + p.y * p.z) / 32.0f);
}
