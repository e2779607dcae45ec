/* Capturing programs. */
#ifndef CLPORT_LAYER_CAPTURE_PROGRAMS_H
#define CLPORT_LAYER_CAPTURE_PROGRAMS_H

#include "../dispatch.h"

#include "../../api/programs.h"
#include "../../api/results.h"
#include "../../launch/opencl.h"
#include "../../launch/text.h"
#include "../../os/compiler.h"
#include "../../os/thread.h"

#include <stddef.h>

/* The number of distinct launches of a kernel that are always captured. */
enum { CLPORT_MAX_DISTINCT_LAUNCHES = 4 };

/* A kernel under one set of options, however often the host builds or creates it. */
typedef struct clport_captured_function {
    const char *name;
    const char *kinds; /* a letter for each parameter: value, local, sampler, buffer, image, written image */
    cl_ulong program;
    /* The mutex of `clport_captured` guards these. */
    size_t launch_count, min_item_count, launch_hash_count;
    cl_ulong launch_hashes[CLPORT_MAX_DISTINCT_LAUNCHES];
} clport_captured_function;

/* A captured program and its kernels. It is never freed. */
typedef struct clport_captured_program {
    struct clport_captured_program *next;
    cl_ulong hash;
    clport_text signatures;
    size_t count;
    clport_captured_function functions[];
} clport_captured_program;

/* The list of captured programs. */
typedef struct clport_capture_state {
    clport_mutex mutex;
    clport_captured_program *programs;
} clport_capture_state;

/* The programs that this process has captured. */
CLPORT_EXTERN clport_capture_state clport_captured;

/* Return the capture of the executable `handle`, creating it once for each build, or NULL. A host may
 * create kernels in its build callback, before clBuildProgram returns. */
CLPORT_FUNCTION clport_captured_program *clport_capture_program(cl_program handle);

/* Build and capture the program `handle`, which is retained meanwhile because `notify` may release it. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_capture_clBuildProgram(cl_program handle, cl_uint count,
                                                                 const cl_device_id *devices, const char *options,
                                                                 clport_build_callback notify, void *data);

/* Link the programs `handles`, and capture the result. */
CLPORT_FUNCTION cl_program CL_API_CALL clport_capture_clLinkProgram(cl_context context, cl_uint device_count,
                                                                    const cl_device_id *devices, const char *options,
                                                                    cl_uint count, const cl_program *handles,
                                                                    clport_build_callback notify, void *data,
                                                                    cl_int *status);

/* Append " (captured)" to CL_DRIVER_VERSION. Hosts key their cached binaries, which hold no source, by
 * that version, so they now build from source. */
CLPORT_FUNCTION cl_int CL_API_CALL clport_capture_clGetDeviceInfo(cl_device_id device, cl_device_info query,
                                                                  CLPORT_QUERY_PARAMETERS);

#endif /* CLPORT_LAYER_CAPTURE_PROGRAMS_H */
