#include "runtime/mpi/requests.h"

#include "common/base/hash.h"
#include "runtime/mpi/id_pool.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/hosting.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/status.h"

#include <pthread.h>

enum {
    LONGEST_SEARCH = 16,
    WORKING_GAP_NS = 5000
};

/* MPI may return one handle for all requests that are complete from the start. Those that share a handle form a ring
 * in the order of their making. */
typedef struct {
    const MPI_Request *place; /* where the program had it put */
    uint32_t older;
    uint32_t newer;
    dperf_side side;    /* as it was posted */
    uint64_t pack_ns;   /* of each start */
    uint64_t unpack_ns; /* of all that was posted */
    dperf_event *plan;  /* or NULL */
    uint32_t companion; /* or DPERF_NO_ID */
    int partitions;     /* of a send, and those that are not ready yet */
    int unready;
    bool is_persistent;
    bool is_active;
    bool is_send;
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

/* Whatever call made it was not traced, and nor were its messages. The program may run on, but gives no trace. */
static void refuse_unseen_request(const dperf_frame *frame)
{
    static DPERF_RANK_LOCAL bool has_refused;
    if (!has_refused) {
        dperf_status_refuse(getenv(DPERF_ENV_RUN),
                            "rank %u gave %s a request from a call that dperf does not trace, so its messages would be "
                            "missing from every prediction; the manual's page on MPI calls lists those that it does",
                            dperf_part_rank(), dperf_call_name(frame->step.event.call));
    }
    has_refused = true;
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

static uint32_t expect_request(const dperf_frame *frame, MPI_Request handle, const MPI_Request *place)
{
    const uint32_t id = find_request(handle, place);
    if (id == DPERF_NO_ID && handle != MPI_REQUEST_NULL) {
        refuse_unseen_request(frame);
    }
    return id;
}

static void remove_request(MPI_Request handle, uint32_t id)
{
    request *const all = table.by_id.items;
    free(all[id].plan);
    if (all[id].companion != DPERF_NO_ID) {
        dperf_id_release(&table.ids, all[id].companion);
    }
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

static uint32_t open_request(dperf_frame *frame, const MPI_Request *place, bool is_persistent)
{
    const dperf_event *const event = &frame->step.event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const uint32_t id =
        add_request(place, (request){.side = kind == DPERF_KIND_RECEIVE ? event->receive : event->send,
                                     .pack_ns = frame->work_before_ns,
                                     .unpack_ns = frame->work_after_ns,
                                     .is_persistent = is_persistent,
                                     .is_active = !is_persistent,
                                     .is_send = kind == DPERF_KIND_SEND,
                                     .is_receive = kind == DPERF_KIND_RECEIVE && event->receive.rank != DPERF_NO_RANK,
                                     .is_for_file = kind == DPERF_KIND_IO});
    frame->work_before_ns = is_persistent ? 0 : frame->work_before_ns;
    frame->work_after_ns = 0;
    return id;
}

uint32_t dperf_describe_new_request(dperf_frame *frame, const MPI_Request *place)
{
    dperf_event *const event = &frame->step.event;
    const uint32_t id = open_request(frame, place, dperf_calls[event->call].mode == DPERF_CALL_PERSISTENT);
    if (dperf_event_kind(event) == DPERF_KIND_COMM_CREATE) {
        add_ref(frame, id);
    } else {
        event->created = id;
    }
    return id;
}

void dperf_describe_companion(dperf_frame *frame, uint32_t first)
{
    frame->step.event.created = table.by_id.items[first].companion = dperf_id_take(&table.ids);
}

uint32_t dperf_describe_new_plan(dperf_frame *frame, const MPI_Request *place)
{
    const uint32_t id = frame->step.event.created = open_request(frame, place, true);
    table.by_id.items[id].plan = dperf_plan_keep(frame);
    return id;
}

void dperf_describe_new_partitions(dperf_frame *frame, const MPI_Request *place, int partitions)
{
    const bool sends = frame->step.event.call == DPERF_MPI_Isend;
    const uint32_t id = dperf_describe_new_plan(frame, place);
    table.by_id.items[id].partitions = sends ? partitions : 0;
}

static void activate(dperf_frame *frame, request *started)
{
    started->is_active = true;
    frame->work_before_ns += started->pack_ns;
    if (started->plan) {
        frame->step.event = *started->plan;
    }
}

/* Each plan is a step of its own, ahead of one for the other requests. */
void dperf_describe_start(dperf_frame *frame, int count, const MPI_Request *places)
{
    const dperf_call call = frame->step.event.call;
    bool holds_plan = false;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            const uint32_t id = expect_request(frame, places[i], &places[i]);
            request *const started = id == DPERF_NO_ID ? NULL : &table.by_id.items[id];
            if (!started || (started->plan != NULL) != (pass == 0) || (started->unready = started->partitions) > 0) {
                continue;
            }
            if (holds_plan) {
                dperf_frame_split(frame, call);
            }
            holds_plan = started->plan;
            activate(frame, started);
            if (!started->plan) {
                frame->step.event.send.bytes += started->is_send ? started->side.bytes : 0;
                add_ref(frame, id);
            }
        }
    }
}

void dperf_describe_ready(dperf_frame *frame, MPI_Request handle, int partitions)
{
    const uint32_t id = expect_request(frame, handle, NULL);
    request *const filled = id == DPERF_NO_ID ? NULL : &table.by_id.items[id];
    if (filled && partitions > 0 && (filled->unready -= partitions) == 0) {
        activate(frame, filled);
    } else {
        frame->outcome = DPERF_FRAME_NOTHING;
    }
}

void dperf_describe_cancel(dperf_frame *frame, const MPI_Request *place)
{
    const uint32_t id = expect_request(frame, *place, place);
    if (id != DPERF_NO_ID && table.by_id.items[id].is_active) {
        table.by_id.items[id].was_cancelled = true;
        add_ref(frame, id);
    }
}

static bool is_wild(const request *posted)
{
    return posted->is_receive && (posted->side.rank == DPERF_ANY_RANK || posted->side.tag == DPERF_ANY_TAG);
}

/* A cancel that succeeds does so at once, so one that has not yet is taken to have failed. */
dperf_last_look dperf_look_before_free(dperf_frame *frame, const MPI_Request *place)
{
    dperf_last_look look = {place ? *place : MPI_REQUEST_NULL, {.rank = DPERF_NO_RANK}};
    dperf_frame_resume(frame);
    const uint32_t id = find_request(look.handle, place);
    const request freed = id == DPERF_NO_ID ? (request){0} : table.by_id.items[id];
    dperf_frame_pause(frame);
    if (!freed.is_active || !(freed.was_cancelled || is_wild(&freed))) {
        return look;
    }
    MPI_Status status;
    int is_complete = 0;
    int is_cancelled = 0;
    PMPI_Request_get_status(look.handle, &is_complete, &status);
    dperf_follow_smpi();
    if (is_complete) {
        PMPI_Test_cancelled(&status, &is_cancelled);
    }
    if (!is_cancelled && !is_wild(&freed)) {
        look.message = freed.side;
    } else if (!is_cancelled && is_complete) {
        look.message = dperf_side_from_status(&status);
    }
    return look;
}

/* The trace knows a plan's request only while that is active, and any but a persistent one until it completes. */
void dperf_describe_request_free(dperf_frame *frame, const dperf_last_look *look, const MPI_Request *place)
{
    const uint32_t id = expect_request(frame, look->handle, place);
    if (id == DPERF_NO_ID) {
        return;
    }
    const request *const freed = &table.by_id.items[id];
    if (freed->is_active || (freed->is_persistent && !freed->plan)) {
        add_ref(frame, id)->matched = look->message;
    }
    if (freed->is_active && freed->companion != DPERF_NO_ID) {
        add_ref(frame, freed->companion);
    }
    remove_request(look->handle, id);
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

/* MPICH leaves the status of an MPI_Isendrecv as it was, and a partitioned receive has another tag in the trace. */
static dperf_side arrival_of(const request *done, const MPI_Status *status)
{
    if ((done->plan || done->companion != DPERF_NO_ID) && !is_wild(done)) {
        return done->side;
    }
    return status ? dperf_side_from_status(status) : (dperf_side){.rank = DPERF_NO_RANK};
}

/* `status` is NULL where it cannot be trusted. */
static void describe_end(dperf_frame *frame, uint32_t id, const MPI_Status *status)
{
    request *const done = &table.by_id.items[id];
    dperf_request_ref *const ref = add_ref(frame, id);
    int is_cancelled = 0;
    if (status && done->was_cancelled) {
        PMPI_Test_cancelled(status, &is_cancelled);
    }
    ref->cancelled = is_cancelled != 0;
    if (done->is_receive && !is_cancelled) {
        ref->matched = arrival_of(done, status);
    }
    const bool is_partial = done->is_receive && ref->matched.bytes < done->side.bytes;
    const double arrived_share = is_partial ? (double)ref->matched.bytes / (double)done->side.bytes : 1;
    frame->work_after_ns += (uint64_t)((double)done->unpack_ns * arrived_share);
    if (done->companion != DPERF_NO_ID) {
        add_ref(frame, done->companion);
    }
    if (done->is_for_file) {
        frame->step.event.flags |= DPERF_FILE_WAIT;
    }
    done->is_active = done->was_cancelled = false;
}

/* A call that only asks, such as MPI_Request_get_status, leaves the handle in its place. */
static void complete(dperf_frame *frame, const dperf_wait_list *list, int index, const MPI_Status *status)
{
    const uint32_t id = expect_request(frame, list->handles[index], &list->places[index]);
    if (id == DPERF_NO_ID) {
        return;
    }
    if (table.by_id.items[id].is_active) {
        describe_end(frame, id, status);
    }
    if (list->places[index] == MPI_REQUEST_NULL) {
        remove_request(list->handles[index], id);
    }
}

/* Two long gaps in a row, each between failed polls, tell work from a spin that lost its core. */
void dperf_describe_failed_poll(dperf_frame *frame)
{
    static DPERF_RANK_LOCAL uint64_t left_ns;
    static DPERF_RANK_LOCAL uint32_t long_gaps;
    frame->outcome = DPERF_FRAME_FAILED_POLL;
    const bool is_long = left_ns > 0 && frame->entered_ns > left_ns + WORKING_GAP_NS;
    long_gaps = is_long ? long_gaps + 1 : 0;
    dperf_part_info.polls_while_working |= long_gaps >= 2;
    left_ns = dperf_wall_ns();
}

/* A test of one request asks about that request. A list changes as its requests complete, so the call stands for it. */
static void judge_poll(dperf_frame *frame, const dperf_wait_list *list)
{
    const dperf_call call = frame->step.event.call;
    if (dperf_calls[call].trait != DPERF_TRAIT_POLL) {
        return;
    }
    const bool is_single = call == DPERF_MPI_Test || call == DPERF_MPI_Request_get_status || call == DPERF_MPI_Parrived;
    frame->subject = is_single && list->count == 1 ? DPERF_HANDLE_KEY(list->handles[0]) : (uint64_t)call;
    if (frame->step.event.request_count == 0) {
        dperf_describe_failed_poll(frame);
    }
}

void dperf_describe_all_complete(dperf_frame *frame, const dperf_wait_list *list, bool are_complete)
{
    for (int i = 0; are_complete && i < list->count; i++) {
        complete(frame, list, i, list->statuses ? &list->statuses[i] : NULL);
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
