/* Updates and queries of recorded launches (cl_khr_command_buffer_mutable_dispatch). */
#ifndef CLPORT_API_MUTABLE_COMMANDS_H
#define CLPORT_API_MUTABLE_COMMANDS_H

#include "../launch/opencl.h"
#include "../os/compiler.h"
#include "results.h"

/* Apply the `count` `configs`, which have the given `types`, to the launches of the command buffer `handle`. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clUpdateMutableCommandsKHR(void *handle, cl_uint count, const cl_uint *types,
                                                                     const void **configs);

/* Apply the linked list `base_config`, as before revision 0.9.2, to the launches of the command buffer `handle`. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_legacy_clUpdateMutableCommandsKHR(void *handle, const void *base_config);

/* Describe the recorded launch `handle`. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clGetMutableCommandInfoKHR(void *handle, cl_uint query,
                                                                     CLPORT_QUERY_PARAMETERS);

#endif /* CLPORT_API_MUTABLE_COMMANDS_H */
