/* Optional selection of a device. Everything else takes the caller's own context and queue. */
#include "device_selection.h"

#include "device_info.h"
#include "errors.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/*
 * Return the devices of all platforms, which the caller frees, and store their number in `count`. Platforms that fail
 * or have no device are skipped.
 */
static inline cl_device_id *clport_list_devices(cl_uint *count)
{
    cl_uint platform_count = 0;
    cl_device_id *devices = NULL;
    *count = 0;
    if (clGetPlatformIDs(0, NULL, &platform_count) != CL_SUCCESS || platform_count == 0)
        return NULL;
    cl_platform_id *platforms = (cl_platform_id *)malloc(platform_count * sizeof *platforms);
    if (!platforms || clGetPlatformIDs(platform_count, platforms, NULL) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint i = 0; i < platform_count; i++) {
        cl_uint device_count = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &device_count) != CL_SUCCESS || device_count == 0)
            continue;
        cl_device_id *resized = (cl_device_id *)realloc(devices, (*count + device_count) * sizeof *resized);
        if (!resized)
            break;
        devices = resized;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, device_count, devices + *count, NULL) == CL_SUCCESS)
            *count += device_count;
    }
    free(platforms);
    return devices;
}

/* Return whether `string` contains `substring`, ignoring case. */
static inline int clport_contains_ignoring_case(const char *string, const char *substring)
{
    do {
        size_t i = 0;
        while (substring[i] && tolower((unsigned char)string[i]) == tolower((unsigned char)substring[i]))
            i++;
        if (!substring[i])
            return 1;
    } while (*string++);
    return 0;
}

/*
 * Return whether the device with this `index`, `type` and `name` matches `selector`, as `clport_open_device` defines
 * it.
 */
static inline int clport_matches_selector(const char *selector, cl_uint index, cl_device_type type, const char *name)
{
    if (!selector || !*selector)
        return 1;
    if (strcmp(selector, "gpu") == 0)
        return (type & CL_DEVICE_TYPE_GPU) != 0;
    if (strcmp(selector, "cpu") == 0)
        return (type & CL_DEVICE_TYPE_CPU) != 0;
    if (strspn(selector, "0123456789") == strlen(selector))
        return strtoul(selector, NULL, 10) == index;
    return clport_contains_ignoring_case(name, selector);
}

/*
 * Return a score for `device`, higher for a better choice, or 0 if it does not match `selector`, is unavailable, or
 * certainly lacks one of `required_features`. Append a line that describes it to `listing`.
 */
static inline int clport_rank_device(cl_device_id device, cl_uint index, const char *selector,
                                     unsigned required_features, clport_text *listing)
{
    clport_text name = CLPORT_EMPTY_TEXT, missing_names = CLPORT_EMPTY_TEXT;
    cl_device_type type = clport_get_device_integer(device, CL_DEVICE_TYPE);
    unsigned missing_features = clport_find_missing_features(device, required_features, &missing_names);
    clport_append_platform_info(&name, device, CL_PLATFORM_NAME);
    clport_append_text(&name, ": ", 2);
    clport_append_device_info(&name, device, CL_DEVICE_NAME);
    int is_eligible = clport_matches_selector(selector, index, type, clport_get_string(&name)) &&
                      clport_get_device_integer(device, CL_DEVICE_AVAILABLE) &&
                      !(missing_features & CLPORT_RELIABLY_REPORTED_FEATURES);
    clport_append_format(listing, "\n  %u: %s%s%s", (unsigned)index, clport_get_string(&name),
                         missing_features ? ", which lacks " : "", clport_get_string(&missing_names));
    clport_clear_text(&name);
    clport_clear_text(&missing_names);
    return is_eligible ? 1 + (missing_features ? 0 : 2) + (type & CL_DEVICE_TYPE_CPU ? 0 : 1) : 0;
}

cl_int clport_open_device(clport_device *device, const char *selector, unsigned required_features)
{
    clport_text listing = CLPORT_EMPTY_TEXT;
    cl_uint count;
    cl_int status = CL_SUCCESS;
    cl_device_id *devices = clport_list_devices(&count);
    int best_rank = 0;
    memset(device, 0, sizeof *device);
    for (cl_uint i = 0; i < count; i++) {
        int rank = clport_rank_device(devices[i], i, selector, required_features, &listing);
        if (rank > best_rank) {
            best_rank = rank;
            device->id = devices[i];
        }
    }
    free(devices);
    if (count == 0)
        status = clport_set_error(&device->message, CL_DEVICE_NOT_FOUND, "no OpenCL driver offers a device");
    else if (!device->id) {
        status = clport_set_error(&device->message, CL_DEVICE_NOT_FOUND, "no device fits '%s' and the kernels' needs",
                                  selector && *selector ? selector : "any");
        clport_append_format(&device->message, "; there are:%s", clport_get_string(&listing));
    }
    clport_clear_text(&listing);
    if (status)
        return status;

    cl_platform_id platform = NULL;
    clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        device->queue = clport_create_queue(device->context, device->id, &status);
    if (status == CL_SUCCESS)
        return CL_SUCCESS;
    clport_set_error(&device->message, status, "cannot create a context and a queue");
    return clport_prefix_device_name(&device->message, device->id, status);
}

const char *clport_device_message(const clport_device *device)
{
    return clport_get_string(&device->message);
}

void clport_close_device(clport_device *device)
{
    if (device->queue) {
        clFinish(device->queue);
        clReleaseCommandQueue(device->queue);
    }
    if (device->context)
        clReleaseContext(device->context);
    clport_clear_text(&device->message);
    memset(device, 0, sizeof *device);
}
