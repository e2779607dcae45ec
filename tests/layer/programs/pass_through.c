/* Prints the status, the kernels and the argument counts of a build of each pair of arguments: options and source. */
#include "host.h"

static void print_build(const char *options, const char *source)
{
    cl_kernel kernels[8];
    cl_uint count = 0;
    cl_program program = create_program(context, source);
    printf("= %d", status = clBuildProgram(program, 0, NULL, options, NULL, NULL));
    if (status == CL_SUCCESS)
        EXPECT_SUCCESS(clCreateKernelsInProgram(program, ARRAY_LENGTH(kernels), kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        printf(" %s", QUERY_STRING(clGetKernelInfo, kernels[i], CL_KERNEL_FUNCTION_NAME));
        printf("/%u", QUERY_VALUE(cl_uint, clGetKernelInfo, kernels[i], CL_KERNEL_NUM_ARGS));
        EXPECT_SUCCESS(clReleaseKernel(kernels[i]));
    }
    puts("");
    EXPECT_SUCCESS(clReleaseProgram(program));
}

int main(int argc, char **argv)
{
    open_device();
    for (int i = 1; i + 1 < argc; i += 2)
        print_build(argv[i], argv[i + 1]);
    return close_device();
}
