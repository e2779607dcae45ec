/* clGetProgramInfo and clGetProgramBuildInfo (API 5.8.8). */
#ifndef CLPORT_API_PROGRAM_QUERIES_H
#define CLPORT_API_PROGRAM_QUERIES_H

#include "../launch/opencl.h"
#include "../os/compiler.h"
#include "results.h"

/* Describe the program as the host created it, and forward the queries that lowering does not affect. */
CLPORT_API cl_int CL_API_CALL clport_clGetProgramInfo(cl_program handle, cl_program_info query,
                                                      CLPORT_QUERY_PARAMETERS);

/* Describe the build for `device` if clport emulates it, and otherwise forward the query. */
CLPORT_API cl_int CL_API_CALL clport_clGetProgramBuildInfo(cl_program handle, cl_device_id device,
                                                           cl_program_build_info query, CLPORT_QUERY_PARAMETERS);

#endif /* CLPORT_API_PROGRAM_QUERIES_H */
