/* Builds CASE.cl from the working directory and launches it, using only the OpenCL API. */
#include "case.h"

static cl_int launch_case(const test_case *test)
{
    static argument text;
    const char *source = text.content.bytes;
    char path[64];
    cl_int status;
    snprintf(path, sizeof path, "%s.cl", test->name);
    load_file(path, &text);
    cl_program program = clCreateProgramWithSource(test->context, 1, &source, NULL, NULL);
    if ((status = clBuildProgram(program, 0, NULL, test->options, NULL, NULL)))
        return status;
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    for (cl_uint i = 0; i < test->argument_count && !status; i++) {
        const argument *arg = &test->arguments[i];
        status = arg->buffer ? clSetKernelArg(kernel, i, sizeof arg->buffer, &arg->buffer)
                             : clSetKernelArg(kernel, i, arg->size, &arg->content);
    }
    if (!status)
        status = clEnqueueNDRangeKernel(test->queue, kernel, 1, NULL, &test->global_size,
                                        test->local_size ? &test->local_size : NULL, 0, NULL, NULL);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    return status;
}
