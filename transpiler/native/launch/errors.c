/* Error messages, and the per-object list of them that threads share. */
#include "errors.h"

#include "common.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The macros that errors.h defines for the static analyzer must not expand in the definitions. */
#undef clport_set_error
#undef clport_set_out_of_memory_error

const char *clport_get_error_name(cl_int code)
{
    /* clang-format off */
    static const char *const runtime_errors[] = {
        "SUCCESS", "DEVICE_NOT_FOUND", "DEVICE_NOT_AVAILABLE", "COMPILER_NOT_AVAILABLE",
        "MEM_OBJECT_ALLOCATION_FAILURE", "OUT_OF_RESOURCES", "OUT_OF_HOST_MEMORY",
        "PROFILING_INFO_NOT_AVAILABLE", "MEM_COPY_OVERLAP", "IMAGE_FORMAT_MISMATCH",
        "IMAGE_FORMAT_NOT_SUPPORTED", "BUILD_PROGRAM_FAILURE", "MAP_FAILURE",
        "MISALIGNED_SUB_BUFFER_OFFSET", "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
    };
    static const char *const validation_errors[] = {
        "INVALID_VALUE", "INVALID_DEVICE_TYPE", "INVALID_PLATFORM", "INVALID_DEVICE", "INVALID_CONTEXT",
        "INVALID_QUEUE_PROPERTIES", "INVALID_COMMAND_QUEUE", "INVALID_HOST_PTR", "INVALID_MEM_OBJECT",
        "INVALID_IMAGE_FORMAT_DESCRIPTOR", "INVALID_IMAGE_SIZE", "INVALID_SAMPLER", "INVALID_BINARY",
        "INVALID_BUILD_OPTIONS", "INVALID_PROGRAM", "INVALID_PROGRAM_EXECUTABLE", "INVALID_KERNEL_NAME",
        "INVALID_KERNEL_DEFINITION", "INVALID_KERNEL", "INVALID_ARG_INDEX", "INVALID_ARG_VALUE",
        "INVALID_ARG_SIZE", "INVALID_KERNEL_ARGS", "INVALID_WORK_DIMENSION", "INVALID_WORK_GROUP_SIZE",
        "INVALID_WORK_ITEM_SIZE", "INVALID_GLOBAL_OFFSET", "INVALID_EVENT_WAIT_LIST", "INVALID_EVENT",
        "INVALID_OPERATION", "INVALID_GL_OBJECT", "INVALID_BUFFER_SIZE", "INVALID_MIP_LEVEL",
        "INVALID_GLOBAL_WORK_SIZE", "INVALID_PROPERTY", "INVALID_IMAGE_DESCRIPTOR",
    };
    /* clang-format on */
    size_t index = 0 - (size_t)code;
    if (index < CLPORT_ARRAY_LENGTH(runtime_errors))
        return runtime_errors[index];
    return index - 30 < CLPORT_ARRAY_LENGTH(validation_errors) ? validation_errors[index - 30] : "UNKNOWN_ERROR";
}

cl_int clport_set_error(clport_text *message, cl_int code, const char *format, ...)
{
    va_list arguments;
    clport_clear_text(message);
    va_start(arguments, format);
    clport_append_vformat(message, format, arguments);
    va_end(arguments);
    clport_append_format(message, " (CL_%s, %d)", clport_get_error_name(code), (int)code);
    return code;
}

cl_int clport_set_out_of_memory_error(clport_text *message)
{
    return clport_set_error(message, CL_OUT_OF_HOST_MEMORY, "out of host memory");
}

void clport_prefix_error(clport_text *message, const char *format, ...)
{
    clport_text prefixed = CLPORT_EMPTY_TEXT;
    va_list arguments;
    va_start(arguments, format);
    clport_append_vformat(&prefixed, format, arguments);
    va_end(arguments);
    clport_append_format(&prefixed, ": %s", clport_get_string(message));
    clport_clear_text(message);
    *message = prefixed;
}

cl_int clport_publish_error(clport_error_record **errors, clport_mutex *mutex, clport_text *message, cl_int status)
{
    if (status != CL_SUCCESS) {
        clport_lock_mutex(mutex);
        clport_error_record **link = errors;
        while (*link && strcmp(clport_get_string(&(*link)->message), clport_get_string(message)) != 0)
            link = &(*link)->next;
        clport_error_record *record = *link;
        if (record)
            *link = record->next;
        else if ((record = CLPORT_NEW(clport_error_record, 1)))
            clport_append_format(&record->message, "%s", clport_get_string(message));
        if (record) {
            record->next = *errors;
            *errors = record;
        }
        clport_unlock_mutex(mutex);
    }
    clport_clear_text(message);
    return status;
}

const char *clport_get_latest_error(clport_error_record *const *errors, clport_mutex *mutex)
{
    clport_lock_mutex(mutex);
    const char *text = *errors ? clport_get_string(&(*errors)->message) : "";
    clport_unlock_mutex(mutex);
    return text;
}

void clport_free_errors(clport_error_record *record)
{
    while (record) {
        clport_error_record *next = record->next;
        clport_clear_text(&record->message);
        free(record);
        record = next;
    }
}
