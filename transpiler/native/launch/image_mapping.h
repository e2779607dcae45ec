/* Mapping an image into host memory, and exporting its backing stores. */
#ifndef CLPORT_LAUNCH_IMAGE_MAPPING_H
#define CLPORT_LAUNCH_IMAGE_MAPPING_H

#include "../os/compiler.h"
#include "image.h"
#include "image_state.h"
#include "opencl.h"

/*
 * Map `part` of the handle `image` and store the pointer in `address`, as clEnqueueMapImage does. `part` receives the
 * pitches. If its region is all zeros, the whole image is mapped.
 */
CLPORT_FUNCTION cl_int clport_map_image(cl_command_queue queue, clport_image image, cl_bool blocking,
                                        cl_map_flags flags, clport_part *part, void **address, cl_uint wait_count,
                                        const cl_event *wait_list, cl_event *event);

/* Unmap `address`, which `clport_map_image` returned for `image`, as clEnqueueUnmapMemObject does. */
CLPORT_FUNCTION cl_int clport_unmap_image(cl_command_queue queue, clport_image image, void *address, cl_uint wait_count,
                                          const cl_event *wait_list, cl_event *event);

/*
 * Store in `native` the pixels of the handle `image` as a native image, for code that does not use clport. This blocks
 * for `wait_list`, and for a copy if one is needed. The handle owns the result, which may be read and written until the
 * handle is next used.
 */
CLPORT_FUNCTION cl_int clport_native_image(cl_command_queue queue, clport_image image, cl_uint wait_count,
                                           const cl_event *wait_list, cl_mem *native);

/*
 * Store in `buffer` the pixels of the handle `image` without padding. This works on any device, and is otherwise like
 * `clport_native_image`.
 */
CLPORT_FUNCTION cl_int clport_pixel_buffer(cl_command_queue queue, clport_image image, cl_uint wait_count,
                                           const cl_event *wait_list, cl_mem *buffer);

#endif /* CLPORT_LAUNCH_IMAGE_MAPPING_H */
