#include "predictor/calibration/probe/patterns.h"

#include "common/base/memory.h"
#include "predictor/calibration/probe/trials.h"

#include <mpi.h>
#include <string.h>

enum {
    TAG_DRILL,
    TAG_DATA,
    TAG_SIGNAL
};

enum {
    EAGER_HANDSHAKES = 3, /* each passes behind the message, and lets both libraries make progress */
    TRAIN_LENGTH = 6,
    FRESH_BYTES = 1 << 20 /* of a message, that are written before it leaves: caches hold no more */
};

static char *outgoing;
static char *incoming;

static void prepare_buffers(void)
{
    if (!outgoing) {
        outgoing = dperf_alloc(2, DPERF_LARGEST_MESSAGE);
        incoming = outgoing + DPERF_LARGEST_MESSAGE;
        memset(outgoing, 1, 2 * (size_t)DPERF_LARGEST_MESSAGE);
    }
}

static void give_signal(int partner)
{
    MPI_Send(outgoing, 0, MPI_BYTE, partner, TAG_SIGNAL, MPI_COMM_WORLD);
}

static void await_signal(int partner)
{
    MPI_Recv(incoming, 0, MPI_BYTE, partner, TAG_SIGNAL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_data(int partner, int bytes)
{
    MPI_Send(outgoing, bytes, MPI_BYTE, partner, TAG_DATA, MPI_COMM_WORLD);
}

static void receive_data(int partner, int bytes)
{
    MPI_Recv(incoming, bytes, MPI_BYTE, partner, TAG_DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exchange_data(int partner, int bytes)
{
    MPI_Sendrecv(outgoing, bytes, MPI_BYTE, partner, TAG_DATA, incoming, bytes, MPI_BYTE, partner, TAG_DATA,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exchange_pair(int partner, int bytes)
{
    exchange_data(partner, bytes);
    exchange_data(partner, bytes);
}

/* A message one way puts the ranks out of step first, as any noise would sooner or later. */
static void exchange_train(int partner, int bytes)
{
    (partner == 0 ? receive_data : send_data)(partner, bytes);
    for (int i = 0; i < TRAIN_LENGTH; i++) {
        exchange_data(partner, bytes);
    }
}

static double time_isend(int partner, int bytes)
{
    MPI_Request request;
    const double start = dperf_steady_seconds();
    MPI_Isend(outgoing, bytes, MPI_BYTE, partner, TAG_DATA, MPI_COMM_WORLD, &request);
    const double seconds = dperf_steady_seconds() - start;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    await_signal(partner);
    return seconds;
}

/* Needs no clock, so noise cannot mislead it. */
static bool is_eager(int partner, int bytes)
{
    MPI_Request request;
    MPI_Isend(outgoing, bytes, MPI_BYTE, partner, TAG_DATA, MPI_COMM_WORLD, &request);
    int is_complete = 0;
    for (int i = 0; i < EAGER_HANDSHAKES; i++) {
        give_signal(partner);
        await_signal(partner);
        MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    }
    give_signal(partner);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    await_signal(partner);
    return is_complete;
}

/* Programs send what they have just computed, and keep their core busy between messages. */
static void rest(const dperf_drill *drill, int round)
{
    const double end = dperf_steady_seconds() + drill->rest;
    memset(outgoing, round, (size_t)(drill->bytes < FRESH_BYTES ? drill->bytes : FRESH_BYTES));
    while (dperf_steady_seconds() < end) {
    }
}

/* It looks at the buffer, since asking MPI would be the progress in question. */
static bool arrives_unattended(int partner, const dperf_drill *drill)
{
    MPI_Request request;
    volatile char *const last = incoming + drill->bytes - 1;
    *last = 0;
    MPI_Irecv(incoming, drill->bytes, MPI_BYTE, partner, TAG_DATA, MPI_COMM_WORLD, &request);
    give_signal(partner);
    rest(drill, 1);
    const bool has_arrived = *last != 0;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return has_arrived;
}

static void send_unattended(const dperf_drill *drill)
{
    MPI_Request request;
    await_signal(0);
    outgoing[drill->bytes - 1] = 1;
    rest(&(dperf_drill){.rest = drill->rest / 4}, 1); /* until the receiver has left MPI */
    MPI_Isend(outgoing, drill->bytes, MPI_BYTE, 0, TAG_DATA, MPI_COMM_WORLD, &request);
    rest(&(dperf_drill){.rest = drill->rest}, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static double lead_round(int partner, const dperf_drill *drill, int round)
{
    if (drill->pattern == DPERF_PATTERN_PROGRESS) {
        return arrives_unattended(partner, drill);
    }
    /* The partner starts during the rest, so that no earlier wait meets its message. */
    if (drill->pattern == DPERF_PATTERN_RECEIVE || drill->pattern == DPERF_PATTERN_EXCHANGE_PAIR) {
        give_signal(partner);
    }
    rest(drill, round);
    const double start = dperf_steady_seconds();
    switch (drill->pattern) {
    case DPERF_PATTERN_ISEND:
        return time_isend(partner, drill->bytes);
    case DPERF_PATTERN_EAGER:
        return is_eager(partner, drill->bytes);
    case DPERF_PATTERN_RECEIVE:
        receive_data(partner, drill->bytes);
        return dperf_steady_seconds() - start;
    case DPERF_PATTERN_EXCHANGE_TRAIN:
        exchange_train(partner, drill->bytes);
        await_signal(partner);
        return (dperf_steady_seconds() - start) / (TRAIN_LENGTH + 1);
    case DPERF_PATTERN_EXCHANGE_PAIR:
        exchange_pair(partner, drill->bytes);
        break;
    case DPERF_PATTERN_EXCHANGE:
        exchange_data(partner, drill->bytes);
        break;
    default:
        send_data(partner, drill->bytes);
    }
    const double sent = dperf_steady_seconds();
    await_signal(partner);
    return (drill->pattern == DPERF_PATTERN_SEND ? sent : dperf_steady_seconds()) - start;
}

static void serve_round(const dperf_drill *drill)
{
    if (drill->pattern == DPERF_PATTERN_PROGRESS) {
        send_unattended(drill);
        return;
    }
    if (drill->pattern == DPERF_PATTERN_RECEIVE) {
        await_signal(0);
        send_data(0, drill->bytes);
        return;
    }
    if (drill->pattern == DPERF_PATTERN_EXCHANGE_PAIR) {
        await_signal(0);
        exchange_pair(0, drill->bytes);
        give_signal(0);
        return;
    }
    if (drill->pattern == DPERF_PATTERN_EAGER) {
        for (int i = 0; i < EAGER_HANDSHAKES; i++) {
            await_signal(0);
            give_signal(0);
        }
        await_signal(0);
    }
    (drill->pattern == DPERF_PATTERN_EXCHANGE         ? exchange_data
     : drill->pattern == DPERF_PATTERN_EXCHANGE_TRAIN ? exchange_train
                                                      : receive_data)(0, drill->bytes);
    give_signal(0);
}

double dperf_drill_lead(int partner, dperf_drill drill)
{
    prepare_buffers();
    MPI_Send(&drill, sizeof drill, MPI_BYTE, partner, TAG_DRILL, MPI_COMM_WORLD);
    await_signal(partner);
    double mean = 0;
    for (int round = 0; round < drill.rounds; round++) {
        mean += lead_round(partner, &drill, round) / drill.rounds;
    }
    return mean;
}

void dperf_drill_serve(void)
{
    prepare_buffers();
    dperf_drill drill;
    do {
        MPI_Recv(&drill, sizeof drill, MPI_BYTE, 0, TAG_DRILL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        give_signal(0);
        for (int round = 0; round < drill.rounds; round++) {
            serve_round(&drill);
        }
    } while (drill.pattern != DPERF_PATTERN_END);
}
