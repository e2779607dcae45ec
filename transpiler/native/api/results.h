/* Helpers that return query results, handles and errors to the host. */
#ifndef CLPORT_API_RESULTS_H
#define CLPORT_API_RESULTS_H

#include "../launch/opencl.h"
#include "../launch/text.h"
#include "../os/compiler.h"

#include <stddef.h>

/* The last three parameters of every clGet...Info function, and the arguments that forward them. */
#define CLPORT_QUERY_PARAMETERS size_t param_value_size, void *param_value, size_t *param_value_size_ret
#define CLPORT_QUERY_ARGUMENTS param_value_size, param_value, param_value_size_ret

/* Store `value`, converted to `type`, as the result of the enclosing function's query. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type name cannot be parenthesized. */
#define CLPORT_STORE_VALUE(type, value) clport_store_bytes((type[]){value}, sizeof(type), CLPORT_QUERY_ARGUMENTS)

/* The last three parameters of every clEnqueue... function, and the arguments that forward them. */
#define CLPORT_EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define CLPORT_EVENT_ARGUMENTS wait_count, wait_list, event

/* Store the `size` bytes at `value` as the result of a query. Return CL_INVALID_VALUE if they do not fit. */
CLPORT_FUNCTION cl_int clport_store_bytes(const void *value, size_t size, CLPORT_QUERY_PARAMETERS);

/* Store `text`, with its terminating NUL, as the result of a query. */
CLPORT_FUNCTION cl_int clport_store_string(const char *text, CLPORT_QUERY_PARAMETERS);

/* Store `text` as the result of a query, with its terminating NUL if `is_string`, and clear it. */
CLPORT_FUNCTION cl_int clport_store_and_clear_text(clport_text *text, int is_string, CLPORT_QUERY_PARAMETERS);

/* Store `status` in `errcode_ret`, unless that is NULL, and return `handle`. */
CLPORT_FUNCTION void *clport_return_handle(void *handle, cl_int status, cl_int *errcode_ret);

/*
 * Print a line on standard error, and return `status`. This is for a valid call that clport cannot carry out, where the
 * error code alone would mislead.
 */
CLPORT_PRINTF(2, 3)
CLPORT_FUNCTION cl_int clport_log_error(cl_int status, const char *format, ...);

#endif /* CLPORT_API_RESULTS_H */
