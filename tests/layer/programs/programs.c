/* Programs and kernels: strings, headers, callbacks, binaries, linking, logs, queries and clones. */
#include "host.h"

#define BINARY_FILE "cached.bin"

static void check_add_kernel(cl_program program, float factor)
{
    cl_kernel kernel = create_kernel(program, "add");
    cl_mem in = create_volume(context, 0), out = create_volume(context, 0);
    enqueue_add(queue, kernel, in, out, 3, NULL, NULL);
    CHECK(has_consecutive_voxels(queue, out, 3 * factor));
    EXPECT_SUCCESS(clReleaseMemObject(in));
    EXPECT_SUCCESS(clReleaseMemObject(out));
    EXPECT_SUCCESS(clReleaseKernel(kernel));
}

static void CL_CALLBACK store_build_status(cl_program program, void *destination)
{
    cl_build_status build_status =
        QUERY_VALUE(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
    __atomic_store_n((cl_build_status *)destination, build_status, __ATOMIC_SEQ_CST);
}

/* "position.h" is in the directory include/. */
static cl_program build_from_strings_with_callback(void)
{
    const char *options = "-I include -DFACTOR=2 -cl-kernel-arg-info";
    const char *strings[] = {"#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n#include \"position.h\"\n",
                             "#if defined __IMAGE_SUPPORT__ && defined cl_khr_3d_image_writes\nkernel void aNOT THIS",
                             "dd(read_only image3d_t in, write_only image3d_t out, float amount) {\n"
                             "    write_imagef(out, POSITION, read_imagef(in, POSITION) + FACTOR * amount);\n"
                             "}\n#endif\n"
                             "kernel __attribute__((reqd_work_group_size(4, 2, 1)))\n"
                             "void plain(global const int *restrict in, local uint2 *scratch, sampler_t s) {}\n"};
    const size_t lengths[] = {0, strlen(strings[1]) - strlen("NOT THIS"), 0};
    static cl_build_status notified = CL_BUILD_NONE;
    cl_program program = clCreateProgramWithSource(context, ARRAY_LENGTH(strings), strings, lengths, &status);
    EXPECT_SUCCESS(status);
    EXPECT_CREATION_ERROR(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "add", &status));
    EXPECT_SUCCESS(clBuildProgram(program, 1, &device, options, store_build_status, &notified));
    while (__atomic_load_n(&notified, __ATOMIC_SEQ_CST) == CL_BUILD_NONE)
        continue;
    CHECK(notified == CL_BUILD_SUCCESS);
    CHECK(
        strstr(QUERY_STRING(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "kernel void add(read_only image3d_t in,"));
    CHECK(strcmp(QUERY_STRING(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS), options) == 0);
    check_add_kernel(program, 2);
    return program;
}

static void test_kernel_queries_describe_the_original(cl_program program)
{
    cl_kernel kernels[2];
    cl_uint count;
    CHECK(QUERY_VALUE(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) == 2);
    CHECK(strcmp(QUERY_STRING(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "add;plain") == 0);
    EXPECT_CREATION_ERROR(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "absent", &status));
    EXPECT_STATUS(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 1, kernels, NULL));
    EXPECT_SUCCESS(clCreateKernelsInProgram(program, 2, kernels, &count));
    EXPECT_STATUS(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel adder = kernels[0], plain = kernels[1];
    CHECK(count == 2 && strcmp(QUERY_STRING(clGetKernelInfo, adder, CL_KERNEL_FUNCTION_NAME), "add") == 0);
    CHECK(QUERY_VALUE(cl_uint, clGetKernelInfo, adder, CL_KERNEL_NUM_ARGS) == 3);
    CHECK(QUERY_VALUE(cl_program, clGetKernelInfo, adder, CL_KERNEL_PROGRAM) == program);
    CHECK(strcmp(QUERY_STRING(clGetKernelArgInfo, adder, 1, CL_KERNEL_ARG_NAME), "out") == 0);
    CHECK(strcmp(QUERY_STRING(clGetKernelArgInfo, adder, 1, CL_KERNEL_ARG_TYPE_NAME), "image3d_t") == 0);
    CHECK(QUERY_VALUE(cl_uint, clGetKernelArgInfo, adder, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER) ==
          CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    CHECK(strcmp(QUERY_STRING(clGetKernelArgInfo, plain, 1, CL_KERNEL_ARG_TYPE_NAME), "uint2*") == 0);
    CHECK(strcmp(QUERY_STRING(clGetKernelArgInfo, plain, 2, CL_KERNEL_ARG_TYPE_NAME), "sampler_t") == 0);
    CHECK(QUERY_VALUE(cl_uint, clGetKernelArgInfo, plain, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
          CL_KERNEL_ARG_ADDRESS_LOCAL);
    CHECK(QUERY_VALUE(cl_bitfield, clGetKernelArgInfo, plain, 0, CL_KERNEL_ARG_TYPE_QUALIFIER) ==
          (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    if (!is_intel)
        EXPECT_STATUS(CL_INVALID_ARG_INDEX,
                      clGetKernelArgInfo(adder, 3, CL_KERNEL_ARG_NAME, 0, NULL, &query_result_size));
    size_t group[3];
    EXPECT_SUCCESS(
        clGetKernelWorkGroupInfo(plain, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL));
    CHECK(group[0] == 4 && group[1] == 2 && group[2] == 1);
    CHECK(QUERY_VALUE(size_t, clGetKernelWorkGroupInfo, adder, NULL, CL_KERNEL_WORK_GROUP_SIZE) >= 64);

    cl_mem in = create_volume(context, 0), out = create_volume(context, 0);
    float one = 1, ten = 10;
    EXPECT_STATUS(CL_INVALID_ARG_INDEX, clSetKernelArg(adder, 3, sizeof in, &in));
    EXPECT_STATUS(CL_INVALID_ARG_SIZE, clSetKernelArg(adder, 0, 1, &in));
    SET_ARGUMENT(adder, 0, in);
    SET_ARGUMENT(adder, 2, one);
    EXPECT_STATUS(CL_INVALID_KERNEL_ARGS,
                  clEnqueueNDRangeKernel(queue, adder, 3, NULL, volume_region, NULL, NO_EVENTS));
    SET_ARGUMENT(adder, 1, out);
    EXPECT_STATUS(CL_INVALID_WORK_DIMENSION,
                  clEnqueueNDRangeKernel(queue, adder, 4, NULL, volume_region, NULL, NO_EVENTS));
    EXPECT_STATUS(CL_INVALID_WORK_GROUP_SIZE,
                  clEnqueueNDRangeKernel(queue, adder, 3, NULL, volume_region, SIZES(2, 2, 2), NO_EVENTS));

    cl_kernel clone = clCloneKernel(adder, &status);
    EXPECT_SUCCESS(status);
    SET_ARGUMENT(adder, 2, ten);
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, adder, 3, NULL, volume_region, NULL, NO_EVENTS));
    CHECK(has_consecutive_voxels(queue, out, 20));
    EXPECT_SUCCESS(clReleaseKernel(adder));
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, clone, 3, NULL, volume_region, NULL, NO_EVENTS));
    CHECK(has_consecutive_voxels(queue, out, 2));
    EXPECT_SUCCESS(clReleaseKernel(clone));
    EXPECT_SUCCESS(clReleaseKernel(plain));
    EXPECT_SUCCESS(clReleaseMemObject(in));
    EXPECT_SUCCESS(clReleaseMemObject(out));
}

static void save_binary(cl_program program)
{
    size_t size = QUERY_VALUE(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *bytes = malloc(size);
    EXPECT_SUCCESS(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    FILE *file = fopen(BINARY_FILE, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    free(bytes);
}

static void test_saved_binary(FILE *file)
{
    static unsigned char bytes[1 << 22];
    const unsigned char *binary = bytes;
    size_t size = fread(bytes, 1, sizeof bytes, file);
    cl_int binary_status;
    CHECK(feof(file) && fclose(file) == 0);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, &binary_status, &status);
    EXPECT_SUCCESS(status ? status : binary_status);
    EXPECT_SUCCESS(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    check_add_kernel(program, 2);
    EXPECT_SUCCESS(clReleaseProgram(program));
    bytes[0] ^= 0xFF;
    EXPECT_CREATION_ERROR(CL_INVALID_BINARY,
                          clCreateProgramWithBinary(context, 1, &device, &size, &binary, &binary_status, &status));
    puts("the binary served");
}

static cl_program compile_unit(const char *source, const char *options, cl_program header)
{
    const char *name = "parts/store.h";
    cl_program unit = create_program(context, source);
    EXPECT_SUCCESS(clCompileProgram(unit, 0, NULL, options, 1, &header, &name, NULL, NULL));
    CHECK(QUERY_VALUE(cl_program_binary_type, clGetProgramBuildInfo, unit, device, CL_PROGRAM_BINARY_TYPE) ==
          CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return unit;
}

static void test_link_with_library(void)
{
    cl_program header = create_program(context, "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
                                                "void store(write_only image3d_t to, int4 p, float4 value);\n");
    cl_program helper = compile_unit("#include \"parts/store.h\"\n"
                                     "static float step_(void) { return N; }\n"
                                     "void store(write_only image3d_t to, int4 p, float4 value) {\n"
                                     "    write_imagef(to, p, value + step_());\n"
                                     "}\n",
                                     "-DN=3", header);
    cl_program kernels =
        compile_unit("#include \"parts/store.h\"\n"
                     "static float step_(void) { return N; }\n"
                     "kernel void add(read_only image3d_t in, write_only image3d_t out, float amount) {\n"
                     "    int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);\n"
                     "    store(out, p, read_imagef(in, p) + step_() * amount);\n"
                     "}\n",
                     "-DN=4", header);
    cl_program library = clLinkProgram(context, 0, NULL, "-create-library", 1, &helper, NULL, NULL, &status);
    EXPECT_SUCCESS(status);
    cl_program whole_program =
        clLinkProgram(context, 0, NULL, NULL, 2, (cl_program[]){kernels, library}, NULL, NULL, &status);
    EXPECT_SUCCESS(status);
    cl_program incomplete = clLinkProgram(context, 0, NULL, NULL, 1, &kernels, NULL, NULL, &status);
    EXPECT_STATUS(CL_LINK_PROGRAM_FAILURE, status);
    CHECK(!incomplete || strstr(get_build_log(incomplete), "store"));
    const cl_program inputs[] = {header, helper, kernels, library, incomplete};
    for (size_t i = 0; i < ARRAY_LENGTH(inputs) && inputs[i]; i++)
        EXPECT_SUCCESS(clReleaseProgram(inputs[i]));
    check_add_kernel(whole_program, 5);
    EXPECT_SUCCESS(clReleaseProgram(whole_program));
}

static void test_failed_build_has_a_log_and_can_be_repeated(void)
{
    cl_program program = create_program(context, ADD_SOURCE "kernel void other(global int *x) { *x = MISSING; }\n");
    EXPECT_STATUS(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "", NULL, NULL));
    CHECK(QUERY_VALUE(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS) ==
          CL_BUILD_ERROR);
    CHECK(strstr(get_build_log(program), ":6:") && strstr(get_build_log(program), "MISSING"));
    if (!is_intel) {
        EXPECT_SUCCESS(clBuildProgram(program, 0, NULL, "-D MISSING=1", NULL, NULL));
        CHECK(!strstr(get_build_log(program), "MISSING"));
        check_add_kernel(program, 1);
    }
    EXPECT_SUCCESS(clReleaseProgram(program));
}

int main(void)
{
    FILE *binary = fopen(BINARY_FILE, "rb");
    open_device();
    if (binary) {
        test_saved_binary(binary);
        return close_device();
    }
    cl_program program = build_from_strings_with_callback();
    test_kernel_queries_describe_the_original(program);
    save_binary(program);
    EXPECT_SUCCESS(clReleaseProgram(program));
    test_link_with_library();
    test_failed_build_has_a_log_and_can_be_repeated();
    return close_device();
}
