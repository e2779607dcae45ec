/* A driver that is PoCL with image support turned off, as no stock driver lacks images.
 *
 * PoCL then lists no format, and refuses images and samplers. Its compiler still takes image kernels.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef cl_int (*list_platforms_function)(cl_uint, cl_platform_id *, cl_uint *);
static void *(*get_pocl_function)(const char *);

static const cl_icd_dispatch *get_dispatch_table(cl_platform_id platform)
{
    return *(cl_icd_dispatch **)platform;
}

/* In PoCL's device, the flag stands between the largest allocation and the number of readable images. */
static void disable_images(cl_platform_id platform)
{
    const cl_icd_dispatch *cl = get_dispatch_table(platform);
    cl_device_id devices[8];
    cl_uint count = 0;
    cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, devices, &count);
    for (cl_device_id *device = devices; device < devices + count; device++) {
        cl_ulong allocation, *words = (cl_ulong *)*device;
        cl_uint images;
        cl_bool has_images;
        cl->clGetDeviceInfo(*device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof allocation, &allocation, NULL);
        cl->clGetDeviceInfo(*device, CL_DEVICE_MAX_READ_IMAGE_ARGS, sizeof images, &images, NULL);
        for (int i = 0; i < 100; i++)
            if (words[i] == allocation && words[i + 1] == ((cl_ulong)images << 32 | CL_TRUE))
                words[i + 1] -= CL_TRUE;
        cl->clGetDeviceInfo(*device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
        if (has_images)
            abort(); /* Another version of PoCL: tests must not pass on a device with images. */
    }
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    cl_int status = ((list_platforms_function)get_pocl_function("clIcdGetPlatformIDsKHR"))(capacity, platforms, count);
    if (status == CL_SUCCESS && platforms)
        disable_images(platforms[0]);
    return status;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value, size_t *size)
{
    return get_dispatch_table(platform)->clGetPlatformInfo(platform, name, capacity, value, size);
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (!get_pocl_function)
        get_pocl_function = dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return list_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? get_platform_info : get_pocl_function(name);
}
