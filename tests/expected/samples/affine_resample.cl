// Turns, scales and shifts a photograph about its centre, with bilinear interpolation.
//
// It asks both images for their sizes. An image that has become a buffer cannot answer, so clport passes the
// sizes as hidden arguments, and the host's call stays as it was.

constant sampler_t bilinear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

// `matrix` holds the two rows of the map from the result back to the photograph; `shift` counts pixels.
kernel void resample(read_only image2d_t photograph, write_only image2d_t result, float4 matrix, float2 shift)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= get_image_width(result) || at.y >= get_image_height(result))
        return;

    const float2 from_centre = convert_float2(at) + 0.5f - 0.5f * convert_float2(get_image_dim(result));
    const float2 source = (float2)(dot(matrix.lo, from_centre), dot(matrix.hi, from_centre)) + shift;
    const float2 size = convert_float2(get_image_dim(photograph));
    write_imagef(result, at, read_imagef(photograph, bilinear, source / size + 0.5f));
}
