/* A growable string, which records a failed allocation instead of reporting it at each call. */
#ifndef CLPORT_LAUNCH_TEXT_H
#define CLPORT_LAUNCH_TEXT_H

#include "../os/compiler.h"

#include <stdarg.h>
#include <stddef.h>

/*
 * A growable string. All zeros is an empty one. After an allocation fails, appending does nothing until it is cleared.
 */
typedef struct clport_text {
    char *data;
    size_t length, capacity;
    int allocation_failed;
} clport_text;

/* clang-format off */
#define CLPORT_EMPTY_TEXT {NULL, 0, 0, 0}
/* clang-format on */

/* Free the contents of `text` and make it empty. */
CLPORT_FUNCTION void clport_clear_text(clport_text *text);

/* Return the contents of `text` as a C string, never NULL. If its first allocation failed, the string says so. */
CLPORT_FUNCTION const char *clport_get_string(const clport_text *text);

/*
 * Reserve `count` zeroed characters and a NUL at the end of `text`. Return their address, or NULL if memory is
 * exhausted. The caller updates `text->length`.
 */
CLPORT_FUNCTION char *clport_reserve_text(clport_text *text, size_t count);

/* Append `count` bytes from `characters` to `text`. */
CLPORT_FUNCTION void clport_append_text(clport_text *text, const char *characters, size_t count);

/* Append `format` to `text`, formatted with `arguments` as by vprintf. */
CLPORT_PRINTF(2, 0)
CLPORT_FUNCTION void clport_append_vformat(clport_text *text, const char *format, va_list arguments);

/* Append `format` to `text`, formatted as by printf. */
CLPORT_PRINTF(2, 3)
CLPORT_FUNCTION void clport_append_format(clport_text *text, const char *format, ...);

#endif /* CLPORT_LAUNCH_TEXT_H */
