/* Builds that fall back to options without hints, which change no result and which only some drivers accept. */
#ifndef CLPORT_LAUNCH_HINT_OPTIONS_H
#define CLPORT_LAUNCH_HINT_OPTIONS_H

#include "../os/compiler.h"
#include "opencl.h"

/*
 * Build `driver_program` for `devices` as a blocking clBuildProgram does. If that fails and `options`, which may be
 * NULL, hold hints, build it again without them.
 */
CLPORT_FUNCTION cl_int clport_build_driver_program(cl_program driver_program, cl_uint device_count,
                                                   const cl_device_id *devices, const char *options);

#endif
