/* Who sends and who receives in each kind of collective. */
#ifndef DPERF_COMMON_TRACE_EVENTS_ROLES_H
#define DPERF_COMMON_TRACE_EVENTS_ROLES_H

#include "common/trace/events/event.h"

typedef struct {
    bool from_root; /* only the root sends */
    bool to_root;   /* only the root receives */
    bool to_each;   /* a sender has a block for each rank */
    bool from_each; /* a receiver gets a block from each rank */
} dperf_roles;

static inline dperf_roles dperf_roles_of(dperf_call_kind kind)
{
    static const dperf_roles table[DPERF_KIND_UNMODELLED + 1] = {
        [DPERF_KIND_BCAST] = {.from_root = true},
        [DPERF_KIND_REDUCE] = {.to_root = true},
        [DPERF_KIND_GATHER] = {.to_root = true, .from_each = true},
        [DPERF_KIND_SCATTER] = {.from_root = true, .to_each = true},
        [DPERF_KIND_ALLGATHER] = {.from_each = true},
        [DPERF_KIND_ALLTOALL] = {.to_each = true, .from_each = true},
        [DPERF_KIND_REDUCE_SCATTER] = {.to_each = true}};
    return table[kind];
}

static inline bool dperf_has_root(dperf_call_kind kind)
{
    return dperf_roles_of(kind).from_root || dperf_roles_of(kind).to_root;
}

static inline bool dperf_member_sends(dperf_call_kind kind, bool is_root)
{
    return is_root || !dperf_roles_of(kind).from_root;
}

static inline bool dperf_member_receives(dperf_call_kind kind, bool is_root)
{
    return kind == DPERF_KIND_BCAST ? !is_root : is_root || !dperf_roles_of(kind).to_root;
}

/* Fills in the sides of a collective of `size` ranks whose blocks all have `bytes`. */
static inline void dperf_set_blocks(dperf_event *event, uint64_t bytes, uint32_t size, bool is_root)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool sends = dperf_member_sends(kind, is_root);
    event->send.bytes = sends ? bytes : 0;
    event->receive.bytes = dperf_member_receives(kind, is_root) ? bytes : 0;
    event->fan_out = sends && dperf_roles_of(kind).to_each ? size : 0;
}

#endif
