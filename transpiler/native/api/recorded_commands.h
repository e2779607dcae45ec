/* The commands of a command buffer, stored so that clport can enqueue them itself. */
#ifndef CLPORT_API_RECORDED_COMMANDS_H
#define CLPORT_API_RECORDED_COMMANDS_H

#include "../launch/opencl.h"
#include "../launch/range.h"
#include "../launch/text.h"
#include "../os/compiler.h"
#include "handle_table.h"
#include "results.h"

#include <stddef.h>

/* The command types of OpenCL 2.0 that can be recorded. Older headers do not define them. */
enum { CLPORT_COMMAND_SVM_MEMCPY = 0x120A, CLPORT_COMMAND_SVM_MEMFILL = 0x120B };

/* The source or the destination of a transfer. An offset in bytes is the first element of `origin`. */
typedef struct clport_transfer_endpoint {
    cl_mem memory;
    void *pointer; /* for shared virtual memory */
    size_t origin[3], row_pitch, slice_pitch;
} clport_transfer_endpoint;

/* One command, with copies of its arguments. Only the members that its `type` needs are set. */
typedef struct clport_recorded_command {
    clport_entry entry; /* in `clport_mutable_commands`, if it has a handle */
    struct clport_recorded_command *next;
    cl_command_type type;
    cl_uint queue_index; /* among the queues of its command buffer */

    clport_transfer_endpoint source, destination;
    size_t region[3]; /* a size in bytes is the first element */
    cl_ulong pattern[16];
    size_t pattern_size;

    cl_kernel host_kernel;
    cl_kernel kernel; /* a clone of `host_kernel` that has the recorded arguments, or NULL if cloning failed */
    clport_range range;
    void *command_buffer;
    clport_text properties; /* the host's list, as bytes */

    clport_text retained_memory; /* an array of the cl_mem that the command holds a reference to */
} clport_recorded_command;

/* The command of each mutable handle. The handle is the driver's, or the command itself if it needs emulation. */
CLPORT_EXTERN clport_handle_table clport_mutable_commands;

/* Retain the current memory objects of `command`, and release those that it retained before. */
CLPORT_FUNCTION void clport_retain_command_memory(clport_recorded_command *command);

/* Release what `command` holds, and free it. */
CLPORT_FUNCTION void clport_free_command(clport_recorded_command *command);

/* Return whether `command` involves a lowered kernel or a tracked image, so that the driver cannot run it alone. */
CLPORT_FUNCTION int clport_needs_emulation(const clport_recorded_command *command);

/* Enqueue `command` on `queue` through the emulated API. */
CLPORT_FUNCTION cl_int clport_replay_command(const clport_recorded_command *command, cl_command_queue queue,
                                             CLPORT_EVENT_PARAMETERS);

#endif /* CLPORT_API_RECORDED_COMMANDS_H */
