/* Destructor callbacks of images whose commands use other memory objects than the host's handle. */
#ifndef CLPORT_API_DESTRUCTORS_H
#define CLPORT_API_DESTRUCTORS_H

#include "../launch/opencl.h"
#include "../os/compiler.h"

/* The host's callback for the deletion of a memory object. */
typedef void(CL_CALLBACK *clport_destructor_function)(cl_mem memory, void *user_data);

/*
 * The destructor callbacks of one handle. The driver deletes a memory object only after its commands, so the callbacks
 * run when it has deleted the handle and every object that `clport_defer_destructors` added.
 */
typedef struct clport_destructors clport_destructors;

/*
 * Add `notify` with `user_data` to the callbacks of `memory` in `*destructors`, which is created if it is NULL. The
 * list frees itself after its callbacks have run.
 */
CLPORT_FUNCTION cl_int clport_add_destructor(clport_destructors **destructors, cl_mem memory,
                                             clport_destructor_function notify, void *user_data);

/* Keep `destructors` from running until `memory` is deleted too. The handle of `destructors` must still exist. */
CLPORT_FUNCTION cl_int clport_defer_destructors(clport_destructors *destructors, cl_mem memory);

#endif /* CLPORT_API_DESTRUCTORS_H */
