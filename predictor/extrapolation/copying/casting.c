#include "predictor/extrapolation/copying/casting.h"

#include <math.h>

/* The messages that all ranks send the same way at the same point of the script. */
typedef struct {
    double bytes;
    double copies;
    uint64_t sizes; /* all of them, or-ed together */
    int32_t tag;
} lane;

struct dperf_casting {
    dperf_course *course;
    dperf_lattice lender;
    dperf_lattice borrower;
    uint32_t *players;
    int32_t *world;
    uint32_t *lane_of_message; /* 1 + its number, or 0 */
    bool *is_looped;           /* each step */
    DPERF_ARRAY(lane) lanes;
    dperf_map ends;      /* a lane, a recorded rank, and whether it sends or receives there */
    dperf_map comm_axes; /* by the address of the members; 0 for a communicator that is no slice, otherwise 1 + axes */
    double left_out;
    uint32_t left_out_step;
};

static uint64_t end_key(uint32_t lane_number, uint32_t rank, bool sends)
{
    return (uint64_t)lane_number << 32 | (uint64_t)rank << 1 | sends;
}

typedef struct {
    dperf_casting *casting;
    const double *copies; /* of each recorded rank */
    dperf_map ordinals;
    dperf_map numbers;
} lane_finder;

static void join_lane(void *context, const dperf_begun_transfer *transfer)
{
    lane_finder *const self = context;
    dperf_casting *const casting = self->casting;
    const dperf_course_message *const message = transfer->message;
    uint32_t *const own = message ? &casting->lane_of_message[message - casting->course->messages.items] : NULL;
    dperf_spot offset;
    if (!own || *own || message->received == DPERF_NO_LINK || message->is_persistent ||
        !dperf_offset_between(&casting->lender, message->from, message->to, &offset)) {
        return;
    }
    const uint32_t ordinal = dperf_count_up(&self->ordinals, (uint64_t)message->from << 32 | message->to);
    *own = dperf_map_intern(&self->numbers, dperf_hash_bytes(ordinal, &offset, sizeof offset),
                            (uint32_t)casting->lanes.count + 1);
    if (*own > casting->lanes.count) {
        DPERF_PUSH(casting->lanes, {.tag = dperf_event_at(casting->course, message->sent)->event.send.tag});
    }
    lane *const joined = &casting->lanes.items[*own - 1];
    joined->bytes += self->copies[message->from] * message->bytes;
    joined->copies += self->copies[message->from];
    joined->sizes |= message->recorded_bytes;
    dperf_map_put(&casting->ends, end_key(*own, message->from, true), 1);
    dperf_map_put(&casting->ends, end_key(*own, message->to, false), 1);
}

static void find_lanes(dperf_casting *self, const dperf_script *script)
{
    dperf_course *const course = self->course;
    double *const copies = dperf_alloc(course->ranks, sizeof *copies);
    for (uint32_t rank = 0; rank < dperf_lattice_ranks(&self->borrower); rank++) {
        copies[self->players[rank]]++;
    }
    DPERF_EACH (passage, script->passages) {
        lane_finder finder = {self, .copies = copies};
        dperf_each_transfer_in(course, passage->model, join_lane, &finder);
        dperf_map_free(&finder.ordinals);
        dperf_map_free(&finder.numbers);
        for (uint32_t rank = 0; passage->is_in_loop && rank < course->ranks; rank++) {
            for (uint32_t step = passage->model.begin[rank]; step < passage->model.end[rank]; step++) {
                self->is_looped[step] = true;
            }
        }
    }
    for (size_t i = 0; i < course->messages.count; i++) {
        const lane *const own = self->lane_of_message[i] ? &self->lanes.items[self->lane_of_message[i] - 1] : NULL;
        if (own && own->copies > 0) {
            course->messages.items[i].bytes = (double)dperf_whole_size(own->bytes / own->copies, own->sizes);
        }
    }
    free(copies);
}

dperf_casting *dperf_casting_new(const dperf_script *script, const dperf_lattice *lender, const dperf_lattice *borrower)
{
    const uint32_t ranks = dperf_lattice_ranks(borrower);
    dperf_casting *const self = dperf_alloc(1, sizeof *self);
    *self = (dperf_casting){script->course,
                            *lender,
                            *borrower,
                            dperf_alloc(ranks, sizeof(uint32_t)),
                            dperf_alloc(ranks, sizeof(int32_t)),
                            dperf_alloc(script->course->messages.count, sizeof(uint32_t)),
                            .is_looped = dperf_alloc(script->course->steps.count, sizeof(bool))};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        self->players[rank] = dperf_rank_in_same_place(lender, borrower, rank);
        self->world[rank] = (int32_t)rank;
    }
    find_lanes(self, script);
    return self;
}

void dperf_casting_free(dperf_casting *casting)
{
    if (casting) {
        free(casting->players);
        free(casting->world);
        free(casting->lane_of_message);
        free(casting->is_looped);
        free(casting->lanes.items);
        dperf_map_free(&casting->ends);
        dperf_map_free(&casting->comm_axes);
        free(casting);
    }
}

/* One call of one rank of the large grid. */
typedef struct {
    dperf_casting *casting;
    uint32_t rank;
    uint32_t step;
    const char *fault; /* what the call does that cannot be copied */
} scene;

static uint32_t axes_of(scene *self, const int32_t *members, uint32_t count)
{
    const uint32_t *known = dperf_map_find(&self->casting->comm_axes, (uintptr_t)members);
    if (!known) {
        uint32_t axes = 0;
        const bool is_slice = dperf_axes_of_members(&self->casting->lender, members, count, &axes);
        dperf_map_put(&self->casting->comm_axes, (uintptr_t)members, is_slice ? 1 + axes : 0);
        known = dperf_map_find(&self->casting->comm_axes, (uintptr_t)members);
    }
    self->fault = *known ? self->fault : "has a communicator that is no line or plane of the grid";
    return *known ? *known - 1 : 0;
}

static uint32_t slice_size(const dperf_lattice *lattice, uint32_t axes)
{
    uint32_t size = 1;
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        size *= axes >> axis & 1 ? lattice->shape.extents[axis] : 1;
    }
    return size;
}

/* The number that a rank of the world has in its slice, and the reverse, in the slice of `member`. */
static int32_t number_in_slice(const dperf_lattice *lattice, uint32_t axes, uint32_t rank)
{
    const dperf_spot spot = dperf_spot_of(lattice, rank);
    int32_t number = 0;
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        number = axes >> axis & 1 ? number * (int32_t)lattice->shape.extents[axis] + spot.along[axis] : number;
    }
    return slice_size(lattice, axes) == dperf_lattice_ranks(lattice) ? (int32_t)rank : number;
}

static uint32_t rank_in_slice(const dperf_lattice *lattice, uint32_t axes, uint32_t member, uint32_t number)
{
    if (slice_size(lattice, axes) == dperf_lattice_ranks(lattice)) {
        return number;
    }
    dperf_spot spot = dperf_spot_of(lattice, member);
    for (uint32_t axis = DPERF_MOST_AXES; axis-- > 0;) {
        if (axes >> axis & 1) {
            spot.along[axis] = (int32_t)(number % lattice->shape.extents[axis]);
            number /= lattice->shape.extents[axis];
        }
    }
    return dperf_rank_at_spot(lattice, spot);
}

/* The rank that lies as the recorded partner did, or DPERF_NO_LINK if that was no neighbour. */
static uint32_t neighbour_like(const scene *self, uint32_t recorded)
{
    const dperf_casting *const casting = self->casting;
    dperf_spot offset;
    return dperf_offset_between(&casting->lender, casting->players[self->rank], recorded, &offset)
               ? dperf_neighbour_of(&casting->borrower, self->rank, offset)
               : DPERF_NO_LINK;
}

/* For a partner that no message links. */
static int32_t adapt_partner(scene *self, uint32_t axes, int32_t partner)
{
    const dperf_casting *const casting = self->casting;
    if (partner < 0 || axes == 0) {
        return partner;
    }
    const uint32_t peer =
        neighbour_like(self, rank_in_slice(&casting->lender, axes, casting->players[self->rank], (uint32_t)partner));
    self->fault = peer == DPERF_NO_LINK ? "has a partner that is no neighbour on the grid" : self->fault;
    return peer == DPERF_NO_LINK ? DPERF_NO_RANK : number_in_slice(&casting->borrower, axes, peer);
}

static void adapt_side(scene *self, uint32_t link, bool sends, dperf_side *side)
{
    dperf_casting *const casting = self->casting;
    const dperf_course_message *const message = &casting->course->messages.items[link];
    const bool is_one_sided = message->received == DPERF_NO_LINK && message->sent == self->step;
    const uint32_t peer = neighbour_like(self, sends || is_one_sided ? message->to : message->from);
    const uint32_t own = casting->lane_of_message[link];
    if (peer == DPERF_NO_LINK ||
        (own && !dperf_map_find(&casting->ends, end_key(own, casting->players[peer], !sends)))) {
        if (casting->is_looped[self->step] || message->is_persistent) {
            self->fault = peer == DPERF_NO_LINK
                              ? "has a partner that is no neighbour on the grid"
                              : "is made by some ranks and not by others in the same place of the grid";
        }
        casting->left_out += sends;
        casting->left_out_step = sends ? self->step : casting->left_out_step;
        *side = (dperf_side){.rank = DPERF_NO_RANK};
        return;
    }
    const dperf_course_event *const call =
        dperf_event_at(casting->course, message->sent != DPERF_NO_LINK ? message->sent : self->step);
    side->rank = side->rank < 0
                     ? side->rank
                     : number_in_slice(&casting->borrower, axes_of(self, call->members, call->member_count), peer);
    side->tag = own && side->tag != DPERF_ANY_TAG ? casting->lanes.items[own - 1].tag : side->tag;
}

static void adapt_sides(scene *self, uint32_t axes, dperf_event *event)
{
    const uint32_t *const links = dperf_links_at(self->casting->course, self->step);
    dperf_side *const sides[] = {&event->send, &event->receive};
    for (uint32_t i = 0; i < DPERF_COUNT(sides); i++) {
        if (dperf_message_links(event) && links[i] != DPERF_NO_LINK) {
            adapt_side(self, links[i], i == 0, sides[i]);
        } else {
            sides[i]->rank = adapt_partner(self, axes, sides[i]->rank);
        }
    }
    event->flags &=
        event->receive.rank == DPERF_NO_RANK ? ~(uint32_t)(DPERF_ANY_SOURCE | DPERF_ANY_TAGGED) : UINT32_MAX;
}

/* Only one rank may copy the root, so that must lie at an edge of every axis that grows. */
static int32_t adapt_root(scene *self, uint32_t axes, int32_t root)
{
    const dperf_casting *const casting = self->casting;
    dperf_spot spot = dperf_spot_of(
        &casting->lender, rank_in_slice(&casting->lender, axes, casting->players[self->rank], (uint32_t)root));
    for (uint32_t axis = 0; axis < DPERF_MOST_AXES; axis++) {
        const int32_t small = (int32_t)casting->lender.shape.extents[axis];
        const int32_t large = (int32_t)casting->borrower.shape.extents[axis];
        if (axes >> axis & 1 && small != large && spot.along[axis] > 0) {
            self->fault = spot.along[axis] + 1 < small ? "has a root inside the grid" : self->fault;
            spot.along[axis] = large - 1;
        }
    }
    return number_in_slice(&casting->borrower, axes, dperf_rank_at_spot(&casting->borrower, spot));
}

static void adapt_list(const scene *self, uint32_t axes, const uint64_t **sizes, uint32_t *count, dperf_props *props)
{
    const dperf_casting *const casting = self->casting;
    const uint32_t size = *count ? slice_size(&casting->borrower, axes) : 0;
    uint64_t *const list = dperf_prop(props, size, sizeof *list);
    for (uint32_t i = 0; i < size; i++) {
        const uint32_t player = casting->players[rank_in_slice(&casting->borrower, axes, self->rank, i)];
        list[i] = (*sizes)[(uint32_t)number_in_slice(&casting->lender, axes, player) % *count];
    }
    *sizes = list;
    *count = size;
}

static void adapt_members(scene *self, uint32_t axes, dperf_event *event, dperf_props *props)
{
    const dperf_casting *const casting = self->casting;
    const bool makes_comm = dperf_event_kind(event) == DPERF_KIND_COMM_CREATE;
    axes = makes_comm ? axes_of(self, event->members, event->member_count) : axes;
    const uint32_t count = makes_comm ? slice_size(&casting->borrower, axes) : event->member_count;
    const bool is_world = makes_comm && count == dperf_lattice_ranks(&casting->borrower);
    int32_t *const members = is_world ? casting->world : dperf_prop(props, count, sizeof *members);
    for (uint32_t i = 0; !is_world && i < count; i++) {
        members[i] = makes_comm ? (int32_t)rank_in_slice(&casting->borrower, axes, self->rank, i)
                                : adapt_partner(self, axes, event->members[i]);
    }
    event->members = members;
    event->member_count = count;
}

static void adapt_collective(scene *self, uint32_t axes, dperf_event *event, dperf_props *props)
{
    if (dperf_event_kind(event) == DPERF_KIND_ALLTOALL && event->send_size_count &&
        self->casting->is_looped[self->step]) {
        self->fault = "has a size for each pair of ranks";
    }
    event->root = event->root >= 0 ? adapt_root(self, axes, event->root) : event->root;
    event->fan_out = event->fan_out ? slice_size(&self->casting->borrower, axes) : 0;
    adapt_list(self, axes, &event->send_sizes, &event->send_size_count, props);
    adapt_list(self, axes, &event->receive_sizes, &event->receive_size_count, props);
}

static bool adapt(void *context, uint32_t rank, uint32_t step, dperf_event *event, dperf_props *props,
                  dperf_error *error)
{
    scene self = {context, rank, step, NULL};
    const dperf_course *const course = self.casting->course;
    const dperf_course_event *const call = dperf_event_at(course, step);
    const dperf_call_kind kind = dperf_event_kind(event);
    const uint32_t axes = axes_of(&self, call->members, call->member_count);
    if (kind >= DPERF_KIND_START && kind <= DPERF_KIND_REQUEST_FREE) {
        for (uint32_t i = 0; i < event->request_count; i++) {
            const uint32_t link = dperf_links_at(course, step)[i];
            if (link != DPERF_NO_LINK && event->requests[i].matched.rank >= 0) {
                adapt_side(&self, link, false, (dperf_side *)&event->requests[i].matched);
            }
        }
    } else if (event->member_count > 0) {
        adapt_members(&self, axes, event, props);
    } else if (dperf_kind_is_collective(kind)) {
        adapt_collective(&self, axes, event, props);
    } else if (kind != DPERF_KIND_MARK) {
        adapt_sides(&self, axes, event);
    }
    if (self.fault) {
        char *const name = dperf_step_name(course, step);
        dperf_fail(error, "%s %s", name, self.fault);
        free(name);
    }
    return !self.fault;
}

dperf_cast dperf_cast_of(dperf_casting *casting)
{
    return (dperf_cast){dperf_lattice_ranks(&casting->borrower), casting->players, adapt, casting};
}

double dperf_messages_left_out(const dperf_casting *casting, uint32_t *step)
{
    *step = casting->left_out_step;
    return casting->left_out;
}
