/* Small utilities that every part of the library uses. */
#include "common.h"

#include <stddef.h>

size_t clport_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

clport_bytes clport_make_bytes(const void *data, size_t size)
{
    clport_bytes bytes = {data, size};
    return bytes;
}
