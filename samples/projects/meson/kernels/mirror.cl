// Flips a picture from left to right, and brightens it.
#include "gain.h"

kernel void flip(read_only image2d_t picture, write_only image2d_t flipped)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    int2 opposite = (int2)(get_image_width(picture) - 1 - at.x, at.y);
    write_imageui(flipped, at, GAIN * read_imageui(picture, opposite));
}
