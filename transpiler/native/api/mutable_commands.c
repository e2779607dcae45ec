/* Updates and queries of recorded launches (cl_khr_command_buffer_mutable_dispatch). */
#include "mutable_commands.h"

#include "../launch/range.h"
#include "command_buffers.h"
#include "driver_extensions.h"
#include "handle_table.h"
#include "kernels.h"
#include "pointer_arguments.h"
#include "recorded_commands.h"

#include <string.h>

/* The extension's constants, which older headers lack or define for another revision. */
enum {
    CLPORT_INVALID_MUTABLE_COMMAND = -1141,
    CLPORT_MUTABLE_QUEUE = 0x12A0,
    CLPORT_MUTABLE_COMMAND_BUFFER,
    CLPORT_MUTABLE_PROPERTIES,
    CLPORT_MUTABLE_KERNEL,
    CLPORT_MUTABLE_DIMENSIONS,
    CLPORT_MUTABLE_GLOBAL_OFFSET,
    CLPORT_MUTABLE_GLOBAL_SIZE,
    CLPORT_MUTABLE_LOCAL_SIZE,
    CLPORT_MUTABLE_COMMAND_TYPE = 0x12AD
};

/* cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr. `key` is an index or a name. */
typedef struct clport_dispatch_value {
    cl_uint key;
    size_t size;
    const void *value;
} clport_dispatch_value;

/* cl_mutable_dispatch_config_khr. */
typedef struct clport_dispatch_config {
    void *command;
    cl_uint argument_count, pointer_count, info_count, dimensions;
    const clport_dispatch_value *arguments, *pointers, *infos;
    const size_t *offset, *global, *local;
} clport_dispatch_config;

/* cl_mutable_dispatch_config_khr before revision 0.9.2. */
typedef struct clport_legacy_dispatch_config {
    cl_uint type;
    const void *next;
    clport_dispatch_config config;
} clport_legacy_dispatch_config;

/* cl_mutable_base_config_khr, which revision 0.9.2 removed. */
typedef struct clport_legacy_base_config {
    cl_uint type;
    const void *next;
    cl_uint count;
    const clport_legacy_dispatch_config *configs;
} clport_legacy_base_config;

/* Set the arguments and the execution information of `config` on `kernel`. */
static cl_int clport_update_arguments(cl_kernel kernel, const clport_dispatch_config *config)
{
    cl_int status = CL_SUCCESS;
    if (!config->argument_count != !config->arguments || !config->pointer_count != !config->pointers ||
        !config->info_count != !config->infos)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < config->argument_count && !status; i++)
        status = clport_clSetKernelArg(kernel, config->arguments[i].key, config->arguments[i].size,
                                       config->arguments[i].value);
#ifdef CL_VERSION_2_0
    for (cl_uint i = 0; i < config->pointer_count && !status; i++)
        status = clport_clSetKernelArgSVMPointer(kernel, config->pointers[i].key, config->pointers[i].value);
    for (cl_uint i = 0; i < config->info_count && !status; i++)
        status =
            clport_clSetKernelExecInfo(kernel, config->infos[i].key, config->infos[i].size, config->infos[i].value);
#endif
    return status;
}

/* Apply `config` to the copy that clport has of a launch in `buffer`. */
static cl_int clport_update_command(const clport_command_buffer *buffer, const clport_dispatch_config *config)
{
    clport_recorded_command *command = clport_find_entry(&clport_mutable_commands, config->command);
    if (!command || command->command_buffer != buffer->entry.handle)
        return CLPORT_INVALID_MUTABLE_COMMAND;
    clport_range *range = &command->range;
    if (!buffer->is_finalized || (config->dimensions && config->dimensions != range->dimensions))
        return CL_INVALID_OPERATION;
    if (config->offset)
        memcpy(range->global_offset, config->offset, range->dimensions * sizeof(size_t));
    if (config->global)
        memcpy(range->global_size, config->global, range->dimensions * sizeof(size_t));
    if (config->local)
        memcpy(range->local_size, config->local, range->dimensions * sizeof(size_t));
    cl_int status = clport_update_arguments(command->kernel, config);
    clport_retain_command_memory(command);
    return status;
}

/*
 * Apply `config` to `buffer`, and return an error only if it is emulated. Otherwise the driver has accepted `config`,
 * which is applied only to track the images and references that it involves.
 */
static cl_int clport_apply_config(const clport_command_buffer *buffer, const clport_dispatch_config *config)
{
    cl_int status = config ? clport_update_command(buffer, config) : CL_INVALID_VALUE;
    return buffer->is_emulated ? status : CL_SUCCESS;
}

cl_int CL_API_CALL clport_clUpdateMutableCommandsKHR(void *handle, cl_uint count, const cl_uint *types,
                                                     const void **configs)
{
    typedef cl_int(CL_API_CALL * function)(void *, cl_uint, const cl_uint *, const void **);
    function update = (function)clport_get_command_buffer_extension(CLPORT_ID_clUpdateMutableCommandsKHR, handle);
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    if (!count != !types || !count != !configs)
        return CL_INVALID_VALUE;
    cl_int status = buffer && buffer->is_emulated ? CL_SUCCESS : update(handle, count, types, configs);
    /* A launch's configuration has the type 0, and no other is defined. */
    for (cl_uint i = 0; buffer && !status && i < count; i++)
        status = clport_apply_config(buffer, types[i] ? NULL : configs[i]);
    return status;
}

cl_int CL_API_CALL clport_legacy_clUpdateMutableCommandsKHR(void *handle, const void *base_config)
{
    typedef cl_int(CL_API_CALL * function)(void *, const void *);
    function update = (function)clport_get_command_buffer_extension(CLPORT_ID_clUpdateMutableCommandsKHR, handle);
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, handle);
    const clport_legacy_base_config *base = base_config;
    if (!base || !base->count != !base->configs)
        return CL_INVALID_VALUE;
    cl_int status = buffer && buffer->is_emulated ? CL_SUCCESS : update(handle, base_config);
    for (cl_uint i = 0; buffer && !status && i < base->count; i++)
        status = clport_apply_config(buffer, &base->configs[i].config);
    return status;
}

cl_int CL_API_CALL clport_clGetMutableCommandInfoKHR(void *handle, cl_uint query, CLPORT_QUERY_PARAMETERS)
{
    typedef cl_int(CL_API_CALL * function)(void *, cl_uint, CLPORT_QUERY_PARAMETERS);
    const clport_recorded_command *command = clport_find_entry(&clport_mutable_commands, handle);
    void *buffer_handle = command ? command->command_buffer : NULL;
    const clport_command_buffer *buffer = clport_find_entry(&clport_command_buffers, buffer_handle);
    if (!command || !buffer->is_emulated)
        return ((function)clport_get_command_buffer_extension(CLPORT_ID_clGetMutableCommandInfoKHR, buffer_handle))(
            handle, query, CLPORT_QUERY_ARGUMENTS);
    const clport_range *range = &command->range;
    size_t size = range->dimensions * sizeof(size_t);
    switch (query) {
    case CLPORT_MUTABLE_QUEUE: return CLPORT_STORE_VALUE(cl_command_queue, buffer->queues[command->queue_index]);
    case CLPORT_MUTABLE_COMMAND_BUFFER: return CLPORT_STORE_VALUE(void *, buffer_handle);
    case CLPORT_MUTABLE_PROPERTIES:
        return clport_store_bytes(command->properties.data, command->properties.length, CLPORT_QUERY_ARGUMENTS);
    case CLPORT_MUTABLE_KERNEL: return CLPORT_STORE_VALUE(cl_kernel, command->host_kernel);
    case CLPORT_MUTABLE_DIMENSIONS: return CLPORT_STORE_VALUE(cl_uint, range->dimensions);
    case CLPORT_MUTABLE_GLOBAL_OFFSET: return clport_store_bytes(range->global_offset, size, CLPORT_QUERY_ARGUMENTS);
    case CLPORT_MUTABLE_GLOBAL_SIZE: return clport_store_bytes(range->global_size, size, CLPORT_QUERY_ARGUMENTS);
    case CLPORT_MUTABLE_LOCAL_SIZE: return clport_store_bytes(range->local_size, size, CLPORT_QUERY_ARGUMENTS);
    case CLPORT_MUTABLE_COMMAND_TYPE: return CLPORT_STORE_VALUE(cl_command_type, command->type);
    default: return CL_INVALID_VALUE;
    }
}
