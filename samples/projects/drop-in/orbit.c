/* A plain OpenCL program, with 3D writes, double and computed options. Usage: orbit [STEPS [float|double]] */
#define CL_TARGET_OPENCL_VERSION 120
#include "clport_opencl.h" /* in place of <CL/cl.h> */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 16, HEIGHT = 16, DEPTH = 4 };

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "orbit: cannot %s\n", what);
        exit(1);
    }
}

static cl_device_id first_device(void)
{
    cl_platform_id platforms[16];
    cl_device_id device = NULL;
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    require(device != NULL, "find a device");
    return device;
}

static void check_device(cl_device_id device)
{
    static char extensions[1 << 14];
    cl_bool has_images = CL_FALSE;
    clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL);
    require(has_images && strstr(extensions, "cl_khr_3d_image_writes"), "write 3D images on this device");
    require(strstr(extensions, "cl_khr_fp64") != NULL, "compute in double on this device");
}

static cl_program build(cl_context context, cl_device_id device, const char *options)
{
    static char source[1 << 14], log[1 << 14];
    FILE *file = fopen(KERNELS "/orbit.cl", "r");
    require(file && fread(source, 1, sizeof source - 1, file) && !fclose(file), "read orbit.cl");
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, NULL);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
        require(0, "build orbit.cl");
    }
    return program;
}

int main(int argc, char **argv)
{
    const int steps = argc > 1 ? atoi(argv[1]) : 60;
    const char *real = argc > 2 ? argv[2] : "double";
    const int is_double = strcmp(real, "double") == 0;
    const size_t size[] = {WIDTH, HEIGHT, DEPTH}, origin[] = {0, 0, 0};
    const size_t group = steps % 2 ? 4 : 8, items = group * DEPTH;
    char options[200];
    snprintf(options, sizeof options, "-D GROUP=%zu -D STEPS=%d -D REAL=%s", group, steps, real);

    cl_device_id device = first_device();
    check_device(device);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = build(context, device, options);
    cl_kernel follow = clCreateKernel(program, "follow", NULL), add = clCreateKernel(program, "add_slices", NULL);

    const cl_image_format format = {CL_R, CL_FLOAT};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE3D, .image_width = WIDTH, .image_height = HEIGHT, .image_depth = DEPTH};
    cl_mem volume = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    union {
        cl_double wide[DEPTH];
        cl_float narrow[DEPTH];
    } sums, rate;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, NULL);
    static float voxels[DEPTH][HEIGHT][WIDTH];
    if (is_double)
        *rate.wide = 3.9;
    else
        *rate.narrow = 3.9f;

    require(!clSetKernelArg(follow, 0, sizeof volume, &volume) &&
                !clSetKernelArg(follow, 1, is_double ? sizeof(cl_double) : sizeof(cl_float), &rate) &&
                !clSetKernelArg(add, 0, sizeof volume, &volume) && !clSetKernelArg(add, 1, sizeof buffer, &buffer),
            "set the arguments");
    require(!clEnqueueNDRangeKernel(queue, follow, 3, NULL, size, NULL, 0, NULL, NULL) &&
                !clEnqueueNDRangeKernel(queue, add, 1, NULL, &items, &group, 0, NULL, NULL),
            "launch the kernels");
    require(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, &sums, 0, NULL, NULL) &&
                !clEnqueueReadImage(queue, volume, CL_TRUE, origin, size, 0, 0, voxels, 0, NULL, NULL),
            "read the results");
    for (int z = 0; z < DEPTH; z++)
        printf("slice %d: corner %.9g, sum %.17g\n", z, voxels[z][HEIGHT - 1][WIDTH - 1],
               is_double ? sums.wide[z] : sums.narrow[z]);

    clReleaseMemObject(buffer);
    clReleaseMemObject(volume);
    clReleaseKernel(add);
    clReleaseKernel(follow);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
