/* Scenarios for the fake 1.1 driver, named by the first argument. Failures are printed; the status is always 0. */
#include "demanding_cl.h"
#include "old_cl.h"

enum { SIDE = 16, DEPTH = 1024 };
static const cl_image_format float_format = {CL_R, CL_FLOAT};
static float input_pixels[SIDE * SIDE * DEPTH], output_pixels[SIDE * SIDE * DEPTH];
static clport_device device;
static old_cl program;
static clport_image image;

/* Return whether `status` is CL_SUCCESS, and print `message` if it is not. */
static int check_status(cl_int status, const char *message)
{
    if (status)
        printf("error: %s\n", message);
    return status == CL_SUCCESS;
}

/* Evaluate `call` and then `message`, in that order, and give whether the call succeeded. */
#define TRY(call, message) (status = (call), check_status(status, message))
#define LAUNCH(kernel, ...) \
    TRY(old_##kernel(&program, device.queue, __VA_ARGS__, 0, NULL, NULL), old_cl_message(&program))
#define TRY_IMAGE_CALL(call) TRY(call, clport_image_message(image))
static cl_int status;

/* Replace `image` with a float image of this `shape` and size, and return whether that succeeded. */
static int recreate_image(clport_shape shape, size_t width, size_t height, size_t depth, const void *content)
{
    clport_release_image(&image);
    return TRY_IMAGE_CALL(
        clport_create_image(&image, device.context, shape, float_format, width, height, depth, content));
}

/* Read `image` back, and print whether its first `count` pixels equal `input_pixels`. */
static void compare_pixels(size_t count)
{
    if (TRY_IMAGE_CALL(clport_read_image(device.queue, image, CL_TRUE, NULL, output_pixels, 0, NULL, NULL)))
        puts(memcmp(input_pixels, output_pixels, count * sizeof *input_pixels) ? "pixels differ" : "pixels survive");
}

/* Pass a deep 3D image to a kernel that stores it as tiles, and then to one that reads it natively. */
static void run_volume(void)
{
    clport_range range = clport_range_3d(SIDE, SIDE, DEPTH);
    clport_sampler sampler = clport_make_sampler(CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    if (recreate_image(CLPORT_IMAGE_3D, SIDE, SIDE, DEPTH, input_pixels) && LAUNCH(tiled, range, image) &&
        LAUNCH(native, range, image, sampler) && LAUNCH(native, range, image, sampler))
        compare_pixels(CLPORT_ARRAY_LENGTH(input_pixels));
}

/* Pass one image through ten launches that store it in a buffer. */
static void run_chain(void)
{
    if (!recreate_image(CLPORT_IMAGE_3D, 4, 4, 4, input_pixels))
        return;
    for (int i = 0; i < 10; i++)
        LAUNCH(buffered, clport_range_3d(4, 4, 4), image, image);
    compare_pixels(64);
}

/* Make the glue create every kind of OpenCL object that it uses. */
static void create_all_object_kinds(void)
{
    clport_range range = clport_range_3d(4, 4, 4);
    clport_sampler sampler = clport_make_sampler(CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    cl_mem native_image = NULL;
    cl_event first = NULL, second = NULL;
    if (recreate_image(CLPORT_IMAGE_3D, 2, 4096, 3, input_pixels))
        LAUNCH(tiled, range, image);
    if (recreate_image(CLPORT_IMAGE_3D, 4, 4, 4, input_pixels) && LAUNCH(tiled, range, image) &&
        LAUNCH(native, range, image, sampler) &&
        TRY_IMAGE_CALL(clport_native_image(device.queue, image, 0, NULL, &native_image)) &&
        TRY(old_tiled(&program, device.queue, range, clport_plain_image(native_image), 0, NULL, &first),
            old_cl_message(&program)) &&
        TRY(old_buffered(&program, device.queue, range, clport_plain_image(native_image),
                         clport_plain_image(native_image), 1, &first, &second),
            old_cl_message(&program)) &&
        LAUNCH(collective, range, 8))
        compare_pixels(64);
    clport_clear_event(&first);
    clport_clear_event(&second);
}

static void make_invalid_calls(void)
{
    clport_range range = clport_range_1d(1);
    clport_sampler sampler = clport_make_sampler(CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    const cl_image_format byte_format = {CL_R, CL_UNORM_INT8}, invalid_format = {CL_RGBA, CL_UNORM_SHORT_565};
    const clport_part out_of_bounds = {{0, 3, 0}, {4, 2, 1}, 0, 0};
    if (recreate_image(CLPORT_IMAGE_3D, 4, 4, 4096, NULL))
        LAUNCH(native, range, image, sampler);
    if (recreate_image(CLPORT_IMAGE_3D, 1024, 1024, 128, NULL) && !LAUNCH(tiled, range, image))
        LAUNCH(buffered, range, image, image);
    if (recreate_image(CLPORT_IMAGE_2D_ARRAY, 4, 4, 4, NULL) && !LAUNCH(layered, range, image))
        LAUNCH(tiled, range, image);
    if (recreate_image(CLPORT_IMAGE_3D, 4, 4, 4, NULL)) {
        LAUNCH(native, range, image, clport_make_sampler(CL_FALSE, CL_FILTER_NEAREST, CL_ADDRESS_CLAMP));
        LAUNCH(conflicting, range, image, image);
        TRY_IMAGE_CALL(clport_read_image(device.queue, image, CL_TRUE, &out_of_bounds, output_pixels, 0, NULL, NULL));
    }
    if (!recreate_image(CLPORT_IMAGE_2D, 4, 4, 0, NULL))
        LAUNCH(tiled, range, image);
    recreate_image(CLPORT_IMAGE_3D, CL_INT_MAX, CL_INT_MAX, CL_INT_MAX, NULL);
    clport_release_image(&image);
    TRY_IMAGE_CALL(clport_create_image(&image, device.context, CLPORT_IMAGE_2D, invalid_format, 4, 4, 1, NULL));
    clport_release_image(&image);
    if (TRY_IMAGE_CALL(clport_create_image(&image, device.context, CLPORT_IMAGE_3D, byte_format, 4, 4, 4, NULL)))
        LAUNCH(native, range, image, sampler);
    LAUNCH(collective, clport_with_local_size(clport_range_2d(256, 2), 128, 1, 1), 8);
    LAUNCH(record, range, CLPORT_BYTES(status));
}

/* Launch once for each four `arguments`, which are a global size and a group limit, and then with a required size. */
static void launch_with_group_limits(int count, char **arguments)
{
    for (int i = 0; i + 3 < count; i += 4) {
        size_t numbers[4];
        for (int j = 0; j < 4; j++)
            numbers[j] = strtoul(arguments[i + j], NULL, 10);
        LAUNCH(collective, clport_with_group_limit(clport_range_3d(numbers[0], numbers[1], numbers[2]), numbers[3]), 1);
    }
    old_fixed(&program, device.queue, clport_range_2d(16, 16), 0, NULL, NULL);
}

/* Build a source, and open a device, for features that the driver lacks. */
static void request_missing_features(void)
{
    demanding_cl demanding;
    clport_device other;
    TRY(demanding_cl_build(&demanding, device.context, device.id, NULL), demanding_cl_message(&demanding));
    demanding_cl_release(&demanding);
    TRY(clport_open_device(&other, NULL, old_cl_needs | demanding_cl_needs), clport_device_message(&other));
    clport_close_device(&other);
}

static void build_with_each_option(int count, char **options)
{
    for (int i = 0; i < count; i++) {
        old_cl other;
        if (TRY(old_cl_build(&other, device.context, NULL, options[i]), old_cl_message(&other)))
            puts("built");
        old_cl_release(&other);
    }
}

static void open_each_selector(int count, char **selectors)
{
    for (int i = 0; i < count; i++) {
        clport_device other;
        printf("%s\n", clport_open_device(&other, selectors[i], 0) == CL_SUCCESS ? "selected" : "not selected");
        clport_close_device(&other);
    }
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[1];
    for (size_t i = 0; i < CLPORT_ARRAY_LENGTH(input_pixels); i++)
        input_pixels[i] = (float)i;
    if (TRY(clport_open_device(&device, NULL, 0), clport_device_message(&device)) &&
        TRY(old_cl_build(&program, device.context, NULL, NULL), old_cl_message(&program))) {
        puts("ready");
        if (strcmp(scenario, "volume") == 0)
            run_volume();
        if (strcmp(scenario, "chain") == 0)
            run_chain();
        if (strcmp(scenario, "everything") == 0)
            create_all_object_kinds();
        if (strcmp(scenario, "mistakes") == 0)
            make_invalid_calls();
        if (strcmp(scenario, "groups") == 0)
            launch_with_group_limits(count - 2, arguments + 2);
        if (strcmp(scenario, "demand") == 0)
            request_missing_features();
        if (strcmp(scenario, "build") == 0)
            build_with_each_option(count - 2, arguments + 2);
        if (strcmp(scenario, "select") == 0)
            open_each_selector(count - 2, arguments + 2);
    }
    clport_release_image(&image);
    old_cl_release(&program);
    clport_close_device(&device);
    return 0;
}
