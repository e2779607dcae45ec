/* The functions that record a command in a command buffer (cl_khr_command_buffer). */
#ifndef CLPORT_API_COMMAND_RECORDING_H
#define CLPORT_API_COMMAND_RECORDING_H

#include "../launch/opencl.h"
#include "../os/compiler.h"

#include <stddef.h>

/* The last four parameters of every clCommand...KHR function, and the arguments that forward them. */
#define CLPORT_SYNC_PARAMETERS cl_uint sync_count, const cl_uint *sync_list, cl_uint *sync_point, void **mutable_handle
#define CLPORT_SYNC_ARGUMENTS sync_count, sync_list, sync_point, mutable_handle

/*
 * Declare the wrappers of `name`, whose own parameters follow. Revision 0.9.5 of the extension added `properties`, and
 * the legacy wrapper is for drivers before it.
 */
#define CLPORT_DECLARE_RECORDER(name, ...) \
    CLPORT_FUNCTION cl_int CL_API_CALL clport_##name(void *handle, cl_command_queue queue, const cl_ulong *properties, \
                                                     __VA_ARGS__, CLPORT_SYNC_PARAMETERS); \
    CLPORT_FUNCTION cl_int CL_API_CALL clport_legacy_##name(void *handle, cl_command_queue queue, __VA_ARGS__, \
                                                            CLPORT_SYNC_PARAMETERS)

CLPORT_DECLARE_RECORDER(clCommandCopyBufferKHR, cl_mem, cl_mem, size_t, size_t, size_t);
CLPORT_DECLARE_RECORDER(clCommandCopyBufferRectKHR, cl_mem, cl_mem, const size_t *, const size_t *, const size_t *,
                        size_t, size_t, size_t, size_t);
CLPORT_DECLARE_RECORDER(clCommandCopyBufferToImageKHR, cl_mem, cl_mem, size_t, const size_t *, const size_t *);
CLPORT_DECLARE_RECORDER(clCommandCopyImageKHR, cl_mem, cl_mem, const size_t *, const size_t *, const size_t *);
CLPORT_DECLARE_RECORDER(clCommandCopyImageToBufferKHR, cl_mem, cl_mem, const size_t *, const size_t *, size_t);
CLPORT_DECLARE_RECORDER(clCommandFillBufferKHR, cl_mem, const void *, size_t, size_t, size_t);
CLPORT_DECLARE_RECORDER(clCommandFillImageKHR, cl_mem, const void *, const size_t *, const size_t *);
CLPORT_DECLARE_RECORDER(clCommandSVMMemcpyKHR, void *, const void *, size_t);
CLPORT_DECLARE_RECORDER(clCommandSVMMemFillKHR, void *, const void *, size_t, size_t);

/* Record a launch of `kernel` with its current arguments. Every revision has this signature. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clCommandNDRangeKernelKHR(void *handle, cl_command_queue queue,
                                                                    const cl_ulong *properties, cl_kernel kernel,
                                                                    cl_uint dimensions, const size_t *offset,
                                                                    const size_t *global, const size_t *local,
                                                                    CLPORT_SYNC_PARAMETERS);

#endif /* CLPORT_API_COMMAND_RECORDING_H */
