/* The local size that a launch without one would use (API 5.9.5). */
#include "suggested_local_size.h"

#include "../launch/common.h"
#include "../launch/device_info.h"
#include "../launch/kernel.h"
#include "../launch/plan.h"
#include "../launch/range.h"
#include "../launch/sampler.h"
#include "driver_extensions.h"
#include "events.h"
#include "kernel_queries.h"
#include "kernels.h"
#include "launches.h"

#include <string.h>

/*
 * Set the argument `index` of `instance`, whose plan is `plan`, as far as a query needs it: the host's value, or a
 * placeholder for what only a launch can supply. `sampler` serves for every sampler.
 */
static void clport_set_query_argument(const clport_kernel_entry *kernel, const clport_kernel_plan *plan, cl_uint index,
                                      cl_kernel instance, cl_sampler sampler)
{
    static const cl_int8 zeros = {{0}};
    const clport_parameter *parameter = &plan->parameters[index];
    clport_bytes value = clport_make_bytes(NULL, sizeof(cl_mem));
    int is_native_image = clport_is_image_parameter(parameter) && parameter->storage == CLPORT_STORAGE_NATIVE;
    if (parameter->packed_size) {
        index = 0;
        while (!plan->parameters[index].packed_size)
            index++;
        clSetKernelArg(instance, index, value.size, value.data);
        return;
    }
    if (parameter->kind == CLPORT_PARAMETER_VALUE || is_native_image)
        value = clport_make_bytes(kernel->arguments[index].value.data, kernel->arguments[index].size);
    else if (parameter->kind == CLPORT_PARAMETER_LOCAL)
        return;
    else if (parameter->kind == CLPORT_PARAMETER_SCRATCH)
        value.size = parameter->number;
    else if (parameter->kind == CLPORT_PARAMETER_SAMPLER)
        value = clport_make_bytes(&sampler, sizeof sampler);
    else if (parameter->kind == CLPORT_PARAMETER_SAMPLER_BITS)
        value = clport_make_bytes(&zeros, sizeof(cl_uint));
    else if (parameter->kind == CLPORT_PARAMETER_LAYOUT)
        value = clport_make_bytes(&zeros, sizeof zeros);
    clSetKernelArg(instance, clport_get_driver_argument_index(plan, index), value.size, value.data);
}

/* Set every argument of `instance`, whose plan is `plan`, since drivers reject the query otherwise. */
static void clport_set_query_arguments(const clport_kernel_entry *kernel, const clport_kernel_plan *plan,
                                       cl_device_id device, cl_kernel instance, cl_sampler *sampler)
{
    for (cl_uint i = 0; i < plan->argument_count; i++) {
        cl_int status;
        if (plan->parameters[i].kind == CLPORT_PARAMETER_SAMPLER && !*sampler)
            *sampler = clport_create_native_sampler(kernel->program->context, device,
                                                    clport_make_sampler(CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST),
                                                    &status);
        clport_set_query_argument(kernel, plan, i, instance, *sampler);
    }
}

/*
 * Set the local size of `range` as a launch of `instance`, whose plan is `plan`, would: to the required size, or to one
 * whose scratch memory fits, or else to the result of the driver's `query`.
 */
static cl_int clport_select_local_size(clport_suggestion_query query, cl_command_queue queue, cl_device_id device,
                                       const clport_kernel_entry *kernel, const clport_kernel_plan *plan,
                                       cl_kernel instance, clport_range *range)
{
    if (plan->is_group_size_removed) {
        memcpy(range->local_size, plan->required_group_size, sizeof range->local_size);
        return CL_SUCCESS;
    }
    cl_ulong used_size = 0;
    clGetKernelWorkGroupInfo(instance, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used_size, &used_size, NULL);
    range->group_limit = clport_get_max_scratch_items(plan, device, used_size);
    size_t max_items = clport_min_size((size_t)clport_get_device_integer(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                       clport_multiply_sizes(range->global_size, range->dimensions));
    cl_sampler sampler = NULL;
    clport_set_query_arguments(kernel, plan, device, instance, &sampler);
    cl_int status =
        query(queue, instance, range->dimensions, range->global_offset, range->global_size, range->local_size);
    if (sampler)
        clReleaseSampler(sampler);
    /* An image in slices or tiles has no placeholder, so its argument is unset. */
    if (status && status != CL_INVALID_KERNEL_ARGS)
        return status;
    if (status || (max_items > range->group_limit && !plan->required_group_size[0]))
        clport_choose_local_size(range, instance, device);
    if (status && plan->required_group_size[0])
        memcpy(range->local_size, plan->required_group_size, sizeof range->local_size);
    return CL_SUCCESS;
}

cl_int clport_suggest_local_size(clport_suggestion_query query, CLPORT_SUGGESTION_PARAMETERS)
{
    clport_kernel_entry *kernel = clport_find_entry(&clport_kernels, handle);
    if (!kernel || (kernel->is_direct && !kernel->has_images))
        return query(CLPORT_SUGGESTION_ARGUMENTS);
    clport_range range;
    cl_device_id device = NULL;
    cl_int status = clport_check_command(queue, kernel->program->context, 0, NULL);
    if (status || (status = clport_read_range(&range, dimensions, offset, global, NULL)))
        return status;
    if (!clport_multiply_sizes(range.global_size, dimensions))
        return CL_INVALID_GLOBAL_WORK_SIZE;
    if (!local)
        return CL_INVALID_VALUE;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    clport_kernel *device_kernel = clport_get_device_kernel(kernel, device);
    if (!device_kernel)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (!clport_has_all_arguments(kernel))
        return CL_INVALID_KERNEL_ARGS;
    cl_kernel instance = clport_create_query_kernel(kernel, device_kernel, &status);
    if (!instance)
        return status;
    status = clport_select_local_size(query, queue, device, kernel, device_kernel->plan, instance, &range);
    clReleaseKernel(instance);
    if (status == CL_SUCCESS)
        memcpy(local, range.local_size, dimensions * sizeof *local);
    return status;
}

/* Define the wrapper of `name`, which is one of the names of the query. */
#define CLPORT_DEFINE_SUGGESTION(name) \
    cl_int CL_API_CALL clport_##name(CLPORT_SUGGESTION_PARAMETERS) \
    { \
        clport_function query = clport_get_kernel_extension(CLPORT_ID_##name, handle); \
        return clport_suggest_local_size((clport_suggestion_query)query, CLPORT_SUGGESTION_ARGUMENTS); \
    }

CLPORT_DEFINE_SUGGESTION(clGetKernelSuggestedLocalWorkSize)
CLPORT_DEFINE_SUGGESTION(clGetKernelSuggestedLocalWorkSizeKHR)
CLPORT_DEFINE_SUGGESTION(clGetKernelSuggestedLocalWorkSizeINTEL)
