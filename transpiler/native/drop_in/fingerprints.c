/* The fingerprint of a source, which equals that of glue/drop_in/fingerprints.py. */
#include "fingerprints.h"

#include "../api/wire_format.h"
#include "../launch/common.h"

#include <ctype.h>
#include <string.h>

/* Append the string at `cursor` to `text` without its line continuations. */
static void clport_append_spliced(clport_text *text, const char *cursor)
{
    while (*cursor) {
        size_t plain_length = strcspn(cursor, "\\");
        size_t splice = !strncmp(cursor + plain_length, "\\\n", 2)     ? 2
                        : !strncmp(cursor + plain_length, "\\\r\n", 3) ? 3
                                                                       : 0;
        plain_length += !splice && cursor[plain_length];
        clport_append_text(text, cursor, plain_length);
        cursor += plain_length + splice;
    }
}

/*
 * Advance `cursor` past white space and comments. Return a line feed if they end a line, otherwise a space, or 0 if
 * there are none.
 */
static char clport_skip_white_space(const char **cursor)
{
    for (char gap = 0;; gap = gap ? gap : ' ') {
        const char *end;
        gap = **cursor == '\n' ? '\n' : gap;
        if (**cursor && strchr(" \t\n\r\v\f\x1A", **cursor))
            *cursor += 1;
        else if (!strncmp(*cursor, "\xEF\xBB\xBF", 3))
            *cursor += 3;
        else if (!strncmp(*cursor, "//", 2))
            *cursor += strcspn(*cursor, "\n");
        else if (!strncmp(*cursor, "/*", 2))
            *cursor = (end = strstr(*cursor + 2, "*/")) ? end + 2 : strchr(*cursor, '\0');
        else
            return gap;
    }
}

size_t clport_get_token_length(const char *cursor)
{
    size_t length = 1;
    if (*cursor != '"' && *cursor != '\'')
        return length;
    while (cursor[length] && cursor[length] != '\n' && cursor[length] != *cursor)
        length += cursor[length] == '\\' && cursor[length + 1] && cursor[length + 1] != '\n' ? 2 : 1;
    return length + (cursor[length] == *cursor);
}

/*
 * If the literal of `length` bytes at `cursor` is an absolute path, return the length of its quote and directory.
 * Otherwise return 0.
 */
static size_t clport_get_directory_length(const char *cursor, size_t length)
{
    size_t root = cursor[0] != '"'                                        ? 0
                  : cursor[1] == '/'                                      ? 2
                  : isalpha((unsigned char)cursor[1]) && cursor[2] == ':' ? 3
                                                                          : 0;
    while (root && length > root && cursor[length - 1] != '/' && cursor[length - 1] != '\\')
        length--;
    return root ? length : 0;
}

void clport_canonicalize_source(clport_text *text, const char *source, int keeps_directories)
{
    static const char separators[] = "(){}[];,";
    clport_text spliced = CLPORT_EMPTY_TEXT;
    int in_directive = 0;
    size_t line = 0;
    clport_append_spliced(&spliced, source);
    text->allocation_failed |= spliced.allocation_failed;
    const char *cursor = clport_get_string(&spliced);
    clport_skip_white_space(&cursor);
    for (char gap = '\n', last = 0; *cursor; last = cursor[-1], gap = clport_skip_white_space(&cursor)) {
        if (gap == '\n' && (in_directive || *cursor == '#')) {
            in_directive = *cursor == '#';
            clport_append_text(text, "\n", last != 0);
            line = text->length;
        } else if (gap && last && (in_directive || !(strchr(separators, last) || strchr(separators, *cursor))))
            clport_append_text(text, " ", 1);
        size_t length = clport_get_token_length(cursor);
        const char *start = clport_get_string(text) + clport_min_size(line, text->length);
        int has_path = in_directive && (!strncmp(start, "#include", 8) || !strncmp(start, "#line", 5));
        size_t directory = has_path && !keeps_directories ? clport_get_directory_length(cursor, length) : 0;
        clport_append_text(text, "\"", directory != 0);
        clport_append_text(text, cursor + directory, length - directory);
        cursor += length;
    }
    clport_clear_text(&spliced);
}

cl_ulong clport_compute_fingerprint(const char *source)
{
    clport_text text = CLPORT_EMPTY_TEXT;
    clport_canonicalize_source(&text, source, 0);
    cl_ulong fingerprint = clport_compute_hash(text.data, text.length);
    clport_clear_text(&text);
    return fingerprint;
}
