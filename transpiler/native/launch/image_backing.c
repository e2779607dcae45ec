/* Allocation of an image's backing stores, one for each kind of storage. */
#include "image_backing.h"

#include "device_info.h"

#include <string.h>

void clport_release_backing(clport_image_backing *backing)
{
    if (backing->memory && !backing->is_borrowed)
        clReleaseMemObject(backing->memory);
    clport_clear_event(&backing->fill_event);
    memset(backing, 0, sizeof *backing);
}

cl_int clport_create_buffer_backing(clport_image_state *state, const void *content, clport_text *message)
{
    size_t size = state->slice_pitch * state->size[2];
    cl_mem_flags flags = CL_MEM_READ_WRITE | (content ? CL_MEM_COPY_HOST_PTR : 0);
    cl_int status;
    state->backings[CLPORT_STORAGE_BUFFER].memory =
        clCreateBuffer(state->context, flags, size, (void *)(size_t)content, &status);
    if (status == CL_INVALID_BUFFER_SIZE)
        return clport_set_error(message, status, "the image's %zu bytes are past the device's limit for a buffer",
                                size);
    return status ? clport_set_error(message, status, "cannot create a buffer for the image's %zu bytes", size) : 0;
}

/* Return an error and set `message` if an image of `shape` and `size` exceeds the limits of `device`. */
static inline cl_int clport_check_image_limits(cl_device_id device, clport_shape shape, const size_t size[3],
                                               clport_text *message)
{
    static const char *const axes[] = {"width", "height", "depth"};
    cl_device_info limits[] = {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                               CLPORT_DEVICE_IMAGE_MAX_ARRAY_SIZE};
    if (shape == CLPORT_IMAGE_3D) {
        limits[0] = CL_DEVICE_IMAGE3D_MAX_WIDTH;
        limits[1] = CL_DEVICE_IMAGE3D_MAX_HEIGHT;
        limits[2] = CL_DEVICE_IMAGE3D_MAX_DEPTH;
    } else if (shape == CLPORT_IMAGE_1D_BUFFER)
        limits[0] = CLPORT_DEVICE_IMAGE_MAX_BUFFER_SIZE;
    for (int axis = 0; axis < 3; axis++) {
        size_t limit = (size_t)clport_get_device_integer(device, limits[axis]);
        if (size[axis] > 1 && size[axis] > limit)
            return clport_set_error(message, CL_INVALID_IMAGE_SIZE,
                                    "a %s image of %zu x %zu x %zu is past the device's largest %s, %zu; "
                                    "translated --without images, it is stored in a buffer",
                                    clport_get_shape_name(shape), size[0], size[1], size[2], axes[axis], limit);
    }
    return CL_SUCCESS;
}

int clport_supports_create_image(cl_device_id device)
{
#ifdef CL_VERSION_1_2
    return clport_get_platform_version(device) >= 120;
#else
    (void)device;
    return 0;
#endif
}

/*
 * Create a native image of `shape` and `size` with the format of `state` and the flags `access`, using the call that
 * the platform of `device` provides.
 */
static inline cl_mem clport_create_driver_image(const clport_image_state *state, cl_device_id device,
                                                cl_mem_flags access, clport_shape shape, const size_t size[3],
                                                cl_int *status)
{
#ifdef CL_VERSION_1_2
    if (clport_supports_create_image(device)) {
        int is_array = shape == CLPORT_IMAGE_1D_ARRAY || shape == CLPORT_IMAGE_2D_ARRAY;
        cl_image_desc description;
        memset(&description, 0, sizeof description);
        description.image_type = (cl_mem_object_type)shape;
        description.image_width = size[0];
        description.image_height = size[1];
        description.image_depth = is_array ? 1 : size[2];
        description.image_array_size = is_array ? size[2] : 0;
        description.buffer = shape == CLPORT_IMAGE_1D_BUFFER ? state->backings[CLPORT_STORAGE_BUFFER].memory : NULL;
        return clCreateImage(state->context, access, &state->format, &description, NULL, status);
    }
#else
    (void)device;
#endif
    CLPORT_BEGIN_DEPRECATED
    if (shape == CLPORT_IMAGE_2D)
        return clCreateImage2D(state->context, access, &state->format, size[0], size[1], 0, NULL, status);
    return clCreateImage3D(state->context, access, &state->format, size[0], size[1], size[2], 0, 0, NULL, status);
    CLPORT_END_DEPRECATED
}

/*
 * Create the backing of `state` for `storage`, which is a native image, an array or tiles, within the limits of
 * `device`.
 */
static inline cl_int clport_create_image_backing(clport_image_state *state, clport_image_storage storage,
                                                 cl_device_id device, clport_text *message)
{
    size_t size[] = {state->size[0], state->size[1], state->size[2]};
    clport_shape shape = storage == CLPORT_STORAGE_NATIVE  ? state->shape
                         : storage == CLPORT_STORAGE_ARRAY ? CLPORT_IMAGE_2D_ARRAY
                                                           : CLPORT_IMAGE_2D;
    if (!clport_get_device_integer(device, CL_DEVICE_IMAGE_SUPPORT))
        return clport_set_error(message, CL_INVALID_OPERATION, "the device has no images; translate --without images");
    if (shape != CLPORT_IMAGE_2D && shape != CLPORT_IMAGE_3D && !clport_supports_create_image(device))
        return clport_set_error(message, CL_INVALID_OPERATION,
                                "a %s image needs OpenCL 1.2, in the platform and in CL_TARGET_OPENCL_VERSION; "
                                "translate for cl1.1",
                                clport_get_shape_name(shape));
    if (storage == CLPORT_STORAGE_TILES) {
        /* Use as few columns as possible, since a single column is filled by a single copy. */
        size_t max_tile_rows = (size_t)clport_get_device_integer(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT) / size[1];
        state->tile_column_count = max_tile_rows ? (size[2] + max_tile_rows - 1) / max_tile_rows : size[2];
        size[0] *= state->tile_column_count;
        size[1] *= (size[2] + state->tile_column_count - 1) / state->tile_column_count;
        size[2] = 1;
    }
    cl_int status = clport_check_image_limits(device, shape, size, message);
    if (status == CL_SUCCESS && shape == CLPORT_IMAGE_1D_BUFFER && !state->backings[CLPORT_STORAGE_BUFFER].memory)
        status = clport_create_buffer_backing(state, NULL, message);
    if (status)
        return status;
    cl_mem *image = &state->backings[storage].memory;
    *image = clport_create_driver_image(state, device, CL_MEM_READ_WRITE, shape, size, &status);
    if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED) {
        /* Some formats, such as sRGB, are only readable or only writable. Kernels never read arrays or tiles. */
        int is_native = storage == CLPORT_STORAGE_NATIVE;
        cl_mem_flags access = is_native ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
        *image = clport_create_driver_image(state, device, access, shape, size, &status);
        state->is_native_read_only |= is_native && status == CL_SUCCESS;
    }
    if (status)
        return clport_set_error(message, status,
                                "cannot create a %s image of %zu x %zu x %zu with channel order 0x%X and type 0x%X; "
                                "translated --without images, it is stored in a buffer",
                                clport_get_shape_name(shape), size[0], size[1], size[2],
                                (unsigned)state->format.image_channel_order,
                                (unsigned)state->format.image_channel_data_type);
    return CL_SUCCESS;
}

cl_int clport_create_backing(clport_image_state *state, clport_image_storage storage, clport_sequence *sequence)
{
    cl_device_id device = NULL;
    cl_int status = clport_get_queue_device(sequence, &device);
    if (status)
        return status;
    status = storage == CLPORT_STORAGE_BUFFER ? clport_create_buffer_backing(state, NULL, &sequence->message)
                                              : clport_create_image_backing(state, storage, device, &sequence->message);
    return status ? clport_prefix_device_name(&sequence->message, device, status) : CL_SUCCESS;
}
