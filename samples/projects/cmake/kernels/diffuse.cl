// One explicit step of diffusion in a closed box.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#include "stencil.h"

#ifndef RATE
#define RATE 0.1f
#endif

kernel void spread(read_only image3d_t before, write_only image3d_t after)
{
    int4 cell = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float here = read_imagef(before, walls, cell).x;
    float around = neighbours_along(before, cell, (int4)(1, 0, 0, 0)) +
                   neighbours_along(before, cell, (int4)(0, 1, 0, 0)) +
                   neighbours_along(before, cell, (int4)(0, 0, 1, 0));
    write_imagef(after, cell, (float4)(here + RATE * (around - 6 * here)));
}
