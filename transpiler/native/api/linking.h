/* clCompileProgram and clLinkProgram (API 5.8.5). Lowering needs the whole program, so it happens at the link. */
#ifndef CLPORT_API_LINKING_H
#define CLPORT_API_LINKING_H

#include "../launch/opencl.h"
#include "../os/compiler.h"
#include "programs.h"

/* Check the source for each device that needs lowering, and let the driver compile for the others. */
CLPORT_API cl_int CL_API_CALL clport_clCompileProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                                      const char *options, cl_uint header_count,
                                                      const cl_program *headers, const char **header_names,
                                                      clport_build_callback callback, void *data);

/* Translate the units of `handles` as one program if any needs lowering, and otherwise let the driver link them. */
CLPORT_API cl_program CL_API_CALL clport_clLinkProgram(cl_context context, cl_uint device_count,
                                                       const cl_device_id *devices, const char *options, cl_uint count,
                                                       const cl_program *handles, clport_build_callback callback,
                                                       void *data, cl_int *status_result);

#endif /* CLPORT_API_LINKING_H */
