/* Command buffers (cl_khr_command_buffer): their lifetime and their execution. */
#include "command_buffers.h"

#include "events.h"
#include "images.h"

#include <stdlib.h>
#include <string.h>

CLPORT_GLOBAL clport_handle_table clport_command_buffers = CLPORT_EMPTY_TABLE;

clport_function clport_get_command_buffer_extension(clport_extension_id id, void *handle)
{
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    return clport_get_extension(id, buffer ? buffer->context : NULL);
}

/* Call the driver's function `id`, whose only parameter is the command buffer `handle`. */
static cl_int clport_forward_command_buffer(clport_extension_id id, void *handle)
{
    return ((cl_int(CL_API_CALL *)(void *))clport_get_command_buffer_extension(id, handle))(handle);
}

void *CL_API_CALL clport_clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                                  const cl_ulong *properties, cl_int *errcode_ret)
{
    typedef void *(CL_API_CALL * function)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
    clport_command_buffer *buffer = calloc(1, sizeof *buffer + count * sizeof *queues);
    if (!buffer)
        return clport_return_handle(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    if (count && queues)
        clGetCommandQueueInfo(*queues, CL_QUEUE_CONTEXT, sizeof buffer->context, &buffer->context, NULL);
    function create = (function)clport_get_extension(CLPORT_ID_clCreateCommandBufferKHR, buffer->context);
    void *handle = create(count, queues, properties, errcode_ret);
    if (!handle || !queues) {
        free(buffer);
        return handle;
    }
    buffer->end = &buffer->commands;
    buffer->queue_count = count;
    memcpy(buffer->queues, queues, count * sizeof *queues);
    clport_insert_entry(&clport_command_buffers, &buffer->entry, handle);
    return handle;
}

cl_int CL_API_CALL clport_clRetainCommandBufferKHR(void *handle)
{
    clport_adjust_reference_count(&clport_command_buffers, handle, +1, NULL);
    return clport_forward_command_buffer(CLPORT_ID_clRetainCommandBufferKHR, handle);
}

cl_int CL_API_CALL clport_clReleaseCommandBufferKHR(void *handle)
{
    typedef cl_int(CL_API_CALL * function)(void *);
    function release = (function)clport_get_command_buffer_extension(CLPORT_ID_clReleaseCommandBufferKHR, handle);
    int is_last;
    clport_command_buffer *buffer = clport_adjust_reference_count(&clport_command_buffers, handle, -1, &is_last);
    while (is_last && buffer->commands) {
        clport_recorded_command *command = buffer->commands;
        buffer->commands = command->next;
        clport_free_command(command);
    }
    if (is_last)
        free(buffer);
    return release(handle);
}

cl_int CL_API_CALL clport_clFinalizeCommandBufferKHR(void *handle)
{
    clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    cl_int status = clport_forward_command_buffer(CLPORT_ID_clFinalizeCommandBufferKHR, handle);
    if (buffer && status == CL_SUCCESS)
        buffer->is_finalized = 1;
    return status;
}

/* Enqueue each command of `buffer` on its element of `queues`, to run after the command before it. */
static cl_int clport_replay_command_buffer(const clport_command_buffer *buffer, const cl_command_queue *queues,
                                           CLPORT_EVENT_PARAMETERS)
{
    enum { command_buffer_command = 0x12A8 };
    cl_event previous = NULL;
    cl_int status = clport_check_command(*queues, buffer->context, wait_count, wait_list);
    for (const clport_recorded_command *command = buffer->commands; command && !status; command = command->next) {
        cl_event current = NULL;
        status = clport_replay_command(command, queues[command->queue_index], wait_count, wait_list, &current);
        if (buffer->queue_count > 1)
            clFlush(queues[command->queue_index]);
        if (previous)
            clport_clReleaseEvent(previous);
        previous = current;
        wait_count = 1;
        wait_list = &previous;
    }
    if (status == CL_SUCCESS && event)
        status = clEnqueueMarkerWithWaitList(*queues, CLPORT_EVENT_ARGUMENTS);
    if (previous)
        clport_clReleaseEvent(previous);
    return clport_override_event(status, event, command_buffer_command, NULL);
}

cl_int CL_API_CALL clport_clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues, void *handle,
                                                    CLPORT_EVENT_PARAMETERS)
{
    typedef cl_int(CL_API_CALL * function)(cl_uint, cl_command_queue *, void *, CLPORT_EVENT_PARAMETERS);
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    /* A recorded kernel that clport did not translate may use an image whose copy is still pending. */
    for (cl_uint i = 0; buffer && i < buffer->queue_count; i++)
        clport_await_exposed_images(queues && i < count ? queues[i] : buffer->queues[i]);
    if (!buffer || !buffer->is_emulated || !buffer->is_finalized)
        return ((function)clport_get_command_buffer_extension(CLPORT_ID_clEnqueueCommandBufferKHR, handle))(
            count, queues, handle, CLPORT_EVENT_ARGUMENTS);
    if (!count != !queues || (count && count != buffer->queue_count))
        return CL_INVALID_VALUE;
    return clport_replay_command_buffer(buffer, queues ? queues : buffer->queues, CLPORT_EVENT_ARGUMENTS);
}

void *CL_API_CALL clport_clRemapCommandBufferKHR(void *handle, cl_bool automatic, cl_uint queue_count,
                                                 const cl_command_queue *queues, cl_uint command_count,
                                                 void *const *commands, void **commands_ret, cl_int *errcode_ret)
{
    typedef void *(CL_API_CALL * function)(void *, cl_bool, cl_uint, const cl_command_queue *, cl_uint, void *const *,
                                           void **, cl_int *);
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    if (buffer && buffer->is_emulated) {
        clport_log_error(CL_INVALID_OPERATION, "a command buffer with a lowered kernel or an image cannot be remapped; "
                                               "record it again for the other queues");
        return clport_return_handle(NULL, CL_INVALID_OPERATION, errcode_ret);
    }
    return ((function)clport_get_command_buffer_extension(CLPORT_ID_clRemapCommandBufferKHR, handle))(
        handle, automatic, queue_count, queues, command_count, commands, commands_ret, errcode_ret);
}
