/*
 * A host that knows only the OpenCL API. Each group of arguments, up to a ";", builds a program and runs its kernel k:
 *
 *     strings OPTIONS FILE...       one program of several strings
 *     link OPTIONS FILE...          compiled one by one; a .h file is a header in memory for those after it,
 *                                   -FILE deletes that file, and +OPTIONS replaces the options
 *     save OPTIONS FILE             and keeps its binary in "binary"
 *     load OPTIONS                  from that binary
 *
 * It prints one line for each: the build's status, what k stored, and the log.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include "clport_opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 8, MAX_FILE_SIZE = 1 << 22 };

static cl_device_id device;
static cl_context context;
static char file_contents[MAX_FILES][MAX_FILE_SIZE];

/* Read the file `path` into `text` with a final NUL, and return its size. */
static size_t read_file(const char *path, char *text)
{
    FILE *file = fopen(path, "rb");
    size_t size = fread(text, 1, MAX_FILE_SIZE - 1, file);
    text[size] = 0;
    fclose(file);
    return size;
}

/* Create a program whose strings are the `count` files of `paths`. */
static cl_program create_program(char **paths, int count)
{
    const char *strings[MAX_FILES];
    size_t lengths[MAX_FILES];
    for (int i = 0; i < count; i++)
        lengths[i] = read_file(paths[i], file_contents[i]), strings[i] = file_contents[i];
    return clCreateProgramWithSource(context, (cl_uint)count, strings, lengths, NULL);
}

/* Compile each of `paths` with `options` and link them. If a compilation fails, return that unit instead. */
static cl_program compile_and_link(const char *options, char **paths, int count, cl_int *status)
{
    cl_program units[MAX_FILES], headers[MAX_FILES], program = NULL;
    const char *names[MAX_FILES];
    cl_uint unit_count = 0, header_count = 0;
    for (int i = 0; i < count && !*status; i++)
        if (*paths[i] == '-')
            remove(paths[i] + 1);
        else if (*paths[i] == '+')
            options = paths[i] + 1;
        else if (strstr(paths[i], ".h")) {
            names[header_count] = strrchr(paths[i], '/') + 1;
            headers[header_count++] = create_program(paths + i, 1);
        } else
            *status =
                clCompileProgram(units[unit_count++] = create_program(paths + i, 1), 0, NULL, options, header_count,
                                 header_count ? headers : NULL, header_count ? names : NULL, NULL, NULL);
    program =
        *status ? units[--unit_count] : clLinkProgram(context, 0, NULL, "", unit_count, units, NULL, NULL, status);
    while (unit_count)
        clReleaseProgram(units[--unit_count]);
    while (header_count)
        clReleaseProgram(headers[--header_count]);
    return program;
}

static void save_binary(cl_program program)
{
    char *binary = file_contents[0];
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    FILE *file = fopen("binary", "wb");
    fwrite(binary, 1, size, file);
    fclose(file);
}

/* Run the kernel k of `program` once, and return the value that it stores. */
static long run_kernel(cl_program program)
{
    const size_t one = 1;
    cl_long result = -1;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof result, &result, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    clReleaseKernel(kernel);
    clReleaseMemObject(out);
    clReleaseCommandQueue(queue);
    return (long)result;
}

/* Build `paths` with `options` in the given `mode`, run the kernel, and print the result line. */
static void build_and_run(const char *mode, const char *options, char **paths, int count)
{
    static char log[1 << 16];
    cl_int status = CL_SUCCESS;
    cl_program program;
    if (strcmp(mode, "link") == 0)
        program = compile_and_link(options, paths, count, &status);
    else {
        const unsigned char *binary = (const unsigned char *)file_contents[0];
        program =
            count ? create_program(paths, count)
                  : clCreateProgramWithBinary(context, 1, &device, (size_t[]){read_file("binary", file_contents[0])},
                                              &binary, NULL, &status);
        status = status ? status : clBuildProgram(program, 0, NULL, options, NULL, NULL);
    }
    if (strcmp(mode, "save") == 0)
        save_binary(program);
    *log = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    for (char *end; (end = strchr(log, '\n'));)
        *end = ' ';
    printf("= %d %ld %s\n", status, status ? 0 : run_kernel(program), log);
    clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, MAX_FILE_SIZE, file_contents[0], NULL);
    printf("%s\n", file_contents[0]);
    for (int first = 1, end = 1; end < argc; end++)
        if (strcmp(argv[end], ";") == 0) {
            build_and_run(argv[first], argv[first + 1], argv + first + 2, end - first - 2);
            first = end + 1;
        }
    return clReleaseContext(context);
}
