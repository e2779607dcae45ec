/* A growable string, which records a failed allocation instead of reporting it at each call. */
#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void clport_clear_text(clport_text *text)
{
    free(text->data);
    memset(text, 0, sizeof *text);
}

const char *clport_get_string(const clport_text *text)
{
    return text->data ? text->data : text->allocation_failed ? "out of host memory" : "";
}

char *clport_reserve_text(clport_text *text, size_t count)
{
    if (!text->allocation_failed && text->length + count >= text->capacity) {
        size_t capacity = 2 * (text->length + count) + 1;
        char *data = (char *)realloc(text->data, capacity);
        if (data) {
            text->data = data;
            text->capacity = capacity;
        }
        text->allocation_failed = !data;
    }
    return text->allocation_failed ? NULL : (char *)memset(text->data + text->length, 0, count + 1);
}

void clport_append_text(clport_text *text, const char *characters, size_t count)
{
    char *end = clport_reserve_text(text, count);
    if (end) {
        memcpy(end, characters, count);
        text->length += count;
    }
}

void clport_append_vformat(clport_text *text, const char *format, va_list arguments)
{
    va_list arguments_copy;
    va_copy(arguments_copy, arguments);
    int count = vsnprintf(NULL, 0, format, arguments_copy);
    va_end(arguments_copy);
    char *end = count < 0 ? NULL : clport_reserve_text(text, (size_t)count);
    if (end)
        text->length += (size_t)vsnprintf(end, (size_t)count + 1, format, arguments);
}

void clport_append_format(clport_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clport_append_vformat(text, format, arguments);
    va_end(arguments);
}
