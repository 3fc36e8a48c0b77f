#include "predictor/extrapolation/unfolding/agreement.h"

/* The making of communicators has a balance of its own, after those of the calls. */
static dperf_balance *balance_of(dperf_agreement *agreement, size_t call, uint32_t site)
{
    while (agreement->balances.count <= DPERF_CALL_COUNT) {
        DPERF_PUSH(agreement->balances, {0});
    }
    agreement->balances.items[call].site = site;
    return &agreement->balances.items[call];
}

/* Each member hands what it holds to the next round a ring, so the sum is 0 only if all are there and hold the same. */
static uint64_t pass_on(const dperf_membership *comm, uint64_t held)
{
    return dperf_hash_mix(held, (uint64_t)comm->own) - dperf_hash_mix(held, ((uint64_t)comm->own + 1) % comm->size);
}

static uint64_t block_hash(uint64_t call, int64_t from, int64_t to, uint64_t bytes)
{
    return bytes ? dperf_hash_mix(dperf_hash_mix(call, (uint64_t)from << 32 | (uint64_t)to), bytes) : 0;
}

/* What the rank sends less what it receives. */
static uint64_t blocks_of_vector(const dperf_event *event, uint64_t call, int32_t own)
{
    uint64_t total = block_hash(call, own, event->root, event->send.bytes) -
                     block_hash(call, event->root, own, event->receive.bytes);
    for (uint32_t to = 0; to < event->send_size_count; to++) {
        total += block_hash(call, own, to, event->send_sizes[to]);
    }
    for (uint32_t from = 0; from < event->receive_size_count; from++) {
        total -= block_hash(call, from, own, event->receive_sizes[from]);
    }
    return total;
}

static uint64_t blocks_of_neighbours(const dperf_event *event, uint64_t call, int32_t own)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < event->member_count; i++) {
        const int32_t other = event->members[i];
        if (other >= 0 && i < event->receive_size_count) {
            total -= block_hash(call, other, own, 1 + event->receive_sizes[i]);
        } else if (other >= 0) {
            total += block_hash(call, own, other, 1 + event->send_sizes[i - event->receive_size_count]);
        }
    }
    return total;
}

void dperf_agreement_note(dperf_agreement *agreement, dperf_membership *comm, const dperf_event *event,
                          uint64_t list_hash, uint32_t site)
{
    const dperf_call_info *const info = &dperf_calls[event->call];
    const uint64_t call = dperf_hash_mix(comm->identity, comm->collectives++);
    const bool is_vector = info->trait == DPERF_TRAIT_VECTOR;
    const uint64_t block = event->send.bytes > event->receive.bytes ? event->send.bytes : event->receive.bytes;
    dperf_balance *const balance = balance_of(agreement, event->call, site);
    balance->total +=
        pass_on(comm, dperf_hash_mix(dperf_hash_mix(call, (uint64_t)event->root), is_vector ? list_hash : block));
    if (info->kind == DPERF_KIND_NEIGHBOR) {
        balance->total += blocks_of_neighbours(event, call, comm->own);
    } else if (is_vector && info->kind != DPERF_KIND_ALLGATHER && info->kind != DPERF_KIND_REDUCE_SCATTER) {
        balance->total += blocks_of_vector(event, call, comm->own);
    }
}

void dperf_agreement_join(dperf_agreement *agreement, const dperf_membership *comm, uint32_t site)
{
    balance_of(agreement, DPERF_CALL_COUNT, site)->total += pass_on(comm, comm->identity);
}

bool dperf_agreement_holds(const dperf_agreement *agreement, uint32_t *site)
{
    for (size_t i = agreement->balances.count; i-- > 0;) {
        if (agreement->balances.items[i].total) {
            *site = agreement->balances.items[i].site;
            return false;
        }
    }
    return true;
}
