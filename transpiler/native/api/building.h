/* clBuildProgram, and the steps that it shares with compiling and linking (API 5.8.4). */
#ifndef CLPORT_API_BUILDING_H
#define CLPORT_API_BUILDING_H

#include "../launch/opencl.h"
#include "../os/compiler.h"
#include "programs.h"
#include "provider.h"

/* Perform `task` on the units of `build`, and store the provider's translation in `executable`. */
CLPORT_FUNCTION void clport_translate_build(clport_device_build *build, clport_translation_task task,
                                            clport_executable *executable);

/*
 * Perform `task` on the source of `build` for the first time, and keep the files that the provider read in its unit.
 * The result is the main translation.
 */
CLPORT_FUNCTION void clport_translate_source(clport_device_build *build, clport_translation_task task);

/*
 * Return whether `build` is worth retrying from its translation, now that the driver has rejected the host's own
 * source and options. This translates the source if that has not been done.
 */
CLPORT_FUNCTION int clport_can_repair_build(clport_device_build *build);

/* Set the status of `build` from `status`, and its binary type to `type` on success. Return `status`. */
CLPORT_FUNCTION cl_int clport_finish_build(clport_device_build *build, cl_program_binary_type type, cl_int status);

/*
 * Build the main translation of `build`. If `driver_program` is not NULL, it is that translation already built with the
 * options `formats`, and its reference is taken over.
 */
CLPORT_FUNCTION cl_int clport_build_translation(const clport_program_entry *program, clport_device_build *build,
                                                cl_program driver_program, const char *formats);

/*
 * Record that the driver built the host's own program `handle` with `status`. If `build` has a plan, its kernels can
 * still take emulated images.
 */
CLPORT_FUNCTION cl_int clport_adopt_driver_build(const clport_program_entry *program, clport_device_build *build,
                                                 cl_program handle, cl_int status);

/*
 * If `program` has a plan for one device, build a translation for each other device that needed none. A
 * kernel with a plan, and a binary with one, need a plan on every device.
 */
CLPORT_FUNCTION void clport_plan_remaining_builds(clport_program_entry *program);

/* The arguments of clBuildProgram or clCompileProgram. */
typedef struct clport_build_request {
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
} clport_build_request;

/* Return whether `request` includes the device of `build`, which belongs to `program`. */
CLPORT_FUNCTION int clport_is_build_requested(const clport_build_request *request, clport_program_entry *program,
                                              const clport_device_build *build);

/* Reset `build` for `request`. If `program` has a source, that becomes the only translation unit of `build`. */
CLPORT_FUNCTION void clport_begin_build(const clport_program_entry *program, clport_device_build *build,
                                        const clport_build_request *request);

/*
 * Return the devices of `program` whose build is in progress, and store their number in `count`. The caller frees the
 * array.
 */
CLPORT_FUNCTION cl_device_id *clport_list_pending_devices(const clport_program_entry *program, cl_uint *count);

/* Return `first_status` if it is an error, and otherwise `second_status`. */
CLPORT_FUNCTION cl_int clport_select_first_error(cl_int first_status, cl_int second_status);

/*
 * Validate `request`, run `execute` under the mutex of `program`, and then call `callback` with `data`. The API allows
 * a build to complete before the call returns.
 */
CLPORT_FUNCTION cl_int clport_run_build_request(clport_program_entry *program, const clport_build_request *request,
                                                cl_int (*execute)(clport_program_entry *, const clport_build_request *),
                                                clport_build_callback callback, void *data);

/* Build a translation for each device that needs one, and let the driver build for the others. */
CLPORT_API cl_int CL_API_CALL clport_clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                                                    const char *options, clport_build_callback callback, void *data);

/*
 * Build the `without_images` executable of `build` on first use. If `is_needed`, a launch cannot run without it, so a
 * failure is logged and an earlier one is retried.
 */
CLPORT_FUNCTION cl_int clport_build_without_images(clport_program_entry *program, clport_device_build *build,
                                                   int is_needed);

#endif /* CLPORT_API_BUILDING_H */
