/* Creation and lifetime of image handles. */
#ifndef CLPORT_LAUNCH_IMAGE_H
#define CLPORT_LAUNCH_IMAGE_H

#include "../os/compiler.h"
#include "image_backing.h"
#include "opencl.h"
#include "plan.h"
#include "text.h"

#include <stddef.h>

/* An image argument, passed by value: a native image, or a handle from `clport_create_image`. */
typedef struct clport_image {
    cl_mem native;
    clport_image_state *state;
} clport_image;

/*
 * Return an argument for the native `image`, which stays the caller's. If a kernel needs another storage, each launch
 * copies it.
 */
CLPORT_FUNCTION clport_image clport_plain_image(cl_mem image);

/* Return whether images of `shape` have more than one row in each slice or layer. */
CLPORT_FUNCTION int clport_has_height(clport_shape shape);

/* Return whether images of `shape` have slices or layers. */
CLPORT_FUNCTION int clport_has_depth(clport_shape shape);

/*
 * Give the new `state` its `context`, `format` and `size`, after validating them for `shape`. On failure, set
 * `message`. The state is usable once the caller sets `state->shape`.
 */
CLPORT_FUNCTION cl_int clport_init_image_state(clport_image_state *state, cl_context context, clport_shape shape,
                                               cl_image_format format, const size_t size[3], clport_text *message);

/*
 * Give the buffer backing of `state` this `row_pitch` and `slice_pitch`, and return 1; or return 0 if they are invalid.
 * A pitch of 0 means no padding.
 */
CLPORT_FUNCTION int clport_set_pitches(clport_image_state *state, size_t row_pitch, size_t slice_pitch);

/* Return the number of bytes that the buffer backing of `state` spans. Its last row needs no padding. */
CLPORT_FUNCTION size_t clport_get_buffer_backing_size(const clport_image_state *state);

/*
 * Initialize the new `state` from the native `image`, which becomes its primary backing without being retained. On
 * failure, set `message`.
 */
CLPORT_FUNCTION cl_int clport_adopt_native_image(clport_image_state *state, cl_mem image, clport_text *message);

/*
 * Create in `image` a handle that works on any device of `context`, with or without image support. Its pixels stay in
 * the storage that the last kernel used, so a chain of kernels copies nothing. Unused sizes are 1, and `depth` counts
 * an array's layers. `content` has no padding, or is NULL. Call `clport_release_image` even if this fails.
 */
CLPORT_FUNCTION cl_int clport_create_image(clport_image *image, cl_context context, clport_shape shape,
                                           cl_image_format format, size_t width, size_t height, size_t depth,
                                           const void *content);

/*
 * Make the caller's `buffer`, with `row_pitch` and `slice_pitch`, the shared primary backing of the initialized
 * `state`. On failure, set `message`.
 */
CLPORT_FUNCTION cl_int clport_adopt_buffer(clport_image_state *state, cl_mem buffer, size_t row_pitch,
                                           size_t slice_pitch, clport_text *message);

/*
 * Create in `image` a handle whose pixels are in the caller's `buffer`, which is up to date after every command. A
 * `row_pitch` or `slice_pitch` of 0 means no padding. The other parameters are as for `clport_create_image`.
 */
CLPORT_FUNCTION cl_int clport_wrap_buffer(clport_image *image, cl_mem buffer, clport_shape shape,
                                          cl_image_format format, size_t width, size_t height, size_t depth,
                                          size_t row_pitch, size_t slice_pitch);

/* Return the message of the last failed call on the handle `image`. A failed launch reports to its program instead. */
CLPORT_FUNCTION const char *clport_image_message(clport_image image);

/* Return another handle to the pixels of `image`, which must be released separately. */
CLPORT_FUNCTION clport_image clport_retain_image(clport_image image);

/* Release the handle `image` and zero it. Commands that use it may still be running. A native image is not released. */
CLPORT_FUNCTION void clport_release_image(clport_image *image);

#endif /* CLPORT_LAUNCH_IMAGE_H */
