// Types, samplers, built-ins and the whole signature come from typedefs and macros; one helper is never called.
// target: cl3.0-minimal
// options: -DREAD=read_imageui -DMODE=CLK_ADDRESS_CLAMP
// args: in2:RG/UNSIGNED_INT8 out2:RG/UNSIGNED_INT16
// size: 13 7
typedef read_only image2d_t source_t;
typedef sampler_t mode_t;
#define IMAGE(n) image##n##d_t
#define FILTER(name) kernel void name(source_t in, __write_only IMAGE(2) out)
#define BOTH(f, x) (f(in, s, x) + f(in, s, x + 2))
int unused(image3d_t volume, sampler_t s) { return read_imagei(volume, s, (int4)(0)).x; }
FILTER(k) {
    const mode_t s = CLK_NORMALIZED_COORDS_FALSE | MODE | CLK_FILTER_NEAREST;
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    (void)in;
    write_imageui(out, p, BOTH(READ, p - 1) * 200);
}
