/* Builds that fall back to options without hints, which change no result and which only some drivers accept. */
#include "hint_options.h"

#include "build_options.h"
#include "text.h"

#include <stddef.h>

static inline int clport_is_hint_option(clport_span token)
{
    static const char *const prefixes[] = {
#include "../generated/hint_options.inc"
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (clport_skip_prefix(&token, prefixes[i]))
            return 1;
    return 0;
}

/* Append the tokens of `options` that are no hints to `result`, and return whether there was a hint. */
static inline int clport_remove_hint_options(const char *options, clport_text *result)
{
    int has_hint = 0;
    for (clport_span token = {options, options}; clport_read_next_token(&token);) {
        if (clport_is_hint_option(token))
            has_hint = 1;
        else
            clport_append_format(result, "%.*s ", (int)(token.end - token.begin), token.begin);
    }
    return has_hint;
}

cl_int clport_build_driver_program(cl_program driver_program, cl_uint device_count, const cl_device_id *devices,
                                   const char *options)
{
    clport_text essential = CLPORT_EMPTY_TEXT;
    cl_int status = clBuildProgram(driver_program, device_count, devices, options, NULL, NULL);
    /* A driver may report an unknown option as a failure of the build. */
    int may_be_rejected = options && (status == CL_INVALID_BUILD_OPTIONS || status == CL_BUILD_PROGRAM_FAILURE);
    if (may_be_rejected && clport_remove_hint_options(options, &essential) && !essential.allocation_failed)
        status = clBuildProgram(driver_program, device_count, devices, clport_get_string(&essential), NULL, NULL);
    clport_clear_text(&essential);
    return status;
}
