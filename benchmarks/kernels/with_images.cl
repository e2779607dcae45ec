// The benchmark's own image kernels.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void stencil(read_only image3d_t in, write_only image3d_t out) {
    const int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    const float around = read_imagef(in, edge, p + (int4)(-1, 0, 0, 0)).x + read_imagef(in, edge, p + (int4)(1, 0, 0, 0)).x
                       + read_imagef(in, edge, p + (int4)(0, -1, 0, 0)).x + read_imagef(in, edge, p + (int4)(0, 1, 0, 0)).x
                       + read_imagef(in, edge, p + (int4)(0, 0, -1, 0)).x + read_imagef(in, edge, p + (int4)(0, 0, 1, 0)).x;
    write_imagef(out, p, 0.4f * read_imagef(in, edge, p).x + 0.1f * around);
}

kernel void resample(read_only image3d_t in, write_only image3d_t out, float step) {
    const int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    const float4 at = (float4)(p.x * step - 0.1f, p.y * step - 0.1f, p.z * step - 0.1f, 0.0f);
    write_imagef(out, p, read_imagef(in, tiled, at));
}

kernel void blur(read_only image2d_t in, write_only image2d_t out) {
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += read_imagef(in, edge, p + (int2)(dx, dy));
    write_imagef(out, p, sum * 0.04f);
}

kernel void diffuse(read_only image2d_t in, write_only image2d_t out) {
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, p, 0.25f * (read_imagef(in, edge, p + (int2)(-1, 0)) + read_imagef(in, edge, p + (int2)(1, 0))
                                + read_imagef(in, edge, p + (int2)(0, -1)) + read_imagef(in, edge, p + (int2)(0, 1))));
}

kernel void march(read_only image3d_t volume, write_only image2d_t out, int steps) {
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    const float2 screen = (convert_float2(p) + 0.5f) / get_global_size(0);
    const float4 stride = (float4)(0.3f * (screen - 0.5f), 1.0f, 0.0f) / steps;
    float4 at = (float4)(0.15f + 0.7f * screen, 0.0f, 0.0f);
    float light = 0.0f, clear = 1.0f;
    for (int i = 0; i < steps; i++, at += stride) {
        const float density = read_imagef(volume, smooth, at).x;
        light += clear * 0.02f * density;
        clear *= 1.0f - 0.02f * density;
    }
    write_imagef(out, p, light);
}
