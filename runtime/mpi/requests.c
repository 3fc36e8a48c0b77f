#include "runtime/mpi/requests.h"

#include "common/base/hash.h"
#include "runtime/mpi/id_pool.h"
#include "runtime/recorder/inside.h"

#include <pthread.h>

enum {
    LONGEST_SEARCH = 16
};

/* MPI may return one handle for all requests that are complete from the start. Those that share a handle form a ring
 * in the order of their making. */
typedef struct {
    const MPI_Request *place; /* where the program had it put */
    uint32_t older;
    uint32_t newer;
    uint64_t send_bytes;
    bool is_persistent;
    bool is_active;
    bool is_receive;
    bool is_for_file;
    bool was_cancelled;
} request;

static DPERF_RANK_LOCAL struct {
    dperf_id_pool ids;
    DPERF_ARRAY(request) by_id;
    dperf_map oldest;                    /* ids by handle */
    DPERF_ARRAY(dperf_request_ref) refs; /* of the event being described */
} table;

typedef struct {
    DPERF_ARRAY(MPI_Request) handles;
    DPERF_ARRAY(MPI_Status) statuses;
} wait_space;

static DPERF_THREAD_LOCAL wait_space *own_space;
static pthread_key_t space_key;

static uint32_t add_request(const MPI_Request *place, request fresh)
{
    const uint32_t id = dperf_id_take(&table.ids);
    DPERF_RESERVE(table.by_id, (size_t)id + 1);
    request *const all = table.by_id.items;
    const uint32_t oldest = dperf_map_intern(&table.oldest, DPERF_HANDLE_KEY(*place), id);
    fresh.place = place;
    fresh.newer = oldest;
    fresh.older = oldest == id ? id : all[oldest].older;
    all[id] = fresh;
    all[fresh.older].newer = id;
    all[fresh.newer].older = id;
    return id;
}

/* Of those with this handle, the one that was put at `place`. If the program has moved them, the oldest. */
static uint32_t find_request(MPI_Request handle, const MPI_Request *place)
{
    const uint32_t *const oldest =
        handle == MPI_REQUEST_NULL ? NULL : dperf_map_find(&table.oldest, DPERF_HANDLE_KEY(handle));
    if (!oldest) {
        return DPERF_NO_ID;
    }
    uint32_t id = *oldest;
    for (int tried = 0; tried < LONGEST_SEARCH; tried++) {
        if (table.by_id.items[id].place == place) {
            return id;
        }
        id = table.by_id.items[id].newer;
        if (id == *oldest) {
            break;
        }
    }
    return *oldest;
}

static void remove_request(MPI_Request handle, uint32_t id)
{
    request *const all = table.by_id.items;
    if (all[id].newer == id) {
        dperf_map_remove(&table.oldest, DPERF_HANDLE_KEY(handle));
    } else {
        all[all[id].older].newer = all[id].newer;
        all[all[id].newer].older = all[id].older;
        uint32_t *const oldest = dperf_map_find(&table.oldest, DPERF_HANDLE_KEY(handle));
        *oldest = *oldest == id ? all[id].newer : *oldest;
    }
    dperf_id_release(&table.ids, id);
}

static dperf_request_ref *add_ref(dperf_frame *frame, uint32_t id)
{
    dperf_event *const event = &frame->step.event;
    DPERF_RESERVE(table.refs, (size_t)event->request_count + 1);
    event->requests = table.refs.items;
    dperf_request_ref *const ref = &table.refs.items[event->request_count++];
    *ref = (dperf_request_ref){.id = id, .matched.rank = DPERF_NO_RANK};
    return ref;
}

void dperf_describe_new_request(dperf_frame *frame, const MPI_Request *place)
{
    dperf_event *const event = &frame->step.event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool is_persistent = dperf_calls[event->call].mode == DPERF_CALL_PERSISTENT;
    const uint32_t id =
        add_request(place, (request){.send_bytes = event->send.bytes,
                                     .is_persistent = is_persistent,
                                     .is_active = !is_persistent,
                                     .is_receive = kind == DPERF_KIND_RECEIVE && event->receive.rank != DPERF_NO_RANK,
                                     .is_for_file = kind == DPERF_KIND_IO});
    if (kind == DPERF_KIND_COMM_CREATE) {
        add_ref(frame, id);
    } else {
        event->created = id;
    }
}

void dperf_describe_start(dperf_frame *frame, int count, const MPI_Request *places)
{
    for (int i = 0; i < count; i++) {
        const uint32_t id = find_request(places[i], &places[i]);
        if (id != DPERF_NO_ID) {
            table.by_id.items[id].is_active = true;
            frame->step.event.send.bytes += table.by_id.items[id].send_bytes;
            add_ref(frame, id);
        }
    }
}

void dperf_describe_cancel(dperf_frame *frame, const MPI_Request *place)
{
    const uint32_t id = find_request(*place, place);
    if (id != DPERF_NO_ID && table.by_id.items[id].is_active) {
        table.by_id.items[id].was_cancelled = true;
        add_ref(frame, id);
    }
}

void dperf_describe_request_free(dperf_frame *frame, MPI_Request handle, const MPI_Request *place)
{
    const uint32_t id = find_request(handle, place);
    if (id != DPERF_NO_ID) {
        add_ref(frame, id);
        remove_request(handle, id);
    }
}

static void free_space(void *space)
{
    free(((wait_space *)space)->handles.items);
    free(((wait_space *)space)->statuses.items);
    free(space);
    own_space = NULL;
}

static void make_space_key(void)
{
    pthread_key_create(&space_key, free_space);
}

static wait_space *thread_space(void)
{
    if (!own_space) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, make_space_key);
        own_space = dperf_alloc(1, sizeof *own_space);
        pthread_setspecific(space_key, own_space);
    }
    return own_space;
}

dperf_wait_list dperf_wait_list_of(int count, const MPI_Request *places, int status_count, MPI_Status **statuses)
{
    if (count <= 0 || !places) {
        return (dperf_wait_list){0};
    }
    wait_space *const space = thread_space();
    DPERF_RESERVE(space->handles, (size_t)count);
    for (int i = 0; i < count; i++) {
        space->handles.items[i] = places[i];
    }
    const MPI_Status *const ignored[] = {MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE};
    if (*statuses == ignored[0] || *statuses == ignored[1]) {
        DPERF_RESERVE(space->statuses, (size_t)status_count);
        *statuses = space->statuses.items;
    }
    return (dperf_wait_list){count, space->handles.items, places, *statuses};
}

/* `status` is NULL where it cannot be trusted. */
static void complete(dperf_frame *frame, const dperf_wait_list *list, int index, const MPI_Status *status)
{
    const uint32_t id = find_request(list->handles[index], &list->places[index]);
    if (id == DPERF_NO_ID || !table.by_id.items[id].is_active) {
        return;
    }
    request *const done = &table.by_id.items[id];
    dperf_request_ref *const ref = add_ref(frame, id);
    int is_cancelled = 0;
    if (status && done->was_cancelled) {
        PMPI_Test_cancelled(status, &is_cancelled);
    }
    ref->cancelled = is_cancelled != 0;
    if (status && done->is_receive && !is_cancelled) {
        ref->matched = dperf_side_from_status(status);
    }
    if (done->is_for_file) {
        frame->step.event.flags |= DPERF_FILE_WAIT;
    }
    done->is_active = done->was_cancelled = false;
    if (!done->is_persistent) {
        remove_request(list->handles[index], id);
    }
}

/* A test of one request asks about that request. A list changes as its requests complete, so the call stands for it. */
static void judge_poll(dperf_frame *frame, const dperf_wait_list *list)
{
    const dperf_call call = frame->step.event.call;
    if (dperf_calls[call].trait != DPERF_TRAIT_POLL) {
        return;
    }
    const bool is_single = call == DPERF_MPI_Test || call == DPERF_MPI_Request_get_status;
    frame->subject = is_single && list->count == 1 ? DPERF_HANDLE_KEY(list->handles[0]) : (uint64_t)call;
    if (frame->step.event.request_count == 0) {
        frame->outcome = DPERF_FRAME_FAILED_POLL;
    }
}

void dperf_describe_all_complete(dperf_frame *frame, const dperf_wait_list *list, bool are_complete)
{
    for (int i = 0; are_complete && i < list->count; i++) {
        complete(frame, list, i, &list->statuses[i]);
    }
    judge_poll(frame, list);
}

void dperf_describe_some_complete(dperf_frame *frame, const dperf_wait_list *list, int count, const int *indices)
{
    for (int i = 0; count != MPI_UNDEFINED && i < count; i++) {
        if (indices[i] >= 0 && indices[i] < list->count) {
            complete(frame, list, indices[i], &list->statuses[i]);
        }
    }
    judge_poll(frame, list);
}

void dperf_describe_failed_wait(dperf_frame *frame, const dperf_wait_list *list)
{
    for (int i = 0; i < list->count; i++) {
        if (list->places[i] == MPI_REQUEST_NULL) {
            complete(frame, list, i, NULL);
        }
    }
    frame->outcome = frame->step.event.request_count > 0 ? DPERF_FRAME_STEP : DPERF_FRAME_NOTHING;
}
