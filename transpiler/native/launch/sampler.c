/* Sampler arguments, as native samplers or as bit fields. */
#include "sampler.h"

#include "device_info.h"
#include "errors.h"

#include <stddef.h>

clport_sampler clport_make_sampler(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter)
{
    clport_sampler sampler = {NULL, normalized, addressing, filter};
    return sampler;
}

clport_sampler clport_plain_sampler(cl_sampler sampler)
{
    clport_sampler borrowed = {sampler, CL_FALSE, 0, 0};
    return borrowed;
}

cl_int clport_query_sampler_modes(clport_sampler *sampler)
{
    cl_sampler native = sampler->native;
    sampler->native = NULL;
    int has_failed =
        clGetSamplerInfo(native, CL_SAMPLER_NORMALIZED_COORDS, sizeof(cl_bool), &sampler->normalized, NULL) ||
        clGetSamplerInfo(native, CL_SAMPLER_ADDRESSING_MODE, sizeof(cl_uint), &sampler->addressing, NULL) ||
        clGetSamplerInfo(native, CL_SAMPLER_FILTER_MODE, sizeof(cl_uint), &sampler->filter, NULL);
    return has_failed ? CL_INVALID_SAMPLER : CL_SUCCESS;
}

cl_int clport_encode_sampler(clport_sampler sampler, cl_uint *bits, clport_text *message)
{
    if (sampler.native && clport_query_sampler_modes(&sampler))
        return clport_set_error(message, CL_INVALID_SAMPLER, "this is not a sampler");
    if (sampler.addressing < CL_ADDRESS_NONE || sampler.addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (sampler.filter != CL_FILTER_NEAREST && sampler.filter != CL_FILTER_LINEAR))
        return clport_set_error(message, CL_INVALID_SAMPLER,
                                "a sampler takes a CL_ADDRESS_ mode, then a CL_FILTER_ mode");
    *bits = (sampler.normalized ? 1u : 0u) | (sampler.addressing - CL_ADDRESS_NONE) << 1 |
            (sampler.filter == CL_FILTER_LINEAR ? 0x20u : 0x10u);
    return CL_SUCCESS;
}

cl_sampler clport_create_native_sampler(cl_context context, cl_device_id device, clport_sampler modes, cl_int *status)
{
    cl_bool normalized = modes.normalized ? CL_TRUE : CL_FALSE;
#ifdef CL_VERSION_2_0
    if (clport_get_platform_version(device) >= 200) {
        const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                                    normalized,
                                                    CL_SAMPLER_ADDRESSING_MODE,
                                                    modes.addressing,
                                                    CL_SAMPLER_FILTER_MODE,
                                                    modes.filter,
                                                    0};
        return clCreateSamplerWithProperties(context, properties, status);
    }
#else
    (void)device;
#endif
    CLPORT_BEGIN_DEPRECATED
    return clCreateSampler(context, normalized, modes.addressing, modes.filter, status);
    CLPORT_END_DEPRECATED
}
