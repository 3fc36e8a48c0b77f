#include "common/trace/store/ledger.h"

#include "common/base/hash.h"
#include "common/base/memory.h"

struct dperf_ledger {
    int32_t rank;
    uint32_t ranks;
    dperf_map made_before; /* hash of members -> communicators made with them */
    dperf_map comm_of_id;
    DPERF_ARRAY(dperf_comm_view) comms;
    dperf_map request_of_id;
    DPERF_ARRAY(dperf_request_origin) requests;
};

static const dperf_comm_view unknown_comm = {.identity = UINT64_MAX};

dperf_ledger *dperf_ledger_new(uint32_t rank, uint32_t ranks)
{
    dperf_ledger *const ledger = dperf_alloc(1, sizeof *ledger);
    *ledger = (dperf_ledger){.rank = (int32_t)rank, .ranks = ranks};
    *dperf_ledger_comm(ledger, DPERF_COMM_WORLD) = (dperf_comm_view){.size = ranks, .members = ranks, .own = rank};
    *dperf_ledger_comm(ledger, DPERF_COMM_SELF) =
        (dperf_comm_view){.identity = rank + 1ULL, .peers = &ledger->rank, .size = 1, .members = 1};
    return ledger;
}

void dperf_ledger_free(dperf_ledger *ledger)
{
    dperf_map_free(&ledger->made_before);
    dperf_map_free(&ledger->comm_of_id);
    dperf_map_free(&ledger->request_of_id);
    free(ledger->comms.items);
    free(ledger->requests.items);
    free(ledger);
}

dperf_comm_view *dperf_ledger_comm(dperf_ledger *ledger, uint32_t id)
{
    const uint32_t index = dperf_map_intern(&ledger->comm_of_id, id, (uint32_t)ledger->comms.count);
    if (index == ledger->comms.count) {
        DPERF_PUSH(ledger->comms, unknown_comm);
    }
    return &ledger->comms.items[index];
}

dperf_request_origin *dperf_ledger_request(dperf_ledger *ledger, uint32_t id)
{
    const uint32_t index = dperf_map_intern(&ledger->request_of_id, id, (uint32_t)ledger->requests.count);
    if (index == ledger->requests.count) {
        DPERF_PUSH(ledger->requests, {.comm = unknown_comm});
    }
    return &ledger->requests.items[index];
}

static dperf_comm_view created_by(dperf_ledger *ledger, const dperf_event *event)
{
    const uint32_t local = (uint32_t)event->root < event->member_count ? (uint32_t)event->root : 0;
    dperf_comm_view comm = {
        .peers = event->members + local, .size = event->member_count - local, .members = event->member_count};
    bool is_world = comm.size == ledger->ranks;
    for (uint32_t i = 0; i < event->member_count; i++) {
        if ((uint32_t)event->members[i] >= ledger->ranks) {
            return unknown_comm;
        }
        /* Whatever their order, as the two sides of an intercommunicator list them differently. */
        comm.identity += dperf_hash_mix(1, (uint32_t)event->members[i]);
        comm.own = event->members[i] == ledger->rank ? i : comm.own;
        is_world = is_world && event->members[i] == (int32_t)i;
    }
    const uint32_t earlier = dperf_map_intern(&ledger->made_before, comm.identity, 0);
    dperf_map_put(&ledger->made_before, comm.identity, earlier + 1);
    comm.identity = dperf_hash_mix(comm.identity, earlier);
    comm.peers = is_world ? NULL : comm.peers;
    return comm;
}

void dperf_ledger_enter(dperf_ledger *ledger, const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const bool makes_comm = kind == DPERF_KIND_COMM_CREATE;
    if ((makes_comm && event->created && event->member_count) || kind == DPERF_KIND_WIN_CREATE) {
        const dperf_comm_view made = makes_comm ? created_by(ledger, event) : *dperf_ledger_comm(ledger, event->comm);
        *dperf_ledger_comm(ledger, event->created) = made;
    }
    if (dperf_calls[event->call].mode != DPERF_CALL_BLOCKING) {
        const uint32_t id = makes_comm && event->request_count ? event->requests[0].id : event->created;
        *dperf_ledger_request(ledger, id) = (dperf_request_origin){*event, *dperf_ledger_comm(ledger, event->comm), 0};
    }
}
