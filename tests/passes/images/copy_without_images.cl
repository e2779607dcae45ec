constant clport_sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
float4 get(clport_image_t image, int2 p) { return clport_fetch_imagef_2d(image, edge, p); }  // a helper
kernel void k(const global uchar *restrict in_pixels, global uchar *out_pixels, int8 in_layout, int8 out_layout) {
    const clport_image_t in = clport_image(in_pixels, in_layout, CLPORT_FORMAT_0);
    const clport_image_t out = clport_image(out_pixels, out_layout, CLPORT_FORMAT_1);
#line 4 "kernel.cl"
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    clport_write_imagef_2d(out, p, get(in, p + 1) * clport_get_image_width(in));
}
