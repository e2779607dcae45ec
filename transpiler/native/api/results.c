/* Helpers that return query results, handles and errors to the host. */
#include "results.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

cl_int clport_store_bytes(const void *value, size_t size, CLPORT_QUERY_PARAMETERS)
{
    if (param_value && param_value_size < size)
        return CL_INVALID_VALUE;
    if (param_value && size)
        memcpy(param_value, value, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

cl_int clport_store_string(const char *text, CLPORT_QUERY_PARAMETERS)
{
    return clport_store_bytes(text, strlen(text) + 1, CLPORT_QUERY_ARGUMENTS);
}

cl_int clport_store_and_clear_text(clport_text *text, int is_string, CLPORT_QUERY_PARAMETERS)
{
    cl_int status =
        text->allocation_failed
            ? CL_OUT_OF_HOST_MEMORY
            : clport_store_bytes(clport_get_string(text), text->length + (size_t)is_string, CLPORT_QUERY_ARGUMENTS);
    clport_clear_text(text);
    return status;
}

void *clport_return_handle(void *handle, cl_int status, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = status;
    return handle;
}

cl_int clport_log_error(cl_int status, const char *format, ...)
{
    clport_text text = CLPORT_EMPTY_TEXT;
    va_list arguments;
    va_start(arguments, format);
    clport_append_vformat(&text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "clport: %s\n", clport_get_string(&text));
    clport_clear_text(&text);
    return status;
}
