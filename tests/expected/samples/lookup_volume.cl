
#ifndef CLPORT_HAS_image_t_FE6E110D
#define CLPORT_HAS_image_t_FE6E110D
typedef struct {
    global uchar *pixels;
    int width, height, depth, format;
    uint row_pitch, slice_pitch; // pixels per row, rows per slice
    int has_32_bit_index;
} clport_image_t;
#endif

#ifndef CLPORT_HAS_image_ADA17B80
#define CLPORT_HAS_image_ADA17B80
// Constructs an image from its kernel arguments. `known_format` is 0 if the format is known only at run time.
// Its bit 30 is set if the pixel index does not fit in 32 bits.
clport_image_t clport_image(const global uchar *pixels, int8 layout, int known_format) {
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

#ifndef CLPORT_HAS_get_image_dim_3d_55D66CE3
#define CLPORT_HAS_get_image_dim_3d_55D66CE3
int4 clport_get_image_dim_3d(clport_image_t image) {
    return (int4)(image.width, image.height, image.depth, 0);
}
#endif

// Constants fold only after inlining, and compilers overestimate the cost of a function that takes a struct.
#define CLPORT_INLINE __attribute__((always_inline))

#ifndef CLPORT_HAS_get_image_channel_order_73D576C2
#define CLPORT_HAS_get_image_channel_order_73D576C2
int clport_get_image_channel_order(clport_image_t image) {
    return (CLPORT_FORMAT ? CLPORT_FORMAT : image.format) >> 16 & 0x3FFF;
}
#endif

#ifndef CLPORT_HAS_get_image_channel_data_type_922D1BE1
#define CLPORT_HAS_get_image_channel_data_type_922D1BE1
int clport_get_image_channel_data_type(clport_image_t image) {
    return (CLPORT_FORMAT ? CLPORT_FORMAT : image.format) & 0xFFFF;
}
#endif

// A format is channel order << 16 | channel type, with the values of the host API.
#define CLPORT_R                  0x10B0
#define CLPORT_A                  0x10B1
#define CLPORT_RG                 0x10B2
#define CLPORT_RA                 0x10B3
#define CLPORT_RGB                0x10B4
#define CLPORT_BGRA               0x10B6
#define CLPORT_ARGB               0x10B7
#define CLPORT_INTENSITY          0x10B8
#define CLPORT_LUMINANCE          0x10B9
#define CLPORT_Rx                 0x10BA
#define CLPORT_RGx                0x10BB
#define CLPORT_RGBx               0x10BC
#define CLPORT_DEPTH              0x10BD
#define CLPORT_sRGB               0x10BF
#define CLPORT_sRGBx              0x10C0
#define CLPORT_sBGRA              0x10C2
#define CLPORT_ABGR               0x10C3
#define CLPORT_SNORM_INT8         0x10D0
#define CLPORT_SNORM_INT16        0x10D1
#define CLPORT_UNORM_INT8         0x10D2
#define CLPORT_UNORM_INT16        0x10D3
#define CLPORT_UNORM_SHORT_565    0x10D4
#define CLPORT_UNORM_SHORT_555    0x10D5
#define CLPORT_UNORM_INT_101010   0x10D6
#define CLPORT_SIGNED_INT8        0x10D7
#define CLPORT_SIGNED_INT16       0x10D8
#define CLPORT_UNSIGNED_INT8      0x10DA
#define CLPORT_UNSIGNED_INT16     0x10DB
#define CLPORT_HALF_FLOAT         0x10DD
#define CLPORT_UNORM_INT_101010_2 0x10E0

#ifndef CLPORT_HAS_get_channel_size_99E2C50C
#define CLPORT_HAS_get_channel_size_99E2C50C
// Returns the size of one channel in bytes. A packed pixel counts as a single channel.
int clport_get_channel_size(int type) {
    switch (type) {
    case CLPORT_SNORM_INT8: case CLPORT_UNORM_INT8: case CLPORT_SIGNED_INT8: case CLPORT_UNSIGNED_INT8:
        return 1;
    case CLPORT_SNORM_INT16: case CLPORT_UNORM_INT16: case CLPORT_SIGNED_INT16: case CLPORT_UNSIGNED_INT16:
    case CLPORT_HALF_FLOAT: case CLPORT_UNORM_SHORT_565: case CLPORT_UNORM_SHORT_555:
        return 2;
    default:
        return 4;
    }
}
#endif

#ifndef CLPORT_HAS_is_packed_97A7F013
#define CLPORT_HAS_is_packed_97A7F013
bool clport_is_packed(int type) {
    return (type >= CLPORT_UNORM_SHORT_565 && type <= CLPORT_UNORM_INT_101010) || type == CLPORT_UNORM_INT_101010_2;
}
#endif

#ifndef CLPORT_HAS_get_channel_count_231D540F
#define CLPORT_HAS_get_channel_count_231D540F
int clport_get_channel_count(int order, int type) {
    if (clport_is_packed(type))
        return 1;
    switch (order) {
    case CLPORT_R: case CLPORT_A: case CLPORT_INTENSITY: case CLPORT_LUMINANCE: case CLPORT_DEPTH: return 1;
    case CLPORT_RG: case CLPORT_RA: case CLPORT_Rx: return 2;
    case CLPORT_RGB: case CLPORT_RGx: case CLPORT_sRGB: return 3;
    default: return 4;
    }
}
#endif

#ifndef CLPORT_HAS_store_channels_9FD5F336
#define CLPORT_HAS_store_channels_9FD5F336
// Stores `channels` in the pixel at `index`, truncated to the channel size.
void clport_store_channels(global uchar *pixels, size_t index, int order, int type, uint4 channels) {
    switch (clport_get_channel_size(type) << 4 | clport_get_channel_count(order, type)) {
    case 0x11: ((global uchar *)pixels)[index] = channels.x; break;
    case 0x12: ((global uchar2 *)pixels)[index] = convert_uchar2(channels.xy); break;
    case 0x13: vstore3(convert_uchar3(channels.xyz), index, (global uchar *)pixels); break;
    case 0x14: ((global uchar4 *)pixels)[index] = convert_uchar4(channels); break;
    case 0x21: ((global ushort *)pixels)[index] = channels.x; break;
    case 0x22: ((global ushort2 *)pixels)[index] = convert_ushort2(channels.xy); break;
    case 0x23: vstore3(convert_ushort3(channels.xyz), index, (global ushort *)pixels); break;
    case 0x24: ((global ushort4 *)pixels)[index] = convert_ushort4(channels); break;
    case 0x41: ((global uint *)pixels)[index] = channels.x; break;
    case 0x42: ((global uint2 *)pixels)[index] = convert_uint2(channels.xy); break;
    case 0x43: vstore3(convert_uint3(channels.xyz), index, (global uint *)pixels); break;
    case 0x44: ((global uint4 *)pixels)[index] = convert_uint4(channels); break;
    }
}
#endif

#ifndef CLPORT_HAS_get_pixel_index_96AD2EB9
#define CLPORT_HAS_get_pixel_index_96AD2EB9
// Returns the offset of the pixel (x, y, z) from the start of `image`, in pixels.
size_t clport_get_pixel_index(clport_image_t image, uint x, uint y, uint z) {
    const uint row = z * image.slice_pitch + y;
    return image.has_32_bit_index ? row * image.row_pitch + x : (size_t)row * image.row_pitch + x;
}
#endif

#ifndef CLPORT_HAS_from_rgbaf_8EB72701
#define CLPORT_HAS_from_rgbaf_8EB72701
// Reorders the RGBA colour `c` to the channels of `order`.
float4 clport_from_rgbaf(int order, float4 c) {
    switch (order) {
    case CLPORT_Rx: return (float4)(c.x, 0, 0, 0);
    case CLPORT_RGx: return (float4)(c.xy, 0, 0);
    case CLPORT_RGBx: case CLPORT_sRGBx: return (float4)(c.xyz, 0);
    case CLPORT_A: return c.wwww;
    case CLPORT_RA: return c.xwww;
    case CLPORT_BGRA: case CLPORT_sBGRA: return c.zyxw;
    case CLPORT_ARGB: return c.wxyz;
    case CLPORT_ABGR: return c.wzyx;
    default: return c;
    }
}
#endif

#ifndef CLPORT_HAS_get_packed_fields_5EAF5D3D
#define CLPORT_HAS_get_packed_fields_5EAF5D3D
// Returns the bit offset of each channel of a packed pixel in .lo, and its maximum value in .hi.
uint8 clport_get_packed_fields(int type) {
    switch (type) {
    case CLPORT_UNORM_SHORT_565: return (uint8)(11, 5, 0, 0, 31, 63, 31, 0);
    case CLPORT_UNORM_SHORT_555: return (uint8)(10, 5, 0, 0, 31, 31, 31, 0);
    case CLPORT_UNORM_INT_101010: return (uint8)(20, 10, 0, 0, 1023, 1023, 1023, 0);
    default: return (uint8)(22, 12, 2, 0, 1023, 1023, 1023, 3);
    }
}
#endif

#ifndef CLPORT_HAS_pack_pixel_BC426A99
#define CLPORT_HAS_pack_pixel_BC426A99
uint clport_pack_pixel(int type, float4 colour) {
    const uint4 max_value = clport_get_packed_fields(type).hi;
    const uint4 c = min(convert_uint4_sat_rte(colour * convert_float4(max_value)), max_value) << clport_get_packed_fields(type).lo;
    return c.x | c.y | c.z | c.w;
}
#endif

#ifndef CLPORT_HAS_quantize_F13EC8E4
#define CLPORT_HAS_quantize_F13EC8E4
// Returns the specification's convert_sat_rte(c * max_value) in the low 16 bits. The addition rounds.
uint clport_quantize(float c, float min_value, float max_value) {
    const float scaled = min_value == 0.0f || c == c ? c * max_value : 0.0f; // NaN gives 0, here or as `min_value`.
    const float clamped = scaled > min_value ? scaled : min_value;
    return as_uint((clamped < max_value ? clamped : max_value) + 0x1.8p23f);
}
#endif

#ifndef CLPORT_HAS_encode_channel_2BCD7DBA
#define CLPORT_HAS_encode_channel_2BCD7DBA
// Converts `c` to a channel of `type`. The store drops the bits above the channel size.
uint clport_encode_channel(int type, float c) {
    ushort2 halves;
    switch (type) {
    case CLPORT_UNORM_INT8: return clport_quantize(c, 0.0f, 255.0f);
    case CLPORT_UNORM_INT16: return clport_quantize(c, 0.0f, 65535.0f);
    case CLPORT_SNORM_INT8: return clport_quantize(c, -128.0f, 127.0f);
    case CLPORT_SNORM_INT16: return clport_quantize(c, -32768.0f, 32767.0f);
    case CLPORT_HALF_FLOAT: vstore_half_rte(c, 0, (private half *)&halves); return halves.x;
    default: return as_uint(c);
    }
}
#endif

#ifndef CLPORT_HAS_encodef_5ED5A6AC
#define CLPORT_HAS_encodef_5ED5A6AC
uint4 clport_encodef(int order, int type, float4 colour) {
    float4 c = clport_from_rgbaf(order, colour);
    if (order >= CLPORT_sRGB && order <= CLPORT_sBGRA) {
        const float3 linear = fmin(fmax(c.xyz, 0.0f), 1.0f);
        c.xyz = select(1.055f * powr(linear, 1.0f / 2.4f) - 0.055f, 12.92f * linear, linear < 0.0031308f);
    }
    return clport_is_packed(type) ? (uint4)(clport_pack_pixel(type, c))
         : (uint4)(clport_encode_channel(type, c.x), clport_encode_channel(type, c.y),
                   clport_encode_channel(type, c.z), clport_encode_channel(type, c.w));
}
#endif

#ifndef CLPORT_HAS_storef_31C51D1B
#define CLPORT_HAS_storef_31C51D1B
// Stores `colour` in the pixel (x, y, z), unless that is outside `image`.
CLPORT_INLINE void clport_storef(clport_image_t image, uint x, uint y, uint z, float4 colour) {
    const int order = clport_get_image_channel_order(image), type = clport_get_image_channel_data_type(image);
    if (x < (uint)image.width && y < (uint)image.height && z < (uint)image.depth)
        clport_store_channels(image.pixels, clport_get_pixel_index(image, x, y, z), order, type,
                              clport_encodef(order, type, colour));
}
#endif

#ifndef CLPORT_HAS_write_imagef_3d_7B2CE532
#define CLPORT_HAS_write_imagef_3d_7B2CE532
CLPORT_INLINE void clport_write_imagef_3d(clport_image_t image, int4 coord, float4 colour) {
    clport_storef(image, coord.x, coord.y, coord.z, colour);
}
#endif

#line 1 "lookup_volume.cl"
// A 16 x 16 x 1024 float table of how much light gets through haze, by density, wavelength and distance.
//
// It is filled once and then looked up with interpolation. OpenCL 1.1 can neither write a 3D image nor make an
// array of slices, and has no clCreateImage. clport lowers the write, and its glue creates the volume with
// whichever call the platform has.

#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#endif

constant sampler_t table_sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void fill_table(global uchar *table_pixels, int8 table_layout)
{
    const clport_image_t table = clport_image(table_pixels, table_layout, CLPORT_FORMAT_0);
#line 15 "lookup_volume.cl"
    const int4 cell = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    const float3 unit = (convert_float3(cell.xyz) + 0.5f) / convert_float3(clport_get_image_dim_3d(table).xyz);

    // Scattering falls with the fourth power of the wavelength, which runs from 1 to 1.75 times that of violet.
    const float wavelength = 1.0f + 0.75f * unit.y;
    const float scattering = 4.0f * unit.x / pown(wavelength, 4);
    clport_write_imagef_3d(table, cell, (float4)(exp(-scattering * unit.z)));
}

// Each ray holds its density, wavelength and distance, from 0 to 1.
kernel void look_up(read_only image3d_t table, global const float4 *rays, global float *transmitted)
{
    const size_t ray = get_global_id(0);
    transmitted[ray] = read_imagef(table, table_sampler, rays[ray]).x;
}
