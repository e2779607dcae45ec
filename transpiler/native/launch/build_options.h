/* The tokenizer of build options, and the source and options that a build passes to the driver. */
#ifndef CLPORT_LAUNCH_BUILD_OPTIONS_H
#define CLPORT_LAUNCH_BUILD_OPTIONS_H

#include "../os/compiler.h"
#include "opencl.h"
#include "plan.h"
#include "text.h"

/* The substring from `begin` up to `end`. */
typedef struct clport_span {
    const char *begin, *end;
} clport_span;

/*
 * Advance `token` to the next token of the build options, and return 0 if there is none. Initially both ends of `token`
 * point to the start of the options. White space separates tokens, double quotes group, and a backslash escapes a quote
 * or a space, as in model/option_tokens.py. The token keeps its quotes. All parsing of build options goes through this
 * function.
 */
CLPORT_FUNCTION int clport_read_next_token(clport_span *token);

/* If `token` starts with `prefix`, remove that from it and return 1. Otherwise return 0. */
CLPORT_FUNCTION int clport_skip_prefix(clport_span *token, const char *prefix);

/*
 * If `token` is a -D or -U option, advance it to the macro, which may be the next token, and return 'D' or 'U'.
 * Otherwise return 0.
 */
CLPORT_FUNCTION char clport_parse_macro_option(clport_span *token);

/*
 * Return 'D' or 'U' for the last of `options` that names the macro `name`, and store the text after the name in
 * `suffix`. Return 0 if there is none.
 */
CLPORT_FUNCTION char clport_find_macro_option(const char *options, const char *name, clport_span *suffix);

/*
 * Append the characters from `begin` to `end` to `text`, without the white space, quotes and backslashes that drivers
 * treat in different ways.
 */
CLPORT_FUNCTION void clport_append_normalized(clport_text *text, const char *begin, const char *end);

/* Return whether `token` is exactly `string`. */
CLPORT_FUNCTION int clport_token_equals(clport_span token, const char *string);

/* Return whether `token` is one of the flags that OpenCL 2.0 added, which older compilers reject. */
CLPORT_FUNCTION int clport_is_opencl_2_flag(clport_span token);

/* Append `token` to `text` without its grouping quotes, and with its literal quotes and spaces unescaped. */
CLPORT_FUNCTION void clport_append_unquoted(clport_text *text, clport_span token);

/* Return the language version that `token` selects, as 120 for -cl-std=CL1.2, or 0 if it selects none. */
CLPORT_FUNCTION unsigned clport_parse_language_version(clport_span token);

/* Return the language version that the last -cl-std in `options` selects, as 120 for CL1.2, or 0 if there is none. */
CLPORT_FUNCTION unsigned clport_find_language_version(const char *options);

/* Return whether `flag` is a token of `options`. */
CLPORT_FUNCTION int clport_has_flag(const char *options, const char *flag);

/*
 * Return an error and set `message` if `options` contradict a macro or flag that `plan` depends on. The source checks
 * its macros too, but not every compiler can, and none explains the failure as well.
 */
CLPORT_FUNCTION cl_int clport_check_macro_constraints(const clport_plan *plan, const char *options,
                                                      clport_text *message);

/*
 * Append to `source` the text of `plan`, preceded by the translation's -D options that `options` do not override. As
 * directives, these are not subject to any driver's quoting.
 */
CLPORT_FUNCTION void clport_compose_source(clport_text *source, const clport_plan *plan, const char *options);

/*
 * Append to `result` the caller's `options` without -U, and then those of `plan`. A -cl-std of `plan` replaces the
 * caller's.
 */
CLPORT_FUNCTION void clport_compose_options(clport_text *result, const clport_plan *plan, const char *options);

#endif /* CLPORT_LAUNCH_BUILD_OPTIONS_H */
