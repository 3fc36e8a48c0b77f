#include "common/trace/export/pairing.h"

uint32_t dperf_pair_end(dperf_pairing *pairing, uint64_t context, dperf_message address, bool is_send)
{
    const uint64_t channel =
        dperf_hash_mix(dperf_hash_mix(context, (uint64_t)address.from << 32 | address.to), (uint32_t)address.tag);
    const uint32_t number = dperf_map_intern(&pairing->counts, channel + is_send, 0);
    dperf_map_put(&pairing->counts, channel + is_send, number + 1);
    const uint64_t key = dperf_hash_mix(channel, number);
    const uint32_t *const waiting = dperf_map_find(&pairing->waiting, key);
    if (waiting) {
        const uint32_t index = *waiting;
        dperf_map_remove(&pairing->waiting, key);
        return index;
    }
    if (!pairing->unused.count) {
        DPERF_PUSH(pairing->unused, (uint32_t)pairing->messages.count);
        DPERF_PUSH(pairing->messages, {0});
    }
    const uint32_t index = pairing->unused.items[--pairing->unused.count];
    pairing->messages.items[index] = address;
    dperf_map_put(&pairing->waiting, key, index);
    return index;
}

void dperf_pairing_update(dperf_pairing *pairing, uint32_t index)
{
    dperf_message *const message = &pairing->messages.items[index];
    if (message->left && message->received) {
        message->received = message->received > message->sent ? message->received : message->sent;
        dperf_draw_message(pairing->canvas, message);
        *message = (dperf_message){0};
        DPERF_PUSH(pairing->unused, index);
    }
}

uint64_t dperf_pairing_finish(dperf_pairing *pairing)
{
    for (uint32_t index = 0; index < pairing->messages.count; index++) {
        pairing->messages.items[index].received = pairing->messages.items[index].posted;
        dperf_pairing_update(pairing, index);
    }
    const uint64_t unpaired = pairing->waiting.count;
    free(pairing->messages.items);
    free(pairing->unused.items);
    dperf_map_free(&pairing->counts);
    dperf_map_free(&pairing->waiting);
    return unpaired;
}
