// One step of edge-preserving smoothing of a CT volume.
//
// It writes a 3D image, which OpenCL leaves optional: NVIDIA's drivers up to 451 and Vivante's GPUs refuse to
// build it. clport makes the output a buffer or a stack of 2D slices.

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

constant sampler_t voxels = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// What flows in from one neighbour: much across a small difference, little across an edge.
float flow(read_only image3d_t volume, int4 neighbour, float centre, float edge)
{
    const float difference = read_imagef(volume, voxels, neighbour).x - centre;
    return difference * edge * edge / (edge * edge + difference * difference);
}

kernel void smooth(read_only image3d_t volume, write_only image3d_t smoothed, float edge)
{
    const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    const float centre = read_imagef(volume, voxels, at).x;

    float inflow = 0.0f;
    for (int side = -1; side <= 1; side += 2) {
        inflow += flow(volume, at + (int4)(side, 0, 0, 0), centre, edge);
        inflow += flow(volume, at + (int4)(0, side, 0, 0), centre, edge);
        inflow += flow(volume, at + (int4)(0, 0, side, 0), centre, edge);
    }
    write_imagef(smoothed, at, (float4)(centre + inflow / 8.0f));
}
