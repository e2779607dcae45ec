/* Usage: PROGRAM FILE OPTIONS KERNEL, followed by GLOBAL_SIZE LOCAL_SIZE OFFSET for each dimension.
 * Runs KERNEL on rows of -1, and saves the rows in FILE. The queue is out of order, which reveals an event
 * that does not wait for every sub-range. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct scenario {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    const char *options, *kernel;
    cl_uint dimensions;
    size_t sizes[3], group[3], offset[3];
    cl_uint curve[768];
    cl_mem rows;
} scenario;

/* Enqueues the kernel of `test_case` and returns its status. Prints the reason for a failure. */
static cl_int launch_scenario(const scenario *test_case, cl_event *event);

int main(int argc, char **argv)
{
    static scenario test_case;
    cl_platform_id platform;
    cl_event event;
    const char *path = argv[1];
    size_t work_item_count = 1;
    test_case.options = argv[2];
    test_case.kernel = argv[3];
    for (argv += 4; 4 + 3 * (int)test_case.dimensions < argc; test_case.dimensions++) {
        work_item_count *= test_case.sizes[test_case.dimensions] = strtoul(argv[3 * test_case.dimensions], NULL, 10);
        test_case.group[test_case.dimensions] = strtoul(argv[3 * test_case.dimensions + 1], NULL, 10);
        test_case.offset[test_case.dimensions] = strtoul(argv[3 * test_case.dimensions + 2], NULL, 10);
    }
    for (cl_uint i = 0; i < 768; i++)
        test_case.curve[i] = i * i;
    size_t byte_count = (work_item_count + 8) * 24 * sizeof(cl_int);
    void *host = memset(malloc(byte_count), -1, byte_count);
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &test_case.device, NULL);
    test_case.context = clCreateContext(NULL, 1, &test_case.device, NULL, NULL, NULL);
    test_case.queue = clCreateCommandQueue(test_case.context, test_case.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    test_case.rows = clCreateBuffer(test_case.context, CL_MEM_COPY_HOST_PTR, byte_count, host, NULL);
    if (launch_scenario(&test_case, &event))
        return 1;
    clEnqueueReadBuffer(test_case.queue, test_case.rows, CL_TRUE, 0, byte_count, host, 1, &event, NULL);
    FILE *file = fopen(path, "wb");
    fwrite(host, 1, byte_count, file);
    free(host);
    return fclose(file);
}
