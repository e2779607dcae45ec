/* Small utilities that every part of the library uses. */
#ifndef CLPORT_LAUNCH_COMMON_H
#define CLPORT_LAUNCH_COMMON_H

#include "../os/compiler.h"

#include <stdlib.h>

/* The number of elements of `array`. */
#define CLPORT_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* Allocate `count` zeroed elements of `type`, or give NULL. */
#define CLPORT_NEW(type, count) ((type *)calloc(count, sizeof(type)))

/* Return the smaller of `a` and `b`. */
CLPORT_FUNCTION size_t clport_min_size(size_t a, size_t b);

/* A view of bytes, such as an argument for clSetKernelArg. */
typedef struct clport_bytes {
    const void *data;
    size_t size;
} clport_bytes;

/* Return a view of the `size` bytes at `data`. */
CLPORT_FUNCTION clport_bytes clport_make_bytes(const void *data, size_t size);

/* Pass the struct `variable` as a kernel argument. */
#define CLPORT_BYTES(variable) clport_make_bytes(&(variable), sizeof(variable))

#endif /* CLPORT_LAUNCH_COMMON_H */
