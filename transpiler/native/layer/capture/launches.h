/* Capturing launches. */
#ifndef CLPORT_LAYER_CAPTURE_LAUNCHES_H
#define CLPORT_LAYER_CAPTURE_LAUNCHES_H

#include "../dispatch.h"

#include "../../api/results.h"
#include "../../launch/opencl.h"
#include "../../os/compiler.h"

#include <stddef.h>

/* Launch `handle`, after snapshots of its arguments if the launch is sampled. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_capture_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle,
                                                                         cl_uint dimensions, const size_t *offset,
                                                                         const size_t *global, const size_t *local,
                                                                         CLPORT_EVENT_PARAMETERS);

/* Launch one work-item of `handle`, after snapshots of its arguments if the launch is sampled. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_capture_clEnqueueTask(cl_command_queue queue, cl_kernel handle,
                                                                CLPORT_EVENT_PARAMETERS);

#endif /* CLPORT_LAYER_CAPTURE_LAUNCHES_H */
