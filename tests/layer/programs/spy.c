/* A layer that prints the calls which reach the driver. */
#include "mock_layer.h"

#include <stdio.h>

#define EVENT_PARAMETERS cl_uint n, const cl_event *list, cl_event *event
#define SPY(type, name, parameters, ...) \
    static type spy_##name parameters \
    { \
        puts("spy " #name); \
        return next.name(__VA_ARGS__); \
    }

typedef const size_t *sizes;

SPY(cl_mem, clCreateBuffer, (cl_context c, cl_mem_flags f, size_t s, void *h, cl_int *e), c, f, s, h, e)
SPY(cl_program, clCreateProgramWithSource, (cl_context c, cl_uint n, const char **s, sizes l, cl_int *e), c, n, s, l, e)
SPY(cl_int, clSetKernelArg, (cl_kernel k, cl_uint i, size_t s, const void *v), k, i, s, v)
SPY(cl_int, clEnqueueNDRangeKernel,
    (cl_command_queue q, cl_kernel k, cl_uint d, sizes o, sizes g, sizes l, EVENT_PARAMETERS), q, k, d, o, g, l, n,
    list, event)
SPY(cl_int, clEnqueueCopyBuffer,
    (cl_command_queue q, cl_mem a, cl_mem b, size_t i, size_t j, size_t s, EVENT_PARAMETERS), q, a, b, i, j, s, n, list,
    event)
SPY(cl_int, clEnqueueCopyImageToBuffer,
    (cl_command_queue q, cl_mem a, cl_mem b, sizes o, sizes r, size_t i, EVENT_PARAMETERS), q, a, b, o, r, i, n, list,
    event)
SPY(cl_int, clEnqueueCopyBufferToImage,
    (cl_command_queue q, cl_mem a, cl_mem b, size_t i, sizes o, sizes r, EVENT_PARAMETERS), q, a, b, i, o, r, n, list,
    event)

static cl_int spy_clGetEventProfilingInfo(cl_event event, cl_profiling_info query, size_t capacity, void *result,
                                          size_t *size)
{
    cl_command_type command = 0;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof command, &command, NULL);
    puts(command == CL_COMMAND_NDRANGE_KERNEL ? "spy timed-kernel" : "spy timed-other");
    return next.clGetEventProfilingInfo(event, query, capacity, result, size);
}

static void set_entry_points(cl_icd_dispatch *table)
{
    table->clCreateBuffer = spy_clCreateBuffer;
    table->clCreateProgramWithSource = spy_clCreateProgramWithSource;
    table->clSetKernelArg = spy_clSetKernelArg;
    table->clEnqueueNDRangeKernel = spy_clEnqueueNDRangeKernel;
    table->clEnqueueCopyBuffer = spy_clEnqueueCopyBuffer;
    table->clEnqueueCopyImageToBuffer = spy_clEnqueueCopyImageToBuffer;
    table->clEnqueueCopyBufferToImage = spy_clEnqueueCopyBufferToImage;
    table->clGetEventProfilingInfo = spy_clGetEventProfilingInfo;
}
