/* A host with arguments of every kind. Usage: application [TYPE | large | linked | crash]... */
#include "../../layer/programs/host.h"

static const char source[] =
    "#include \"node.h\"\n"
    "kernel void walk(global const node *nodes, global T *out, global const int *unused, span range, local T *kept) {\n"
    "    T sum = unused ? *unused : 0;\n"
    "    int at = get_global_id(0) - range.first;\n"
    "    for (; nodes[at].mark != 0x5ea1; at = nodes[at].next) sum += (T)nodes[at].mark / 3;\n"
    "    kept[get_local_id(0)] = sum * range.scale;\n"
    "    out[get_global_id(0) - range.first] = kept[get_local_id(0)];\n"
    "}\n"
    "kernel void look(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {\n"
    "    int2 p = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(out, p, read_imagef(in, sampler, p - 1));\n"
    "}\n";

static void print_words(cl_mem buffer, size_t count)
{
    cl_uint words[8];
    EXPECT_SUCCESS(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *words, words, NO_EVENTS));
    for (size_t i = 0; i < count; i++)
        printf("%08x\n", words[i]);
}

static void run_walk_kernel(cl_program program)
{
    struct {
        cl_int next, mark;
    } nodes[8];
    struct {
        cl_int first;
        cl_float scale;
    } range = {100, 0.1f};
    for (int i = 0; i < 8; i++) {
        nodes[i].next = i + 1;
        nodes[i].mark = i == 7 ? 0x5ea1 : i;
    }
    cl_kernel kernel = create_kernel(program, "walk");
    cl_mem list = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof nodes, NULL, &status);
    cl_mem out = create_buffer(8 * sizeof(cl_double), (cl_double[8]){0});
    SET_ARGUMENT(kernel, 0, list);
    SET_ARGUMENT(kernel, 1, out);
    EXPECT_SUCCESS(clSetKernelArg(kernel, 2, sizeof(cl_mem), NULL));
    SET_ARGUMENT(kernel, 3, range);
    EXPECT_SUCCESS(clSetKernelArg(kernel, 4, 4 * sizeof(cl_double), NULL));
    EXPECT_STATUS(CL_INVALID_WORK_GROUP_SIZE,
                  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(3), NO_EVENTS));

    /* The list arrives only after the launch has been enqueued, and by another queue. */
    cl_command_queue other = create_queue(context, device, 0);
    cl_event arrived = clCreateUserEvent(context, &status);
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(100), SIZES(8), SIZES(4), 1, &arrived, NULL));
    EXPECT_SUCCESS(clEnqueueWriteBuffer(other, list, CL_TRUE, 0, sizeof nodes, nodes, NO_EVENTS));
    EXPECT_SUCCESS(clSetUserEventStatus(arrived, CL_COMPLETE));
    EXPECT_SUCCESS(clFinish(queue));
    print_words(out, 8);
    EXPECT_SUCCESS(clReleaseEvent(arrived) | clReleaseCommandQueue(other) | clReleaseKernel(kernel));
    EXPECT_SUCCESS(clReleaseMemObject(list) | clReleaseMemObject(out));
}

static void run_look_kernel(cl_program program)
{
    float pixels[H][W];
    for (int i = 0; i < H * W; i++)
        pixels[i / W][i % W] = (float)i;
    cl_kernel kernel = create_kernel(program, "look");
    cl_mem in =
        clCreateImage2D(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, &r_float, W, H, 0, pixels, &status);
    cl_mem out = clCreateImage2D(context, CL_MEM_READ_WRITE, &rgba_float, W, H, 0, NULL, &status);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &status);
    SET_ARGUMENT(kernel, 0, in);
    SET_ARGUMENT(kernel, 1, sampler);
    SET_ARGUMENT(kernel, 2, out);
    for (int i = 0; i < 300; i++)
        EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, volume_region, NULL, NO_EVENTS));
    cl_float corner[4];
    EXPECT_SUCCESS(
        clEnqueueReadImage(queue, out, CL_TRUE, SIZES(W - 1, H - 1, 0), SIZES(1, 1, 1), 0, 0, corner, NO_EVENTS));
    CHECK(corner[0] == pixels[H - 2][W - 2]);
    EXPECT_SUCCESS(clReleaseKernel(kernel) | clReleaseSampler(sampler) | clReleaseMemObject(in) |
                   clReleaseMemObject(out));
}

static void run_large_launch(void)
{
    enum { ITEMS = 1 << 24 };
    cl_program program =
        build_program(context, "kernel void grow(global float *x) { x[get_global_id(0)] *= 1.1; }", "");
    cl_kernel kernel = create_kernel(program, "grow");
    cl_mem values = create_buffer(ITEMS * sizeof(float), NULL);
    EXPECT_SUCCESS(clEnqueueFillBuffer(queue, values, &(float){3}, sizeof(float), 0, ITEMS * sizeof(float), NO_EVENTS));
    SET_ARGUMENT(kernel, 0, values);
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(ITEMS), NULL, NO_EVENTS));
    EXPECT_SUCCESS(clFinish(queue) | clReleaseMemObject(values) | clReleaseKernel(kernel) | clReleaseProgram(program));
}

static void run_linked_program(void)
{
    cl_program header = create_program(context, "double times(double x);\n"),
               parts[] = {
                   create_program(context,
                                  "#include \"times.h\"\nkernel void twice(global float *x) { *x = times(*x) + N; }\n"),
                   create_program(context, "double times(double x) { return x * N; }\n"),
               };
    EXPECT_SUCCESS(clCompileProgram(parts[0], 0, NULL, "-DN=1", 1, &header, (const char *[]){"times.h"}, NULL, NULL));
    EXPECT_SUCCESS(clCompileProgram(parts[1], 0, NULL, "-DN=2", 0, NULL, NULL, NULL, NULL));
    cl_program program = clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &status);
    cl_kernel kernel = create_kernel(program, "twice");
    cl_mem value = create_buffer(sizeof(float), &(float){5});
    SET_ARGUMENT(kernel, 0, value);
    EXPECT_SUCCESS(clEnqueueTask(queue, kernel, NO_EVENTS));
    print_words(value, 1);
    EXPECT_SUCCESS(clFinish(queue) | clReleaseMemObject(value) | clReleaseKernel(kernel) | clReleaseProgram(program));
    EXPECT_SUCCESS(clReleaseProgram(header) | clReleaseProgram(parts[0]) | clReleaseProgram(parts[1]));
}

int main(int argc, char **argv)
{
    open_device();
    for (char **argument = argv + 1; argument < argv + argc; argument++)
        if (!strcmp(*argument, "large"))
            run_large_launch();
        else if (!strcmp(*argument, "linked"))
            run_linked_program();
        else if (!strcmp(*argument, "crash"))
            abort();
        else {
            char options[4096];
            snprintf(options, sizeof options, "-I %s -D T=%s", getenv("HEADERS"), *argument);
            cl_program program = build_program(context, source, options);
            run_walk_kernel(program);
            run_look_kernel(program);
            EXPECT_SUCCESS(clReleaseProgram(program));
        }
    puts("all hold");
    return 0;
}
