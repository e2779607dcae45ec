constant sampler_t walls = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float neighbours_along(read_only image3d_t field, int4 cell, int4 axis)
{
    return read_imagef(field, walls, cell - axis).x + read_imagef(field, walls, cell + axis).x;
}
