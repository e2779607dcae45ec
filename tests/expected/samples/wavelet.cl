// The horizontal step of a 5/3 integer wavelet transform, as lossless image codecs use it.
//
// The filter reaches past both ends of a row, where the image has to be mirrored. OpenCL mirrors only
// normalized coordinates, so integer pixels are read through a normalized sampler. Under
// `--without normalized-samplers` clport does the mirroring in arithmetic.

constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;

#define PIXEL(x) read_imagei(image, mirrored, ((float2)((x), y) + 0.5f) / convert_float2(get_image_dim(image)))

// How far an odd pixel is from the mean of its two neighbours.
int4 detail(read_only image2d_t image, int x, int y)
{
    return PIXEL(x) - hadd(PIXEL(x - 1), PIXEL(x + 1));
}

// Even columns of the result hold the coarse image, and odd columns the details.
kernel void lift_rows(read_only image2d_t image, write_only image2d_t bands)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);

    int4 value;
    if (x % 2 == 1)
        value = detail(image, x, y);
    else
        value = PIXEL(x) + ((detail(image, x - 1, y) + detail(image, x + 1, y) + 2) >> 2);
    write_imagei(bands, (int2)(x, y), value);
}
