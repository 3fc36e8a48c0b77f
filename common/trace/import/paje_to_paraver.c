/* Draws what was read of a Paje trace as a Paraver one. Each container with states becomes a rank; if none has any,
 * each with a link. */
#include "common/trace/export/paraver_export.h"
#include "common/trace/import/paje.h"
#include "common/trace/import/paraver.h"

#include <inttypes.h>
#include <string.h>

/* What a state's value stands for. */
typedef struct {
    bool is_known;
    bool is_call;
    dperf_call call;
    uint32_t state;
} meaning;

/* The calls that post a rank's receives, in order. */
typedef struct {
    DPERF_ARRAY(dperf_drawn_stretch) blocking;
    DPERF_ARRAY(uint64_t) nonblocking; /* when each ended */
    size_t next_blocking;
    size_t next_nonblocking;
} receive_calls;

typedef struct {
    dperf_paje paje;
    dperf_paraver_writer writer;
    meaning *meanings;       /* by value */
    receive_calls *receives; /* by rank */
    bool has_calls;
} conversion;

static bool find_call(const char *value, dperf_call *call)
{
    static const char *const prefixes[] = {"PMPI_", "MPI_", "action_", "smpi_replay_run_", ""};
    const char *const *prefix = prefixes;
    while (strncmp(value, *prefix, strlen(*prefix)) != 0) {
        prefix++;
    }
    char *const name = dperf_format("MPI_%s", value + strlen(*prefix));
    const bool found = dperf_call_find(name, call);
    free(name);
    return found;
}

static const meaning *meaning_of(conversion *all, uint32_t value)
{
    meaning *const found = &all->meanings[value];
    const char *const name = all->paje.values.names.items[value];
    if (found->is_known) {
        return found;
    }
    found->is_known = true;
    found->is_call = find_call(name, &found->call);
    all->has_calls |= found->is_call;
    if (strcasecmp(name, "computing") == 0 || strcasecmp(name, "compute") == 0 || strcasecmp(name, "running") == 0) {
        found->state = DPERF_STATE_RUNNING;
    } else if (!found->is_call) {
        found->state = DPERF_FIRST_NAMED_STATE + (uint32_t)all->writer.state_names.count;
        dperf_strings_add(&all->writer.state_names, name);
    }
    return found;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_containers(const void *a, const void *b, void *names)
{
    const uint32_t first = *(const uint32_t *)a;
    const uint32_t second = *(const uint32_t *)b;
    const int order = strverscmp(((char **)names)[first], ((char **)names)[second]);
    return order ? order : compare_numbers(first, second);
}

static int compare_states(const void *first, const void *second)
{
    const dperf_paje_state *const a = first;
    const dperf_paje_state *const b = second;
    return a->container != b->container ? compare_numbers(a->container, b->container)
           : a->begin != b->begin       ? compare_numbers(a->begin, b->begin)
           : a->depth != b->depth       ? compare_numbers(a->depth, b->depth)
                                        : compare_numbers(a->order, b->order);
}

static int compare_links(const void *first, const void *second)
{
    const dperf_paje_link *const a = first;
    const dperf_paje_link *const b = second;
    return a->end != b->end ? compare_numbers(a->end, b->end) : compare_numbers(a->begin, b->begin);
}

/* Replaces containers by ranks, in the order of their names, and adds those. */
static void number_ranks(dperf_paje *paje, dperf_strings *names)
{
    const dperf_strings *const containers = &paje->containers.names;
    uint32_t *const rank_of = dperf_alloc(containers->count, sizeof *rank_of);
    uint32_t *const used = dperf_alloc(containers->count, sizeof *used);
    DPERF_EACH (state, paje->states) {
        rank_of[state->container] = 1;
    }
    DPERF_EACH (link, paje->links) {
        if (!paje->states.count) {
            rank_of[link->from] = rank_of[link->to] = 1;
        }
    }
    size_t count = 0;
    for (uint32_t container = 0; container < containers->count; container++) {
        used[count] = container;
        count += rank_of[container];
    }
    qsort_r(used, count, sizeof *used, compare_containers, containers->items);
    for (uint32_t rank = 0; rank < count; rank++) {
        rank_of[used[rank]] = rank + 1;
        dperf_strings_add(names, containers->items[used[rank]]);
    }
    DPERF_EACH (state, paje->states) {
        state->container = rank_of[state->container] - 1;
    }
    DPERF_EACH (link, paje->links) {
        link->from = rank_of[link->from] - 1;
        link->to = rank_of[link->to] - 1;
    }
    free(rank_of);
    free(used);
}

static void draw_call(conversion *all, dperf_drawn_stretch stretch, dperf_call call)
{
    const dperf_call_info *const info = &dperf_calls[call];
    receive_calls *const receives = &all->receives[stretch.rank];
    dperf_draw_call(&all->writer.canvas, &(dperf_drawn_call){.stretch = stretch, .call = call});
    if (info->kind == DPERF_KIND_RECEIVE && info->mode == DPERF_CALL_NONBLOCKING) {
        DPERF_PUSH(receives->nonblocking, stretch.end);
    } else if ((info->kind == DPERF_KIND_RECEIVE || info->kind == DPERF_KIND_SENDRECV) &&
               info->mode == DPERF_CALL_BLOCKING) {
        DPERF_PUSH(receives->blocking, stretch);
    }
}

/* The states that hold the present moment of one rank, outermost first. */
typedef struct {
    DPERF_ARRAY(const dperf_paje_state *) open;
    dperf_drawn_stretch drawn;
} nesting;

/* Paraver has one state at a time: the innermost. Between an MPI program's states it computes. */
static void draw_until(conversion *all, nesting *states, uint64_t time)
{
    while (states->drawn.end < time) {
        const dperf_paje_state *const inner = states->open.count ? states->open.items[states->open.count - 1] : NULL;
        if (inner && inner->end <= states->drawn.end) {
            states->open.count--;
            continue;
        }
        states->drawn.begin = states->drawn.end;
        states->drawn.end = inner && inner->end < time ? inner->end : time;
        dperf_draw_state(&all->writer.canvas, states->drawn,
                         inner            ? meaning_of(all, inner->value)->state
                         : all->has_calls ? DPERF_STATE_RUNNING
                                          : DPERF_STATE_IDLE);
    }
}

/* Draws the states of the rank that `state` begins, and returns the first of the next. */
static const dperf_paje_state *draw_rank(conversion *all, const dperf_paje_state *state, const dperf_paje_state *end)
{
    nesting states = {.drawn = {state->container, state->begin, state->begin}};
    uint64_t last = 0;
    for (; state < end && state->container == states.drawn.rank; state++) {
        const meaning *const value = meaning_of(all, state->value);
        last = state->end > last ? state->end : last;
        draw_until(all, &states, state->begin);
        if (!value->is_call) {
            DPERF_PUSH(states.open, state);
        } else if (state->begin >= states.drawn.end) { /* not one inside another */
            states.drawn = (dperf_drawn_stretch){state->container, state->begin, state->end};
            draw_call(all, states.drawn, value->call);
        }
    }
    draw_until(all, &states, last);
    free(states.open.items);
    return state;
}

/* A link shows only when its receive ended: in a blocking one, or else for the oldest nonblocking one. */
static uint64_t posting_time(receive_calls *calls, uint64_t end)
{
    while (calls->next_blocking < calls->blocking.count && calls->blocking.items[calls->next_blocking].end < end) {
        calls->next_blocking++;
    }
    if (calls->next_blocking < calls->blocking.count && calls->blocking.items[calls->next_blocking].begin <= end) {
        const dperf_drawn_stretch call = calls->blocking.items[calls->next_blocking];
        if (call.begin < end || call.end == end) {
            calls->next_blocking++;
            return call.begin;
        }
    }
    const bool is_posted =
        calls->next_nonblocking < calls->nonblocking.count && calls->nonblocking.items[calls->next_nonblocking] <= end;
    return is_posted ? calls->nonblocking.items[calls->next_nonblocking++] : end;
}

static void draw_all(conversion *all)
{
    dperf_paje *const paje = &all->paje;
    const uint32_t ranks = all->writer.canvas.ranks;
    all->meanings = dperf_alloc(paje->values.names.count, sizeof *all->meanings);
    all->receives = dperf_alloc(ranks, sizeof *all->receives);
    DPERF_EACH (state, paje->states) {
        meaning_of(all, state->value);
    }
    if (paje->states.count) {
        qsort(paje->states.items, paje->states.count, sizeof *paje->states.items, compare_states);
        const dperf_paje_state *const end = paje->states.items + paje->states.count;
        for (const dperf_paje_state *state = paje->states.items; state < end;) {
            state = draw_rank(all, state, end);
        }
    }
    if (paje->links.count) {
        qsort(paje->links.items, paje->links.count, sizeof *paje->links.items, compare_links);
    }
    DPERF_EACH (link, paje->links) {
        if (link->from < ranks && link->to < ranks) {
            dperf_draw_message(&all->writer.canvas,
                               &(dperf_message){link->from, link->to, link->tag, link->bytes, link->begin, link->begin,
                                                posting_time(&all->receives[link->to], link->end), link->end});
        } else {
            paje->open_links += link->end > 0; /* SimGrid draws its platform as links that take no time */
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        free(all->receives[rank].blocking.items);
        free(all->receives[rank].nonblocking.items);
    }
    free(all->receives);
    free(all->meanings);
}

/* On success the writer is the caller's to free. */
static bool convert(conversion *all, const dperf_source *source, dperf_strings *notes, dperf_error *error)
{
    dperf_strings names = {0};
    bool sound = dperf_paje_load(&all->paje, source, error);
    if (sound) {
        number_ranks(&all->paje, &names);
        sound = (names.count > 0 && names.count <= DPERF_MAX_RANKS) ||
                dperf_fail(error, "%s: from 1 to %d containers must have states", source->name, DPERF_MAX_RANKS);
    }
    if (sound) {
        all->writer = dperf_paraver_new(&names);
        all->writer.rank_names = names;
        draw_all(all);
        static const char *const texts[] = {"events and variables, which were dropped",
                                            "links that do not join two containers with states, which were dropped",
                                            "links without a size, which were taken to move nothing"};
        const uint64_t counts[] = {all->paje.dropped, all->paje.open_links,
                                   all->paje.has_sizes ? 0 : all->writer.canvas.messages};
        dperf_report_counts(notes, counts, texts, DPERF_COUNT(texts));
    } else {
        dperf_strings_free(&names);
    }
    dperf_paje_free(&all->paje);
    return sound;
}

bool dperf_convert_paje(const dperf_source *source, const dperf_export_options *options, dperf_strings *notes,
                        dperf_error *error)
{
    conversion all = {0};
    if (!convert(&all, source, notes, error)) {
        return false;
    }
    const bool written = dperf_paraver_save(&all.writer, options, error);
    dperf_paraver_free(&all.writer);
    return written;
}

dperf_trace *dperf_read_paje(const dperf_source *source, dperf_error *error)
{
    conversion all = {0};
    dperf_strings warnings = {0};
    if (!convert(&all, source, &warnings, error)) {
        return NULL;
    }
    dperf_strings_add(&warnings, "a Paje trace is a picture of a run: it lacks communicators, and the sizes and roots "
                                 "of collectives, so a prediction from it may be too fast");
    for (uint32_t rank = 0; rank < all.writer.canvas.ranks; rank++) {
        dperf_canvas_line(&all.writer.canvas, 0, "2:0:1:%u:1:0:%d:1", rank + 1, DPERF_EVENT_UNPLACED); /* no nodes */
    }
    dperf_spill prv = {0};
    dperf_spill_add(&prv, "\n", 1);
    dperf_trace *trace = NULL;
    if (dperf_spill_check(&prv, error) && dperf_paraver_print(&all.writer, prv.stream, error) &&
        dperf_spill_check(&prv, error)) {
        char *const path = dperf_spill_path(&prv);
        trace = dperf_read_converted(&(dperf_source){.path = path, .name = source->name, .is_small = source->is_small},
                                     &warnings, error);
        free(path);
    }
    dperf_spill_free(&prv);
    dperf_paraver_free(&all.writer);
    dperf_strings_free(&warnings);
    return trace;
}
