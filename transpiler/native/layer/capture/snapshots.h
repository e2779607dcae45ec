/* Snapshots of a launch's buffers and images, taken just before it runs. */
#ifndef CLPORT_LAYER_CAPTURE_SNAPSHOTS_H
#define CLPORT_LAYER_CAPTURE_SNAPSHOTS_H

#include "../dispatch.h"

#include "../../api/kernels.h"
#include "../../launch/opencl.h"
#include "../../os/compiler.h"

#include <stddef.h>

/* The snapshot of one buffer or image. For a buffer, a pixel is a byte. */
typedef struct clport_snapshot {
    cl_mem memory;
    cl_mem_object_type type;
    cl_image_format format;
    size_t pixel_size, size[3];
    size_t captured_size[3],
        data_offset; /* the captured extents from the origin, and the offset in the launch's data */
    int has_contents;
} clport_snapshot;

/* Return the size in bytes of the three extents `region`, in pixels of `snapshot`. */
CLPORT_FUNCTION size_t clport_get_snapshot_size(const clport_snapshot *snapshot, const size_t *region);

/* Describe the memory object in `argument`, whose parameter has the letter `kind`. The result is empty for
 * any other argument and for a null pointer. A write-only object has no contents to capture. */
CLPORT_FUNCTION clport_snapshot clport_plan_snapshot(char kind, const clport_argument *argument);

/* Set the captured region of `snapshot`, halving its longest side until it has at most `max_size` bytes. */
CLPORT_FUNCTION void clport_crop_snapshot(clport_snapshot *snapshot, size_t max_size);

/* Commands that run in order on any queue. The first waits for the wait list of the host's launch. */
typedef struct clport_command_chain {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event last, next;
    cl_int status;
} clport_command_chain;

/* Enqueue on `chain` the commands that copy `count` `snapshots` to the `data_size` bytes at `destination`,
 * and then set the following byte to 1. Nothing blocks, as the launch may wait for a user event. The data
 * passes through a staging buffer, as the host may have no access to its own. */
CLPORT_FUNCTION void clport_enqueue_snapshots(clport_command_chain *chain, const clport_snapshot *snapshots,
                                              size_t count, char *destination, size_t data_size);

#endif /* CLPORT_LAYER_CAPTURE_SNAPSHOTS_H */
