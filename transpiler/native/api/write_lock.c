/* Mutual exclusion, at execution time, of image writes whose order a user event may decide. */
#include "write_lock.h"

#include "../launch/common.h"
#include "../launch/errors.h"
#include "../os/thread.h"
#include "events.h"

#include <stdlib.h>

typedef enum clport_request_stage {
    CLPORT_REQUEST_BLOCKED, /* its dependencies have not completed */
    CLPORT_REQUEST_READY,
    CLPORT_REQUEST_GRANTED,
    CLPORT_REQUEST_ENDED
} clport_request_stage;

/* The request of one sequence for the lock. It retains its events, as drivers may drop a released one's callbacks. */
typedef struct clport_lock_request {
    struct clport_lock_request *next;
    cl_context context;              /* not retained, like `in_order_queue` */
    cl_command_queue in_order_queue; /* NULL for an out-of-order queue */
    cl_event ready_event;            /* that of a no-op behind the dependencies of the sequence */
    cl_event grant_event;            /* the user event that the commands of the sequence wait for */
    cl_event last_event;
    clport_request_stage stage;
    unsigned reference_count;
} clport_lock_request;

/* The requests that have not ended. The mutex also guards their `stage` and `reference_count`. */
static clport_lock_request *clport_lock_requests;
static clport_mutex clport_write_lock_mutex = CLPORT_MUTEX_INITIALIZER;

/* For each shape, a bit for each storage in which a kernel writes it. The same mutex guards this. */
static unsigned clport_written_storages[CLPORT_IMAGE_1D_BUFFER - CLPORT_IMAGE_2D + 1];

void clport_register_written_storages(const clport_kernel_plan *plan)
{
    clport_lock_mutex(&clport_write_lock_mutex);
    for (cl_uint i = 0; i < plan->original_count; i++)
        if (plan->parameters[i].kind == CLPORT_PARAMETER_WRITTEN_IMAGE)
            clport_written_storages[plan->parameters[i].shape - CLPORT_IMAGE_2D] |= 1u << plan->parameters[i].storage;
    clport_unlock_mutex(&clport_write_lock_mutex);
}

int clport_may_be_copied_back(const clport_image_state *state)
{
    /* The backings of a 1D buffer image are views of the same memory. */
    if (!state->lock_writes || state->shape == CLPORT_IMAGE_1D_BUFFER)
        return 0;
    clport_lock_mutex(&clport_write_lock_mutex);
    unsigned storages = clport_written_storages[state->shape - CLPORT_IMAGE_2D];
    clport_unlock_mutex(&clport_write_lock_mutex);
    return (storages & ~(1u << state->primary_storage)) != 0;
}

/* Drop one reference to `request`, and free it if that was the last. */
static void clport_release_lock_request(clport_lock_request *request)
{
    clport_lock_mutex(&clport_write_lock_mutex);
    unsigned remaining_count = --request->reference_count;
    clport_unlock_mutex(&clport_write_lock_mutex);
    if (remaining_count)
        return;
    clport_clear_event(&request->ready_event);
    clport_clear_event(&request->grant_event);
    clport_clear_event(&request->last_event);
    free(request);
}

/*
 * Return whether `request` can take the lock now. Requests of one in-order queue share it: the queue orders their
 * commands, and two threads may have enqueued those in another order than their no-ops.
 */
static int clport_can_grant_request(const clport_lock_request *request)
{
    int can_grant = request->stage == CLPORT_REQUEST_READY;
    for (const clport_lock_request *other = clport_lock_requests; other && can_grant; other = other->next)
        can_grant = other->stage != CLPORT_REQUEST_GRANTED ||
                    (other->in_order_queue && other->in_order_queue == request->in_order_queue);
    return can_grant;
}

/* Mark a request that can take the lock as granted, and return a new reference to it; or NULL if there is none. */
static clport_lock_request *clport_select_next_request(void)
{
    clport_lock_mutex(&clport_write_lock_mutex);
    clport_lock_request *request = clport_lock_requests;
    while (request && !clport_can_grant_request(request))
        request = request->next;
    if (request) {
        request->stage = CLPORT_REQUEST_GRANTED;
        request->reference_count++;
    }
    clport_unlock_mutex(&clport_write_lock_mutex);
    return request;
}

/* Advance `request` to `stage` unless it is further, drop one reference to it, and grant the lock where possible. */
static void clport_advance_request(clport_lock_request *request, clport_request_stage stage)
{
    clport_lock_mutex(&clport_write_lock_mutex);
    clport_lock_request **link = &clport_lock_requests;
    while (stage == CLPORT_REQUEST_ENDED && *link && *link != request)
        link = &(*link)->next;
    if (stage == CLPORT_REQUEST_ENDED && *link)
        *link = request->next;
    if (stage > request->stage)
        request->stage = stage;
    clport_unlock_mutex(&clport_write_lock_mutex);
    clport_release_lock_request(request);
    /* The driver may run callbacks inside clSetUserEventStatus, so the mutex is not held. */
    for (clport_lock_request *next; (next = clport_select_next_request()); clport_release_lock_request(next))
        clSetUserEventStatus(next->grant_event, CL_COMPLETE);
}

/* Handle the end of the dependencies of the request `user_data`. If `execution_status` is an error, it fails too. */
static void CL_CALLBACK clport_handle_ready_event(cl_event event, cl_int execution_status, void *user_data)
{
    clport_lock_request *request = user_data;
    (void)event;
    if (execution_status < 0)
        clSetUserEventStatus(request->grant_event, execution_status);
    clport_advance_request(request, execution_status < 0 ? CLPORT_REQUEST_ENDED : CLPORT_REQUEST_READY);
}

/* Handle the end of the last command of the request `user_data`. */
static void CL_CALLBACK clport_handle_last_event(cl_event event, cl_int execution_status, void *user_data)
{
    (void)event;
    (void)execution_status;
    clport_advance_request(user_data, CLPORT_REQUEST_ENDED);
}

/*
 * Append a command without effect to `sequence` in `context`. A marker would wait for all earlier commands of an
 * out-of-order queue if the wait list is empty, and on PoCL always.
 */
static cl_int clport_enqueue_no_op(clport_sequence *sequence, cl_context context)
{
    cl_int status;
    cl_mem scratch = clCreateBuffer(context, CL_MEM_READ_WRITE, 2, NULL, &status);
    if (status)
        return status;
    status = clEnqueueCopyBuffer(sequence->queue, scratch, scratch, 0, 1, 1, sequence->wait_count, sequence->wait_list,
                                 &sequence->pending_event);
    clReleaseMemObject(scratch);
    return clport_advance_sequence(sequence, status);
}

/* Release the lock of `sequence`, which ends with `status`, when its commands have completed. */
static void clport_unlock_writes(clport_sequence *sequence, cl_int status)
{
    clport_lock_request *request = sequence->lock_request;
    /* After a failure, the wait list may have several events. */
    if (status == CL_SUCCESS || clport_enqueue_no_op(sequence, request->context) == CL_SUCCESS)
        request->last_event = clport_retain_last_event(sequence);
    if (!request->last_event || clSetEventCallback(request->last_event, CL_COMPLETE, clport_handle_last_event, request))
        clport_advance_request(request, CLPORT_REQUEST_ENDED);
}

/* Return whether a write must take the lock. Requests may outlast the user events that caused them. */
static int clport_is_write_lock_in_use(void)
{
    clport_lock_mutex(&clport_write_lock_mutex);
    int has_requests = clport_lock_requests != NULL;
    clport_unlock_mutex(&clport_write_lock_mutex);
    return has_requests || clport_has_open_user_events();
}

cl_int clport_lock_writes(const clport_image_state *state, clport_sequence *sequence)
{
    if (sequence->lock_request || !clport_may_be_copied_back(state) || !clport_is_write_lock_in_use())
        return CL_SUCCESS;
    cl_int status = clport_enqueue_no_op(sequence, state->context);
    if (status)
        return status;
    clport_lock_request *request = CLPORT_NEW(clport_lock_request, 1);
    if (!request || !(request->grant_event = clCreateUserEvent(state->context, NULL))) {
        free(request);
        return clport_set_out_of_memory_error(&sequence->message);
    }
    request->context = state->context;
    request->in_order_queue = clport_is_in_order(sequence->queue) ? sequence->queue : NULL;
    request->ready_event = clport_retain_last_event(sequence);
    request->reference_count = 2; /* one for each callback */
    clport_lock_mutex(&clport_write_lock_mutex);
    request->next = clport_lock_requests;
    clport_lock_requests = request;
    clport_unlock_mutex(&clport_write_lock_mutex);

    sequence->lock_request = request;
    sequence->unlock_writes = clport_unlock_writes;
    sequence->gate = request->grant_event;
    sequence->must_flush = 1;
    if ((status = clSetEventCallback(request->ready_event, CL_COMPLETE, clport_handle_ready_event, request))) {
        clport_advance_request(request, CLPORT_REQUEST_ENDED);
        return status;
    }
    return clport_add_wait_event(sequence, sequence->gate);
}
