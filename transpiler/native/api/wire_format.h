/* The wire format of requests, translations and binaries. */
#ifndef CLPORT_API_WIRE_FORMAT_H
#define CLPORT_API_WIRE_FORMAT_H

#include "../launch/common.h"
#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"

#include <stddef.h>

/*
 * Append `length` `bytes` to `text` as one field: the length in decimal, a colon, the bytes and a NUL. The NUL lets a
 * reader use the field as a string without copying it.
 */
CLPORT_FUNCTION void clport_encode_bytes(clport_text *text, const void *bytes, size_t length);

/* Append `string` to `text` as one field. */
CLPORT_FUNCTION void clport_encode_string(clport_text *text, const char *string);

/* Append the contents of `value` to `text` as one field. A failed allocation of `value` propagates to `text`. */
CLPORT_FUNCTION void clport_encode_text(clport_text *text, const clport_text *value);

/* Append `number` to `text` as one field, in decimal. */
CLPORT_FUNCTION void clport_encode_number(clport_text *text, size_t number);

/* A position in a message. Once `is_malformed` is set, every further field is empty. */
typedef struct clport_reader {
    const char *cursor, *end;
    int is_malformed;
} clport_reader;

/* Return a reader for the message of `length` `bytes`, which may be NULL if it is empty. */
CLPORT_FUNCTION clport_reader clport_make_reader(const void *bytes, size_t length);

/* Consume the next field of `reader`, and return its bytes, which point into the message. */
CLPORT_FUNCTION clport_bytes clport_decode_bytes(clport_reader *reader);

/* Consume the next field of `reader`, and return it as a string. */
CLPORT_FUNCTION const char *clport_decode_string(clport_reader *reader);

/* Consume the next field of `reader`, and return it as a number. */
CLPORT_FUNCTION size_t clport_decode_number(clport_reader *reader);

/*
 * Consume and return the number of items that follow in `reader`, or 0 if the rest of the message is too short for
 * them.
 */
CLPORT_FUNCTION size_t clport_decode_count(clport_reader *reader);

/* Consume the next field of `reader`, and replace the contents of `text` with it. */
CLPORT_FUNCTION void clport_decode_text(clport_reader *reader, clport_text *text);

/* Return the 64-bit FNV-1a hash of `length` `bytes`. It names files and detects damage, and is not cryptographic. */
CLPORT_FUNCTION cl_ulong clport_compute_hash(const void *bytes, size_t length);

#endif /* CLPORT_API_WIRE_FORMAT_H */
