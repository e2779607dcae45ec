/*
 * Runs random valid sequences of API calls, and prints each call's status and a hash of the bytes that it produced.
 * The arguments are the first seed and the number of seeds.
 *
 * The output is deterministic, because a command waits for each earlier one that it conflicts with. Nothing else is
 * ordered, so readers run concurrently, and user events make commands run in another order than they were enqueued.
 */
#define _POSIX_C_SOURCE 200809L
#include "host.h"

#include <stdatomic.h>
#include <sched.h>
#include <unistd.h>

enum {
    STEP_COUNT = 32,
    QUEUE_COUNT = 3,
    OBJECTS_PER_KIND = 3,
    MAX_EXTENT = 6,
    BUFFER_SIZE = 1024, /* at least the bytes of the largest image */
    PIXEL_SIZE = 4,
    MAX_COMMANDS = 4 * STEP_COUNT,
    TIMEOUT_SECONDS = 120
};

typedef enum { BUFFER, IMAGE_2D, IMAGE_3D, KIND_COUNT } object_kind;

static const char *const sources[] = {
    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    "#define P (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)\n"
    "#define INDEX (P.x + 6 * P.y + 36 * P.z)\n"
    "kernel void shift_2d(read_only image2d_t in, write_only image2d_t out, uint k, sampler_t s) {\n"
    "    write_imageui(out, P.xy, (read_imageui(in, s, P.xy - 1) + k) & 255);\n"
    "}\n"
    "kernel void shift_3d(read_only image3d_t in, write_only image3d_t out, uint k, sampler_t s) {\n"
    "    write_imageui(out, P, (read_imageui(in, s, P - 1) + k) & 255);\n"
    "}\n"
    "kernel void gather(read_only image3d_t in, global uint *out, uint k, sampler_t s) {\n"
    "    uint4 v = read_imageui(in, s, P);\n"
    "    out[INDEX] = v.x + 3 * v.y + 5 * v.w + k * get_image_depth(in);\n"
    "}\n"
    "kernel void scatter(global const uint *in, write_only image3d_t out, uint k) {\n"
    "    write_imageui(out, P, (in[INDEX] + k + (uint4)(0, 1, 2, 3)) & 255);\n"
    "}\n",

    "#define I get_global_id(0)\n"
    "kernel void scan(global const uint *in, global uint *out, uint k, local uint *tile) {\n"
    "    tile[get_local_id(0)] = work_group_scan_inclusive_add(in[I] + k);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[I] = tile[get_local_size(0) - 1 - get_local_id(0)];\n"
    "}\n"
    "kernel void scale(global const uint *in, global uint *out, uint k) { out[I] = as_uint2(in[I] * 0.1).x + k; }\n",

    "kernel void add(global const uint *in, global uint *out, uint k) {\n"
    "    out[get_global_id(0)] += in[get_global_id(0)] + k;\n"
    "}\n"};
static const char *const build_options[] = {"", "-cl-std=CL3.0", ""};
static cl_program programs[ARRAY_LENGTH(sources)];

/* Each kernel reads its first argument and writes its second. Its third is a number. */
static const struct kernel_type {
    const char *name;
    size_t program;
    object_kind input, output;
    int has_tile;
} kernel_types[] = {{"shift_2d", 0, IMAGE_2D, IMAGE_2D, 0}, {"shift_3d", 0, IMAGE_3D, IMAGE_3D, 0},
                    {"gather", 0, IMAGE_3D, BUFFER, 0},     {"scatter", 0, BUFFER, IMAGE_3D, 0},
                    {"scan", 1, BUFFER, BUFFER, 1},         {"scale", 1, BUFFER, BUFFER, 0},
                    {"add", 2, BUFFER, BUFFER, 0}};

/* A buffer or an image. `id` differs for each that a sequence creates. */
typedef struct {
    cl_mem memory;
    object_kind kind;
    size_t size[3];
    int id, format;
} memory_object;

/* An enqueued command, with the IDs of the objects that it accesses, or 0. */
typedef struct {
    cl_event event;
    int queue, read_id, written_id;
    int is_gated; /* it may be waiting for an open user event */
    int has_result;
    unsigned char result[BUFFER_SIZE];
} command;

/* A launch that an event callback enqueues. `done` stands for it in wait lists. */
typedef struct {
    cl_kernel kernel;
    cl_mem input, output;
    size_t offset[3], global[3], local[3];
    cl_event done;
    cl_int status;
} deferred_launch;

/* Queues 0 and 1 are in order, and queue 2 is not. Callbacks have the last, where no command ever waits. */
static cl_command_queue queues[QUEUE_COUNT + 1];
static atomic_int pending_callback_count;

/* The state of one sequence. */
static struct {
    cl_ulong random_state;
    unsigned char data[2 * BUFFER_SIZE];
    memory_object objects[KIND_COUNT][OBJECTS_PER_KIND];
    cl_kernel kernels[ARRAY_LENGTH(kernel_types)];
    int argument_ids[ARRAY_LENGTH(kernel_types)][2];
    cl_sampler samplers[2];
    command commands[MAX_COMMANDS];
    deferred_launch launches[STEP_COUNT];
    cl_event user_events[STEP_COUNT], wait_list[MAX_COMMANDS + 1];
    cl_uint wait_count;
    int last_id, command_count, launch_count, user_event_count, is_queue_gated[QUEUE_COUNT];
} run;

/* Return a random integer below `limit` (SplitMix64). */
static size_t draw_below(size_t limit)
{
    cl_ulong bits = run.random_state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (bits ^ bits >> 31) % limit;
}

static unsigned char *draw_data(void)
{
    return run.data + draw_below(BUFFER_SIZE);
}

/* Print the `actual` status of `call`. An error ends the process, since later calls could hang. */
static void log_status(const char *call, cl_int actual)
{
    printf("%s %d\n", call, actual);
    if (actual) {
        fflush(stdout);
        _Exit(1);
    }
}

#define CALL(function, ...) log_status(#function, function(__VA_ARGS__))
#define CREATE(result, function, ...) ((result) = function(__VA_ARGS__, &status), log_status(#function, status))

/* Print the FNV-1a hash of the `size` bytes at `data`. */
static void log_bytes(const char *label, int index, const unsigned char *data, size_t size)
{
    cl_uint hash = 2166136261;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ data[i]) * 16777619;
    printf("%s %d has %08x\n", label, index, hash);
}

/* Store in `object` a new one of `kind` with random contents. */
static void create_object(memory_object *object, object_kind kind)
{
    static const cl_image_format formats[] = {{CL_RGBA, CL_UNSIGNED_INT8}, {CL_R, CL_UNSIGNED_INT32}};
    *object = (memory_object){.kind = kind, .size = {BUFFER_SIZE, 1, 1}, .id = ++run.last_id};
    if (kind == BUFFER) {
        CREATE(object->memory, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, BUFFER_SIZE, draw_data());
        return;
    }
    for (int axis = 0; axis < (kind == IMAGE_3D ? 3 : 2); axis++)
        object->size[axis] = 2 + draw_below(MAX_EXTENT - 1);
    object->format = draw_below(4) == 0;
    const cl_image_desc description = {.image_type = kind == IMAGE_3D ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D,
                                       .image_width = object->size[0],
                                       .image_height = object->size[1],
                                       .image_depth = object->size[2]};
    CREATE(object->memory, clCreateImage, context, CL_MEM_COPY_HOST_PTR, &formats[object->format], &description,
           draw_data());
}

/* Return a random object of `kind` that is not `excluded`. */
static memory_object *draw_object(object_kind kind, const memory_object *excluded)
{
    size_t index = draw_below(OBJECTS_PER_KIND);
    return &run.objects[kind][(index + (&run.objects[kind][index] == excluded)) % OBJECTS_PER_KIND];
}

static memory_object *draw_image(void)
{
    return draw_object(draw_below(3) ? IMAGE_3D : IMAGE_2D, NULL);
}

/* Store a random part of the `size` of an object in `start` and `region`. One in four is the whole. */
static void draw_region(const size_t *size, size_t *start, size_t *region)
{
    int is_whole = draw_below(4) == 0;
    for (int axis = 0; axis < 3; axis++) {
        start[axis] = is_whole ? 0 : draw_below(size[axis]);
        region[axis] = is_whole ? size[axis] : 1 + draw_below(size[axis] - start[axis]);
    }
}

static void complete_user_events(void)
{
    while (run.user_event_count) {
        cl_event *event = &run.user_events[draw_below(run.user_event_count)];
        CALL(clSetUserEventStatus, *event, CL_COMPLETE);
        CALL(clReleaseEvent, *event);
        *event = run.user_events[--run.user_event_count];
    }
    for (int i = 0; i < run.command_count; i++)
        run.commands[i].is_gated = 0;
    memset(run.is_queue_gated, 0, sizeof run.is_queue_gated);
}

/*
 * Return a new command on a random queue that reads `input` and writes `output`, either of which may be NULL, and set
 * the wait list for it. If `is_blocking`, it does not depend on an open user event.
 */
static command *begin_command(const memory_object *input, const memory_object *output, int is_blocking)
{
    command *current = &run.commands[run.command_count];
    *current = (command){
        .queue = draw_below(QUEUE_COUNT), .read_id = input ? input->id : 0, .written_id = output ? output->id : 0};
    int is_in_order = current->queue != QUEUE_COUNT - 1;
    current->is_gated = run.is_queue_gated[current->queue];
    run.wait_count = 0;
    for (const command *earlier = run.commands; earlier < current; earlier++) {
        if (!(input && earlier->written_id == input->id) &&
            !(output && (earlier->written_id == output->id || earlier->read_id == output->id)))
            continue;
        current->is_gated |= earlier->is_gated;
        if (earlier->queue != current->queue)
            EXPECT_SUCCESS(clFlush(queues[earlier->queue]));
        if (earlier->queue != current->queue || !is_in_order)
            run.wait_list[run.wait_count++] = earlier->event;
    }
    if (!is_blocking && run.user_event_count && draw_below(3) == 0) {
        run.wait_list[run.wait_count++] = run.user_events[draw_below(run.user_event_count)];
        current->is_gated = 1;
    }
    run.command_count++;
    if (is_blocking && current->is_gated)
        complete_user_events();
    run.is_queue_gated[current->queue] |= is_in_order && current->is_gated;
    printf("command %d on queue %d reads %d, writes %d, gated %d\n", run.command_count - 1, current->queue,
           current->read_id, current->written_id, current->is_gated);
    return current;
}

#define EVENTS(current) run.wait_count, run.wait_count ? run.wait_list : NULL, &(current)->event
#define ENQUEUE(function, current, ...) CALL(function, queues[(current)->queue], __VA_ARGS__, EVENTS(current))

/* Read a random part of `object`, or all of it if `is_whole`, into the result of a new command. */
static void read_object(const memory_object *object, int is_whole, cl_bool is_blocking)
{
    size_t start[3] = {0}, region[3];
    memcpy(region, object->size, sizeof region);
    if (!is_whole)
        draw_region(object->size, start, region);
    command *current = begin_command(object, NULL, is_blocking);
    current->has_result = 1;
    if (object->kind == BUFFER)
        ENQUEUE(clEnqueueReadBuffer, current, object->memory, is_blocking, *start, *region, current->result);
    else
        ENQUEUE(clEnqueueReadImage, current, object->memory, is_blocking, start, region, 0, 0, current->result);
    if (is_blocking)
        log_bytes("blocking read", object->id, current->result, BUFFER_SIZE);
}

static void read_random_object(void)
{
    const memory_object *object = draw_object(draw_below(KIND_COUNT), NULL);
    read_object(object, 0, draw_below(2));
}

static void write_object(void)
{
    const memory_object *object = draw_object(draw_below(KIND_COUNT), NULL);
    size_t start[3], region[3];
    draw_region(object->size, start, region);
    cl_bool is_blocking = draw_below(4) == 0;
    command *current = begin_command(NULL, object, is_blocking);
    if (object->kind == BUFFER)
        ENQUEUE(clEnqueueWriteBuffer, current, object->memory, is_blocking, *start, *region, draw_data());
    else
        ENQUEUE(clEnqueueWriteImage, current, object->memory, is_blocking, start, region, 0, 0, draw_data());
}

static void fill_object(void)
{
    const memory_object *object = draw_object(draw_below(KIND_COUNT), NULL);
    const unsigned char *data = draw_data();
    const cl_uint color[] = {data[0], data[1], data[2], data[3]};
    size_t start[3], region[3];
    draw_region(object->size, start, region);
    command *current = begin_command(NULL, object, 0);
    if (object->kind == BUFFER)
        ENQUEUE(clEnqueueFillBuffer, current, object->memory, data, 1, *start, *region);
    else
        ENQUEUE(clEnqueueFillImage, current, object->memory, color, start, region);
}

/* Copy between two buffers, or between two images if they have the same format. */
static void copy_object(void)
{
    const memory_object *input = draw_object(draw_below(KIND_COUNT), NULL);
    const memory_object *output = draw_object(input->kind == BUFFER ? BUFFER : draw_image()->kind, input);
    size_t common[3], start[3], region[3], destination[3];
    if (input->format != output->format)
        return;
    for (int axis = 0; axis < 3; axis++)
        common[axis] = input->size[axis] < output->size[axis] ? input->size[axis] : output->size[axis];
    draw_region(common, start, region);
    for (int axis = 0; axis < 3; axis++)
        destination[axis] = draw_below(output->size[axis] - region[axis] + 1);
    command *current = begin_command(input, output, 0);
    if (input->kind == BUFFER)
        ENQUEUE(clEnqueueCopyBuffer, current, input->memory, output->memory, *start, *destination, *region);
    else
        ENQUEUE(clEnqueueCopyImage, current, input->memory, output->memory, start, destination, region);
}

static void copy_between_image_and_buffer(void)
{
    const memory_object *image = draw_image();
    const memory_object *buffer = draw_object(BUFFER, NULL);
    size_t start[3], region[3], offset = PIXEL_SIZE * draw_below(32);
    draw_region(image->size, start, region);
    int is_to_image = draw_below(2);
    command *current = is_to_image ? begin_command(buffer, image, 0) : begin_command(image, buffer, 0);
    if (is_to_image)
        ENQUEUE(clEnqueueCopyBufferToImage, current, buffer->memory, image->memory, offset, start, region);
    else
        ENQUEUE(clEnqueueCopyImageToBuffer, current, image->memory, buffer->memory, start, region, offset);
}

/* Map a part of an image, print its last row, and change that row if it is mapped for writing. */
static void map_image(void)
{
    const memory_object *image = draw_image();
    size_t start[3], region[3], row_pitch, slice_pitch;
    unsigned char *pixels;
    draw_region(image->size, start, region);
    cl_map_flags flags = draw_below(2) ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    command *current = begin_command(NULL, image, 1);
    CREATE(pixels, clEnqueueMapImage, queues[current->queue], image->memory, CL_TRUE, flags, start, region, &row_pitch,
           &slice_pitch, EVENTS(current));
    unsigned char *row = pixels + (region[1] - 1) * row_pitch + (region[2] - 1) * slice_pitch;
    log_bytes("mapped image", image->id, row, region[0] * PIXEL_SIZE);
    if (flags & CL_MAP_WRITE)
        memcpy(row, draw_data(), region[0] * PIXEL_SIZE);
    current = begin_command(NULL, image, 0);
    ENQUEUE(clEnqueueUnmapMemObject, current, image->memory, pixels);
}

/*
 * Set the arguments of `kernel`, of `type`, and store a random range in `launch`. An object is not set again if
 * `argument_ids` shows that the kernel still has it. Return the new command.
 */
static command *prepare_launch(const struct kernel_type *type, int *argument_ids, deferred_launch *launch)
{
    const memory_object *input = draw_object(type->input, NULL);
    const memory_object *output = draw_object(type->output, input), *objects[] = {input, output};
    cl_uint number = draw_below(256);
    printf("kernel %s\n", type->name);
    for (cl_uint i = 0; i < 2; i++)
        if (argument_ids[i] != objects[i]->id) {
            CALL(clSetKernelArg, launch->kernel, i, sizeof(cl_mem), &objects[i]->memory);
            argument_ids[i] = objects[i]->id;
        }
    CALL(clSetKernelArg, launch->kernel, 2, sizeof number, &number);
    if (type->input != BUFFER)
        CALL(clSetKernelArg, launch->kernel, 3, sizeof(cl_sampler), &run.samplers[draw_below(2)]);
    const memory_object *image = type->output != BUFFER ? output : input;
    draw_region(image->kind != BUFFER ? image->size : SIZES(BUFFER_SIZE / 4, 1, 1), launch->offset, launch->global);
    if (type->has_tile) {
        memcpy(launch->local, SIZES(1 + draw_below(32), 1, 1), sizeof launch->local);
        launch->offset[0] = 0;
        launch->global[0] = launch->local[0] * (1 + draw_below(8));
        CALL(clSetKernelArg, launch->kernel, 3, launch->local[0] * sizeof(cl_uint), NULL);
    }
    launch->input = input->memory;
    launch->output = output->memory;
    return begin_command(input, output, 0);
}

#define RANGE(launch) 3, (launch)->offset, (launch)->global, (launch)->local[0] ? (launch)->local : NULL

static void launch_kernel(void)
{
    size_t index = draw_below(ARRAY_LENGTH(kernel_types));
    const struct kernel_type *type = &kernel_types[index];
    if (!run.kernels[index])
        CREATE(run.kernels[index], clCreateKernel, programs[type->program], type->name);
    deferred_launch launch = {.kernel = run.kernels[index]};
    command *current = prepare_launch(type, run.argument_ids[index], &launch);
    ENQUEUE(clEnqueueNDRangeKernel, current, launch.kernel, RANGE(&launch));
}

static void CL_CALLBACK finish_deferred_launch(cl_event event, cl_int state, void *data)
{
    (void)event;
    deferred_launch *launch = data;
    launch->status = state;
    EXPECT_SUCCESS(clSetUserEventStatus(launch->done, CL_COMPLETE));
    pending_callback_count--;
}

static void CL_CALLBACK start_deferred_launch(cl_event event, cl_int state, void *data)
{
    deferred_launch *launch = data;
    EXPECT_SUCCESS(state);
    EXPECT_SUCCESS(clEnqueueNDRangeKernel(queues[QUEUE_COUNT], launch->kernel, RANGE(launch), 0, NULL, &event));
    EXPECT_SUCCESS(clSetEventCallback(event, CL_COMPLETE, finish_deferred_launch, launch));
    EXPECT_SUCCESS(clFlush(queues[QUEUE_COUNT]));
    EXPECT_SUCCESS(clReleaseEvent(event));
    pending_callback_count--;
}

/* Launch a kernel from the callback of a marker that waits for its dependencies. */
static void launch_from_callback(void)
{
    const struct kernel_type *type = &kernel_types[draw_below(ARRAY_LENGTH(kernel_types))];
    deferred_launch *launch = &run.launches[run.launch_count++];
    CREATE(launch->kernel, clCreateKernel, programs[type->program], type->name);
    CREATE(launch->done, clCreateUserEvent, context);
    command *current = prepare_launch(type, (int[2]){0}, launch);
    /* A marker without a wait list waits for its whole queue. */
    for (const command *earlier = run.commands; !run.wait_count && earlier < current; earlier++)
        current->is_gated |= earlier->queue == current->queue && earlier->is_gated;
    CALL(clRetainMemObject, launch->input);
    CALL(clRetainMemObject, launch->output);
    CALL(clEnqueueMarkerWithWaitList, queues[current->queue], EVENTS(current));
    pending_callback_count += 2;
    CALL(clSetEventCallback, current->event, CL_COMPLETE, start_deferred_launch, launch);
    CALL(clFlush, queues[current->queue]);
    CALL(clReleaseEvent, current->event);
    CALL(clRetainEvent, current->event = launch->done);
    current->queue = QUEUE_COUNT;
}

/* Replace a kernel with its clone, which has the same arguments. */
static void clone_kernel(void)
{
    cl_kernel *kernel = &run.kernels[draw_below(ARRAY_LENGTH(kernel_types))], original = *kernel;
    if (!original)
        return;
    CREATE(*kernel, clCloneKernel, original);
    CALL(clReleaseKernel, original);
    printf("%u arguments\n", QUERY_VALUE(cl_uint, clGetKernelInfo, *kernel, CL_KERNEL_NUM_ARGS));
    puts(QUERY_STRING(clGetKernelInfo, *kernel, CL_KERNEL_FUNCTION_NAME));
}

/* Release an object that pending commands may still use, and create another in its place. */
static void replace_object(void)
{
    memory_object *object = draw_object(draw_below(KIND_COUNT), NULL);
    /* A clone of a kernel that has a released argument is not valid. */
    for (size_t i = 0; i < ARRAY_LENGTH(kernel_types); i++)
        if (run.argument_ids[i][0] == object->id || run.argument_ids[i][1] == object->id) {
            CALL(clReleaseKernel, run.kernels[i]);
            run.kernels[i] = NULL;
            memset(run.argument_ids[i], 0, sizeof run.argument_ids[i]);
        }
    CALL(clReleaseMemObject, object->memory);
    create_object(object, object->kind);
}

static void open_user_event(void)
{
    CREATE(run.user_events[run.user_event_count++], clCreateUserEvent, context);
}

/* Wait for a random command that is not gated, and print its type. */
static void wait_for_command(void)
{
    const command *earlier = run.command_count ? &run.commands[draw_below(run.command_count)] : NULL;
    if (!earlier || earlier->is_gated)
        return;
    CALL(clWaitForEvents, 1, &earlier->event);
    printf("type %x\n", QUERY_VALUE(cl_command_type, clGetEventInfo, earlier->event, CL_EVENT_COMMAND_TYPE));
}

/* Replace the program `index` with one from its source, or from its own binary. */
static void rebuild_program(size_t index, int uses_binary)
{
    cl_program previous = programs[index];
    if (uses_binary) {
        size_t size = QUERY_VALUE(size_t, clGetProgramInfo, previous, CL_PROGRAM_BINARY_SIZES);
        unsigned char *binary = malloc(size);
        CALL(clGetProgramInfo, previous, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
        CREATE(programs[index], clCreateProgramWithBinary, context, 1, &device, &size,
               (const unsigned char *[]){binary}, NULL);
        free(binary);
    } else
        CREATE(programs[index], clCreateProgramWithSource, context, 1, (const char *[]){sources[index]}, NULL);
    CALL(clBuildProgram, programs[index], 0, NULL, build_options[index], NULL, NULL);
    CALL(clReleaseProgram, previous);
}

/* Read every object, wait for all commands and callbacks, print the results, and release everything. */
static void finish_sequence(void)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int i = 0; i < OBJECTS_PER_KIND; i++) {
            read_object(&run.objects[kind][i], 1, CL_FALSE);
            CALL(clReleaseMemObject, run.objects[kind][i].memory);
        }
    complete_user_events();
    for (int i = 0; i < QUEUE_COUNT; i++)
        CALL(clFinish, queues[i]);
    while (pending_callback_count)
        sched_yield();
    for (int i = 0; i < run.command_count; i++) {
        if (run.commands[i].has_result)
            log_bytes("command", i, run.commands[i].result, BUFFER_SIZE);
        EXPECT_SUCCESS(clReleaseEvent(run.commands[i].event));
    }
    for (const deferred_launch *launch = run.launches; launch < run.launches + run.launch_count; launch++) {
        log_status("deferred launch", launch->status);
        CALL(clReleaseKernel, launch->kernel);
        CALL(clReleaseMemObject, launch->input);
        CALL(clReleaseMemObject, launch->output);
        CALL(clReleaseEvent, launch->done);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(kernel_types); i++)
        if (run.kernels[i])
            CALL(clReleaseKernel, run.kernels[i]);
    for (int i = 0; i < 2; i++)
        CALL(clReleaseSampler, run.samplers[i]);
}

static void run_sequence(unsigned seed)
{
    /* An action is listed several times to make it more frequent. */
    static void (*const actions[])(void) = {launch_kernel,
                                            launch_kernel,
                                            launch_kernel,
                                            launch_kernel,
                                            launch_kernel,
                                            launch_kernel,
                                            launch_from_callback,
                                            read_random_object,
                                            read_random_object,
                                            write_object,
                                            fill_object,
                                            copy_object,
                                            copy_between_image_and_buffer,
                                            map_image,
                                            clone_kernel,
                                            replace_object,
                                            open_user_event,
                                            complete_user_events,
                                            wait_for_command};
    memset(&run, 0, sizeof run);
    run.random_state = seed;
    printf("seed %u\n", seed);
    fflush(stdout);
    alarm(TIMEOUT_SECONDS);
    for (size_t i = 0; i < sizeof run.data; i++)
        run.data[i] = draw_below(256);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int i = 0; i < OBJECTS_PER_KIND; i++)
            create_object(&run.objects[kind][i], kind);
    for (int i = 0; i < 2; i++)
        CREATE(run.samplers[i], clCreateSampler, context, CL_FALSE, i ? CL_ADDRESS_CLAMP : CL_ADDRESS_CLAMP_TO_EDGE,
               CL_FILTER_NEAREST);
    /* Builds are slow, so few sequences have one. It happens while kernels of the old program exist. */
    int build_step = draw_below(100 * STEP_COUNT);
    for (int step = 0; step < STEP_COUNT; step++) {
        size_t program = draw_below(ARRAY_LENGTH(programs));
        if (step == build_step)
            rebuild_program(program, draw_below(2));
        actions[draw_below(ARRAY_LENGTH(actions))]();
    }
    finish_sequence();
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    open_device();
    for (int i = 0; i <= QUEUE_COUNT; i++)
        queues[i] = create_queue(context, device, i == QUEUE_COUNT - 1 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++)
        programs[i] = build_program(context, sources[i], build_options[i]);
    for (int i = 0; i < atoi(argv[2]); i++)
        run_sequence(atoi(argv[1]) + i);
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++)
        EXPECT_SUCCESS(clReleaseProgram(programs[i]));
    for (int i = 0; i <= QUEUE_COUNT; i++)
        EXPECT_SUCCESS(clReleaseCommandQueue(queues[i]));
    return close_device();
}
