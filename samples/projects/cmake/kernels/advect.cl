// Moves a field with the wind, in cells per step. The host's sampler says what happens at the edges.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

kernel void blow(read_only image3d_t before, sampler_t edges, float4 wind, write_only image3d_t after)
{
    int4 cell = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    float4 size = (float4)(get_image_width(before), get_image_height(before), get_image_depth(before), 1);
    write_imagef(after, cell, read_imagef(before, edges, (convert_float4(cell) + 0.5f - wind) / size));
}
