/* Reading, writing, copying and filling images. */
#ifndef CLPORT_LAUNCH_IMAGE_TRANSFERS_H
#define CLPORT_LAUNCH_IMAGE_TRANSFERS_H

#include "../os/compiler.h"
#include "image.h"
#include "image_backing.h"
#include "image_state.h"
#include "opencl.h"
#include "region_copy.h"
#include "sequence.h"

#include <stddef.h>

/* The region and backing of an image that one command reads or writes. */
typedef struct clport_image_access {
    clport_image_state *state;
    clport_part part;
    clport_copy_extent extent;
    clport_copy_endpoint endpoint;
    clport_image_storage storage;
    int is_written;
} clport_image_access;

/*
 * Validate `part` of `image`, or all of it if `part` is NULL, and prepare `access` for the next commands of `sequence`,
 * which write the region if `is_written`. Call `clport_end_image_access` even if this fails.
 */
CLPORT_FUNCTION cl_int clport_begin_image_access(clport_image_access *access, clport_image image,
                                                 const clport_part *part, int is_written, clport_sequence *sequence);

/*
 * Release the memory object of `access`, and return the resulting status. If enqueuing its commands in `sequence`
 * returned a `status` of CL_SUCCESS, record their write.
 */
CLPORT_FUNCTION cl_int clport_end_image_access(const clport_image_access *access, clport_sequence *sequence,
                                               cl_int status);

/*
 * End `sequence` as `clport_end_sequence` does with `status` and `event`, and publish a failure as the message of
 * `image`. `action` is the verb for the default message.
 */
CLPORT_FUNCTION cl_int clport_end_image_command(clport_image image, const char *action, clport_sequence *sequence,
                                                cl_int status, cl_event *event);

/* Append commands to `sequence` that transfer `part` of `image`, or all of it if `part` is NULL, to or from `host`. */
CLPORT_FUNCTION cl_int clport_transfer_image(clport_image image, const clport_part *part, clport_host_transfer host,
                                             clport_sequence *sequence);

/*
 * Append commands to `sequence` that copy between `part` of `image` and `offset` in `buffer`, in the direction that
 * `buffer_is_source` gives.
 */
CLPORT_FUNCTION cl_int clport_copy_image_with_buffer(clport_image image, const clport_part *part, cl_mem buffer,
                                                     size_t offset, int buffer_is_source, clport_sequence *sequence);

/*
 * Read `part` of the handle `image` into `destination`, as clEnqueueReadImage does. In all of these functions, a NULL
 * `part` is the whole image without padding.
 */
CLPORT_FUNCTION cl_int clport_read_image(cl_command_queue queue, clport_image image, cl_bool blocking,
                                         const clport_part *part, void *destination, cl_uint wait_count,
                                         const cl_event *wait_list, cl_event *event);

/* Write `source` to `part` of the handle `image`, as clEnqueueWriteImage does. */
CLPORT_FUNCTION cl_int clport_write_image(cl_command_queue queue, clport_image image, cl_bool blocking,
                                          const clport_part *part, const void *source, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event);

/*
 * Copy `part` of the handle `source` to `destination_origin` in the handle `destination`, as clEnqueueCopyImage does. A
 * NULL origin is the first pixel. A failure becomes the message of `destination`.
 */
CLPORT_FUNCTION cl_int clport_copy_image(cl_command_queue queue, clport_image source, clport_image destination,
                                         const clport_part *part, const size_t *destination_origin, cl_uint wait_count,
                                         const cl_event *wait_list, cl_event *event);

/* Copy `part` of the handle `source` to `offset` in the buffer `destination`, as clEnqueueCopyImageToBuffer does. */
CLPORT_FUNCTION cl_int clport_copy_image_to_buffer(cl_command_queue queue, clport_image source, cl_mem destination,
                                                   const clport_part *part, size_t offset, cl_uint wait_count,
                                                   const cl_event *wait_list, cl_event *event);

/*
 * Copy from `offset` in the buffer `source` to `part` of the handle `destination`, as clEnqueueCopyBufferToImage does.
 */
CLPORT_FUNCTION cl_int clport_copy_buffer_to_image(cl_command_queue queue, cl_mem source, clport_image destination,
                                                   size_t offset, const clport_part *part, cl_uint wait_count,
                                                   const cl_event *wait_list, cl_event *event);

/* Fill `part` of the handle `image` with `color`, as clEnqueueFillImage does, on platforms before OpenCL 1.2 too. */
CLPORT_FUNCTION cl_int clport_fill_image(cl_command_queue queue, clport_image image, const void *color,
                                         const clport_part *part, cl_uint wait_count, const cl_event *wait_list,
                                         cl_event *event);

#endif /* CLPORT_LAUNCH_IMAGE_TRANSFERS_H */
