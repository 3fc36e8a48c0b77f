#include "common/trace/export/ti_actions.h"

#include <inttypes.h>

dperf_ti_message dperf_ti_address(dperf_ti_export *all, const dperf_comm_view *comm, dperf_side side, bool is_send)
{
    dperf_ti_message message = {is_send, DPERF_NO_RANK, (uint32_t)side.tag, side.bytes};
    if (side.rank < 0) {
        return message;
    }
    if ((uint32_t)side.rank >= comm->size) {
        all->refusal = "a call names a rank that its communicator does not have";
        return message;
    }
    message.partner = dperf_world_rank_of(comm, side.rank);
    /* Tags from the top of the range keep other communicators, and the messages of collectives, apart. */
    if (comm->identity || side.tag < 0) {
        const uint64_t key = dperf_hash_mix(comm->identity, message.tag);
        message.tag = dperf_map_intern(&all->tags, key, INT32_MAX - (uint32_t)all->tags.count);
    }
    return message;
}

void dperf_ti_transfer(dperf_ti_output *out, dperf_ti_message message, bool blocking)
{
    if (message.partner < 0) {
        return;
    }
    /* SimGrid cuts counts to 32 bits without a word, so large messages are counted in doubles: type 0. */
    const bool large = message.bytes > INT32_MAX;
    const uint64_t count = large ? (message.bytes - 1) / sizeof(double) + 1 : message.bytes;
    if (count > INT32_MAX) {
        out->all->refusal = "it has a message of 16 GiB or more";
    }
    fprintf(out->stream, "%d %s%s %d %u %" PRIu64 "%s\n", out->rank, blocking ? "" : "i",
            message.is_send ? "send" : "recv", message.partner, message.tag, count, large ? " 0" : "");
    out->pending += !blocking;
}

void dperf_ti_wait(dperf_ti_output *out, dperf_ti_message message)
{
    if (message.partner >= 0) {
        fprintf(out->stream, "%d wait %d %d %u\n", out->rank, message.is_send ? out->rank : message.partner,
                message.is_send ? message.partner : out->rank, message.tag);
        out->pending--;
    }
}
