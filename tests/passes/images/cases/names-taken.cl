// The author already uses the names that the new parameters would get.
// target: cl3.0-minimal
// args: in2:R/FLOAT zero:float32 int:3
// size: 13
#define in_pixels 2
kernel void k(image2d_t in, global float *out, int in_layout) {
    int in_bits = get_global_id(0);
    out[in_bits] = read_imagef(in, (int2)(in_bits, in_layout)).x * in_pixels;
}
