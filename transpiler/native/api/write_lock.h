/* Mutual exclusion, at execution time, of image writes whose order a user event may decide. */
#ifndef CLPORT_API_WRITE_LOCK_H
#define CLPORT_API_WRITE_LOCK_H

#include "../launch/image_backing.h"
#include "../launch/opencl.h"
#include "../launch/plan.h"
#include "../launch/sequence.h"
#include "../os/compiler.h"

/* Record the storages in which the kernel `plan` writes images. */
CLPORT_FUNCTION void clport_register_written_storages(const clport_kernel_plan *plan);

/* Return whether a registered kernel would copy the image `state` back. The caller holds the mutex of `state`. */
CLPORT_FUNCTION int clport_may_be_copied_back(const clport_image_state *state);

/*
 * If `state` may be copied back and a user event is open, make the remaining commands of `sequence`, which write it,
 * run while no other such sequence does. A copy back must not overlap another write, but waiting for an earlier write
 * could deadlock, as any command may depend on that event. So the sequences take the lock in the order in which their
 * dependencies complete.
 */
CLPORT_FUNCTION cl_int clport_lock_writes(const clport_image_state *state, clport_sequence *sequence);

#endif /* CLPORT_API_WRITE_LOCK_H */
