#include "predictor/replay/replayer/smpi_carrier.h"

#include "predictor/replay/replayer/links.h"

#include <limits.h>

enum {
    SMPI_ENVELOPE_BYTES = 16,
    WIDE_BYTES = 1 << 16, /* the element of messages that an int cannot count in bytes */
    /* Every receive has room for any message. SMPI picks its queue by the low 32 bits of that size, which must look
     * large: only from that queue does it find both small and large messages. */
    ROOM_IN_WIDE = (1 << 30) + (1 << 15) - 1
};

/* The SMPI tags between two ranks. They are used again because SMPI keeps a counter for each. */
typedef struct {
    int count;
    DPERF_ARRAY(int) unused;
} tag_pool;

static dperf_map pair_index;
static DPERF_ARRAY(tag_pool) pairs;
static MPI_Datatype wide_type;

void dperf_smpi_carrier_init(void)
{
    MPI_Type_contiguous(WIDE_BYTES, MPI_BYTE, &wide_type);
    MPI_Type_commit(&wide_type);
}

void dperf_smpi_carrier_join(void)
{
    MPI_Buffer_attach(dperf_replay.send_buffer, INT_MAX);
}

dperf_smpi_message *dperf_smpi_message_new(uint32_t from, uint32_t to)
{
    const uint32_t pair = dperf_map_intern(&pair_index, (uint64_t)from << 32 | to, (uint32_t)pairs.count);
    if (pair == pairs.count) {
        DPERF_PUSH(pairs, (tag_pool){0});
    }
    tag_pool *const tags = &pairs.items[pair];
    dperf_smpi_message *const message = dperf_alloc(1, sizeof *message);
    *message =
        (dperf_smpi_message){MPI_REQUEST_NULL, MPI_REQUEST_NULL, .pair = pair,
                             .tag = tags->unused.count ? tags->unused.items[--tags->unused.count] : tags->count++};
    return message;
}

void dperf_smpi_message_free(dperf_smpi_message *message)
{
    DPERF_PUSH(pairs.items[message->pair].unused, message->tag);
    free(message->parcel);
    free(message);
}

static void send_whole(dperf_smpi_message *message, const dperf_smpi_send *send, uint64_t bytes)
{
    /* On a plain platform a message costs latency + size / bandwidth, without the envelope that SMPI adds. */
    if (!dperf_replay.job.tuned_network) {
        bytes -= bytes < SMPI_ENVELOPE_BYTES ? bytes : SMPI_ENVELOPE_BYTES;
    }
    const bool wide = bytes > INT_MAX;
    const int count = (int)(wide ? (bytes + WIDE_BYTES / 2) / WIDE_BYTES : bytes);
    MPI_Datatype type = wide ? wide_type : MPI_BYTE;
    const bool buffered = send->mode == DPERF_TRAIT_BUFFERED;
    /* SMPI would take these for eager: it sees the size without the envelope, and cut to 32 bits. */
    const bool synchronous = send->mode == DPERF_TRAIT_SYNCHRONOUS ||
                             (send->needs_receiver && (wide || (double)bytes < dperf_replay.model.eager_bytes));
    if (send->is_blocking) {
        (synchronous ? MPI_Ssend
         : buffered  ? MPI_Bsend
                    : MPI_Send)(dperf_replay.send_buffer, count, type, (int)send->to, message->tag, dperf_replay.world);
    } else {
        (synchronous ? MPI_Issend
         : buffered  ? MPI_Ibsend
                    : MPI_Isend)(dperf_replay.send_buffer, count, type, (int)send->to, message->tag, dperf_replay.world,
                                 &message->send);
    }
}

void dperf_smpi_start_send(dperf_rank *rank, dperf_smpi_message *message, const dperf_smpi_send *send)
{
    if (!dperf_needs_stream(rank, send->to, send->bytes)) {
        send_whole(message, send, dperf_bytes_after_burst(rank, send->to, send->bytes));
        return;
    }
    /* The envelope waits for no receiver. The payload follows it, and the receive that it ends finds the parcel. */
    message->parcel = dperf_parcel_send(rank, send->to, send->bytes, send->needs_receiver);
    if (message->is_expected) {
        dperf_parcel_expect(message->parcel);
    }
    MPI_Ibsend(dperf_replay.send_buffer, 0, MPI_BYTE, (int)send->to, message->tag, dperf_replay.world, &message->send);
}

void dperf_smpi_start_receive(dperf_smpi_message *message, uint32_t from)
{
    message->is_expected = true;
    if (message->parcel) {
        dperf_parcel_expect(message->parcel);
    }
    MPI_Irecv(dperf_replay.receive_buffer, ROOM_IN_WIDE, wide_type, (int)from, message->tag, dperf_replay.world,
              &message->receive);
}

void dperf_smpi_finish(dperf_smpi_message *message, bool sends)
{
    MPI_Request *const request = sends ? &message->send : &message->receive;
    if (*request != MPI_REQUEST_NULL) {
        MPI_Wait(request, MPI_STATUS_IGNORE);
    }
    if (message->parcel) {
        (sends ? dperf_parcel_await_release : dperf_parcel_await_arrival)(message->parcel);
    }
}
