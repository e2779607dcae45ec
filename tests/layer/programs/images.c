/* Images and samplers: creation, queries, commands, host pointers, views, counts and callbacks. */
#include "host.h"

#include <sched.h>

static cl_kernel add_kernel, sample_kernel;

#define SAMPLE_SOURCE \
    "kernel void sample(read_only image2d_t in, sampler_t sampler, float2 at, global float *out) {\n" \
    "    *out = read_imagef(in, sampler, at).x;\n" \
    "}\n"

static float sample_image(cl_mem image, cl_sampler sampler, float x, float y)
{
    cl_float2 at = {{x, y}};
    float value;
    cl_mem out = create_buffer(sizeof value, NULL);
    SET_ARGUMENT(sample_kernel, 0, image);
    SET_ARGUMENT(sample_kernel, 1, sampler);
    SET_ARGUMENT(sample_kernel, 2, at);
    SET_ARGUMENT(sample_kernel, 3, out);
    EXPECT_SUCCESS(clEnqueueTask(queue, sample_kernel, NO_EVENTS));
    EXPECT_SUCCESS(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof value, &value, NO_EVENTS));
    EXPECT_SUCCESS(clReleaseMemObject(out));
    return value;
}

static cl_sampler create_sampler(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter)
{
    cl_sampler sampler = clCreateSampler(context, normalized, addressing, filter, &status);
    EXPECT_SUCCESS(status);
    return sampler;
}

static void test_device_reports_image_support(void)
{
    cl_image_format formats[1024];
    cl_uint count, match_count = 0;
    CHECK(QUERY_VALUE(cl_bool, clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT));
    CHECK(QUERY_VALUE(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH) >= 8192);
    CHECK(QUERY_VALUE(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE3D_MAX_DEPTH) >= 2048);
    CHECK(QUERY_VALUE(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_SAMPLERS) >= 16);
    CHECK(strstr(QUERY_STRING(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "cl_khr_3d_image_writes"));
    EXPECT_SUCCESS(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, ARRAY_LENGTH(formats),
                                              formats, &count));
    for (cl_uint i = 0; i < count; i++)
        match_count += memcmp(&formats[i], &rgba_float, sizeof rgba_float) == 0;
    CHECK(match_count == 1);
}

static void test_queries_of_each_shape(void)
{
    static const struct {
        cl_mem_object_type type;
        size_t height, depth, layers;
    } shapes[] = {{CL_MEM_OBJECT_IMAGE1D, 0, 0, 0},
                  {CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, 6},
                  {CL_MEM_OBJECT_IMAGE2D, H, 0, 0},
                  {CL_MEM_OBJECT_IMAGE2D_ARRAY, H, 0, 6},
                  {CL_MEM_OBJECT_IMAGE3D, H, D, 0}};
    for (size_t i = 0; i < ARRAY_LENGTH(shapes); i++) {
        const cl_image_desc description = {.image_type = shapes[i].type,
                                           .image_width = W,
                                           .image_height = shapes[i].height,
                                           .image_depth = shapes[i].depth,
                                           .image_array_size = shapes[i].layers};
        cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &rgba_float, &description, NULL, &status);
        EXPECT_SUCCESS(status);
        CHECK(QUERY_VALUE(cl_mem_object_type, clGetMemObjectInfo, image, CL_MEM_TYPE) == shapes[i].type);
        CHECK(QUERY_VALUE(cl_mem_flags, clGetMemObjectInfo, image, CL_MEM_FLAGS) == CL_MEM_READ_ONLY);
        CHECK(QUERY_VALUE(cl_context, clGetMemObjectInfo, image, CL_MEM_CONTEXT) == context);
        CHECK(QUERY_VALUE(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order == CL_RGBA);
        CHECK(QUERY_VALUE(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) == 16);
        CHECK(QUERY_VALUE(size_t, clGetImageInfo, image, CL_IMAGE_WIDTH) == W);
        CHECK(QUERY_VALUE(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT) == shapes[i].height);
        CHECK(QUERY_VALUE(size_t, clGetImageInfo, image, CL_IMAGE_DEPTH) == shapes[i].depth);
        CHECK(QUERY_VALUE(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE) == shapes[i].layers);
        EXPECT_SUCCESS(clReleaseMemObject(image));
    }
}

static void test_invalid_calls_return_error_codes(void)
{
    float voxels[VOXELS];
    cl_mem a = create_volume(context, 0), b = create_volume(context, 0), buffer = create_buffer(8, NULL);
    cl_mem other = clCreateImage3D(context, 0, &rgba_float, W, H, D, 0, 0, NULL, &status);
    cl_mem hidden = clCreateImage3D(context, CL_MEM_HOST_NO_ACCESS, &r_float, W, H, D, 0, 0, NULL, &status);
    enqueue_add(queue, add_kernel, a, b, 1, NULL, NULL);
    enqueue_add(queue, add_kernel, a, hidden, 1, NULL, NULL);
    EXPECT_CREATION_ERROR(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                          clCreateImage2D(context, 0, NULL, W, H, 0, NULL, &status));
    EXPECT_CREATION_ERROR(CL_INVALID_IMAGE_SIZE, clCreateImage2D(context, 0, &r_float, 1 << 30, 1, 0, NULL, &status));
    EXPECT_CREATION_ERROR(CL_INVALID_HOST_PTR,
                          clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &r_float, W, H, 0, NULL, &status));
    EXPECT_STATUS(CL_INVALID_VALUE,
                  clEnqueueReadImage(queue, b, CL_TRUE, SIZES(1, 0, 0), volume_region, 0, 0, voxels, NO_EVENTS));
    EXPECT_STATUS(CL_INVALID_VALUE,
                  clEnqueueReadImage(queue, b, CL_TRUE, origin, volume_region, 0, 0, NULL, NO_EVENTS));
    EXPECT_STATUS(CL_INVALID_EVENT_WAIT_LIST,
                  clEnqueueReadImage(queue, b, CL_TRUE, origin, volume_region, 0, 0, voxels, 1, NULL, NULL));
    EXPECT_STATUS(CL_INVALID_OPERATION,
                  clEnqueueReadImage(queue, hidden, CL_TRUE, origin, volume_region, 0, 0, voxels, NO_EVENTS));
    if (has_emulated_images())
        EXPECT_STATUS(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(queue, b, CL_TRUE, 0, 4, voxels, NO_EVENTS));
    EXPECT_STATUS(CL_IMAGE_FORMAT_MISMATCH,
                  clEnqueueCopyImage(queue, b, other, origin, origin, volume_region, NO_EVENTS));
    EXPECT_STATUS(CL_MEM_COPY_OVERLAP,
                  clEnqueueCopyImage(queue, b, b, origin, SIZES(1, 1, 1), SIZES(2, 2, 2), NO_EVENTS));
    EXPECT_STATUS(CL_INVALID_VALUE, clEnqueueCopyImageToBuffer(queue, b, buffer, origin, volume_region, 0, NO_EVENTS));
    EXPECT_STATUS(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, b, voxels, NO_EVENTS));
    CHECK(has_consecutive_voxels(queue, b, 1));
    const cl_mem all[] = {a, b, buffer, other, hidden};
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        EXPECT_SUCCESS(clReleaseMemObject(all[i]));
}

static void check_event_info(cl_event event, cl_command_type command)
{
    EXPECT_SUCCESS(clWaitForEvents(1, &event));
    CHECK(QUERY_VALUE(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == command);
    cl_ulong start = QUERY_VALUE(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    CHECK(start && start <= QUERY_VALUE(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
    EXPECT_SUCCESS(clReleaseEvent(event));
}

/* Each command works on what a kernel has just written. */
static void test_commands_follow_kernel_writes(void)
{
    const float color[] = {-1, 0, 0, 0};
    float voxels[VOXELS], two[] = {7, 8};
    size_t row, slice;
    cl_event event;
    cl_mem a = create_volume(context, 0), b = create_volume(context, 0), buffer = create_buffer(sizeof voxels, NULL);
    enqueue_add(queue, add_kernel, a, b, 100, NULL, &event);
    check_event_info(event, CL_COMMAND_NDRANGE_KERNEL);
    EXPECT_SUCCESS(clEnqueueCopyImageToBuffer(queue, b, buffer, origin, volume_region, 0, 0, NULL, &event));
    check_event_info(event, CL_COMMAND_COPY_IMAGE_TO_BUFFER);
    EXPECT_SUCCESS(clEnqueueCopyBufferToImage(queue, buffer, a, 0, origin, volume_region, 0, NULL, &event));
    check_event_info(event, CL_COMMAND_COPY_BUFFER_TO_IMAGE);
    enqueue_add(queue, add_kernel, a, b, 100, NULL, NULL);
    EXPECT_SUCCESS(clEnqueueFillImage(queue, b, color, SIZES(1, 1, 1), SIZES(2, 1, 2), 0, NULL, &event));
    check_event_info(event, CL_COMMAND_FILL_IMAGE);
    EXPECT_SUCCESS(clEnqueueWriteImage(queue, b, CL_FALSE, SIZES(4, 0, 0), SIZES(1, 2, 1), 0, 0, two, 0, NULL, &event));
    check_event_info(event, CL_COMMAND_WRITE_IMAGE);
    EXPECT_SUCCESS(clEnqueueCopyImage(queue, a, b, origin, SIZES(0, 3, 2), SIZES(2, 1, 1), 0, NULL, &event));
    check_event_info(event, CL_COMMAND_COPY_IMAGE);

    char *mapped = clEnqueueMapImage(queue, b, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, SIZES(3, 2, 1), SIZES(2, 2, 2),
                                     &row, &slice, 0, NULL, &event, &status);
    EXPECT_SUCCESS(status);
    check_event_info(event, CL_COMMAND_MAP_IMAGE);
    *(float *)(mapped + slice + row + sizeof(float)) += 1000;
    EXPECT_SUCCESS(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, &event));
    check_event_info(event, CL_COMMAND_UNMAP_MEM_OBJECT);

    enqueue_add(queue, add_kernel, b, a, 0, NULL, NULL);
    EXPECT_SUCCESS(clEnqueueReadImage(queue, a, CL_FALSE, origin, volume_region, 0, 0, voxels, 0, NULL, &event));
    check_event_info(event, CL_COMMAND_READ_IMAGE);
    const float changed[VOXELS] = {
        [26] = -1, [27] = -1, [46] = -1, [47] = -1, [4] = 7, [9] = 8, [55] = 100, [56] = 101, [59] = 1259};
    for (int i = 0; i < VOXELS; i++)
        CHECK(voxels[i] == (changed[i] ? changed[i] : (float)(200 + i)));
    EXPECT_SUCCESS(clReleaseMemObject(a));
    EXPECT_SUCCESS(clReleaseMemObject(b));
    EXPECT_SUCCESS(clReleaseMemObject(buffer));
}

static void CL_CALLBACK count_destruction(cl_mem image, void *count)
{
    (void)image;
    __atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST);
}

static void test_host_pointer_keeps_pitches(void)
{
    enum { row_floats = W + 3, slice_floats = row_floats * (H + 1) };
    static int destroyed;
    size_t row, slice;
    float *host = calloc(slice_floats * D, sizeof *host);
    cl_mem in = create_volume(context, 0);
    cl_mem out = clCreateImage3D(context, CL_MEM_USE_HOST_PTR, &r_float, W, H, D, row_floats * sizeof *host,
                                 slice_floats * sizeof *host, host, &status);
    EXPECT_SUCCESS(status);
    EXPECT_SUCCESS(clSetMemObjectDestructorCallback(out, count_destruction, &destroyed));
    CHECK(QUERY_VALUE(void *, clGetMemObjectInfo, out, CL_MEM_HOST_PTR) == host);
    enqueue_add(queue, add_kernel, in, out, 0.5f, NULL, NULL);
    float *mapped = clEnqueueMapImage(queue, out, CL_TRUE, CL_MAP_READ, SIZES(1, 1, 1), SIZES(4, 3, 2), &row, &slice,
                                      NO_EVENTS, &status);
    EXPECT_SUCCESS(status);
    CHECK(mapped == host + slice_floats + row_floats + 1);
    CHECK(row == row_floats * sizeof *host && slice == slice_floats * sizeof *host);
    CHECK(mapped[0] == 26.5f && mapped[slice_floats + 2 * row_floats + 3] == 59.5f && mapped[4] == 0);
    EXPECT_SUCCESS(clEnqueueUnmapMemObject(queue, out, mapped, NO_EVENTS));
    EXPECT_SUCCESS(clFinish(queue));

    EXPECT_SUCCESS(clRetainMemObject(out));
    EXPECT_SUCCESS(clReleaseMemObject(out));
    CHECK(has_consecutive_voxels(queue, out, 0.5f) && !destroyed);
    enqueue_add(queue, add_kernel, in, in, 0, NULL, NULL); /* Some drivers hold on to a kernel's arguments. */
    EXPECT_SUCCESS(clFinish(queue));
    EXPECT_SUCCESS(clReleaseMemObject(out));
    while (!__atomic_load_n(&destroyed, __ATOMIC_SEQ_CST))
        sched_yield();
    EXPECT_SUCCESS(clReleaseMemObject(in));
    free(host);
}

static void test_image_from_buffer_shares_pixels(void)
{
    enum { width = 100, row_floats = 256 };
    float pixels[2 * row_floats] = {[row_floats + 7] = 3}, four = 4;
    cl_mem buffer = create_buffer(sizeof pixels, pixels);
    const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                       .image_width = width,
                                       .image_height = 2,
                                       .image_row_pitch = row_floats * sizeof(float),
                                       .buffer = buffer};
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &r_float, &description, NULL, &status);
    EXPECT_SUCCESS(status);
    cl_sampler nearest = create_sampler(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    CHECK(QUERY_VALUE(cl_mem, clGetMemObjectInfo, image, CL_MEM_ASSOCIATED_MEMOBJECT) == buffer);
    CHECK(sample_image(image, nearest, 7.5f, 1.5f) == 3);
    EXPECT_SUCCESS(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, (row_floats + width - 1) * sizeof four, sizeof four,
                                        &four, NO_EVENTS));
    EXPECT_SUCCESS(clReleaseMemObject(buffer));
    CHECK(sample_image(image, nearest, 500, 9) == 4);
    EXPECT_SUCCESS(clReleaseMemObject(image));
    EXPECT_SUCCESS(clReleaseSampler(nearest));
}

static void test_sampler_queries_and_filtering(void)
{
    const cl_sampler_properties properties[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0};
    float pixels[] = {0, 10, 20, 30};
    cl_mem image = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &r_float, 2, 2, 0, pixels, &status);
    cl_sampler linear = create_sampler(CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
    cl_sampler repeating = clCreateSamplerWithProperties(context, properties, &status);
    EXPECT_SUCCESS(status);
    CHECK(QUERY_VALUE(cl_context, clGetSamplerInfo, linear, CL_SAMPLER_CONTEXT) == context);
    CHECK(QUERY_VALUE(cl_filter_mode, clGetSamplerInfo, linear, CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR);
    CHECK(QUERY_VALUE(cl_bool, clGetSamplerInfo, repeating, CL_SAMPLER_NORMALIZED_COORDS));
    EXPECT_SUCCESS(clRetainSampler(linear));
    CHECK(QUERY_VALUE(cl_uint, clGetSamplerInfo, linear, CL_SAMPLER_REFERENCE_COUNT) == 2);
    EXPECT_SUCCESS(clReleaseSampler(linear));
    if (is_intel || has_emulated_images())
        EXPECT_CREATION_ERROR(CL_INVALID_VALUE, clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, 0, &status));
    CHECK(sample_image(image, linear, 1, 1) == 15);
    CHECK(sample_image(image, repeating, 1.75f, -0.75f) == 10);
    EXPECT_SUCCESS(clReleaseSampler(linear));
    EXPECT_SUCCESS(clReleaseSampler(repeating));
    EXPECT_SUCCESS(clReleaseMemObject(image));
}

int main(void)
{
    open_device();
    test_device_reports_image_support();
    cl_program program = build_program(context, ADD_SOURCE SAMPLE_SOURCE, NULL);
    add_kernel = create_kernel(program, "add");
    sample_kernel = create_kernel(program, "sample");
    EXPECT_SUCCESS(clReleaseProgram(program));
    test_queries_of_each_shape();
    test_invalid_calls_return_error_codes();
    test_commands_follow_kernel_writes();
    test_host_pointer_keeps_pitches();
    test_image_from_buffer_shares_pixels();
    test_sampler_queries_and_filtering();
    EXPECT_SUCCESS(clReleaseKernel(add_kernel));
    EXPECT_SUCCESS(clReleaseKernel(sample_kernel));
    return close_device();
}
