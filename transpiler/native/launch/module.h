/* The program and kernels behind the typed functions of one source. */
#ifndef CLPORT_LAUNCH_MODULE_H
#define CLPORT_LAUNCH_MODULE_H

#include "../os/compiler.h"
#include "common.h"
#include "errors.h"
#include "kernel.h"
#include "opencl.h"
#include "plan.h"
#include "program.h"
#include "range.h"

#include <stddef.h>

/* A program with all its kernels, and the errors of calls on it. */
typedef struct clport_module {
    clport_program program;
    size_t variant_index;
    clport_kernel *kernels; /* in the order of the plan; NULL after a failed build */
    clport_error_record *errors;
} clport_module;

/*
 * Create in `result` a module for the one of the NULL-terminated `variants` that matches `options`, built for `device`,
 * or for all devices of `context` if that is NULL. Call `clport_release_module` even if this fails.
 */
CLPORT_FUNCTION cl_int clport_build_module(clport_module **result, const clport_plan *const *variants,
                                           cl_context context, cl_device_id device, const char *options);

/*
 * Build the kernel `name` of `module`, or all kernels if `name` is NULL, ahead of launches whose images have the
 * `count` elements of `formats`. The last format repeats.
 */
CLPORT_FUNCTION cl_int clport_prepare_module(clport_module *module, const char *name, const cl_image_format *formats,
                                             size_t count);

/*
 * Enqueue a kernel of `module` on `queue` over `range` with its original `arguments`. `indices` has the kernel's index
 * in the plan of each variant, or -1 where that has no kernel with these parameters.
 */
CLPORT_FUNCTION cl_int clport_launch_module_kernel(clport_module *module, const int *indices, cl_command_queue queue,
                                                   const clport_range *range, const clport_bytes *arguments,
                                                   cl_uint wait_count, const cl_event *wait_list, cl_event *event);

/* Return the message of the last failed call on `module`, or "". `module` may be NULL. */
CLPORT_FUNCTION const char *clport_get_module_message(clport_module *module);

/* Release `*module` unless it is NULL, and set it to NULL. */
CLPORT_FUNCTION void clport_release_module(clport_module **module);

#endif /* CLPORT_LAUNCH_MODULE_H */
