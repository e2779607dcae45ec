/* What clport cannot do arrives as an error code and a message. */
#include "host.h"

#define UNLOWERABLE "kernel void piped(read_only pipe int in, global int *out) {\n    read_pipe(in, out);\n}\n"

static void test_other_kernels_still_work(void)
{
    cl_program program = build_program(context, ADD_SOURCE UNLOWERABLE, "-cl-std=CL2.0");
    CHECK(strstr(get_build_log(program), ":6:") && strstr(get_build_log(program), "pipe"));
    EXPECT_CREATION_ERROR(CL_INVALID_KERNEL_DEFINITION, clCreateKernel(program, "piped", &status));
    cl_kernel adder = create_kernel(program, "add");
    cl_mem in = create_volume(context, 0), out = create_volume(context, 0);
    enqueue_add(queue, adder, in, out, 1, NULL, NULL);
    CHECK(has_consecutive_voxels(queue, out, 1));
    EXPECT_SUCCESS(clReleaseMemObject(in));
    EXPECT_SUCCESS(clReleaseMemObject(out));
    EXPECT_SUCCESS(clReleaseKernel(adder));
    EXPECT_SUCCESS(clReleaseProgram(program));
}

static void check_build_fails_with_diagnostic(const char *source, const char *options, cl_int code,
                                              const char *expected_text)
{
    cl_program program = create_program(context, source);
    EXPECT_STATUS(code, clBuildProgram(program, 0, NULL, options, NULL, NULL));
    CHECK(strstr(get_build_log(program), expected_text));
    EXPECT_CREATION_ERROR(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "piped", &status));
    EXPECT_SUCCESS(clReleaseProgram(program));
}

int main(void)
{
    open_device();
    test_other_kernels_still_work();
    check_build_fails_with_diagnostic(UNLOWERABLE, "-cl-std=CL2.0", CL_BUILD_PROGRAM_FAILURE, "pipe");
    check_build_fails_with_diagnostic("#include \"absent.h\"\n" ADD_SOURCE, "", CL_BUILD_PROGRAM_FAILURE, "absent.h");
    check_build_fails_with_diagnostic(ADD_SOURCE, "-cl-std=CL9", CL_INVALID_BUILD_OPTIONS, "CL9");
    return close_device();
}
