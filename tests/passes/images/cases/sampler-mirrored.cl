// Integer pixels through a mirrored sampler, several periods from the image.
// target: cl1.2
// without: normalized-samplers
// args: in2:RGBA/SIGNED_INT16 out2:RGBA/SIGNED_INT16
// size: 13 7
void kernel k(read_only image2d_t in, write_only image2d_t out) {
    const sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
    const int2 p = {get_global_id(0), get_global_id(1)};
    const float2 at = {p.x * 0.413f - 2.51f, p.y * 0.733f - 2.03f};
    write_imagei(out, p, read_imagei(in, mirrored, at));
}
