// Sizes come from arguments, also in helpers and for a read that has to be repaired.
// target: nvidia-kepler
// args: in2:R/UNSIGNED_INT8 in3:R/FLOAT out2:RGBA/UNSIGNED_INT16
// size: 13 7
constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
int2 flipped(write_only image2d_t, int2);
int2 flipped(write_only image2d_t image, int2 p) { return get_image_dim(image) - 1 - p; }
kernel void k(image2d_t in, image3d_t volume, write_only image2d_t out) {
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    uint4 sizes = (uint4)(get_image_width(in), get_image_height(in), get_image_depth(volume), get_image_dim(volume).w);
    write_imageui(out, flipped(out, p), read_imageui(in, s, p) + sizes);
}
