// An edge-preserving blur of a volume, and the resampling that precedes it.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#ifndef RADIUS
#define RADIUS 1
#endif
#define SQUARE(x) ((x) * (x))

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

int4 position(void)
{
    return (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
}

float weight(int4 offset, float difference, float sigma)
{
    const float distance = SQUARE(offset.x) + SQUARE(offset.y) + SQUARE(offset.z);
    return exp(-distance / SQUARE(RADIUS + 1.0f) - SQUARE(difference / sigma));
}

kernel void resample(read_only image3d_t in, write_only image3d_t out)
{
    const int4 p = position();
    const int4 size = get_image_dim(out);
    if (any(p.xyz >= size.xyz))
        return;
    const float4 at = (convert_float4(p) + 0.5f) / convert_float4(max(size, 1));
    write_imagef(out, p, read_imagef(in, smooth, at));
}

kernel void blur(read_only image3d_t in, write_only image3d_t out, float sigma)
{
    const int4 p = position();
    const float centre = read_imagef(in, edge, p).x;
    float sum = 0.0f, total = 0.0f;
    for (int z = -RADIUS; z <= RADIUS; z++) {
        for (int y = -RADIUS; y <= RADIUS; y++) {
            for (int x = -RADIUS; x <= RADIUS; x++) {
                const int4 offset = (int4)(x, y, z, 0);
                const float value = read_imagef(in, edge, p + offset).x;
                const float w = weight(offset, value - centre, sigma);
                sum += w * value;
                total += w;
            }
        }
    }
    write_imagef(out, p, (float4)(sum / total));
}
