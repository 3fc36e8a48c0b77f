/* What the first pass over a Paraver trace hands to the second. */
#include "common/trace/import/paraver.h"

enum {
    MAX_LANES = 64,
    SPARE_LANES = 1 << 16
};

void dperf_prv_add_item(dperf_prv *prv, uint32_t rank, const dperf_prv_item *item, uint64_t line)
{
    const size_t head = offsetof(dperf_prv_item, message);
    const bool is_call = item->kind == DPERF_PRV_CALL || item->kind == DPERF_PRV_COLLECTIVE;
    const bool is_pause = item->kind == DPERF_PRV_PAUSE;
    const size_t size = item->kind == DPERF_PRV_COLLECTIVE ? sizeof *item
                        : is_call || is_pause              ? head
                                                           : head + sizeof item->message;
    /* The key is the rank, the time and the line. A call comes at its end: after the messages that it may have made,
     * and before a pause that follows it. Calls that end together keep the file's order, though a collective is added
     * late. */
    const uint64_t order = is_call ? 4 * item->end + 1 : 4 * item->begin + (is_pause ? 2 : 0);
    dperf_sorter_add(prv->items, (uint64_t)rank << DPERF_PRV_LINE_BITS | order >> (64 - DPERF_PRV_LINE_BITS),
                     order << DPERF_PRV_LINE_BITS | line % (UINT64_C(1) << DPERF_PRV_LINE_BITS), item, size);
}

void dperf_prv_add_pause(dperf_prv *prv, uint32_t rank, uint64_t begin, uint64_t end)
{
    if (begin < end) {
        dperf_prv_add_item(prv, rank, &(dperf_prv_item){.begin = begin, .end = end, .kind = DPERF_PRV_PAUSE}, 0);
    }
}

/* A replay matches the messages of one sender, receiver and tag in order. Records do not name the communicator, so a
 * message may seem to overtake another. It then takes another lane, with a tag of its own, on which order holds. */
static int32_t choose_tag(dperf_prv *prv, const dperf_message *message)
{
    /* A program that never uses a tag again must not fill the memory. */
    if (prv->lanes.count > SPARE_LANES + prv->tasks.count * MAX_LANES) {
        dperf_map_free(&prv->lane_index);
        prv->lanes.count = 0;
    }
    for (uint64_t number = 0;; number++) {
        const uint64_t tag =
            number ? dperf_hash_mix(number, (uint32_t)message->tag) | 1U << 30 : (uint32_t)message->tag;
        const uint64_t key = dperf_hash_mix((uint64_t)message->from << 32 | message->to, tag);
        const uint32_t index = dperf_map_intern(&prv->lane_index, key, (uint32_t)prv->lanes.count);
        if (index == prv->lanes.count) {
            DPERF_PUSH(prv->lanes, {0});
        }
        dperf_prv_lane *const lane = &prv->lanes.items[index];
        if ((message->sent >= lane->sent && message->posted >= lane->posted) || number == MAX_LANES) {
            *lane = (dperf_prv_lane){message->sent, message->posted};
            prv->counts[DPERF_PRV_OVERTAKEN] += number > 0;
            return (int32_t)(tag & INT32_MAX);
        }
    }
}

void dperf_prv_add_message(dperf_prv *prv, const dperf_message *message)
{
    const int32_t tag = choose_tag(prv, message);
    dperf_prv_add_item(prv, message->from,
                       &(dperf_prv_item){.begin = message->sent,
                                         .end = message->posted,
                                         .kind = DPERF_PRV_SEND,
                                         .message = {(int32_t)message->to, tag, message->bytes}},
                       0);
    /* A simulator may give the time at which the data arrived, before the receive was posted. */
    dperf_prv_add_item(
        prv, message->to,
        &(dperf_prv_item){.begin = message->posted,
                          .end = message->received > message->posted ? message->received : message->posted,
                          .kind = DPERF_PRV_POST,
                          .message = {(int32_t)message->from, tag, message->bytes}},
        0);
}
