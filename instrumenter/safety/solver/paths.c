#include "instrumenter/safety/solver/paths.h"

#include "common/base/heap.h"
#include "common/base/paths.h"

#include <inttypes.h>
#include <string.h>

dperf_adjacency dperf_adjacency_new(const dperf_graph *graph, bool backward)
{
    const dperf_adjacency made = {dperf_alloc(graph->nodes.count + 1, sizeof(uint32_t)),
                                  dperf_alloc(graph->edges.count, sizeof(uint32_t))};
    DPERF_EACH (edge, graph->edges) {
        made.first[backward ? edge->to : edge->from]++;
    }
    for (size_t i = 1; i <= graph->nodes.count; i++) {
        made.first[i] += made.first[i - 1];
    }
    DPERF_EACH (edge, graph->edges) {
        made.other_end[--made.first[backward ? edge->to : edge->from]] = backward ? edge->from : edge->to;
    }
    return made;
}

void dperf_adjacency_free(dperf_adjacency *adjacency)
{
    free(adjacency->first);
    free(adjacency->other_end);
}

uint32_t *dperf_search(const dperf_graph *graph, const dperf_adjacency *adjacency, const dperf_indexes *starts,
                       const bool *blocked)
{
    uint32_t *const before =
        memset(dperf_alloc(graph->nodes.count, sizeof *before), 0xff, graph->nodes.count * sizeof *before);
    dperf_indexes queue = {0};
    DPERF_EACH (start, *starts) {
        if (before[*start] == DPERF_NONE) {
            before[*start] = *start;
            DPERF_PUSH(queue, *start);
        }
    }
    for (size_t i = 0; i < queue.count; i++) {
        const uint32_t node = queue.items[i];
        for (uint32_t edge = adjacency->first[node]; !blocked[node] && edge < adjacency->first[node + 1]; edge++) {
            const uint32_t next = adjacency->other_end[edge];
            if (before[next] == DPERF_NONE) {
                before[next] = node;
                DPERF_PUSH(queue, next);
            }
        }
    }
    free(queue.items);
    return before;
}

/* Latest first, and among equals nearest first. A path to another rank starts afresh, so a node can be met again. */
uint32_t *dperf_search_back(const dperf_graph *graph, const dperf_adjacency *backward, const dperf_moment_span *moments,
                            const dperf_indexes *starts, const bool *blocked, uint32_t *until)
{
    uint32_t *const before =
        memset(dperf_alloc(graph->nodes.count, sizeof *before), 0xff, graph->nodes.count * sizeof *before);
    dperf_heap earlier = {0};
    dperf_indexes queue = {0}; /* of the nodes whose moment is at least `now` */
    DPERF_EACH (start, *starts) {
        if (before[*start] == DPERF_NONE) {
            before[*start] = *start;
            until[*start] = moments[*start].last;
            /* Most sinks lead nowhere. */
            if (backward->first[*start] < backward->first[*start + 1]) {
                dperf_heap_push(&earlier, (dperf_keyed){~until[*start], 0, *start});
            }
        }
    }
    while (earlier.count) {
        const uint32_t now = ~(uint32_t)earlier.items[0].major;
        for (queue.count = 0; earlier.count && earlier.items[0].major == ~now;) {
            const uint32_t node = (uint32_t)dperf_heap_pop(&earlier).value;
            if (until[node] == now) {
                DPERF_PUSH(queue, node);
            }
        }
        for (size_t i = 0; i < queue.count; i++) {
            const uint32_t node = queue.items[i];
            for (uint32_t edge = backward->first[node]; !blocked[node] && edge < backward->first[node + 1]; edge++) {
                const uint32_t next = backward->other_end[edge];
                const dperf_graph_node *const source = &graph->nodes.items[next];
                const uint32_t last = source->is_timeless || source->is_sent || moments[next].last < until[node]
                                          ? moments[next].last
                                          : until[node];
                if (moments[next].first > until[node] || (before[next] != DPERF_NONE && last <= until[next])) {
                    continue;
                }
                /* A path through another rank may lead back to where it came from, so the first is kept for telling. */
                before[next] = before[next] == DPERF_NONE ? node : before[next];
                until[next] = last;
                if (last >= now) {
                    DPERF_PUSH(queue, next);
                } else {
                    dperf_heap_push(&earlier, (dperf_keyed){~last, 0, next});
                }
            }
        }
    }
    free(earlier.items);
    free(queue.items);
    return before;
}

static dperf_place place_of(const dperf_graph *graph, dperf_graph_site site)
{
    if (site.instance == DPERF_NONE) {
        return (dperf_place){0};
    }
    /* Code from a system header has no place; the user's call of it stands in. */
    const dperf_instance *const instance = &graph->instances.items[site.instance];
    const dperf_summary_value *const value = dperf_value_at(graph, site);
    const bool is_library = !instance->control->code->values.items[instance->control->blocks[0].end - 1].place.file;
    const bool has_caller = instance->callers.count && instance->callers.items[0].instance < site.instance;
    return !value->place.file && is_library && has_caller ? place_of(graph, instance->callers.items[0]) : value->place;
}

static const char *callee_name(const dperf_graph *graph, dperf_graph_site site)
{
    const dperf_summary_value *const value = site.instance == DPERF_NONE ? NULL : dperf_value_at(graph, site);
    const uint32_t callee = value && value->op == DPERF_OP_CALL
                                ? dperf_direct_callee(dperf_code_of(graph, site.instance), value)
                                : DPERF_NONE;
    const char *const name = callee == DPERF_NONE ? "" : graph->program->globals.items[callee].symbol->name;
    /* A mangled name is worth showing only where it is what the user must find. */
    const bool is_unseen = *name && !graph->program->globals.items[callee].model &&
                           !dperf_has_code(&graph->program->globals.items[callee]);
    return is_unseen || (*name && strncmp(name, "_Z", 2) != 0 && !strchr(name, '.')) ? name : NULL;
}

static char *describe_step(const dperf_graph *graph, dperf_graph_site site)
{
    switch (dperf_value_at(graph, site)->op) {
    case DPERF_OP_LOAD:
        return dperf_copy_string("is read");
    case DPERF_OP_STORE:
    case DPERF_OP_EXCHANGE:
        return dperf_copy_string("is stored");
    case DPERF_OP_RETURN:
        return dperf_copy_string("is returned");
    case DPERF_OP_CONDITION:
    case DPERF_OP_BRANCH:
        return dperf_copy_string("is tested");
    case DPERF_OP_CALL:
        return dperf_format("passes through %s", callee_name(graph, site) ? callee_name(graph, site) : "a call");
    default:
        return dperf_copy_string("is used");
    }
}

static void add_link(dperf_verdict *verdict, dperf_place place, char *what)
{
    dperf_link *const last = verdict->chain.count ? &verdict->chain.items[verdict->chain.count - 1] : NULL;
    if (last && last->place.line == place.line && strcmp(last->place.file, place.file) == 0) {
        const bool says_more = strcmp(what, "is used") != 0;
        free(says_more ? last->what : what);
        last->what = says_more ? what : last->what;
    } else {
        DPERF_PUSH(verdict->chain, (dperf_link){place, what});
    }
}

void dperf_explain_path(const dperf_graph *graph, const uint32_t *toward_sink, uint32_t node, const dperf_sink *sink,
                        dperf_verdict *verdict)
{
    const bool by_clock = node == graph->clock;
    for (uint32_t previous = DPERF_NONE; node != previous; previous = node, node = toward_sink[node]) {
        const dperf_graph_site site = graph->nodes.items[node].site;
        const dperf_place place = place_of(graph, site);
        const bool is_marker = place.file && (dperf_value_at(graph, site)->op == DPERF_OP_ITERATION ||
                                              (previous != DPERF_NONE && verdict->chain.count == 0 &&
                                               dperf_value_at(graph, site)->op == DPERF_OP_BRANCH));
        if (place.file && !is_marker) {
            add_link(verdict, place, describe_step(graph, site));
        }
    }
    verdict->reason = sink->reason;
    dperf_bytes text = {0};
    if (sink->reason == DPERF_REASON_CONTAINS_MPI) {
        verdict->explanation = dperf_copy_string(dperf_reason_phrase(sink->reason));
        return;
    }
    dperf_bytes_printf(&text, "%s would steer %s",
                       by_clock ? "shortening changes the clocks, which" : "what it computes",
                       dperf_reason_phrase(sink->reason));
    if (callee_name(graph, sink->site)) {
        dperf_bytes_printf(&text, " (%s)", callee_name(graph, sink->site));
    }
    dperf_place end = place_of(graph, sink->site);
    end = end.file || verdict->chain.count == 0 ? end : verdict->chain.items[verdict->chain.count - 1].place;
    if (end.file) {
        add_link(verdict, end, dperf_format("steers %s", dperf_reason_phrase(sink->reason)));
        dperf_bytes_printf(&text, " at %s:%" PRIu32, dperf_base_name(end.file), end.line);
    }
    verdict->explanation = text.items;
}
