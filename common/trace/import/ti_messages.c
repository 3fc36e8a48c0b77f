/* The messages and requests of a time-independent trace. */
#include "common/trace/import/ti.h"

#include <string.h>

static bool is_wild(dperf_side side)
{
    return side.rank == DPERF_ANY_RANK || (side.tag == DPERF_ANY_TAG && side.rank != DPERF_NO_RANK);
}

static dperf_side checked_send(dperf_ti *ti, dperf_side side)
{
    /* SimGrid's tracer writes one number for any source and for MPI_PROC_NULL. */
    if (side.rank >= 0 && side.tag == DPERF_ANY_TAG) {
        dperf_lines_fail(&ti->lines, "a send must name its tag");
    }
    return side.rank < 0 ? (dperf_side){.rank = DPERF_NO_RANK} : side;
}

static void fail_unmatched(dperf_ti *ti)
{
    dperf_lines_fail(&ti->lines, "no message ever comes for this receive with a wildcard");
}

/* Gives a wildcard its sender, once that is known. */
static dperf_side resolved_receive(dperf_ti *ti, const dperf_ti_action *action, dperf_side side)
{
    const dperf_call_mode mode = dperf_calls[action->verb].mode;
    if (is_wild(side) && mode == DPERF_CALL_PERSISTENT) {
        dperf_lines_fail(&ti->lines, "a persistent receive must name its partner and its tag");
    } else if (is_wild(side) && ti->senders) {
        const dperf_senders *const senders = &ti->senders[action->rank];
        const size_t index = ti->ranks[action->rank].wildcards++;
        side = index < senders->count ? senders->items[index] : (dperf_side){.rank = DPERF_NO_RANK};
        ti->counts[DPERF_TI_ANY_SENDER]++;
        if (side.rank == DPERF_NO_RANK && mode == DPERF_CALL_BLOCKING) {
            fail_unmatched(ti);
        }
    }
    return side.rank == DPERF_NO_RANK ? (dperf_side){.rank = DPERF_NO_RANK} : side;
}

static dperf_side read_side(dperf_ti *ti, const dperf_ti_action *action, bool is_send)
{
    const bool has_tag = ti->dialect == DPERF_DIALECT_SMPI;
    const bool valid = has_tag   ? dperf_ti_expect(ti, action, 3, 4, "PARTNER TAG COUNT [TYPE]")
                       : is_send ? dperf_ti_expect(ti, action, 2, 3, "PARTNER COUNT [TYPE]")
                                 : dperf_ti_expect(ti, action, 0, 3, "[PARTNER [COUNT [TYPE]]]");
    if (!valid) {
        return (dperf_side){0};
    }
    const int32_t partner = dperf_ti_partner(ti, action, 0, DPERF_ANY_RANK);
    const int32_t tag = has_tag ? dperf_ti_tag(ti, action, 1) : 0;
    return (dperf_side){partner, tag, dperf_ti_bytes(ti, action, 1U + has_tag, 2U + has_tag)};
}

static void finish_request(dperf_ti_rank *rank, dperf_ti_request *request)
{
    dperf_builder_release_id(&rank->out, request->id);
    rank->requests.count--;
    memmove(request, request + 1, (rank->requests.count - (size_t)(request - rank->requests.items)) * sizeof *request);
}

static bool same_address(dperf_side a, dperf_side b)
{
    return a.rank == b.rank && a.tag == b.tag;
}

/* A request that was tested, and that is still open when its like is made again or when the rank ends, was completed by
 * its last test. The next reading will know. */
static bool is_over_by_test(dperf_ti *ti, const dperf_ti_request *request)
{
    if (request->last_test) {
        dperf_map_put(&ti->last_tests, request->last_test, 0);
    }
    return request->last_test;
}

static uint32_t open_request(dperf_ti *ti, dperf_ti_rank *rank, dperf_ti_request made)
{
    for (size_t i = rank->requests.count; ti->has_tests && i-- > 0;) {
        dperf_ti_request *const older = &rank->requests.items[i];
        if (older->is_send == made.is_send && same_address(older->written, made.written) && !older->is_persistent &&
            is_over_by_test(ti, older)) {
            finish_request(rank, older);
            rank->tests_passed++;
        }
    }
    made.id = dperf_builder_take_id(&rank->out);
    DPERF_PUSH(rank->requests, made);
    return made.id;
}

void dperf_ti_point_to_point(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    const dperf_call_info *const call = &dperf_calls[action->verb];
    dperf_event event = dperf_blank_event(action->verb);
    event.comm = DPERF_COMM_WORLD;
    if (call->kind == DPERF_KIND_SENDRECV) {
        dperf_ti_expect(ti, action, 4, 6, "COUNT TO COUNT FROM [TYPE TYPE]");
        event.send =
            checked_send(ti, (dperf_side){dperf_ti_partner(ti, action, 1, 0), 0, dperf_ti_bytes(ti, action, 0, 4)});
        event.receive = resolved_receive(
            ti, action, (dperf_side){dperf_ti_partner(ti, action, 3, 0), 0, dperf_ti_bytes(ti, action, 2, 5)});
    } else {
        const bool is_send = call->kind == DPERF_KIND_SEND;
        const dperf_side written = read_side(ti, action, is_send);
        const dperf_side side = is_send ? checked_send(ti, written) : resolved_receive(ti, action, written);
        *(is_send ? &event.send : &event.receive) = side;
        if (call->mode != DPERF_CALL_BLOCKING) {
            event.created = open_request(ti, rank,
                                         (dperf_ti_request){.side = side,
                                                            .written = written,
                                                            .is_send = is_send,
                                                            .is_persistent = call->mode == DPERF_CALL_PERSISTENT,
                                                            .is_active = call->mode == DPERF_CALL_NONBLOCKING});
        }
    }
    dperf_builder_add(&rank->out, &event, 0);
}

/* The oldest active request for a message between these ranks. */
static dperf_ti_request *find_by_address(dperf_ti *ti, uint32_t own, int32_t from, int32_t to, int32_t tag)
{
    dperf_ti_request *matching = NULL;
    DPERF_EACH (request, ti->ranks[own].requests) {
        const dperf_side named = {request->is_send ? to : from, tag, 0};
        if (!request->is_active || (request->is_send ? from : to) != (int32_t)own) {
            continue;
        }
        if (same_address(request->written, named)) {
            return request;
        }
        const bool fits = (request->written.rank == named.rank || request->written.rank == DPERF_ANY_RANK) &&
                          (request->written.tag == tag || request->written.tag == DPERF_ANY_TAG);
        matching = !matching && fits ? request : matching;
    }
    return matching;
}

static dperf_ti_request *find_newest(dperf_ti_rank *rank, bool receives_only)
{
    for (size_t i = rank->requests.count; i-- > 0;) {
        if (rank->requests.items[i].is_active && !(receives_only && rank->requests.items[i].is_send)) {
            return &rank->requests.items[i];
        }
    }
    return NULL;
}

/* The request that a wait, a test or a cancel means, or NULL. */
static dperf_ti_request *find_active(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    if (ti->dialect != DPERF_DIALECT_SMPI || action->verb == DPERF_MPI_Cancel) {
        dperf_ti_expect(ti, action, 0, 0, "");
        /* In MSG only receives are waited for. */
        dperf_ti_request *const receive = ti->dialect == DPERF_DIALECT_MSG ? find_newest(rank, true) : NULL;
        return receive ? receive : find_newest(rank, false);
    }
    if (!dperf_ti_expect(ti, action, 3, 3, "FROM TO TAG")) {
        return NULL;
    }
    const int32_t from = dperf_ti_partner(ti, action, 0, 0);
    const int32_t to = dperf_ti_partner(ti, action, 1, 0);
    const int32_t tag = dperf_ti_tag(ti, action, 2);
    dperf_ti_request *request = find_by_address(ti, action->rank, from, to, tag);
    /* SimGrid's converter of old traces writes the ranks of a receive the other way round. */
    if (!request && action->verb == DPERF_MPI_Wait && (request = find_by_address(ti, action->rank, to, from, tag))) {
        ti->counts[DPERF_TI_REVERSED_WAIT]++;
    }
    return request;
}

static void name_completed(dperf_ti *ti, dperf_ti_request *request)
{
    dperf_request_ref named = dperf_blank_request(request->id);
    named.cancelled = request->is_cancelled;
    if (!request->is_send && !request->is_cancelled) {
        named.matched = request->side;
        if (is_wild(request->written) && request->side.rank == DPERF_NO_RANK) {
            fail_unmatched(ti);
        }
    }
    DPERF_PUSH(ti->named, named);
    request->is_active = request->is_cancelled = false;
    request->last_test = 0;
}

static void complete(dperf_ti *ti, dperf_ti_rank *rank, dperf_ti_request *request)
{
    name_completed(ti, request);
    if (!request->is_persistent) {
        finish_request(rank, request);
    }
}

static void complete_all(dperf_ti *ti, dperf_ti_rank *rank)
{
    size_t kept = 0;
    DPERF_EACH (request, rank->requests) {
        if (request->is_active) {
            name_completed(ti, request);
        }
        if (request->is_persistent) {
            rank->requests.items[kept++] = *request;
        } else {
            dperf_builder_release_id(&rank->out, request->id);
        }
    }
    rank->requests.count = kept;
}

/* The persistent request that has been idle longest, with the partner that the action names, if it names one. */
static dperf_ti_request *find_idle(dperf_ti *ti, const dperf_ti_action *action, size_t *choices)
{
    const int32_t partner =
        action->verb == DPERF_MPI_Startall ? DPERF_ANY_RANK : dperf_ti_partner(ti, action, 0, DPERF_ANY_RANK);
    dperf_ti_request *first = NULL;
    DPERF_EACH (request, ti->ranks[action->rank].requests) {
        if (!request->is_active && (partner == DPERF_ANY_RANK || partner == request->side.rank)) {
            first = first ? first : request;
            ++*choices;
        }
    }
    return first;
}

static bool start(dperf_ti *ti, const dperf_ti_action *action, dperf_event *event)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    size_t choices = 0;
    dperf_ti_request *const idle = find_idle(ti, action, &choices);
    if (!idle) {
        return false;
    }
    dperf_ti_request started = *idle;
    started.is_active = true;
    dperf_ti_request *const last = &rank->requests.items[rank->requests.count - 1];
    memmove(idle, idle + 1, (size_t)(last - idle) * sizeof *idle);
    *last = started;
    DPERF_PUSH(ti->named, dperf_blank_request(started.id));
    event->send.bytes += started.is_send ? started.side.bytes : 0;
    ti->counts[DPERF_TI_CHOSEN_START] += choices > 1 && action->verb == DPERF_MPI_Start;
    return true;
}

static bool free_request(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    size_t choices = 0;
    dperf_ti_request *const idle = find_idle(ti, action, &choices);
    dperf_ti_request *const request = idle ? idle : find_newest(rank, false);
    if (request) {
        DPERF_PUSH(ti->named, dperf_blank_request(request->id));
        finish_request(rank, request);
    }
    return request;
}

/* Whether it completes a request. */
static bool test(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_request *const request = find_active(ti, action);
    if (!request) {
        return false;
    }
    request->last_test = ti->actions;
    if (!dperf_map_find(&ti->last_tests, ti->actions)) {
        return false;
    }
    ti->counts[DPERF_TI_LAST_TEST]++;
    ti->ranks[action->rank].tests_passed++;
    complete(ti, &ti->ranks[action->rank], request);
    return true;
}

static bool wait_or_cancel(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_request *const request = find_active(ti, action);
    if (request && action->verb == DPERF_MPI_Cancel) {
        request->is_cancelled = true;
        DPERF_PUSH(ti->named, dperf_blank_request(request->id));
    } else if (request) {
        complete(ti, &ti->ranks[action->rank], request);
    }
    return request;
}

void dperf_ti_use_requests(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    dperf_event event = dperf_blank_event(action->verb);
    bool found = true;
    ti->named.count = 0;
    switch (action->verb) {
    case DPERF_MPI_Test:
        if (!test(ti, action)) {
            return;
        }
        break;
    case DPERF_MPI_Waitall:
        dperf_ti_expect(ti, action, 0, 1, "[COUNT]");
        complete_all(ti, rank);
        ti->counts[DPERF_TI_SHORT_WAITALL] += action->count && dperf_ti_amount(ti, action, 0) < ti->named.count;
        break;
    case DPERF_MPI_Start:
        found = dperf_ti_expect(ti, action, 0, 1, "[PARTNER]") && start(ti, action, &event);
        break;
    case DPERF_MPI_Startall:
        while (start(ti, action, &event)) {
        }
        break;
    case DPERF_MPI_Request_free:
        found = dperf_ti_expect(ti, action, 0, 1, "[PARTNER]") && free_request(ti, action);
        break;
    case DPERF_MPI_Wait:
    case DPERF_MPI_Cancel:
        found = wait_or_cancel(ti, action);
        break;
    default:
        dperf_lines_fail(&ti->lines, "%s does not say which requests it completed, so it cannot be replayed",
                         action->name);
    }
    if (!found && action->verb == DPERF_MPI_Wait && rank->tests_passed > 0) {
        rank->tests_passed--; /* it is for a request that a test was taken to complete */
    } else if (!found) {
        dperf_lines_fail(&ti->lines, "this %s matches no request that rank %u has open", action->name, action->rank);
    }
    event.requests = ti->named.items;
    event.request_count = (uint32_t)ti->named.count;
    dperf_builder_add(&rank->out, &event, 0);
}

void dperf_ti_end_requests(dperf_ti *ti, dperf_ti_rank *rank)
{
    DPERF_EACH (request, rank->requests) {
        const bool is_open = request->is_active && !is_over_by_test(ti, request) && !request->is_cancelled;
        ti->counts[DPERF_TI_UNFINISHED] += is_open && !request->is_send;
    }
    free(rank->requests.items);
}
