/* A host that opens the loader, queries its device and closes the loader, three times. It is not linked to OpenCL. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <sys/mman.h>

#define LOOK_UP(name) (__extension__(__typeof__(name) *) dlsym(loader, #name))

int main(void)
{
    for (int i = 0; i < 3; i++) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
        cl_platform_id platform;
        cl_device_id device;
        char name[256];
        Dl_info library;
        if (LOOK_UP(clGetPlatformIDs)(1, &platform, NULL) ||
            LOOK_UP(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) ||
            LOOK_UP(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, NULL))
            return 1;
        dladdr(dlsym(loader, "clGetPlatformIDs"), &library);
        dlclose(loader);
        /* If the loader was unmapped, make it come back at another address. */
        mmap(library.dli_fbase, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    return 0;
}
