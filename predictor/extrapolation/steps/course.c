#include "predictor/extrapolation/steps/course.h"

#include "common/base/paths.h"
#include "predictor/report/profile/sites.h"

typedef struct {
    uint64_t context; /* the same on all its members */
    const int32_t *members;
    uint32_t member_count;
    uint32_t first_peer; /* past the local group, where it joins two */
    uint64_t meetings;
} comm_view;

/* A receive or a probe. They are matched in the order of their posting, once the waits have said what came. */
typedef struct {
    comm_view comm;
    dperf_side side;
    uint32_t step;     /* that completed it */
    uint32_t links[3]; /* of the calls that made, posted and completed it */
    bool only_looks;
} receipt;

typedef struct {
    dperf_event made_by;
    comm_view comm;
    uint32_t link;    /* of the call that made it */
    uint32_t receipt; /* while it is active */
    uint32_t state;   /* its part of the rank's */
} open_request;

typedef struct {
    dperf_course *course;
    dperf_map unpaired; /* channel and ordinal -> a message that lacks an end */
    dperf_map meeting_numbers;
    /* Of the rank. */
    uint32_t rank;
    uint32_t state;
    dperf_map event_numbers;
    dperf_map ordinals; /* by channel and direction, and by the members of communicators */
    dperf_map comm_numbers;
    dperf_map request_numbers;
    DPERF_ARRAY(comm_view) comms;
    DPERF_ARRAY(open_request) requests;
    DPERF_ARRAY(receipt) receipts;
} loader;

bool dperf_is_meeting(const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    return dperf_kind_is_collective(kind) || kind == DPERF_KIND_COMM_CREATE || kind == DPERF_KIND_WIN_CREATE ||
           kind == DPERF_KIND_WIN_FENCE || kind == DPERF_KIND_WIN_FREE;
}

static bool is_one_sided(dperf_call_kind kind)
{
    return kind >= DPERF_KIND_PUT && kind <= DPERF_KIND_FETCH;
}

uint32_t dperf_message_links(const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    return (kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_PROBE) || is_one_sided(kind) ? 2
           : kind >= DPERF_KIND_START && kind <= DPERF_KIND_REQUEST_FREE               ? event->request_count
                                                                                       : 0;
}

static comm_view *comm_of(loader *self, uint32_t id)
{
    const uint32_t number = dperf_map_intern(&self->comm_numbers, id, (uint32_t)self->comms.count);
    if (number == self->comms.count) {
        DPERF_PUSH(self->comms, {0});
    }
    return &self->comms.items[number];
}

static open_request *request_of(loader *self, uint32_t id)
{
    const uint32_t number = dperf_map_intern(&self->request_numbers, id, (uint32_t)self->requests.count);
    if (number == self->requests.count) {
        DPERF_PUSH(self->requests, {.link = DPERF_NO_LINK, .receipt = DPERF_NO_LINK});
    }
    return &self->requests.items[number];
}

static uint32_t next_ordinal(loader *self, uint64_t key, bool only_looks)
{
    const uint32_t ordinal = dperf_map_intern(&self->ordinals, key, 0);
    dperf_map_put(&self->ordinals, key, ordinal + !only_looks);
    return ordinal;
}

/* Only the innermost frame counts, so that traces agree whatever their depth of stack. */
static uint64_t hash_site(const dperf_rank_info *info, const dperf_event *event)
{
    const dperf_site *const site = event->site ? &info->sites.items[event->site - 1] : NULL;
    return dperf_hash_mix(site ? dperf_hash_mix(dperf_hash_string(dperf_base_name(site->module)), site->offset) : 0,
                          event->call);
}

static uint32_t event_number(loader *self, const dperf_event *event)
{
    const comm_view *const comm = comm_of(self, event->comm);
    const uint32_t fresh = (uint32_t)self->course->events.count;
    const uint32_t number =
        dperf_map_intern(&self->event_numbers, dperf_hash_bytes(comm->context, event, sizeof *event), fresh);
    if (number == fresh) {
        const uint64_t site = hash_site(dperf_trace_rank(self->course->trace, self->rank), event);
        const int32_t partners[] = {event->send.rank, event->flags & DPERF_ANY_SOURCE ? 0 : event->receive.rank,
                                    event->root, (int32_t)event->comm};
        DPERF_PUSH(self->course->events, {*event, site, dperf_hash_bytes(site, partners, sizeof partners),
                                          comm->members, comm->member_count});
    }
    return number;
}

/* DPERF_NO_LINK for a rank that the communicator lacks. */
static uint32_t world_rank(const loader *self, const comm_view *comm, int32_t rank)
{
    const uint32_t count = comm->members ? comm->member_count - comm->first_peer : self->course->ranks;
    const uint32_t peer = (uint32_t)rank >= count ? DPERF_NO_LINK
                          : comm->members         ? (uint32_t)comm->members[comm->first_peer + (uint32_t)rank]
                                                  : (uint32_t)rank;
    return peer < self->course->ranks ? peer : DPERF_NO_LINK;
}

static uint32_t new_message(dperf_course *course, uint32_t from, uint32_t to, uint64_t bytes)
{
    DPERF_PUSH(course->messages, {from, to, DPERF_NO_LINK, DPERF_NO_LINK, bytes, .bytes = (double)bytes});
    return (uint32_t)course->messages.count - 1;
}

static uint32_t pair_end(loader *self, const comm_view *comm, dperf_side side, bool sends, bool only_looks)
{
    const uint32_t peer = world_rank(self, comm, side.rank);
    if (peer == DPERF_NO_LINK) {
        return DPERF_NO_LINK;
    }
    const uint32_t from = sends ? self->rank : peer;
    const uint32_t to = sends ? peer : self->rank;
    const uint64_t channel =
        dperf_hash_mix(dperf_hash_mix(comm->context, (uint64_t)from << 32 | to), (uint32_t)side.tag);
    const uint64_t key = dperf_hash_mix(channel, next_ordinal(self, channel + sends, only_looks));
    const uint32_t fresh = (uint32_t)self->course->messages.count;
    const uint32_t number = dperf_map_intern(&self->unpaired, key, fresh);
    if (number == fresh) {
        return new_message(self->course, from, to, side.bytes);
    }
    const dperf_course_message *const message = &self->course->messages.items[number];
    if (!only_looks && (sends ? message->received : message->sent) != DPERF_NO_LINK) {
        dperf_map_remove(&self->unpaired, key);
    }
    return number;
}

static uint32_t current_step(const loader *self)
{
    return (uint32_t)self->course->steps.count - 1;
}

static uint32_t send(loader *self, const comm_view *comm, dperf_side side)
{
    const uint32_t number = pair_end(self, comm, side, true, false);
    if (number != DPERF_NO_LINK) {
        self->course->messages.items[number].sent = current_step(self);
        self->course->messages.items[number].recorded_bytes = side.bytes;
        self->course->messages.items[number].bytes = (double)side.bytes;
    }
    return number;
}

static uint32_t post(loader *self, const comm_view *comm, dperf_side side, uint32_t made, uint32_t posted)
{
    DPERF_PUSH(self->receipts, {*comm, side, DPERF_NO_LINK, .links = {made, posted, DPERF_NO_LINK}});
    return (uint32_t)self->receipts.count - 1;
}

static void set_state(loader *self, open_request *request, uint64_t phase)
{
    const dperf_event *const event = &request->made_by;
    const uint32_t traits[] = {event->call, event->site, event->created, (uint32_t)event->send.tag,
                               (uint32_t)event->receive.tag};
    self->state -= request->state;
    request->state = phase ? (uint32_t)dperf_hash_bytes(phase, traits, sizeof traits) : 0;
    self->state += request->state;
}

static void start_persistent(loader *self, open_request *request, uint32_t link)
{
    uint32_t *const links = self->course->links.items;
    const dperf_call_kind kind = dperf_event_kind(&request->made_by);
    if (kind == DPERF_KIND_SEND && (links[link] = send(self, &request->comm, request->made_by.send)) != DPERF_NO_LINK) {
        self->course->messages.items[links[link]].is_persistent = true;
        links[request->link] = links[link];
    } else if (kind == DPERF_KIND_RECEIVE) {
        request->receipt = post(self, &request->comm, request->made_by.receive, request->link + 1, link);
    }
    set_state(self, request, 2);
}

static void name_request(loader *self, dperf_call_kind kind, const dperf_request_ref *named, uint32_t link)
{
    open_request *const request = request_of(self, named->id);
    if (kind == DPERF_KIND_START) {
        start_persistent(self, request, link);
    } else if (kind != DPERF_KIND_CANCEL) {
        if (request->receipt != DPERF_NO_LINK) {
            receipt *const ended = &self->receipts.items[request->receipt];
            ended->side = named->cancelled || named->matched.rank >= 0 ? named->matched : ended->side;
            ended->step = current_step(self);
            ended->links[2] = link;
        }
        request->receipt = DPERF_NO_LINK;
        set_state(self, request,
                  kind == DPERF_KIND_WAIT && dperf_calls[request->made_by.call].mode == DPERF_CALL_PERSISTENT);
    }
}

static void note_point_to_point(loader *self, const dperf_event *event, uint32_t link)
{
    const comm_view comm = *comm_of(self, event->comm);
    const dperf_call_mode mode = dperf_calls[event->call].mode;
    if (mode == DPERF_CALL_PERSISTENT) {
        return;
    }
    self->course->links.items[link] = send(self, &comm, event->send);
    if (event->receive.rank != DPERF_NO_RANK) {
        const uint32_t number = post(self, &comm, event->receive, link + 1, link + 1);
        if (mode == DPERF_CALL_BLOCKING) {
            self->receipts.items[number].step = current_step(self);
            self->receipts.items[number].only_looks = dperf_event_kind(event) == DPERF_KIND_PROBE;
        } else {
            request_of(self, event->created)->receipt = number;
        }
    }
}

static void note_one_sided(loader *self, const dperf_event *event, uint32_t link)
{
    const dperf_side sides[] = {event->send, event->receive};
    for (uint32_t i = 0; i < DPERF_COUNT(sides); i++) {
        const uint32_t target = world_rank(self, comm_of(self, event->comm), sides[i].rank);
        if (target != DPERF_NO_LINK) {
            const uint32_t number = new_message(self->course, self->rank, target, sides[i].bytes);
            self->course->messages.items[number].sent = current_step(self);
            self->course->links.items[link + i] = number;
        }
    }
}

static void create_comm(loader *self, const dperf_event *event)
{
    const bool is_window = dperf_event_kind(event) == DPERF_KIND_WIN_CREATE;
    comm_view comm = is_window ? *comm_of(self, event->comm)
                               : (comm_view){.members = event->members, .member_count = event->member_count};
    comm.first_peer =
        !is_window && (uint32_t)event->root < event->member_count ? (uint32_t)event->root : comm.first_peer;
    self->course->has_two_sides |= comm.first_peer > 0;
    /* The two sides list the members in different orders. */
    for (uint32_t i = 0; !is_window && i < event->member_count; i++) {
        comm.context += dperf_hash_mix(comm.first_peer ? 0 : i, (uint32_t)event->members[i]);
    }
    comm.context = dperf_hash_mix(comm.context, 1 + next_ordinal(self, comm.context, false));
    comm.meetings = 0;
    *comm_of(self, event->created) = comm;
    self->state += (uint32_t)dperf_hash_mix(0, event->created);
}

static uint32_t attend(loader *self, const dperf_event *event)
{
    dperf_course *const course = self->course;
    const dperf_call_kind kind = dperf_event_kind(event);
    if ((kind == DPERF_KIND_COMM_CREATE || kind == DPERF_KIND_WIN_CREATE) && event->created) {
        create_comm(self, event);
    }
    comm_view *const comm =
        comm_of(self, dperf_calls[event->call].trait == DPERF_TRAIT_MEMBERS_ONLY ? event->created : event->comm);
    const uint32_t number = dperf_map_intern(&self->meeting_numbers, dperf_hash_mix(comm->context, comm->meetings++),
                                             (uint32_t)course->meetings.count);
    if (number == course->meetings.count) {
        DPERF_PUSH(course->meetings, {DPERF_NO_LINK, current_step(self), .scale = 1});
    }
    dperf_course_meeting *const meeting = &course->meetings.items[number];
    DPERF_PUSH(course->attendances, {self->rank, current_step(self), meeting->first_member});
    meeting->first_member = (uint32_t)course->attendances.count - 1;
    meeting->bytes += (double)dperf_event_bytes_sent(event);
    return number;
}

static void load_step(loader *self, const dperf_step *step)
{
    dperf_course *const course = self->course;
    const dperf_event *const event = &step->event;
    const dperf_call_kind kind = dperf_event_kind(event);
    const uint32_t link = (uint32_t)course->links.count;
    const double skipped_ns = dperf_skipped_ns(dperf_trace_rank(course->trace, self->rank), &step->timing);
    DPERF_PUSH(course->steps,
               {event_number(self, event), link, self->state, (float)((double)step->timing.compute_ns + skipped_ns),
                (float)step->timing.off_core_ns, dperf_keeps_measured_time(event) ? (float)step->timing.call_ns : 0});
    for (uint32_t i = 0; i < dperf_message_links(event); i++) {
        DPERF_PUSH(course->links, DPERF_NO_LINK);
    }
    if (dperf_calls[event->call].mode != DPERF_CALL_BLOCKING && kind != DPERF_KIND_COMM_CREATE) {
        open_request *const request = request_of(self, event->created);
        *request = (open_request){*event, *comm_of(self, event->comm), link, DPERF_NO_LINK, request->state};
        set_state(self, request, 1);
    }
    if (dperf_is_meeting(event)) {
        const uint32_t meeting = attend(self, event);
        DPERF_PUSH(course->links, meeting);
    } else if (kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_PROBE) {
        note_point_to_point(self, event, link);
    } else if (is_one_sided(kind)) {
        note_one_sided(self, event, link);
    } else {
        for (uint32_t i = 0; i < dperf_message_links(event); i++) {
            name_request(self, kind, &event->requests[i], link + i);
        }
    }
    if (kind == DPERF_KIND_COMM_FREE || kind == DPERF_KIND_WIN_FREE) {
        self->state -= (uint32_t)dperf_hash_mix(0, event->comm);
    }
}

static void match_receipts(loader *self)
{
    DPERF_EACH (posted, self->receipts) {
        const uint32_t number = pair_end(self, &posted->comm, posted->side, false, posted->only_looks);
        for (size_t i = 0; i < DPERF_COUNT(posted->links); i++) {
            if (posted->links[i] != DPERF_NO_LINK) {
                self->course->links.items[posted->links[i]] = number;
            }
        }
        if (number != DPERF_NO_LINK && !posted->only_looks) {
            self->course->messages.items[number].received = posted->step;
        }
    }
}

static void load_rank(loader *self, uint32_t rank)
{
    *self = (loader){self->course, self->unpaired, self->meeting_numbers, .rank = rank};
    static const int32_t nobody = DPERF_NO_RANK; /* messages that stay within a rank link nothing */
    *comm_of(self, DPERF_COMM_SELF) = (comm_view){.context = rank + 1, .members = &nobody, .member_count = 1};
    dperf_cursor *const cursor = dperf_cursor_open(self->course->trace, rank);
    for (const dperf_step *step; (step = dperf_cursor_next(cursor));) {
        load_step(self, step);
    }
    dperf_cursor_close(cursor);
    match_receipts(self);
    dperf_map_free(&self->event_numbers);
    dperf_map_free(&self->ordinals);
    dperf_map_free(&self->comm_numbers);
    dperf_map_free(&self->request_numbers);
    free(self->comms.items);
    free(self->requests.items);
    free(self->receipts.items);
}

dperf_course dperf_course_load(const dperf_trace *trace)
{
    dperf_course course = {.trace = trace, .ranks = dperf_trace_run(trace)->ranks};
    course.starts = dperf_alloc(course.ranks + 1, sizeof *course.starts);
    loader self = {.course = &course};
    for (uint32_t rank = 0; rank < course.ranks; rank++) {
        load_rank(&self, rank);
        course.starts[rank + 1] = (uint32_t)course.steps.count;
    }
    dperf_map_free(&self.unpaired);
    dperf_map_free(&self.meeting_numbers);
    return course;
}

void dperf_course_free(dperf_course *course)
{
    free(course->starts);
    free(course->events.items);
    free(course->steps.items);
    free(course->links.items);
    free(course->messages.items);
    free(course->meetings.items);
    free(course->attendances.items);
    *course = (dperf_course){0};
}

void dperf_each_transfer(const dperf_course *course, uint32_t begin, uint32_t end, dperf_transfer_visitor *visit,
                         void *context)
{
    for (uint32_t step = begin; step < end; step++) {
        const dperf_course_event *const call = dperf_event_at(course, step);
        const uint32_t *const links = dperf_links_at(course, step);
        if (dperf_is_meeting(&call->event) && course->meetings.items[*links].step == step) {
            dperf_course_meeting *const meeting = &course->meetings.items[*links];
            visit(context, &(dperf_begun_transfer){call->site, meeting->bytes * meeting->scale, NULL, meeting});
        }
        for (uint32_t i = 0; i < dperf_message_links(&call->event); i++) {
            dperf_course_message *const message = links[i] == DPERF_NO_LINK ? NULL : &course->messages.items[links[i]];
            if (message && message->sent == step && (i != 1 || links[0] != links[1])) {
                visit(context, &(dperf_begun_transfer){call->site, message->bytes, message, NULL});
            }
        }
    }
}

void dperf_scale_transfer(const dperf_begun_transfer *transfer, double factor)
{
    *(transfer->message ? &transfer->message->bytes : &transfer->meeting->scale) *= factor;
}

char *dperf_step_name(const dperf_course *course, uint32_t step)
{
    uint32_t rank = 0;
    while (course->starts[rank + 1] <= step) {
        rank++;
    }
    const dperf_event *const event = &dperf_event_at(course, step)->event;
    dperf_sites sites = dperf_sites_new(1);
    const uint32_t place = dperf_sites_place(&sites, dperf_trace_rank(course->trace, rank), event->site);
    char *const name = dperf_call_at_place(&sites, event->call, place);
    dperf_sites_free(&sites);
    return name;
}
