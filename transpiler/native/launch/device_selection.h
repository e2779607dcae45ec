/* Optional selection of a device. Everything else takes the caller's own context and queue. */
#ifndef CLPORT_LAUNCH_DEVICE_SELECTION_H
#define CLPORT_LAUNCH_DEVICE_SELECTION_H

#include "../os/compiler.h"
#include "opencl.h"
#include "text.h"

/* A device with a context and a queue, or the message of a failure to open one. */
typedef struct clport_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    clport_text message;
} clport_device;

/*
 * Initialize `device` with a context and an in-order queue on a device that has `required_features`, preferring a GPU
 * to a CPU. `selector` is NULL, "gpu", "cpu", an index, or a substring of the platform's or the device's name. Call
 * `clport_close_device` even if this fails.
 */
CLPORT_FUNCTION cl_int clport_open_device(clport_device *device, const char *selector, unsigned required_features);

/* Return the reason why `clport_open_device` failed for `device`, or "". */
CLPORT_FUNCTION const char *clport_device_message(const clport_device *device);

/* Finish the queue of `device`, and release its queue, context and message. */
CLPORT_FUNCTION void clport_close_device(clport_device *device);

#endif /* CLPORT_LAUNCH_DEVICE_SELECTION_H */
