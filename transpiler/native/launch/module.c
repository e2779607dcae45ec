/* The program and kernels behind the typed functions of one source. */
#include "module.h"

#include "../os/thread.h"
#include "device_info.h"
#include "image_formats.h"
#include "launch.h"
#include "sequence.h"
#include "text.h"
#include "variants.h"

#include <stdlib.h>
#include <string.h>

/*
 * Unless `status` is CL_SUCCESS, publish `message` with the source's name as the latest error of `module`. Return
 * `status`.
 */
static inline cl_int clport_publish_module_status(clport_module *module, clport_text *message, cl_int status)
{
    if (status)
        clport_prefix_error(message, "%s", module->program.plan->name);
    return clport_publish_error(&module->errors, &module->program.mutex, message, status);
}

/*
 * Build an instance of `kernel` whose images have the `count` elements of `formats` in order. The last format repeats.
 */
static inline cl_int clport_prepare_kernel(clport_kernel *kernel, const cl_image_format *formats, size_t count,
                                           clport_text *message)
{
    const clport_kernel_plan *plan = kernel->plan;
    cl_uint *codes = CLPORT_NEW(cl_uint, plan->original_count + 1);
    clport_kernel_instance *instance = NULL;
    if (!codes)
        return clport_set_out_of_memory_error(message);
    for (size_t i = 0, image_index = 0; count && i < plan->original_count; i++) {
        if (clport_depends_on_format(kernel->program->plan, &plan->parameters[i]))
            codes[i] = clport_encode_format(formats[clport_min_size(image_index, count - 1)]);
        image_index += (size_t)clport_is_image_parameter(&plan->parameters[i]);
    }
    cl_int status = clport_acquire_instance(kernel, codes, "", &instance, message);
    if (status == CL_SUCCESS)
        clport_release_instance(kernel, instance);
    free(codes);
    return status;
}

/* Release the kernels of `module`, after which its launches fail. */
static inline void clport_close_module_kernels(clport_module *module)
{
    for (clport_kernel *kernel = module->kernels; kernel && kernel->plan; kernel++)
        clport_close_kernel(kernel);
    free(module->kernels);
    module->kernels = NULL;
}

/*
 * Build `module` and create all its kernels, since some drivers report a missing feature only then. If builds depend on
 * image formats, defer that until they are known, and only check that the caller's `options` compile.
 */
static inline cl_int clport_create_module_kernels(clport_module *module, const char *options, clport_text *message)
{
    clport_program *program = &module->program;
    const clport_plan *plan = program->plan;
    clport_text missing_features = CLPORT_EMPTY_TEXT;
    cl_program checked = NULL;
    cl_int status = CL_SUCCESS;
    size_t count = 0;
    if (clport_describe_missing_features(program, plan->required_features & CLPORT_RELIABLY_REPORTED_FEATURES,
                                         &missing_features))
        status = clport_set_error(message, CL_INVALID_DEVICE, "%s", clport_get_string(&missing_features));
    clport_clear_text(&missing_features);
    while (plan->kernels[count].name)
        count++;
    if (status == CL_SUCCESS && !(module->kernels = CLPORT_NEW(clport_kernel, count + 1)))
        status = clport_set_out_of_memory_error(message);
    if (status)
        return status;
    int is_deferred = clport_depends_on_formats(plan);
    if (!is_deferred)
        status = clport_get_or_create_build(program, "", &checked, message);
    else if (*options && !plan->globals_size)
        status = clport_compile_source(program, " -cl-opt-disable", 1, &checked, message);
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++) {
        module->kernels[i].program = program;
        module->kernels[i].plan = &plan->kernels[i];
        status = is_deferred ? CL_SUCCESS : clport_prepare_kernel(&module->kernels[i], NULL, 0, message);
    }
    return status ? status : clport_initialize_globals(program, message);
}

cl_int clport_build_module(clport_module **result, const clport_plan *const *variants, cl_context context,
                           cl_device_id device, const char *options)
{
    clport_text message = CLPORT_EMPTY_TEXT;
    clport_module *module = *result = CLPORT_NEW(clport_module, 1);
    if (!module)
        return CL_OUT_OF_HOST_MEMORY;
    options = options ? options : "";
    cl_int status = clport_select_variant(variants, options, &module->variant_index, &message);
    const clport_plan *plan = variants[module->variant_index];
    /* Open the program even if no variant matches, since publishing the error needs its plan and mutex. */
    clport_text ignored_message = CLPORT_EMPTY_TEXT;
    cl_int open_status =
        clport_open_program(&module->program, plan, context, device, options, status ? &ignored_message : &message);
    clport_clear_text(&ignored_message);
    if (status || (status = open_status) || (status = clport_create_module_kernels(module, options, &message)))
        clport_close_module_kernels(module);
    return clport_publish_module_status(module, &message, status);
}

cl_int clport_prepare_module(clport_module *module, const char *name, const cl_image_format *formats, size_t count)
{
    clport_text message = CLPORT_EMPTY_TEXT;
    cl_int status = CL_SUCCESS;
    if (!module || !module->kernels)
        return CL_INVALID_PROGRAM_EXECUTABLE; /* Keep the message of the failed build. */
    if (name && !clport_find_kernel_plan(module->program.plan, name))
        status = clport_set_error(&message, CL_INVALID_KERNEL_NAME, "there is no kernel %s", name);
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        if (!clport_get_pixel_size(formats[i]))
            status =
                clport_set_error(&message, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "format %zu is not an image format", i);
    clport_lock_mutex(&module->program.build_mutex);
    if (count && status == CL_SUCCESS)
        module->program.default_format = clport_encode_format(*formats);
    clport_unlock_mutex(&module->program.build_mutex);
    for (clport_kernel *kernel = module->kernels; kernel->plan && status == CL_SUCCESS; kernel++)
        if (!name || strcmp(name, kernel->plan->name) == 0)
            status = clport_prepare_kernel(kernel, formats, count, &message);
    return clport_publish_module_status(module, &message, status);
}

/* Return an error if a by-value argument of `launch` has the wrong size. Few drivers check the size of a struct. */
static inline cl_int clport_check_argument_sizes(clport_launch *launch)
{
    const clport_kernel_plan *plan = launch->kernel->plan;
    for (cl_uint i = 0; i < plan->original_count; i++)
        if (plan->parameters[i].kind == CLPORT_PARAMETER_VALUE &&
            launch->arguments[i].size != plan->parameters[i].number)
            return clport_prefix_argument_name(launch, i,
                                               clport_set_error(&launch->sequence.message, CL_INVALID_ARG_SIZE,
                                                                "it has %zu bytes on the device, not %zu",
                                                                plan->parameters[i].number, launch->arguments[i].size));
    return CL_SUCCESS;
}

cl_int clport_launch_module_kernel(clport_module *module, const int *indices, cl_command_queue queue,
                                   const clport_range *range, const clport_bytes *arguments, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event)
{
    clport_launch launch;
    if (!module || !module->kernels)
        return CL_INVALID_PROGRAM_EXECUTABLE; /* Keep the message of the failed build. */
    if (indices[module->variant_index] < 0) {
        clport_text message = CLPORT_EMPTY_TEXT;
        clport_append_format(&message, "this function is not for the variant \"%s\"",
                             module->program.plan->variant->options);
        return clport_publish_module_status(module, &message, CL_INVALID_KERNEL);
    }
    memset(&launch, 0, sizeof launch);
    launch.kernel = &module->kernels[indices[module->variant_index]];
    launch.arguments = arguments;
    launch.range = *range;
    cl_int status = clport_begin_sequence(&launch.sequence, queue, wait_count, wait_list);
    if (status == CL_SUCCESS && (status = clport_check_argument_sizes(&launch)) == CL_SUCCESS)
        status = clport_run_launch(&launch, event);
    clport_clear_event(&launch.kernel_event);
    if (status == CL_SUCCESS)
        return CL_SUCCESS;
    clport_prefix_error(&launch.sequence.message, "%s, kernel %s", module->program.plan->name,
                        launch.kernel->plan->name);
    return clport_publish_error(&module->errors, &module->program.mutex, &launch.sequence.message, status);
}

const char *clport_get_module_message(clport_module *module)
{
    return module ? clport_get_latest_error(&module->errors, &module->program.mutex) : "";
}

void clport_release_module(clport_module **module)
{
    if (!*module)
        return;
    clport_close_module_kernels(*module);
    clport_close_program(&(*module)->program);
    clport_free_errors((*module)->errors);
    free(*module);
    *module = NULL;
}
