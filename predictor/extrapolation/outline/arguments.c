#include "predictor/extrapolation/outline/arguments.h"

#include "predictor/extrapolation/requests.h"

#include <math.h>

/* What it adds to an outline's length when a tag or the order of requests has no formula. */
static const double LOOSE_BITS = 200;
/* Past this, a formula for something that need not have one is more likely chance than rule. */
static const double LONGEST_OPTIONAL = 150;
static const double PLAIN_BITS = 12;
/* With more empty blocks than this, the sizes of a collective say who talks to whom. */
static const double SPARSE = 0.25;

typedef enum {
    FLAGS,
    COMM,
    ROOT,
    DESTINATION,
    SEND_TAG,
    SEND_BYTES,
    SOURCE,
    RECEIVE_TAG,
    RECEIVE_BYTES,
    BLOCK,
    /* Lists. */
    SEND_SIZES,
    RECEIVE_SIZES,
    MEMBERS,
    REQUESTS
} argument;

typedef struct {
    dperf_learner *learner;
    const dperf_stretches *visits;
    uint32_t site;
    const dperf_call_info *info;
    dperf_variables known;
    dperf_samples samples;
    bool keeps_edges; /* among the samples: the empty blocks for neighbours that a rank lacks */
    double bits;
    double most_bits;
} pupil;

static uint32_t length_of(argument which, const dperf_event *event, const dperf_recorded_step *step)
{
    return which == SEND_SIZES      ? event->send_size_count
           : which == RECEIVE_SIZES ? event->receive_size_count
           : which == MEMBERS       ? event->member_count
                                    : step->request_count;
}

static int64_t item_of(argument which, const dperf_recording *recording, size_t step, uint32_t item)
{
    const dperf_event *const event = dperf_recorded_event(recording, step);
    switch (which) {
    case SEND_SIZES:
        return (int64_t)event->send_sizes[item];
    case RECEIVE_SIZES:
        return (int64_t)event->receive_sizes[item];
    case MEMBERS:
        return event->members[item];
    default:
        return recording->positions.items[recording->steps.items[step].first_position + item];
    }
}

/* Of a list, this is its length. False when the event does not have the argument. */
static bool value_of(argument which, const dperf_event *event, const dperf_recorded_step *step, dperf_sample *sample)
{
    const dperf_side side = which >= SOURCE ? dperf_posted_receive(event) : event->send;
    const bool is_of_side = which >= DESTINATION && which <= RECEIVE_BYTES;
    const uint32_t derived_flags = DPERF_ANY_SOURCE | DPERF_ANY_TAGGED;
    const uint64_t block = event->send.bytes > event->receive.bytes ? event->send.bytes : event->receive.bytes;
    const int64_t values[] = {[FLAGS] =
                                  (event->flags & ~derived_flags) | (step->is_cancelled ? DPERF_TO_BE_CANCELLED : 0),
                              [COMM] = event->comm,
                              [ROOT] = event->root,
                              [DESTINATION] = side.rank,
                              [SEND_TAG] = side.tag,
                              [SEND_BYTES] = (int64_t)side.bytes,
                              [SOURCE] = side.rank,
                              [RECEIVE_TAG] = side.tag,
                              [RECEIVE_BYTES] = (int64_t)side.bytes,
                              [BLOCK] = (int64_t)block};
    sample->value = which < SEND_SIZES ? values[which] : length_of(which, event, step);
    sample->peer = is_of_side ? side.rank : event->root;
    return !is_of_side || which == DESTINATION || which == SOURCE || side.rank != DPERF_NO_RANK ||
           dperf_calls[event->call].kind == DPERF_KIND_MARK;
}

static int32_t neighbour_of(const dperf_event *event, argument which, uint32_t item)
{
    const size_t position = (size_t)item + (which == SEND_SIZES ? event->receive_size_count : 0);
    return position < event->member_count ? event->members[position] : DPERF_NO_RANK;
}

static void gather(pupil *self, argument which, bool takes_items)
{
    self->samples.count = 0;
    DPERF_EACH (visit, *self->visits) {
        const dperf_recording *const recording = &self->learner->study->recordings.items[visit->run];
        dperf_sample sample = {.stretch = visit};
        if (!value_of(which, dperf_recorded_event(recording, visit->begin), &recording->steps.items[visit->begin],
                      &sample)) {
            continue;
        }
        if (!takes_items) {
            DPERF_PUSH(self->samples, sample);
            continue;
        }
        for (sample.items = (uint32_t)sample.value; sample.item < sample.items; sample.item++) {
            sample.value = item_of(which, recording, visit->begin, sample.item);
            const bool is_of_neighbour = self->info->kind == DPERF_KIND_NEIGHBOR && which != MEMBERS;
            if (is_of_neighbour) {
                sample.peer = neighbour_of(dperf_recorded_event(recording, visit->begin), which, sample.item);
            }
            if (!is_of_neighbour || sample.peer >= 0 || self->keeps_edges) {
                DPERF_PUSH(self->samples, sample);
            }
        }
    }
    self->learner->effort += self->samples.count / 4;
}

static bool has_failed(const pupil *self)
{
    return !(self->bits < self->most_bits);
}

static void fail(pupil *self, const char *what)
{
    if (self->most_bits == INFINITY && !has_failed(self)) {
        dperf_learner_note(self->learner, self->site, what);
    }
    self->bits = INFINITY;
}

static dperf_formula attempt(pupil *self, dperf_lesson lesson, const dperf_samples *samples)
{
    lesson.known |= self->known;
    lesson.most_bits = fmin(lesson.most_bits, self->most_bits - self->bits);
    return has_failed(self) ? (dperf_formula){0} : dperf_learn(self->learner, &lesson, samples);
}

/* For the samples at hand; NULL without any. If `what` is NULL, the formula is optional. */
static const dperf_expression *learn(pupil *self, dperf_role role, dperf_variables known, const char *what)
{
    if (self->samples.count == 0) {
        return NULL;
    }
    const dperf_lesson lesson = {.role = role, .known = known, .most_bits = what ? INFINITY : LONGEST_OPTIONAL};
    const dperf_formula found = attempt(self, lesson, &self->samples);
    self->bits += found.expression ? found.bits : LOOSE_BITS;
    if (!found.expression && what) {
        self->bits -= LOOSE_BITS;
        fail(self, what);
    }
    return found.expression;
}

static dperf_rank_axis axis_of(dperf_expressions *pool, uint32_t position, uint32_t extent)
{
    return (dperf_rank_axis){dperf_variable(pool, position), dperf_variable(pool, extent)};
}

static dperf_formula learn_on_grid(pupil *self)
{
    dperf_learner *const learner = self->learner;
    const dperf_expression *coordinates[DPERF_MOST_AXES] = {0};
    dperf_samples along = {0};
    double bits = 0;
    for (uint32_t axis = 0; axis < learner->grid.axes && bits < INFINITY; axis++) {
        along.count = 0;
        DPERF_EACH (sample, self->samples) {
            const int64_t *const extents = &learner->situations[sample->stretch->run].of[DPERF_VAR_EXTENT];
            const int64_t stride = axis == 0 ? extents[1] * extents[2] : axis == 1 ? extents[2] : 1;
            DPERF_PUSH(along, *sample);
            along.items[along.count - 1].value = sample->value / stride % extents[axis];
        }
        const dperf_lesson lesson = {.role = DPERF_ROLE_POSITION,
                                     .axis =
                                         axis_of(learner->pool, DPERF_VAR_COORDINATE + axis, DPERF_VAR_EXTENT + axis),
                                     .most_bits = self->most_bits - self->bits - bits};
        const dperf_formula found = attempt(self, lesson, &along);
        coordinates[axis] = found.expression;
        bits += found.expression ? found.bits : INFINITY;
    }
    free(along.items);
    return bits < INFINITY ? (dperf_formula){dperf_ternary(learner->pool, DPERF_OP_GRID, coordinates[0], coordinates[1],
                                                           coordinates[2]),
                                             bits}
                           : (dperf_formula){0};
}

/* The samples are real ranks, of the world or else of the call's communicator. */
static dperf_formula learn_rank(pupil *self, bool is_of_world)
{
    dperf_expressions *const pool = self->learner->pool;
    dperf_lesson lesson = {.role = DPERF_ROLE_POSITION,
                           .axis = is_of_world ? axis_of(pool, DPERF_VAR_RANK, DPERF_VAR_RANKS)
                                               : axis_of(pool, DPERF_VAR_COMM_RANK, DPERF_VAR_COMM_SIZE),
                           .known = DPERF_VARIABLE(DPERF_VAR_SENDER),
                           .most_bits = INFINITY};
    const dperf_formula on_grid =
        is_of_world && self->learner->grid.axes > 1 ? learn_on_grid(self) : (dperf_formula){0};
    /* A row and a column of a square grid look alike in ranks, and only coordinates keep them apart. */
    const bool is_plain = on_grid.expression && on_grid.expression->uses && on_grid.bits < PLAIN_BITS &&
                          on_grid.expression->uses & DPERF_VARIABLES(DPERF_VAR_COORDINATE, DPERF_MOST_AXES);
    lesson.most_bits = on_grid.expression ? fmin(on_grid.bits + 0.01, PLAIN_BITS) : INFINITY;
    const dperf_formula in_line = is_plain ? (dperf_formula){0} : attempt(self, lesson, &self->samples);
    return in_line.expression ? in_line : on_grid;
}

static dperf_partner_rule learn_partner(pupil *self, argument which, const char *what)
{
    dperf_partner_rule rule = {0};
    gather(self, which, which == MEMBERS);
    DPERF_EACH (sample, self->samples) {
        sample->value = sample->value < 0 ? sample->value : 0;
    }
    rule.special = learn(self, DPERF_ROLE_CHOICE, 0, what);
    gather(self, which, which == MEMBERS);
    size_t real = 0;
    DPERF_EACH (sample, self->samples) {
        self->samples.items[real] = *sample;
        real += sample->value >= 0;
    }
    self->samples.count = real;
    if (real > 0) {
        const dperf_formula found = learn_rank(self, !self->known || self->info->kind == DPERF_KIND_COMM_CREATE);
        rule.rank = found.expression;
        self->bits += found.bits;
        if (!found.expression) {
            fail(self, what);
        }
    }
    return rule;
}

static bool is_sparse(const dperf_samples *samples)
{
    size_t empty = 0;
    DPERF_EACH (sample, *samples) {
        empty += sample->items > 0 && sample->value == 0;
    }
    return (double)empty > SPARSE * (double)samples->count;
}

static dperf_amount learn_size(pupil *self, argument which)
{
    dperf_amount size = {0};
    gather(self, which, which >= SEND_SIZES);
    if (self->samples.count == 0 || has_failed(self)) {
        return size;
    }
    const dperf_lesson lesson = {
        .role = DPERF_ROLE_SIZE, .known = DPERF_VARIABLE(DPERF_VAR_PEER), .most_bits = DPERF_HISTORY_BITS};
    const dperf_formula found = attempt(self, lesson, &self->samples);
    size.formula = found.expression;
    if (!found.expression && self->info->kind == DPERF_KIND_NEIGHBOR) {
        self->keeps_edges = true;
        gather(self, which, true);
        self->keeps_edges = false;
    }
    if (!found.expression && self->learner->study->design.varies[0] && is_sparse(&self->samples)) {
        fail(self, "the set of ranks that exchange data in");
    } else if (!found.expression && (self->bits + DPERF_HISTORY_BITS >= self->most_bits ||
                                     !(size.history = dperf_learn_history(self->learner, &self->samples)))) {
        fail(self, "the size of");
    }
    self->bits += found.expression ? found.bits : DPERF_HISTORY_BITS;
    return size;
}

/* Settles the index of the list's items, if the length is settled. */
static const dperf_expression *learn_length(pupil *self, argument which, const char *what)
{
    dperf_learner *const learner = self->learner;
    gather(self, which, false);
    const dperf_variables known = which == REQUESTS ? DPERF_VAR_OPEN : DPERF_VAR_PEER;
    const dperf_expression *const length = learn(self, DPERF_ROLE_LABEL, DPERF_VARIABLE(known), what);
    const dperf_variables index = DPERF_VARIABLE(DPERF_VAR_INDEX + learner->depth);
    learner->settled =
        length && !(length->value_uses & ~learner->settled) ? learner->settled | index : learner->settled & ~index;
    return length;
}

static dperf_sizes_rule learn_sizes(pupil *self, argument which)
{
    const dperf_expression *const length = learn_length(self, which, "the number of blocks in");
    return (dperf_sizes_rule){length, learn_size(self, which)};
}

/* On square grids a row is as long as a column. The members tell which of the two it is. */
static void learn_members(pupil *self, dperf_call_rule *rule)
{
    dperf_expressions *const pool = self->learner->pool;
    rule->member_count = learn_length(self, MEMBERS, "the number of members in");
    rule->member = learn_partner(self, MEMBERS, "the choice of members in");
    const dperf_expression *const member = rule->member.rank;
    if (has_failed(self) || !member || member->operation != DPERF_OP_GRID) {
        return;
    }
    const dperf_expression *const coordinates[] = {member->a, member->b, member->c};
    const dperf_expression *length = NULL;
    for (uint32_t axis = 0; axis < self->learner->grid.axes; axis++) {
        if (coordinates[axis]->uses & DPERF_VARIABLE(DPERF_VAR_INDEX + self->learner->depth)) {
            const dperf_expression *const extent = dperf_variable(pool, DPERF_VAR_EXTENT + axis);
            length = length ? dperf_binary(pool, DPERF_OP_MULTIPLY, length, extent) : extent;
        }
    }
    gather(self, MEMBERS, false);
    DPERF_EACH (sample, self->samples) {
        length =
            length && dperf_expression_value(length, &self->learner->situations[sample->stretch->run]) == sample->value
                ? length
                : NULL;
    }
    rule->member_count = length ? length : rule->member_count;
}

static void learn_requests(pupil *self, dperf_call call, dperf_call_rule *rule)
{
    rule->request_count = learn_length(self, REQUESTS, "the number of requests in");
    bool takes_all = true;
    DPERF_EACH (visit, *self->visits) {
        const dperf_recorded_step *const step = &dperf_stretch_steps(self->learner, visit)[visit->begin];
        takes_all &= step->request_count == step->open_requests;
        rule->takes_receives |= step->took_receive;
        rule->takes_others |= step->took_other;
    }
    if (takes_all) {
        rule->request_count = dperf_variable(self->learner->pool, DPERF_VAR_OPEN);
    } else if (!dperf_takes_any_request(call)) {
        gather(self, REQUESTS, true);
        const bool is_poll = self->info->trait == DPERF_TRAIT_POLL;
        rule->request_position =
            learn(self, DPERF_ROLE_LABEL, DPERF_VARIABLE(DPERF_VAR_OPEN), is_poll ? NULL : "the choice of requests in");
    }
}

static const dperf_expression *learn_tag(pupil *self, argument which)
{
    gather(self, which, false);
    const dperf_lesson lesson = {.role = DPERF_ROLE_LABEL,
                                 .known = DPERF_VARIABLE(DPERF_VAR_PEER),
                                 .most_bits = self->learner->study->recordings.items[0].depends_on_arrival
                                                  ? LONGEST_OPTIONAL
                                                  : DPERF_HISTORY_BITS};
    const dperf_formula found = self->samples.count ? attempt(self, lesson, &self->samples) : (dperf_formula){0};
    self->bits += found.expression || !self->samples.count ? found.bits : lesson.most_bits;
    return found.expression;
}

static void learn_send(pupil *self, dperf_call_rule *rule)
{
    rule->send.partner = learn_partner(self, DESTINATION, "the destination of");
    rule->send.tag = learn_tag(self, SEND_TAG);
    rule->send.bytes = learn_size(self, SEND_BYTES);
}

static void learn_receive(pupil *self, dperf_call_rule *rule)
{
    rule->receive.partner = learn_partner(self, SOURCE, "the source of");
    rule->receive.tag = learn_tag(self, RECEIVE_TAG);
    bool has_room_left = false;
    DPERF_EACH (visit, *self->visits) {
        has_room_left |= dperf_stretch_steps(self->learner, visit)[visit->begin].has_room_left;
    }
    if (self->info->mode == DPERF_CALL_PERSISTENT || self->info->kind > DPERF_KIND_PROBE) {
        rule->receive.bytes = learn_size(self, RECEIVE_BYTES);
    } else if (has_room_left) {
        gather(self, RECEIVE_BYTES, false);
        rule->receive.bytes.formula = learn(self, DPERF_ROLE_SIZE, DPERF_VARIABLE(DPERF_VAR_PEER), NULL);
    }
}

static void learn_collective(pupil *self, dperf_call_rule *rule)
{
    const dperf_call_kind kind = self->info->kind;
    const bool is_vector = self->info->trait == DPERF_TRAIT_VECTOR || kind == DPERF_KIND_NEIGHBOR;
    rule->root = learn_partner(self, ROOT, "the root of");
    if (!is_vector || kind == DPERF_KIND_GATHER || kind == DPERF_KIND_SCATTER) {
        rule->send.bytes = learn_size(self, BLOCK);
    }
    if (kind == DPERF_KIND_NEIGHBOR) {
        learn_members(self, rule);
    }
    if (is_vector) {
        rule->send_sizes = learn_sizes(self, SEND_SIZES);
        rule->receive_sizes = learn_sizes(self, RECEIVE_SIZES);
    }
}

static void learn_by_kind(pupil *self, dperf_call call, dperf_call_rule *rule)
{
    const dperf_call_kind kind = self->info->kind;
    const bool is_one_sided = kind == DPERF_KIND_PUT || kind == DPERF_KIND_FETCH ||
                              (kind >= DPERF_KIND_WIN_LOCK && kind <= DPERF_KIND_WIN_FLUSH);
    if (kind == DPERF_KIND_SEND || kind == DPERF_KIND_SENDRECV || is_one_sided) {
        learn_send(self, rule);
    }
    if ((kind >= DPERF_KIND_RECEIVE && kind <= DPERF_KIND_PROBE) || kind == DPERF_KIND_GET ||
        kind == DPERF_KIND_FETCH) {
        learn_receive(self, rule);
    }
    if (kind == DPERF_KIND_MARK) {
        rule->send.tag = learn_tag(self, SEND_TAG);
    } else if (dperf_names_requests(call)) {
        learn_requests(self, call, rule);
    } else if (dperf_kind_is_collective(kind)) {
        learn_collective(self, rule);
    } else if (kind == DPERF_KIND_COMM_CREATE || kind == DPERF_KIND_WIN_POST || kind == DPERF_KIND_WIN_START) {
        learn_members(self, rule);
    }
}

static bool is_always_in_world(const dperf_learner *learner, const dperf_stretches *visits)
{
    DPERF_EACH (visit, *visits) {
        const dperf_recorded_step *const step = &dperf_stretch_steps(learner, visit)[visit->begin];
        if (step->comm_rank != (int32_t)visit->rank ||
            step->comm_size != learner->situations[visit->run].of[DPERF_VAR_RANKS]) {
            return false;
        }
    }
    return true;
}

double dperf_learn_call(dperf_learner *learner, const dperf_stretches *visits, double most_bits,
                        dperf_statement *statement)
{
    const dperf_call call = learner->study->catalogue.sites.items[statement->site].call;
    const dperf_variables settled = learner->settled;
    pupil self = {.learner = learner,
                  .visits = visits,
                  .site = statement->site,
                  .info = &dperf_calls[call],
                  .most_bits = most_bits};
    dperf_call_rule *const rule = statement->call = dperf_alloc(1, sizeof *rule);
    gather(&self, COMM, false);
    rule->comm = learn(&self, DPERF_ROLE_LABEL, 0, "the communicator of");
    self.known = is_always_in_world(learner, visits) ? 0 : DPERF_VARIABLES(DPERF_VAR_COMM_RANK, 2);
    learn_by_kind(&self, call, rule);
    gather(&self, FLAGS, false);
    rule->flags = learn(&self, DPERF_ROLE_CHOICE, DPERF_VARIABLE(DPERF_VAR_PEER), "the manner of");
    free(self.samples.items);
    learner->settled = settled;
    return has_failed(&self) ? INFINITY : self.bits;
}
