/* The functions that record a command in a command buffer (cl_khr_command_buffer). */
#include "command_recording.h"

#include "../launch/common.h"
#include "command_buffers.h"
#include "devices.h"
#include "driver_extensions.h"
#include "handle_table.h"
#include "images.h"
#include "kernels.h"
#include "launches.h"
#include "recorded_commands.h"
#include "results.h"

#include <stdlib.h>
#include <string.h>

/* Return a new command of `type`, or NULL. A NULL `region` leaves it empty, which fails when it is enqueued. */
static clport_recorded_command *clport_create_command(cl_command_type type, const size_t *region)
{
    clport_recorded_command *command = CLPORT_NEW(clport_recorded_command, 1);
    if (command)
        command->type = type;
    if (command && region)
        memcpy(command->region, region, sizeof command->region);
    return command;
}

/* Return the endpoint at `origin` in `memory`, with the given pitches. */
static clport_transfer_endpoint clport_make_endpoint(cl_mem memory, const size_t *origin, size_t row_pitch,
                                                     size_t slice_pitch)
{
    clport_transfer_endpoint endpoint = {memory, NULL, {0, 0, 0}, row_pitch, slice_pitch};
    if (origin)
        memcpy(endpoint.origin, origin, sizeof endpoint.origin);
    return endpoint;
}

/* Return a new command of `type` that copies `region` from `source` to `destination`, or NULL. */
static clport_recorded_command *clport_create_copy(cl_command_type type, clport_transfer_endpoint source,
                                                   clport_transfer_endpoint destination, const size_t *region)
{
    clport_recorded_command *command = clport_create_command(type, region);
    if (command) {
        command->source = source;
        command->destination = destination;
    }
    return command;
}

/* Return a new command of `type` that fills `region` of `destination` with the `size` bytes of `pattern`, or NULL. */
static clport_recorded_command *clport_create_fill(cl_command_type type, clport_transfer_endpoint destination,
                                                   const size_t *region, const void *pattern, size_t size)
{
    clport_recorded_command *command = clport_create_command(type, region);
    if (command) {
        command->destination = destination;
        command->pattern_size = size;
    }
    if (command && pattern)
        memcpy(command->pattern, pattern, clport_min_size(size, sizeof command->pattern));
    return command;
}

/* Return the size of a fill color for `image`: one float for a depth image, and otherwise four channels. */
static size_t clport_get_fill_color_size(cl_mem image)
{
    enum { depth_order = 0x10BD };
    cl_image_format format = {0, 0};
    clport_clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    return format.image_channel_order == depth_order ? sizeof(cl_float) : sizeof(cl_float4);
}

/*
 * Record a barrier in the driver's command buffer `handle`, in place of a command that needs emulation. The driver so
 * validates the state and the sync points, and assigns a new one.
 */
static cl_int clport_record_placeholder(void *handle, cl_command_queue queue, CLPORT_SYNC_PARAMETERS)
{
    typedef cl_int(CL_API_CALL * function)(void *, cl_command_queue, const cl_ulong *, CLPORT_SYNC_PARAMETERS);
    typedef cl_int(CL_API_CALL * legacy_function)(void *, cl_command_queue, CLPORT_SYNC_PARAMETERS);
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    cl_device_id device = NULL;
    cl_platform_id platform = NULL;
    if (!buffer)
        return clport_log_error(CL_INVALID_OPERATION, "a lowered kernel or an image cannot be recorded in a command "
                                                      "buffer that clCreateCommandBufferKHR did not return");
    clGetCommandQueueInfo(*buffer->queues, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clport_function record = clport_convert_to_function(
        clGetExtensionFunctionAddressForPlatform(platform, "clCommandBarrierWithWaitListKHR"));
    return clport_has_older_revision(device, "cl_khr_command_buffer", 5)
               ? ((legacy_function)record)(handle, queue, CLPORT_SYNC_ARGUMENTS)
               : ((function)record)(handle, queue, NULL, CLPORT_SYNC_ARGUMENTS);
}

/*
 * Append `command` to the command buffer `handle` if recording it on `queue` returned the `status` CL_SUCCESS, or else
 * free it. Return `status`.
 */
static cl_int clport_append_command(void *handle, cl_command_queue queue, clport_recorded_command *command,
                                    cl_int status)
{
    clport_command_buffer *buffer = status ? NULL : clport_find_entry(&clport_command_buffers, handle);
    if (!buffer) {
        clport_free_command(command);
        return status;
    }
    for (cl_uint i = 0; i < buffer->queue_count; i++)
        if (buffer->queues[i] == queue)
            command->queue_index = i;
    command->command_buffer = handle;
    clport_retain_command_memory(command);
    buffer->is_emulated |= clport_needs_emulation(command);
    *buffer->end = command;
    buffer->end = &command->next;
    return CL_SUCCESS;
}

/* Expand to the parenthesized list that follows, without its parentheses. */
#define CLPORT_UNPACK(...) __VA_ARGS__

/* Define `wrapper` for the driver's function `name`. `parameters` and `arguments` are all of them, in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a parameter list cannot be parenthesized again. */
#define CLPORT_DEFINE_WRAPPER(wrapper, name, parameters, arguments, new_command) \
    cl_int CL_API_CALL wrapper parameters \
    { \
        typedef cl_int(CL_API_CALL *function) parameters; \
        function record = (function)clport_get_command_buffer_extension(CLPORT_ID_##name, handle); \
        clport_recorded_command *command = new_command; \
        if (!command) \
            return CL_OUT_OF_HOST_MEMORY; \
        return clport_append_command(handle, queue, command, \
                                     clport_needs_emulation(command) \
                                         ? clport_record_placeholder(handle, queue, CLPORT_SYNC_ARGUMENTS) \
                                         : record arguments); \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* Define both wrappers of `name`, with its own `parameters` and `arguments`. `new_command` creates its command. */
#define CLPORT_DEFINE_RECORDER(name, parameters, arguments, new_command) \
    CLPORT_DEFINE_WRAPPER(clport_##name, name, \
                          (void *handle, cl_command_queue queue, const cl_ulong *properties, CLPORT_UNPACK parameters, \
                           CLPORT_SYNC_PARAMETERS), \
                          (handle, queue, properties, CLPORT_UNPACK arguments, CLPORT_SYNC_ARGUMENTS), new_command) \
    CLPORT_DEFINE_WRAPPER(clport_legacy_##name, name, \
                          (void *handle, cl_command_queue queue, CLPORT_UNPACK parameters, CLPORT_SYNC_PARAMETERS), \
                          (handle, queue, CLPORT_UNPACK arguments, CLPORT_SYNC_ARGUMENTS), new_command)

/* A size or an offset in bytes as a region or an origin, and the endpoints in a buffer, an image and SVM. */
#define CLPORT_LINEAR(size) ((const size_t[3]){size})
#define CLPORT_IN_BUFFER(buffer, offset) clport_make_endpoint(buffer, CLPORT_LINEAR(offset), 0, 0)
#define CLPORT_IN_IMAGE(image, origin) clport_make_endpoint(image, origin, 0, 0)
#define CLPORT_IN_SVM(address) ((clport_transfer_endpoint){.pointer = (void *)(size_t)(address)})

CLPORT_DEFINE_RECORDER(clCommandCopyBufferKHR,
                       (cl_mem source, cl_mem destination, size_t source_offset, size_t destination_offset,
                        size_t size),
                       (source, destination, source_offset, destination_offset, size),
                       clport_create_copy(CL_COMMAND_COPY_BUFFER, CLPORT_IN_BUFFER(source, source_offset),
                                          CLPORT_IN_BUFFER(destination, destination_offset), CLPORT_LINEAR(size)))

CLPORT_DEFINE_RECORDER(clCommandCopyBufferRectKHR,
                       (cl_mem source, cl_mem destination, const size_t *source_origin,
                        const size_t *destination_origin, const size_t *region, size_t source_row_pitch,
                        size_t source_slice_pitch, size_t destination_row_pitch, size_t destination_slice_pitch),
                       (source, destination, source_origin, destination_origin, region, source_row_pitch,
                        source_slice_pitch, destination_row_pitch, destination_slice_pitch),
                       clport_create_copy(CL_COMMAND_COPY_BUFFER_RECT,
                                          clport_make_endpoint(source, source_origin, source_row_pitch,
                                                               source_slice_pitch),
                                          clport_make_endpoint(destination, destination_origin, destination_row_pitch,
                                                               destination_slice_pitch),
                                          region))

CLPORT_DEFINE_RECORDER(clCommandCopyBufferToImageKHR,
                       (cl_mem buffer, cl_mem image, size_t offset, const size_t *origin, const size_t *region),
                       (buffer, image, offset, origin, region),
                       clport_create_copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, CLPORT_IN_BUFFER(buffer, offset),
                                          CLPORT_IN_IMAGE(image, origin), region))

CLPORT_DEFINE_RECORDER(clCommandCopyImageKHR,
                       (cl_mem source, cl_mem destination, const size_t *source_origin,
                        const size_t *destination_origin, const size_t *region),
                       (source, destination, source_origin, destination_origin, region),
                       clport_create_copy(CL_COMMAND_COPY_IMAGE, CLPORT_IN_IMAGE(source, source_origin),
                                          CLPORT_IN_IMAGE(destination, destination_origin), region))

CLPORT_DEFINE_RECORDER(clCommandCopyImageToBufferKHR,
                       (cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region, size_t offset),
                       (image, buffer, origin, region, offset),
                       clport_create_copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CLPORT_IN_IMAGE(image, origin),
                                          CLPORT_IN_BUFFER(buffer, offset), region))

CLPORT_DEFINE_RECORDER(clCommandFillBufferKHR,
                       (cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size),
                       (buffer, pattern, pattern_size, offset, size),
                       clport_create_fill(CL_COMMAND_FILL_BUFFER, CLPORT_IN_BUFFER(buffer, offset), CLPORT_LINEAR(size),
                                          pattern, pattern_size))

CLPORT_DEFINE_RECORDER(clCommandFillImageKHR,
                       (cl_mem image, const void *color, const size_t *origin, const size_t *region),
                       (image, color, origin, region),
                       clport_create_fill(CL_COMMAND_FILL_IMAGE, CLPORT_IN_IMAGE(image, origin), region, color,
                                          clport_get_fill_color_size(image)))

CLPORT_DEFINE_RECORDER(clCommandSVMMemcpyKHR, (void *destination, const void *source, size_t size),
                       (destination, source, size),
                       clport_create_copy(CLPORT_COMMAND_SVM_MEMCPY, CLPORT_IN_SVM(source), CLPORT_IN_SVM(destination),
                                          CLPORT_LINEAR(size)))

CLPORT_DEFINE_RECORDER(clCommandSVMMemFillKHR,
                       (void *destination, const void *pattern, size_t pattern_size, size_t size),
                       (destination, pattern, pattern_size, size),
                       clport_create_fill(CLPORT_COMMAND_SVM_MEMFILL, CLPORT_IN_SVM(destination), CLPORT_LINEAR(size),
                                          pattern, pattern_size))

/* Store in `command` a clone of its host kernel, and the zero-terminated list of `properties`, which may be NULL. */
static cl_int clport_capture_launch_state(clport_recorded_command *command, const cl_ulong *properties)
{
    cl_int status = CL_INVALID_OPERATION;
    size_t count = 0;
    while (properties && properties[count])
        count += 2;
    if (properties)
        clport_append_text(&command->properties, (const char *)properties, (count + 1) * sizeof *properties);
#ifdef CL_VERSION_2_1
    command->kernel = clport_clCloneKernel(command->host_kernel, &status);
#endif
    return status;
}

cl_int CL_API_CALL clport_clCommandNDRangeKernelKHR(void *handle, cl_command_queue queue, const cl_ulong *properties,
                                                    cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                                                    const size_t *global, const size_t *local, CLPORT_SYNC_PARAMETERS)
{
    typedef cl_int(CL_API_CALL * function)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint,
                                           const size_t *, const size_t *, const size_t *, CLPORT_SYNC_PARAMETERS);
    clport_recorded_command *command = clport_create_command(CL_COMMAND_NDRANGE_KERNEL, NULL);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    command->host_kernel = kernel;
    cl_int status = clport_read_range(&command->range, dimensions, offset, global, local);
    if (status == CL_SUCCESS)
        status = clport_capture_launch_state(command, properties);
    if (!clport_needs_emulation(command)) {
        function record = (function)clport_get_command_buffer_extension(CLPORT_ID_clCommandNDRangeKernelKHR, handle);
        status = record(handle, queue, properties, kernel, dimensions, offset, global, local, CLPORT_SYNC_ARGUMENTS);
        if (status == CL_SUCCESS && mutable_handle)
            clport_insert_entry(&clport_mutable_commands, &command->entry, *mutable_handle);
        return clport_append_command(handle, queue, command, status);
    }
    /* A mutable command may get its arguments from a later update. */
    if (status == CL_SUCCESS && !mutable_handle &&
        !clport_has_all_arguments(clport_find_entry(&clport_kernels, kernel)))
        status = CL_INVALID_KERNEL_ARGS;
    if (status == CL_SUCCESS)
        status = clport_record_placeholder(handle, queue, sync_count, sync_list, sync_point, NULL);
    if (status == CL_SUCCESS && mutable_handle)
        clport_insert_entry(&clport_mutable_commands, &command->entry, *mutable_handle = command);
    return clport_append_command(handle, queue, command, status);
}
