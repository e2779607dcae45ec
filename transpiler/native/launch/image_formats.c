/* The channel orders and channel types of image formats. */
#include "image_formats.h"

#include "common.h"

#include <string.h>

const clport_channel_order *clport_find_channel_order(cl_image_format format)
{
    static const clport_channel_order orders[] = {
#include "../generated/channel_orders.inc"
    };
    for (size_t i = 0; i < CLPORT_ARRAY_LENGTH(orders); i++)
        if (orders[i].code == format.image_channel_order)
            return &orders[i];
    return NULL;
}

const clport_channel_type *clport_find_channel_type(cl_image_format format)
{
    static const clport_channel_type types[] = {
#include "../generated/channel_types.inc"
    };
    for (size_t i = 0; i < CLPORT_ARRAY_LENGTH(types); i++)
        if (types[i].code == format.image_channel_data_type)
            return &types[i];
    return NULL;
}

size_t clport_get_pixel_size(cl_image_format format)
{
    const clport_channel_order *order = clport_find_channel_order(format);
    const clport_channel_type *type = clport_find_channel_type(format);
    if (!order || !type)
        return 0;
    if (!type->packed_bits[0])
        return strlen(order->channels) * type->size;
    if (type->packed_bits[3])
        return strcmp(order->channels, "rgba") == 0 ? type->size : 0;
    return strcmp(order->channels, "rgb") == 0 || strcmp(order->channels, "rgbx") == 0 ? type->size : 0;
}

cl_uint clport_encode_format(cl_image_format format)
{
    return format.image_channel_order << 16 | format.image_channel_data_type;
}
