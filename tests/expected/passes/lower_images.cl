
#ifndef CLPORT_HAS_image_t_FE6E110D
#define CLPORT_HAS_image_t_FE6E110D
typedef struct {
    global uchar *pixels;
    int width, height, depth, format;
    uint row_pitch, slice_pitch; // pixels per row, rows per slice
    int has_32_bit_index;
} clport_image_t;
#endif

#ifndef CLPORT_HAS_image_B515E00C
#define CLPORT_HAS_image_B515E00C
// Constructs an image from its kernel arguments. `known_format` is 0 if the format is known only at run time.
// Its bit 30 is set if the pixel index does not fit in 32 bits.
static inline clport_image_t clport_image(const global uchar *pixels, int8 layout, int known_format) {
    const clport_image_t image = {(global uchar *)pixels, layout.s0, layout.s1, layout.s2,
                                  known_format ? known_format : layout.s3, layout.s4, layout.s5,
                                  known_format && !(known_format >> 30)};
    return image;
}
#endif

// The launcher defines the format at build time, so that all branches on it fold. 0 means unknown.
#ifndef CLPORT_FORMAT
#define CLPORT_FORMAT 0
#endif

#ifndef CLPORT_FORMAT_0
#define CLPORT_FORMAT_0 CLPORT_FORMAT
#endif

#ifndef CLPORT_HAS_get_image_width_0D7BC56F
#define CLPORT_HAS_get_image_width_0D7BC56F
static inline int clport_get_image_width(clport_image_t image) { return image.width; }
#endif

#line 1 "kernel.cl"
kernel void k(const global uchar *restrict in_pixels, global int *out, int8 in_layout) { const clport_image_t in = clport_image(in_pixels, in_layout, CLPORT_FORMAT_0); *out = clport_get_image_width(in); }
