/* Command buffers (cl_khr_command_buffer): their lifetime and their execution. */
#ifndef CLPORT_API_COMMAND_BUFFERS_H
#define CLPORT_API_COMMAND_BUFFERS_H

#include "../launch/opencl.h"
#include "../os/compiler.h"
#include "driver_extensions.h"
#include "handle_table.h"
#include "recorded_commands.h"
#include "results.h"

/*
 * The state of a command buffer. Its handle is the driver's, which records every command that it can run. The storage
 * of an image is known only when a command is enqueued, so if any command needs emulation, clport enqueues all of them
 * in the order of recording. That order satisfies every sync point.
 */
typedef struct clport_command_buffer {
    clport_entry entry;
    cl_context context;
    int is_finalized, is_emulated;
    clport_recorded_command *commands, **end; /* a linked list, and its last link */
    cl_uint queue_count;
    cl_command_queue queues[];
} clport_command_buffer;

/* The `clport_command_buffer` of each handle. */
CLPORT_EXTERN clport_handle_table clport_command_buffers;

/* Return the extension function `id` of the driver of the command buffer `handle`. */
CLPORT_FUNCTION clport_function clport_get_command_buffer_extension(clport_extension_id id, void *handle);

/* Create the driver's command buffer for the `count` `queues`, and an entry for it. */
CLPORT_FUNCTION void *CL_API_CALL clport_clCreateCommandBufferKHR(cl_uint count, const cl_command_queue *queues,
                                                                  const cl_ulong *properties, cl_int *errcode_ret);

/* Retain the command buffer `handle` and its entry. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clRetainCommandBufferKHR(void *handle);

/* Release the command buffer `handle`. The last release frees its commands. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clReleaseCommandBufferKHR(void *handle);

/* End the recording of the command buffer `handle`. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clFinalizeCommandBufferKHR(void *handle);

/* Enqueue the command buffer `handle` on the `count` `queues`, or on its own if there are none. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue *queues,
                                                                    void *handle, CLPORT_EVENT_PARAMETERS);

/* Copy the command buffer `handle` for other queues. This fails if it is emulated, as the copy would lack commands. */
CLPORT_FUNCTION void *CL_API_CALL clport_clRemapCommandBufferKHR(void *handle, cl_bool automatic, cl_uint queue_count,
                                                                 const cl_command_queue *queues, cl_uint command_count,
                                                                 void *const *commands, void **commands_ret,
                                                                 cl_int *errcode_ret);

#endif /* CLPORT_API_COMMAND_BUFFERS_H */
