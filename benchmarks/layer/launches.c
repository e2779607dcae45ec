/* Prints, for each round, the calling thread's microseconds for a launch: past the loader, then through it. */
#define _POSIX_C_SOURCE 200112L
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAUNCHES = 200, ROUNDS = 500 };

static void require(cl_int status)
{
    if (status) {
        fprintf(stderr, "error %d\n", (int)status);
        exit(1);
    }
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static double time_launches(const cl_icd_dispatch *api, cl_command_queue queue, cl_kernel kernel, cl_mem buffer)
{
    const size_t one = 1;
    const cl_float factor = 1;
    double start = microseconds();
    for (int i = 0; i < LAUNCHES; i++)
        require(api->clSetKernelArg(kernel, 0, sizeof buffer, &buffer) |
                api->clSetKernelArg(kernel, 1, sizeof buffer, &buffer) |
                api->clSetKernelArg(kernel, 2, sizeof factor, &factor) |
                api->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    double each = (microseconds() - start) / LAUNCHES;
    require(clFinish(queue));
    return each;
}

int main(void)
{
    const char *source = "kernel void axpy(global const float *x, global float *y, float a) { *y += a * *x; }";
    const cl_icd_dispatch loader = {.clSetKernelArg = clSetKernelArg, .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel};
    cl_platform_id platform;
    cl_device_id device;
    cl_float zero = 0;
    require(clGetPlatformIDs(1, &platform, NULL));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "axpy", NULL);
    /* Every handle starts with its driver's own table (cl_khr_icd). */
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)queue;
    for (int round = 0; round < ROUNDS; round++) {
        double native = time_launches(driver, queue, kernel, buffer);
        printf("%f %f\n", native, time_launches(&loader, queue, kernel, buffer));
    }
    return 0;
}
