#include "predictor/replay/replayer/diagnosis.h"

#include "predictor/replay/replayer/messages.h"

enum {
    MAX_RANKS_SHOWN = 4
};

/* Keeps the newest loose end of each rank that a call can be stuck on. */
static void note_blocking_end(void *context, const dperf_loose_end *end)
{
    dperf_loose_end *const kept = (dperf_loose_end *)context + end->posted.rank;
    if (end->blocks && (!kept->blocks || end->posted.step > kept->posted.step)) {
        *kept = *end;
    }
}

static void describe_end(dperf_bytes *text, const dperf_loose_end *end)
{
    if (end->sends) {
        dperf_bytes_printf(text, "%llu bytes to rank %u", (unsigned long long)end->bytes, end->address.partner);
    } else {
        dperf_bytes_printf(text, "a message from rank %u", end->address.partner);
    }
    if (end->address.tag >= 0) {
        dperf_bytes_printf(text, " with tag %d", end->address.tag);
    }
}

static void describe_rank(dperf_bytes *text, const dperf_rank *rank, const dperf_loose_end *end)
{
    dperf_bytes_printf(text, "\n  rank %u is in %s (step %llu)", rank->id,
                       dperf_call_name(rank->step ? rank->step->event.call : DPERF_MPI_Init),
                       (unsigned long long)rank->call.arrival.step);
    if (end->blocks) {
        dperf_bytes_printf(text, end->sends ? ", sending " : ", waiting for ");
        describe_end(text, end);
        if (dperf_replay.ranks[end->address.partner].finished) {
            dperf_bytes_printf(text, ", which is unmatched: that rank has finished");
        }
    }
}

void dperf_fail_on_deadlock(void)
{
    const uint32_t ranks = dperf_replay.job.ranks;
    dperf_loose_end *const ends = dperf_alloc(ranks, sizeof *ends);
    dperf_each_loose_end(note_blocking_end, ends);
    dperf_bytes text = {0};
    uint32_t stuck = 0;
    bool may_need_buffering = false;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (!dperf_replay.ranks[rank].finished) {
            may_need_buffering = may_need_buffering || ends[rank].sends;
            if (++stuck <= MAX_RANKS_SHOWN) {
                describe_rank(&text, &dperf_replay.ranks[rank], &ends[rank]);
            }
        }
    }
    dperf_replay_fail("deadlock in the replay: %u of %u ranks cannot go on.%s\n%s", stuck, ranks, text.items,
                      may_need_buffering
                          ? "If the program relies on MPI to buffer such sends, it may hang on the real machine too; "
                            "--cfg smpi/send-is-detached-thresh:BYTES raises the size that is buffered."
                          : "Check that each message and collective has its partner, and that `dperf info` lists no "
                            "call that is not modelled.");
}

static void note_unreceived(void *context, const dperf_loose_end *end)
{
    dperf_bytes *const first = context;
    if (end->sends && dperf_replay.outcome.unreceived_messages++ == 0) {
        dperf_bytes_printf(first, "rank %u sends ", end->posted.rank);
        describe_end(first, end);
    }
}

void dperf_warn_of_unreceived_messages(void)
{
    dperf_bytes first = {0};
    dperf_each_loose_end(note_unreceived, &first);
    if (first.count) {
        dperf_strings_addf(&dperf_replay.outcome.warnings,
                           "unmatched messages, which are sent and never received: %llu; for one, %s",
                           (unsigned long long)dperf_replay.outcome.unreceived_messages, first.items);
    }
    free(first.items);
}
