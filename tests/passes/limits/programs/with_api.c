/* A scenario in a program that knows nothing of clport. It builds the kernels.cl of its directory. */
#include "scenario.h"

static cl_int launch_scenario(const scenario *test_case, cl_event *event)
{
    static char text[8192];
    const char *source = text;
    const cl_uchar step = 3;
    cl_uint index = 0;
    cl_int status;
    FILE *file = fopen("kernels.cl", "rb");
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    cl_program program = clCreateProgramWithSource(test_case->context, 1, &source, &length, NULL);
    if ((status = clBuildProgram(program, 0, NULL, test_case->options, NULL, NULL)))
        return status;
    cl_kernel kernel = clCreateKernel(program, test_case->kernel, NULL);
    if (strcmp(test_case->kernel, "large") == 0) {
        clSetKernelArg(kernel, index++, sizeof test_case->curve, test_case->curve);
        clSetKernelArg(kernel, index++, sizeof step, &step);
        clSetKernelArg(kernel, index++, sizeof test_case->curve, test_case->curve);
    }
    clSetKernelArg(kernel, index, sizeof test_case->rows, &test_case->rows);
    status = clEnqueueNDRangeKernel(test_case->queue, kernel, test_case->dimensions, test_case->offset, test_case->sizes,
                                    test_case->group[0] ? test_case->group : NULL, 0, NULL, event);
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE)
        puts(status == CL_INVALID_WORK_GROUP_SIZE ? "INVALID_WORK_GROUP_SIZE" : "INVALID_WORK_ITEM_SIZE");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    return status;
}
