// Voxels that are left alone keep their values, arguments are evaluated once, and a kernel calls a kernel.
// target: cl1.2
// args: in3:R/FLOAT out3:R/UNSIGNED_INT16
// size: 6 3
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void column(write_only image3d_t out, int2 p) {
    int z = 0;
    uint count = 7 * p.x + p.y;
    while (z < get_image_depth(out) - 1)
        write_imageui(out, (int4)(p, z++, 0), (uint4)(count += 3));
}
kernel void k(read_only image3d_t mask, write_only image3d_t out) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    if (read_imagef(mask, (int4)(p, 0, 0)).x > 0.3f)
        column(out, p);
}
