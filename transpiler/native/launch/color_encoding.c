/* Conversion of a color to a pixel by the rules of OpenCL C, without libm. */
#include "color_encoding.h"

#include <string.h>

/* Return the integer nearest to `value` between `minimum` and `maximum`. Ties round to even, and NaN becomes 0. */
static inline cl_long clport_round_and_clamp(double value, cl_long minimum, cl_long maximum)
{
    if (!(value > (double)minimum && value < (double)maximum))
        return value <= (double)minimum ? minimum : value >= (double)maximum ? maximum : 0;
    cl_long rounded_down = (cl_long)value - (value < (double)(cl_long)value);
    double fraction = value - (double)rounded_down;
    return rounded_down + (fraction > 0.5 || (fraction >= 0.5 && rounded_down % 2));
}

/* Return the bits of the half-precision number nearest to `value`. */
static inline cl_uint clport_convert_to_half(float value)
{
    cl_uint bits;
    memcpy(&bits, &value, sizeof bits);
    cl_uint sign = bits >> 16 & 0x8000, exponent = bits >> 23 & 0xFF, fraction = bits & 0x7FFFFF;
    if (exponent > 142)
        return sign | (exponent == 0xFF && fraction ? 0x7E00 : 0x7C00);
    if (exponent < 113)
        return sign | (cl_uint)clport_round_and_clamp((double)(sign ? -value : value) * 16777216.0, 0, 0x400);
    /* A fraction that rounds up to the next power of two carries into the exponent. */
    return sign | (((exponent - 112) << 10) + (cl_uint)clport_round_and_clamp(fraction / 8192.0, 0, 0x400));
}

/* Return the sRGB encoding of the channel value `linear`, saturated at 1. */
static inline float clport_convert_to_srgb(float linear)
{
    if (!(linear >= 0.0031308f && linear < 1))
        return linear >= 1 ? 1 : 12.92f * linear;
    /* Newton's method for x^12 = linear^5, which falls towards the root from 1. */
    double power = (double)linear * linear * linear * linear * linear, root = 1;
    for (int step = 0; step < 48; step++) {
        double square = root * root, fourth = square * square;
        root = (11 * root + power / (fourth * fourth * square * root)) / 12;
    }
    return (float)(1.055 * root - 0.055);
}

cl_uint clport_encode_channel(const clport_channel_type *type, unsigned bit_count, int is_srgb, cl_uint channel)
{
    cl_long maximum = ((cl_long)1 << (bit_count - (type->kind == 'i'))) - 1,
            minimum = type->kind == 'i' ? -maximum - 1 : 0;
    float value;
    memcpy(&value, &channel, sizeof value);
    value = is_srgb ? clport_convert_to_srgb(value) : value;
    if (type->kind == 'f')
        return bit_count == 16 ? clport_convert_to_half(value) : channel;
    if (type->is_normalized)
        return (cl_uint)clport_round_and_clamp(value * (float)maximum, minimum, maximum);
    return (cl_uint)clport_round_and_clamp(type->kind == 'i' ? (double)(cl_int)channel : (double)channel, minimum,
                                           maximum);
}

/* Store `word` at `destination` as an integer of `size` bytes, which is 1, 2 or 4. */
static inline void clport_store_word(char *destination, size_t size, cl_uint word)
{
    const cl_uchar byte = (cl_uchar)word;
    const cl_ushort half = (cl_ushort)word;
    memcpy(destination, size == 1 ? (const void *)&byte : size == 2 ? (const void *)&half : (const void *)&word, size);
}

void clport_encode_color(cl_image_format format, const void *color, char *pixel)
{
    enum { depth_order = 0x10BD };
    static const char letters[] = "rgbax";
    const clport_channel_order *order = clport_find_channel_order(format);
    const clport_channel_type *type = clport_find_channel_type(format);
    cl_uint channels[5] = {0}, packed = 0;
    memcpy(channels, color, (order->code == depth_order ? 1 : 4) * sizeof *channels);
    if (type->packed_bits[0]) {
        for (int i = 0; i < 4 && type->packed_bits[i]; i++)
            packed = packed << type->packed_bits[i] |
                     clport_encode_channel(type, type->packed_bits[i], order->is_srgb && i < 3, channels[i]);
        clport_store_word(pixel, type->size, packed);
        return;
    }
    for (const char *letter = order->channels; *letter; letter++, pixel += type->size) {
        size_t i = (size_t)(strchr(letters, *letter) - letters);
        clport_store_word(pixel, type->size,
                          clport_encode_channel(type, 8u * type->size, order->is_srgb && i < 3, channels[i]));
    }
}
