/* The local size that a launch without one would use (API 5.9.5). */
#ifndef CLPORT_API_SUGGESTED_LOCAL_SIZE_H
#define CLPORT_API_SUGGESTED_LOCAL_SIZE_H

#include "../launch/opencl.h"
#include "../os/compiler.h"

#include <stddef.h>

/* The parameters of clGetKernelSuggestedLocalWorkSize, and the arguments that forward them. */
#define CLPORT_SUGGESTION_PARAMETERS \
    cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t *offset, const size_t *global, \
        size_t *local
#define CLPORT_SUGGESTION_ARGUMENTS queue, handle, dimensions, offset, global, local

/* A driver's clGetKernelSuggestedLocalWorkSize. */
typedef cl_int(CL_API_CALL *clport_suggestion_query)(CLPORT_SUGGESTION_PARAMETERS);

/* Store in `local` the suggested local size of the kernel `handle`, using the driver's `query`. */
CLPORT_FUNCTION cl_int clport_suggest_local_size(clport_suggestion_query query, CLPORT_SUGGESTION_PARAMETERS);

/* The query under its three names, for hosts that look it up as an extension function. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_clGetKernelSuggestedLocalWorkSize(CLPORT_SUGGESTION_PARAMETERS);
CLPORT_FUNCTION cl_int CL_API_CALL clport_clGetKernelSuggestedLocalWorkSizeKHR(CLPORT_SUGGESTION_PARAMETERS);
CLPORT_FUNCTION cl_int CL_API_CALL clport_clGetKernelSuggestedLocalWorkSizeINTEL(CLPORT_SUGGESTION_PARAMETERS);

#endif /* CLPORT_API_SUGGESTED_LOCAL_SIZE_H */
