#include "predictor/replay/replayer/replay.h"

#include "common/base/files.h"
#include "predictor/replay/replayer/tasks.h"

#include <stdarg.h>
#include <sys/mman.h>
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
        const uint32_t node = dperf_replay.ranks[partner->rank].node;
        dperf_pause_until(partner->time + dperf_replay.model.route(node, rank->node)->latency);
    }
}

void *dperf_reserve_addresses(size_t bytes)
{
    void *const start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        dperf_replay_fail("the replayer is out of address space; raise `ulimit -v`");
    }
    return start;
}
