/* Prints, for each round, the calling thread's microseconds for each way to launch. They take turns. */
#define _POSIX_C_SOURCE 200112L
#include "lowered_cl.h"
#include "native_cl.h"

#include <time.h>

enum { LAUNCHES = 200, ROUNDS = 300 };

static clport_device device;
static native_cl native;
static lowered_cl lowered;
static cl_kernel axpy, scale, lowered_scale_kernel;
static cl_mem buffers[2], images[2];
static clport_image handles[2];
static const cl_float factor = 1;
static const size_t one[] = {1, 1};

static void require(cl_int status)
{
    if (status) {
        fprintf(stderr, "error %d %s %s\n", (int)status, native_cl_message(&native), lowered_cl_message(&lowered));
        exit(1);
    }
}

/* Nothing but the calls that a launch needs. */
static cl_int by_hand(cl_kernel kernel, const cl_mem *memory, cl_uint dimensions)
{
    return clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory[0]) |
           clSetKernelArg(kernel, 1, sizeof(cl_mem), &memory[1]) | clSetKernelArg(kernel, 2, sizeof factor, &factor) |
           clEnqueueNDRangeKernel(device.queue, kernel, dimensions, NULL, one, NULL, 0, NULL, NULL);
}

static cl_int buffers_by_hand(void)
{
    return by_hand(axpy, buffers, 1);
}

static cl_int buffers_through_glue(void)
{
    return native_axpy(&native, device.queue, clport_range_1d(1), buffers[0], buffers[1], factor, 0, NULL, NULL);
}

static cl_int images_by_hand(void)
{
    return by_hand(scale, images, 2);
}

static cl_int images_through_glue(void)
{
    return native_scale(&native, device.queue, clport_range_2d(1, 1), clport_plain_image(images[0]),
                        clport_plain_image(images[1]), factor, 0, NULL, NULL);
}

static cl_int lowered_by_hand(void)
{
    const cl_int8 layout = {{1, 1, 1, CL_RGBA << 16 | CL_FLOAT, 1, 1, 1, 0}};
    return clSetKernelArg(lowered_scale_kernel, 3, sizeof layout, &layout) |
           clSetKernelArg(lowered_scale_kernel, 4, sizeof layout, &layout) | by_hand(lowered_scale_kernel, buffers, 2);
}

static cl_int lowered_through_glue(void)
{
    return lowered_scale(&lowered, device.queue, clport_range_2d(1, 1), handles[0], handles[1], factor, 0, NULL, NULL);
}

static cl_kernel drivers_kernel(const clport_module *module, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(module->program.builds->program, name, &status);
    require(status);
    return kernel;
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(void)
{
    cl_int (*const ways[])(void) = {buffers_by_hand, buffers_through_glue, images_by_hand, images_through_glue,
                                    lowered_by_hand, lowered_through_glue};
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    float zeros[4] = {0};
    clport_image owners[2];
    require(clport_open_device(&device, "0", native_cl_needs));
    require(native_cl_build(&native, device.context, NULL, NULL));
    require(lowered_cl_build(&lowered, device.context, NULL, NULL));
    require(lowered_cl_prepare(&lowered, "scale", &format, 1));
    axpy = drivers_kernel(native.module, "axpy");
    scale = drivers_kernel(native.module, "scale");
    lowered_scale_kernel = drivers_kernel(lowered.module, "scale");
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
        require(clport_create_image(&handles[i], device.context, CLPORT_IMAGE_2D, format, 1, 1, 1, zeros));
        require(clport_create_image(&owners[i], device.context, CLPORT_IMAGE_2D, format, 1, 1, 1, zeros));
        require(clport_native_image(device.queue, owners[i], 0, NULL, &images[i]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t way = 0; way < CLPORT_ARRAY_LENGTH(ways); way++) {
            double start = microseconds();
            for (int i = 0; i < LAUNCHES; i++)
                require(ways[way]());
            printf("%f ", (microseconds() - start) / LAUNCHES);
            require(clFinish(device.queue));
        }
        printf("\n");
    }
    return 0;
}
