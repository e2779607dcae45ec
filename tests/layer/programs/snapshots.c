/* A build reads its headers once. With the argument "load", this only runs the binary that an earlier run saved. */
#include "host.h"

#define HEADER_PATH "include/value.h"
#define INCLUDE_HEADER "#include \"value.h\"\n"

static void write_header(const char *path, int value)
{
    FILE *file = fopen(path, "w");
    fprintf(file, "#define VALUE %d\n", value);
    fclose(file);
}

/* Launch the kernel `name` of `program` once, and return the value that it stores. */
static int run_kernel(cl_program program, const char *name)
{
    int value = 0;
    cl_kernel kernel = create_kernel(program, name);
    cl_mem buffer = create_buffer(sizeof value, &value);
    SET_ARGUMENT(kernel, 0, buffer);
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    EXPECT_SUCCESS(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
    EXPECT_SUCCESS(clReleaseMemObject(buffer));
    EXPECT_SUCCESS(clReleaseKernel(kernel));
    return value;
}

static cl_program compile_unit(const char *source, int value)
{
    write_header(HEADER_PATH, value);
    cl_program program = create_program(context, source);
    EXPECT_SUCCESS(clCompileProgram(program, 0, NULL, "-I \"first dir\" -I include", 0, NULL, NULL, NULL, NULL));
    return program;
}

static void test_link_uses_the_headers_of_each_compilation(void)
{
    cl_program units[] = {
        compile_unit(INCLUDE_HEADER "kernel void a(global int *o) { double d = *o; *o = d + VALUE; }", 1),
        compile_unit(INCLUDE_HEADER "kernel void b(global int *o) { *o = VALUE; }", 2)};
    /* One header is deleted, and another appears earlier on the search path. */
    remove(HEADER_PATH);
    write_header("first dir/value.h", 3);
    cl_program linked = clLinkProgram(context, 0, NULL, "", 2, units, NULL, NULL, &status);
    EXPECT_SUCCESS(status);
    CHECK(run_kernel(linked, "a") == 1 && run_kernel(linked, "b") == 2);
    EXPECT_SUCCESS(clReleaseProgram(linked));
    EXPECT_SUCCESS(clReleaseProgram(units[0]));
    EXPECT_SUCCESS(clReleaseProgram(units[1]));
}

static void test_each_build_reads_the_header_in_a_quoted_directory(void)
{
    cl_program program = create_program(context, INCLUDE_HEADER "kernel void k(global int *o) { *o = VALUE; }");
    for (int value = 4; value < 6; value++) {
        write_header("first dir/value.h", value);
        EXPECT_SUCCESS(
            clBuildProgram(program, 0, NULL, value == 4 ? "-I \"first dir\"" : "-I first\\ dir", NULL, NULL));
        CHECK(run_kernel(program, "k") == value);
    }
    EXPECT_SUCCESS(clReleaseProgram(program));
}

static void test_failed_rebuild_leaves_no_executable(void)
{
    cl_uint count;
    size_t size;
    cl_program program =
        build_program(context, "kernel void k(global int *o) {\n#ifdef B\ndouble d = x;\n#endif\n}", "");
    EXPECT_STATUS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "-DB", NULL, NULL));
    EXPECT_CREATION_ERROR(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "k", &status));
    EXPECT_STATUS(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernelsInProgram(program, 0, NULL, &count));
    EXPECT_STATUS(CL_INVALID_PROGRAM_EXECUTABLE, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size));
    EXPECT_SUCCESS(clReleaseProgram(program));
}

/* Check that each launch of `program` adds 7. The second reads a written volume, which specializes the kernel. */
static void check_launches_add_seven(cl_program program)
{
    cl_kernel kernel = create_kernel(program, "add");
    cl_mem first = create_volume(context, 0), second = create_volume(context, 0);
    enqueue_add(queue, kernel, first, second, 0, NULL, NULL);
    enqueue_add(queue, kernel, second, first, 0, NULL, NULL);
    CHECK(has_consecutive_voxels(queue, first, 14));
    EXPECT_SUCCESS(clReleaseMemObject(first));
    EXPECT_SUCCESS(clReleaseMemObject(second));
    EXPECT_SUCCESS(clReleaseKernel(kernel));
    EXPECT_SUCCESS(clReleaseProgram(program));
}

static unsigned char binary[1 << 22];

static void test_launch_uses_the_header_of_the_build(void)
{
    write_header(HEADER_PATH, 7);
    cl_program program = build_program(
        context,
        INCLUDE_HEADER "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
                       "kernel void add(read_only image3d_t in, write_only image3d_t out, float unused) {\n"
                       "    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);\n"
                       "    write_imagef(out, p, read_imagef(in, p) + VALUE);\n}",
        "-I include");
    write_header(HEADER_PATH, 100);
    size_t size = QUERY_VALUE(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    CHECK(size <= sizeof binary);
    EXPECT_SUCCESS(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), (void *[]){binary}, NULL));
    FILE *file = fopen("binary", "wb");
    fwrite(binary, 1, size, file);
    fclose(file);
    check_launches_add_seven(program);
}

static void test_saved_binary_uses_the_header_of_the_build(void)
{
    FILE *file = fopen("binary", "rb");
    size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char *[]){binary}, NULL, &status);
    EXPECT_SUCCESS(status);
    EXPECT_SUCCESS(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    check_launches_add_seven(program);
}

int main(int argc, char **argv)
{
    open_device();
    if (argc > 1 && strcmp(argv[1], "load") == 0) {
        test_saved_binary_uses_the_header_of_the_build();
        return close_device();
    }
    test_link_uses_the_headers_of_each_compilation();
    test_each_build_reads_the_header_in_a_quoted_directory();
    test_failed_rebuild_leaves_no_executable();
    test_launch_uses_the_header_of_the_build();
    return close_device();
}
