/* Enqueues a chain of `argv[1]` launches, and prints by how many bytes the heap grew after the first thousand. */
#include "host.h"

#include <malloc.h>

int main(int argc, char **argv)
{
    enum { checkpoint_interval = 1000 };
    int launch_count = argc > 1 ? atoi(argv[1]) : 0;
    size_t initial_heap_size = 0;
    open_device();
    cl_program program = build_program(context, ADD_SOURCE, NULL);
    cl_kernel adder = create_kernel(program, "add");
    cl_mem images[] = {create_volume(context, 0), create_volume(context, 0)};
    for (int i = 1; i <= launch_count; i++) {
        cl_event event;
        enqueue_add(queue, adder, images[1 - i % 2], images[i % 2], 1, NULL, &event);
        EXPECT_SUCCESS(clReleaseEvent(event));
        if (i % checkpoint_interval == 0) {
            CHECK(has_consecutive_voxels(queue, images[0], (float)i));
            EXPECT_SUCCESS(clReleaseMemObject(images[1]));
            images[1] = create_volume(context, 0);
            initial_heap_size = i == checkpoint_interval ? mallinfo2().uordblks : initial_heap_size;
        }
    }
    CHECK(has_consecutive_voxels(queue, images[0], (float)launch_count));
    printf("grew %ld\n", (long)mallinfo2().uordblks - (long)initial_heap_size);
    EXPECT_SUCCESS(clReleaseMemObject(images[0]));
    EXPECT_SUCCESS(clReleaseMemObject(images[1]));
    EXPECT_SUCCESS(clReleaseKernel(adder));
    EXPECT_SUCCESS(clReleaseProgram(program));
    return close_device();
}
