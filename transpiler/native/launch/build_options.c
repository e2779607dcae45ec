/* The tokenizer of build options, and the source and options that a build passes to the driver. */
#include "build_options.h"

#include "errors.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Return whether `cursor` points to a backslash that escapes the next character. `is_quoted` holds within quotes. */
static inline int clport_is_escape(const char *cursor, int is_quoted)
{
    if (*cursor != '\\')
        return 0;
    if (cursor[1] != ' ' || is_quoted)
        return cursor[1] == '"';
    return cursor[2] && cursor[2] != '-' && cursor[2] != '"' && !isspace((unsigned char)cursor[2]);
}

int clport_read_next_token(clport_span *token)
{
    const char *cursor = token->end;
    int is_quoted = 0;
    while (isspace((unsigned char)*cursor))
        cursor++;
    for (token->begin = cursor; *cursor && (is_quoted || !isspace((unsigned char)*cursor)); cursor++) {
        if (clport_is_escape(cursor, is_quoted))
            cursor++;
        else if (*cursor == '"')
            is_quoted = !is_quoted;
    }
    token->end = cursor;
    return token->end != token->begin;
}

int clport_skip_prefix(clport_span *token, const char *prefix)
{
    size_t length = strlen(prefix);
    int has_prefix = (size_t)(token->end - token->begin) >= length && memcmp(token->begin, prefix, length) == 0;
    token->begin += has_prefix ? length : 0;
    return has_prefix;
}

char clport_parse_macro_option(clport_span *token)
{
    clport_span rest = *token;
    clport_skip_prefix(&rest, "\"");
    char flag = clport_skip_prefix(&rest, "-D") ? 'D' : clport_skip_prefix(&rest, "-U") ? 'U' : '\0';
    if (flag) {
        if (rest.begin == rest.end)
            clport_read_next_token(&rest);
        clport_skip_prefix(&rest, "\"");
        *token = rest;
    }
    return flag;
}

char clport_find_macro_option(const char *options, const char *name, clport_span *suffix)
{
    clport_span token = {options, options};
    char last_flag = 0;
    while (clport_read_next_token(&token)) {
        char flag = clport_parse_macro_option(&token);
        if (flag && clport_skip_prefix(&token, name) && (token.begin == token.end || strchr("=(\"", *token.begin))) {
            last_flag = flag;
            *suffix = token;
        }
    }
    return last_flag;
}

void clport_append_normalized(clport_text *text, const char *begin, const char *end)
{
    for (const char *cursor = begin; cursor != end; cursor++)
        if (!isspace((unsigned char)*cursor) && *cursor != '"' && *cursor != '\\')
            clport_append_text(text, cursor, 1);
}

/* Return whether a -D option with `suffix` after the name defines the same value as `macro`. */
static inline int clport_is_same_definition(const clport_macro *macro, clport_span suffix)
{
    clport_text actual = CLPORT_EMPTY_TEXT, expected = CLPORT_EMPTY_TEXT;
    clport_append_normalized(&actual, suffix.begin, suffix.end);
    if (!strchr(clport_get_string(&actual), '='))
        clport_append_text(&actual, "=1", 2);
    clport_append_normalized(&expected, macro->parameters, strchr(macro->parameters, '\0'));
    clport_append_text(&expected, "=", 1);
    clport_append_normalized(&expected, macro->value, strchr(macro->value, '\0'));
    int is_same = !actual.allocation_failed && !expected.allocation_failed &&
                  strcmp(clport_get_string(&actual), clport_get_string(&expected)) == 0;
    clport_clear_text(&actual);
    clport_clear_text(&expected);
    return is_same;
}

int clport_token_equals(clport_span token, const char *string)
{
    return clport_skip_prefix(&token, string) && token.begin == token.end;
}

int clport_is_opencl_2_flag(clport_span token)
{
    return clport_token_equals(token, "-cl-uniform-work-group-size") ||
           clport_token_equals(token, "-cl-no-subgroup-ifp");
}

void clport_append_unquoted(clport_text *text, clport_span token)
{
    int is_quoted = 0;
    for (const char *cursor = token.begin; cursor < token.end; cursor++) {
        if (clport_is_escape(cursor, is_quoted))
            clport_append_text(text, ++cursor, 1);
        else if (*cursor == '"')
            is_quoted = !is_quoted;
        else
            clport_append_text(text, cursor, 1);
    }
}

unsigned clport_parse_language_version(clport_span token)
{
    char major[2], minor[2];
    if (sscanf(token.begin, "-cl-std=%*1[Cc]%*1[Ll]%1[0123456789].%1[0123456789]", major, minor) != 2)
        return 0;
    return (unsigned)(100 * (*major - '0') + 10 * (*minor - '0'));
}

unsigned clport_find_language_version(const char *options)
{
    unsigned version = 0;
    for (clport_span token = {options, options}; clport_read_next_token(&token);)
        if (clport_parse_language_version(token))
            version = clport_parse_language_version(token);
    return version;
}

int clport_has_flag(const char *options, const char *flag)
{
    clport_span token = {options, options};
    while (clport_read_next_token(&token))
        if (clport_token_equals(token, flag))
            return 1;
    return 0;
}

cl_int clport_check_macro_constraints(const clport_plan *plan, const char *options, clport_text *message)
{
    for (const clport_macro *macro = plan->macros; macro->name; macro++) {
        clport_span suffix = {options, options};
        char flag = macro->is_constrained ? clport_find_macro_option(options, macro->name, &suffix) : '\0';
        int length = (int)(suffix.end - suffix.begin);
        if (macro->name[0] == '-' && clport_has_flag(options, macro->name))
            return clport_set_error(message, CL_INVALID_BUILD_OPTIONS,
                                    "it was translated without %s; translate it again with that option", macro->name);
        if (flag == 'D' && !macro->value)
            return clport_set_error(message, CL_INVALID_BUILD_OPTIONS,
                                    "it was translated without %s; translate it again with -D%s%.*s", macro->name,
                                    macro->name, length, suffix.begin);
        if (flag && macro->value && (flag == 'U' || !clport_is_same_definition(macro, suffix)))
            return clport_set_error(message, CL_INVALID_BUILD_OPTIONS,
                                    "it was translated for -D%s%s=%s; translate it again with -%c%s%.*s", macro->name,
                                    macro->parameters, macro->value, flag, macro->name, length, suffix.begin);
    }
    return CL_SUCCESS;
}

/* Append to `source` an #undef for each macro that `options` finally undefine, since drivers reject -U. */
static inline void clport_append_undefines(clport_text *source, const char *options)
{
    clport_span token = {options, options}, suffix;
    while (clport_read_next_token(&token)) {
        clport_text name = CLPORT_EMPTY_TEXT;
        if (clport_parse_macro_option(&token) == 'U')
            clport_append_normalized(&name, token.begin, token.end);
        if (name.length && clport_find_macro_option(options, name.data, &suffix) == 'U')
            clport_append_format(source, "#undef %s\n", name.data);
        source->allocation_failed |= name.allocation_failed;
        clport_clear_text(&name);
    }
}

void clport_compose_source(clport_text *source, const clport_plan *plan, const char *options)
{
    clport_span suffix;
    for (const clport_macro *macro = plan->macros; macro->name; macro++)
        if (macro->value && !clport_find_macro_option(options, macro->name, &suffix))
            clport_append_format(source, "#undef %s\n#define %s%s %s\n", macro->name, macro->name, macro->parameters,
                                 macro->value);
    clport_append_undefines(source, options);
    clport_append_format(source, "#line 1\n");
    for (const char *const *piece = plan->source; !plan->variant && *piece; piece++)
        clport_append_text(source, *piece, strlen(*piece));
    for (const clport_source_range *range = plan->variant ? plan->variant->source_ranges : NULL; range && range->count;
         range++)
        for (size_t i = range->first; i < range->first + range->count; i++)
            clport_append_text(source, plan->source[i], strlen(plan->source[i]));
}

void clport_compose_options(clport_text *result, const clport_plan *plan, const char *options)
{
    clport_span token = {options, options};
    int sets_standard = clport_find_language_version(plan->build_options) != 0;
    while (clport_read_next_token(&token)) {
        const char *begin = token.begin;
        char flag = clport_parse_macro_option(&token);
        if (flag == 'D' || (!flag && !(sets_standard && clport_skip_prefix(&token, "-cl-std="))))
            clport_append_format(result, "%.*s ", (int)(token.end - begin), begin);
    }
    clport_append_format(result, "%s", plan->build_options);
}
