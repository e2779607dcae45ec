/* Error messages, and the per-object list of them that threads share. */
#ifndef CLPORT_LAUNCH_ERRORS_H
#define CLPORT_LAUNCH_ERRORS_H

#include "../os/compiler.h"
#include "../os/thread.h"
#include "opencl.h"
#include "text.h"

/* Return the name of the OpenCL error `code` without its CL_ prefix, or "UNKNOWN_ERROR". */
CLPORT_FUNCTION const char *clport_get_error_name(cl_int code);

/* Replace `message` with the printf-style `format`, followed by the name and value of `code`. Return `code`. */
CLPORT_PRINTF(3, 4)
CLPORT_FUNCTION cl_int clport_set_error(clport_text *message, cl_int code, const char *format, ...);

/* Set `message` to report exhausted host memory, and return CL_OUT_OF_HOST_MEMORY. */
CLPORT_FUNCTION cl_int clport_set_out_of_memory_error(clport_text *message);

/* Insert the printf-style `format` and a colon at the start of `message`. */
CLPORT_PRINTF(2, 3)
CLPORT_FUNCTION void clport_prefix_error(clport_text *message, const char *format, ...);

/*
 * A node in an object's list of errors, latest first. It lives as long as the object, since another thread may be
 * reading its message.
 */
typedef struct clport_error_record {
    struct clport_error_record *next;
    clport_text message;
} clport_error_record;

/*
 * Unless `status` is CL_SUCCESS, make `message` the first record of `errors`, which `mutex` guards. An equal record is
 * reused. Clear `message` in either case, and return `status`.
 */
CLPORT_FUNCTION cl_int clport_publish_error(clport_error_record **errors, clport_mutex *mutex, clport_text *message,
                                            cl_int status);

/* Return the first message of `errors`, which `mutex` guards, or "" if there is none. */
CLPORT_FUNCTION const char *clport_get_latest_error(clport_error_record *const *errors, clport_mutex *mutex);

/* Free the list that starts at `record`. */
CLPORT_FUNCTION void clport_free_errors(clport_error_record *record);

/* The static analyzer sees one source file at a time, so tell it which codes these functions return. */
#ifdef __clang_analyzer__
#define clport_set_error(message, code, ...) (clport_set_error(message, code, __VA_ARGS__), (code))
#define clport_set_out_of_memory_error(message) (clport_set_out_of_memory_error(message), CL_OUT_OF_HOST_MEMORY)
#endif

#endif /* CLPORT_LAUNCH_ERRORS_H */
