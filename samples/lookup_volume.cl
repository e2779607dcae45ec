// A 16 x 16 x 1024 float table of how much light gets through haze, by density, wavelength and distance.
//
// It is filled once and then looked up with interpolation. OpenCL 1.1 can neither write a 3D image nor make an
// array of slices, and has no clCreateImage. clport lowers the write, and its glue creates the volume with
// whichever call the platform has.

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

constant sampler_t table_sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void fill_table(write_only image3d_t table)
{
    const int4 cell = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    const float3 unit = (convert_float3(cell.xyz) + 0.5f) / convert_float3(get_image_dim(table).xyz);

    // Scattering falls with the fourth power of the wavelength, which runs from 1 to 1.75 times that of violet.
    const float wavelength = 1.0f + 0.75f * unit.y;
    const float scattering = 4.0f * unit.x / pown(wavelength, 4);
    write_imagef(table, cell, (float4)(exp(-scattering * unit.z)));
}

// Each ray holds its density, wavelength and distance, from 0 to 1.
kernel void look_up(read_only image3d_t table, global const float4 *rays, global float *transmitted)
{
    const size_t ray = get_global_id(0);
    transmitted[ray] = read_imagef(table, table_sampler, rays[ray]).x;
}
