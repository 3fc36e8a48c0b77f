#include "predictor/replay/replayer/replay.h"

#include "common/base/files.h"

#include <stdarg.h>
#include <unistd.h>

dperf_replay_state dperf_replay;

void dperf_replay_end(void)
{
    dperf_replay.outcome.jumped_steps = dperf_replay.jumps ? dperf_jumps_step_count(dperf_replay.jumps) : 0;
    dperf_bytes bytes = {0};
    dperf_outcome_encode(&dperf_replay.outcome, &bytes);
    FILE *const file = fopen(dperf_replay.outcome_path, "wb");
    _exit(file && fwrite(bytes.items, bytes.count, 1, file) == 1 && fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void dperf_replay_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (vasprintf(&dperf_replay.outcome.failure, format, values) < 0) {
        _exit(EXIT_FAILURE);
    }
    va_end(values);
    dperf_replay_end();
}

void dperf_rank_fail(const dperf_rank *rank, const char *format, ...)
{
    dperf_error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.message, sizeof cause.message, format, values);
    va_end(values);
    dperf_replay_fail("the trace cannot be replayed: %s, step %llu of rank %u, %s",
                      dperf_call_name(rank->step->event.call), (unsigned long long)rank->call.arrival.step, rank->id,
                      cause.message);
}

static void note_latest(dperf_rank *rank, const dperf_arrival *partner)
{
    if (partner->time > rank->call.latest.time) {
        rank->call.latest = *partner;
    }
}

void dperf_rank_needs(dperf_rank *rank, const dperf_arrival *partner)
{
    DPERF_PUSH(rank->call.partners, *partner);
    note_latest(rank, partner);
}

void dperf_rank_meets(dperf_rank *rank, dperf_observed_membership meeting, const dperf_arrival *last)
{
    rank->call.meeting = meeting;
    note_latest(rank, last);
}

void dperf_rank_hears_of(dperf_rank *rank, const dperf_arrival *partner)
{
    dperf_rank_needs(rank, partner);
    if (partner->rank != rank->id) {
        const double latency = sg_host_get_route_latency(dperf_replay.ranks[partner->rank].host, rank->host);
        dperf_pause(partner->time + latency - simgrid_get_clock());
    }
}

void dperf_rank_await(dperf_rank *rank, uint64_t key)
{
    rank->awaited = key;
    sg_sem_acquire(rank->alarm);
}

void dperf_rank_wake(dperf_rank *rank, uint64_t key)
{
    if (rank->awaited == key) {
        rank->awaited = 0;
        sg_sem_release(rank->alarm);
    }
}

void dperf_pause(double seconds)
{
    if (seconds > 1e-12) {
        sg_actor_sleep_for(seconds);
    }
}
