/*
 * PROGRAM CASE OPTIONS GLOBAL_SIZE LOCAL_SIZE FILE...: runs a case's kernel `k`, with one file for arg argument.
 * A file named *.buffer is passed as a buffer and written back; any other is a value.
 */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct argument {
    size_t size;
    union {
        char bytes[32769];
        cl_int number;
    } content;
    cl_mem buffer;
} argument;

typedef struct test_case {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    const char *name, *options;
    size_t global_size, local_size;
    cl_uint argument_count;
    argument arguments[3];
} test_case;

static cl_int launch_case(const test_case *test);

static void load_file(const char *path, argument *destination)
{
    FILE *file = fopen(path, "rb");
    destination->size = fread(destination->content.bytes, 1, sizeof destination->content.bytes - 1, file);
    fclose(file);
}

int main(int argc, char **argv)
{
    static test_case test;
    cl_platform_id platform;
    test.name = argv[1];
    test.options = argv[2];
    test.global_size = strtoul(argv[3], NULL, 10);
    test.local_size = strtoul(argv[4], NULL, 10);
    test.argument_count = (cl_uint)argc - 5;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &test.device, NULL);
    test.context = clCreateContext(NULL, 1, &test.device, NULL, NULL, NULL);
    test.queue = clCreateCommandQueue(test.context, test.device, 0, NULL);
    for (cl_uint i = 0; i < test.argument_count; i++) {
        argument *arg = &test.arguments[i];
        load_file(argv[5 + i], arg);
        if (strstr(argv[5 + i], ".buffer"))
            arg->buffer = clCreateBuffer(test.context, CL_MEM_COPY_HOST_PTR, arg->size, &arg->content, NULL);
    }
    cl_int status = launch_case(&test);
    for (cl_uint i = 0; i < test.argument_count && !status; i++) {
        argument *arg = &test.arguments[i];
        if (!arg->buffer)
            continue;
        status = clEnqueueReadBuffer(test.queue, arg->buffer, CL_TRUE, 0, arg->size, &arg->content, 0, NULL, NULL);
        FILE *file = fopen(argv[5 + i], "wb");
        fwrite(&arg->content, 1, arg->size, file);
        fclose(file);
    }
    printf("status %d\n", status);
    return status != CL_SUCCESS;
}
