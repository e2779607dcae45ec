#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#pragma OPENCL FP_CONTRACT OFF

/* Follows the logistic map from each voxel. It is chaotic, so any error in the last digit shows. */
kernel void follow(write_only image3d_t volume, REAL rate)
{
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    REAL x = (REAL)(1 + at.x + 16 * at.y + 256 * at.z) / 4096;
    for (int step = 0; step < STEPS; step++)
        x = rate * x * (1 - x);
    write_imagef(volume, at, (float4)((float)x));
}

/* One work-group adds up each slice. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void add_slices(read_only image3d_t volume, global REAL *sums)
{
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    local REAL parts[GROUP];
    int own = get_local_id(0), z = get_group_id(0);
    REAL sum = 0;
    for (int y = 0; y < get_image_height(volume); y++)
        for (int x = own; x < get_image_width(volume); x += GROUP)
            sum += read_imagef(volume, nearest, (int4)(x, y, z, 0)).x;
    parts[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own == 0) {
        for (int other = 1; other < GROUP; other++)
            sum += parts[other];
        sums[z] = sum;
    }
}
