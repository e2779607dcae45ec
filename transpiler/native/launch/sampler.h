/* Sampler arguments, as native samplers or as bit fields. */
#ifndef CLPORT_LAUNCH_SAMPLER_H
#define CLPORT_LAUNCH_SAMPLER_H

#include "../os/compiler.h"
#include "opencl.h"
#include "text.h"

/* A sampler argument, passed by value: a native sampler, or three modes. There is nothing to release. */
typedef struct clport_sampler {
    cl_sampler native;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
} clport_sampler;

/*
 * Return a sampler argument with the modes `normalized`, `addressing` and `filter` of clCreateSampler. It works on
 * devices without image support too.
 */
CLPORT_FUNCTION clport_sampler clport_make_sampler(cl_bool normalized, cl_addressing_mode addressing,
                                                   cl_filter_mode filter);

/* Return an argument for the native `sampler`, which stays the caller's. */
CLPORT_FUNCTION clport_sampler clport_plain_sampler(cl_sampler sampler);

/* Replace `sampler->native` with its three modes. Return CL_INVALID_SAMPLER if they cannot be queried. */
CLPORT_FUNCTION cl_int clport_query_sampler_modes(clport_sampler *sampler);

/* An upper bound of the results of `clport_encode_sampler`. */
enum { CLPORT_SAMPLER_ENCODING_COUNT = 0x2A };

/* Store in `bits` the uint that a lowered kernel takes for `sampler`. If it is invalid, set `message`. */
CLPORT_FUNCTION cl_int clport_encode_sampler(clport_sampler sampler, cl_uint *bits, clport_text *message);

/*
 * Create a sampler with `modes` in `context`, using the call that the platform of `device` provides. Store the error
 * code in `status`.
 */
CLPORT_FUNCTION cl_sampler clport_create_native_sampler(cl_context context, cl_device_id device, clport_sampler modes,
                                                        cl_int *status);

#endif /* CLPORT_LAUNCH_SAMPLER_H */
