/* A scenario through the typed glue. */
#include "kernels_cl.h"
#include "scenario.h"

static cl_int call_kernel(kernels_cl *program, const scenario *test_case, clport_range range, cl_event *event)
{
    if (strcmp(test_case->kernel, "independent") == 0)
        return kernels_independent(program, test_case->queue, range, test_case->rows, 0, NULL, event);
    if (strcmp(test_case->kernel, "cooperative") == 0)
        return kernels_cooperative(program, test_case->queue, range, test_case->rows, 0, NULL, event);
    if (strcmp(test_case->kernel, "declared") == 0)
        return kernels_declared(program, test_case->queue, range, test_case->rows, 0, NULL, event);
    if (strcmp(test_case->kernel, "global_ids_only") == 0)
        return kernels_global_ids_only(program, test_case->queue, range, test_case->rows, 0, NULL, event);
    clport_bytes curve = CLPORT_BYTES(test_case->curve);
    return kernels_large(program, test_case->queue, range, curve, 3, curve, test_case->rows, 0, NULL, event);
}

static cl_int launch_scenario(const scenario *test_case, cl_event *event)
{
    kernels_cl program;
    clport_range range = clport_range_1d(1);
    range.dimensions = test_case->dimensions;
    memcpy(range.global_size, test_case->sizes, sizeof test_case->sizes);
    memcpy(range.local_size, test_case->group, sizeof test_case->group);
    memcpy(range.global_offset, test_case->offset, sizeof test_case->offset);
    cl_int status = kernels_cl_build(&program, test_case->context, test_case->device, test_case->options);
    if (status || (status = call_kernel(&program, test_case, range, event)))
        puts(kernels_cl_message(&program));
    kernels_cl_release(&program);
    return status;
}
