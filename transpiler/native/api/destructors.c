/* Destructor callbacks of images whose commands use other memory objects than the host's handle. */
#include "destructors.h"

#include "../launch/common.h"
#include "../os/thread.h"

#include <stdlib.h>

/* One callback of the host. */
typedef struct clport_destructor {
    struct clport_destructor *next;
    clport_destructor_function notify;
    void *user_data;
} clport_destructor;

struct clport_destructors {
    cl_mem handle;
    clport_destructor *head; /* the latest comes first, which is the order in which OpenCL calls them */
    clport_mutex mutex;
    unsigned object_count; /* the memory objects that are not yet deleted; guarded by `mutex` */
};

/* Add `delta` to the object count of `destructors`, and return the result. */
static unsigned clport_adjust_object_count(clport_destructors *destructors, int delta)
{
    clport_lock_mutex(&destructors->mutex);
    unsigned count = destructors->object_count += (unsigned)delta;
    clport_unlock_mutex(&destructors->mutex);
    return count;
}

/* Count the deletion of `memory`. If it was the last object of the list `user_data`, run and free that list. */
static void CL_CALLBACK clport_handle_deletion(cl_mem memory, void *user_data)
{
    clport_destructors *destructors = user_data;
    (void)memory;
    if (clport_adjust_object_count(destructors, -1))
        return;
    while (destructors->head) {
        clport_destructor *destructor = destructors->head;
        destructors->head = destructor->next;
        destructor->notify(destructors->handle, destructor->user_data);
        free(destructor);
    }
    clport_destroy_mutex(&destructors->mutex);
    free(destructors);
}

cl_int clport_defer_destructors(clport_destructors *destructors, cl_mem memory)
{
    clport_adjust_object_count(destructors, +1);
    cl_int status = clSetMemObjectDestructorCallback(memory, clport_handle_deletion, destructors);
    if (status)
        clport_adjust_object_count(destructors, -1);
    return status;
}

/* Store in `result` an empty list that runs when `memory` is deleted. */
static cl_int clport_create_destructors(cl_mem memory, clport_destructors **result)
{
    clport_destructors *destructors = CLPORT_NEW(clport_destructors, 1);
    if (!destructors)
        return CL_OUT_OF_HOST_MEMORY;
    destructors->handle = memory;
    clport_init_mutex(&destructors->mutex);
    cl_int status = clport_defer_destructors(destructors, memory);
    if (status) {
        clport_destroy_mutex(&destructors->mutex);
        free(destructors);
    } else
        *result = destructors;
    return status;
}

cl_int clport_add_destructor(clport_destructors **destructors, cl_mem memory, clport_destructor_function notify,
                             void *user_data)
{
    cl_int status = *destructors ? CL_SUCCESS : clport_create_destructors(memory, destructors);
    if (status)
        return status;
    clport_destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (clport_destructor){(*destructors)->head, notify, user_data};
    (*destructors)->head = destructor;
    return CL_SUCCESS;
}
