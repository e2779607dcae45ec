/* The wire format of requests, translations and binaries. */
#include "wire_format.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void clport_encode_bytes(clport_text *text, const void *bytes, size_t length)
{
    clport_append_format(text, "%zu:", length);
    if (length)
        clport_append_text(text, (const char *)bytes, length);
    clport_append_text(text, "", 1);
}

void clport_encode_string(clport_text *text, const char *string)
{
    clport_encode_bytes(text, string, strlen(string));
}

void clport_encode_text(clport_text *text, const clport_text *value)
{
    text->allocation_failed |= value->allocation_failed;
    clport_encode_bytes(text, value->data, value->length);
}

void clport_encode_number(clport_text *text, size_t number)
{
    char digits[24];
    clport_encode_bytes(text, digits, (size_t)snprintf(digits, sizeof digits, "%zu", number));
}

clport_reader clport_make_reader(const void *bytes, size_t length)
{
    const char *cursor = bytes ? (const char *)bytes : "";
    return (clport_reader){cursor, cursor + length, 0};
}

clport_bytes clport_decode_bytes(clport_reader *reader)
{
    const char *cursor = reader->cursor;
    size_t length = 0;
    while (cursor != reader->end && isdigit((unsigned char)*cursor) && length < (size_t)-1 / 16)
        length = 10 * length + (size_t)(*cursor++ - '0');
    reader->is_malformed |=
        cursor == reader->end || *cursor++ != ':' || length >= (size_t)(reader->end - cursor) || cursor[length];
    if (reader->is_malformed)
        return clport_make_bytes("", 0);
    reader->cursor = cursor + length + 1;
    return clport_make_bytes(cursor, length);
}

const char *clport_decode_string(clport_reader *reader)
{
    return (const char *)clport_decode_bytes(reader).data;
}

size_t clport_decode_number(clport_reader *reader)
{
    return (size_t)strtoull(clport_decode_string(reader), NULL, 10);
}

size_t clport_decode_count(clport_reader *reader)
{
    size_t count = clport_decode_number(reader);
    reader->is_malformed |= count > (size_t)(reader->end - reader->cursor);
    return reader->is_malformed ? 0 : count;
}

void clport_decode_text(clport_reader *reader, clport_text *text)
{
    clport_bytes field = clport_decode_bytes(reader);
    clport_clear_text(text);
    clport_append_text(text, (const char *)field.data, field.size);
}

cl_ulong clport_compute_hash(const void *bytes, size_t length)
{
    cl_ulong hash = 0xCBF29CE484222325u;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3u;
    return hash;
}
