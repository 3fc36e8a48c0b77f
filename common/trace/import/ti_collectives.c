/* The collectives of a time-independent trace, all of which are over all ranks. */
#include "common/trace/import/ti.h"

#include <string.h>

/* Arguments, a letter each: s and r are the counts sent and received, S and R the same for each rank, f is flops, @ the
 * root, and t and u the types sent and received. Totals (-) and offsets for each rank (*) are passed over. What follows
 * [ is optional. The first form that fits is taken. */
static const struct {
    dperf_call call;
    const char *letters;
    const char *text;
} forms[] = {
    {DPERF_MPI_Barrier, "[", ""},
    {DPERF_MPI_Bcast, "s[@t", "COUNT [ROOT [TYPE]]"},
    {DPERF_MPI_Reduce, "s[f@t", "COUNT [FLOPS [ROOT [TYPE]]]"},
    {DPERF_MPI_Allreduce, "s[ft", "COUNT [FLOPS [TYPE]]"},
    {DPERF_MPI_Scan, "s[ft", "COUNT [FLOPS [TYPE]]"},
    {DPERF_MPI_Exscan, "s[ft", "COUNT [FLOPS [TYPE]]"},
    {DPERF_MPI_Gather, "s[r@tu", "COUNT [COUNT [ROOT [TYPE TYPE]]]"},
    {DPERF_MPI_Scatter, "s[r@tu", "COUNT [COUNT [ROOT [TYPE TYPE]]]"},
    {DPERF_MPI_Allgather, "s[rtu", "COUNT [COUNT [TYPE TYPE]]"},
    {DPERF_MPI_Alltoall, "s[rtu", "COUNT [COUNT [TYPE TYPE]]"},
    {DPERF_MPI_Gatherv, "sR[@tu", "COUNT COUNTS [ROOT [TYPE TYPE]]"},
    {DPERF_MPI_Gatherv, "sR*@[tu", NULL},
    {DPERF_MPI_Scatterv, "Sr[@tu", "COUNTS COUNT [ROOT [TYPE TYPE]]"},
    {DPERF_MPI_Allgatherv, "sR[tu", "COUNT COUNTS [TYPE TYPE]"},
    {DPERF_MPI_Allgatherv, "sR*[", NULL},
    {DPERF_MPI_Allgatherv, "sRtu*[", NULL},
    {DPERF_MPI_Alltoallv, "-S-R[tu", "TOTAL COUNTS TOTAL COUNTS [TYPE TYPE]"},
    {DPERF_MPI_Alltoallv, "-S*-R*[tu", NULL},
    {DPERF_MPI_Reduce_scatter, "S[ft", "COUNTS [FLOPS [TYPE]]"},
};

/* The place of the argument with that letter, or SIZE_MAX. The letter 0 gives the number of places. */
static size_t place_of(const char *letters, char wanted, uint32_t ranks)
{
    size_t place = 0;
    for (; *letters && *letters != wanted; letters++) {
        place += strchr("SR*", *letters) ? ranks : *letters != '[';
    }
    return *letters == wanted ? place : SIZE_MAX;
}

/* SimGrid's tracer leaves out a receive count of 0, as a gather has off its root. */
static bool lacks_receive_count(const dperf_ti *ti, const dperf_ti_action *action)
{
    uint64_t root = 0;
    return (action->verb == DPERF_MPI_Gather || action->verb == DPERF_MPI_Scatter) && action->count == 4 &&
           dperf_parse_count(action->arguments[1], ti->rank_count - 1, &root);
}

static const char *find_form(dperf_ti *ti, const dperf_ti_action *action)
{
    if (lacks_receive_count(ti, action)) {
        return "s@tu[";
    }
    const char *text = NULL;
    for (size_t i = 0; i < DPERF_COUNT(forms); i++) {
        if (forms[i].call != action->verb) {
            continue;
        }
        text = text ? text : forms[i].text;
        if (action->count >= place_of(forms[i].letters, '[', ti->rank_count) &&
            action->count <= place_of(forms[i].letters, '\0', ti->rank_count)) {
            return forms[i].letters;
        }
    }
    if (text) {
        dperf_ti_expect(ti, action, 1, 0, text);
    }
    dperf_lines_fail(&ti->lines, "no time-independent dialect has the action '%s'", action->name);
    return NULL;
}

static const uint64_t *read_list(dperf_ti *ti, const dperf_ti_action *action, size_t place, size_t type_place,
                                 uint64_t *sizes)
{
    for (uint32_t peer = 0; peer < ti->rank_count; peer++) {
        sizes[peer] = dperf_ti_bytes(ti, action, place + peer, type_place);
    }
    return sizes;
}

static void read_sizes(dperf_ti *ti, const dperf_ti_action *action, const char *letters, dperf_event *event)
{
    const uint32_t ranks = ti->rank_count;
    const size_t sent_type = place_of(letters, 't', ranks);
    const size_t received_type = place_of(letters, 'u', ranks);
    const uint64_t sent = dperf_ti_bytes(ti, action, place_of(letters, 's', ranks), sent_type);
    const uint64_t received = dperf_ti_bytes(ti, action, place_of(letters, 'r', ranks), received_type);
    const bool is_root = event->root == (int32_t)action->rank;
    if (dperf_calls[event->call].trait != DPERF_TRAIT_VECTOR) {
        /* A side that MPI ignores may hold anything. */
        const bool by_receiver = event->call == DPERF_MPI_Scatter ? received && !(is_root && sent) : !sent;
        dperf_set_blocks(event, by_receiver ? received : sent, ranks, is_root);
        return;
    }
    DPERF_RESERVE(ti->sizes, 2 * (size_t)ranks);
    const bool has_lists = is_root || event->root == DPERF_NO_RANK;
    if (has_lists && strchr(letters, 'S')) {
        event->send_sizes = read_list(ti, action, place_of(letters, 'S', ranks), sent_type, ti->sizes.items);
        event->send_size_count = ranks;
    }
    if (has_lists && strchr(letters, 'R')) {
        event->receive_sizes =
            read_list(ti, action, place_of(letters, 'R', ranks), received_type, ti->sizes.items + ranks);
        event->receive_size_count = ranks;
    }
    event->send.bytes = sent;
    event->receive.bytes = event->call == DPERF_MPI_Reduce_scatter ? ti->sizes.items[action->rank] : received;
}

void dperf_ti_collective(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    const char *const letters = find_form(ti, action);
    if (!letters) {
        return;
    }
    dperf_event event = dperf_blank_event(action->verb);
    event.comm = DPERF_COMM_WORLD;
    if (strchr(letters, '@') &&
        (event.root = dperf_ti_partner(ti, action, place_of(letters, '@', ti->rank_count), 0)) < 0) {
        dperf_lines_fail(&ti->lines, "the root must be a rank");
    }
    read_sizes(ti, action, letters, &event);
    dperf_builder_add(&rank->out, &event, 0);
    ti->counts[DPERF_TI_EMPTY_SHARES] += event.call == DPERF_MPI_Reduce_scatter && !dperf_event_bytes_sent(&event);
    dperf_ti_add_work(ti, rank, dperf_ti_amount(ti, action, place_of(letters, 'f', ti->rank_count)));
    rank->collectives = dperf_hash_mix(rank->collectives, (uint64_t)event.call << 32 | (uint32_t)event.root);
    ti->counts[DPERF_TI_COLLECTIVE] += ti->rank_count > 1 && action->rank == 0;
}
