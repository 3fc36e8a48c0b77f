#include "predictor/replay/replayer/scripts.h"

#include "predictor/replay/mpi/price.h"

/* One end of a message. */
typedef struct {
    uint32_t next;  /* of the same member, or 0 */
    uint32_t batch; /* a member waits for all of one before it starts the next */
    uint32_t partner;
    bool sends;
    uint64_t bytes;
    double work_bytes;
} line;

struct dperf_script {
    DPERF_ARRAY(line) lines; /* the first of each member's are empty, and stand at its own index */
    uint32_t *last;          /* of each member */
    uint32_t batch;
    double footprint;
};

static void add_line(dperf_script *script, uint32_t member, line added)
{
    script->lines.items[script->last[member]].next = (uint32_t)script->lines.count;
    script->last[member] = (uint32_t)script->lines.count;
    DPERF_PUSH(script->lines, added);
}

static void add_hop(void *context, uint32_t from, uint32_t to, double bytes, double work_bytes)
{
    dperf_script *const script = context;
    add_line(script, from, (line){0, script->batch, to, true, (uint64_t)(bytes + 0.5), 0});
    add_line(script, to, (line){0, script->batch, from, false, 0, work_bytes});
}

dperf_script *dperf_script_new(const dperf_collective *call, const dperf_schedule *schedule)
{
    dperf_script *const script = dperf_alloc(1, sizeof *script);
    script->last = dperf_alloc(call->team->size, sizeof *script->last);
    script->footprint = dperf_collective_footprint(call);
    for (uint32_t member = 0; member < call->team->size; member++) {
        script->last[member] = member;
        DPERF_PUSH(script->lines, {0});
    }
    for (const dperf_stage *stage = schedule->stages; stage != schedule->stages + schedule->count; stage++) {
        const uint32_t rounds = dperf_stage_rounds(stage, call->team);
        for (uint32_t round = 0; round < rounds; round++) {
            script->batch += stage->pattern != DPERF_SHIFTS || round % stage->width == 0;
            dperf_each_hop(stage, call, round, add_hop, script);
        }
    }
    return script;
}

void dperf_script_free(dperf_script *script)
{
    if (script) {
        free(script->lines.items);
        free(script->last);
        free(script);
    }
}

/* Receives come first, as in libraries. Returns the first line of the next batch. */
static uint32_t play_batch(const line *lines, uint32_t first, dperf_rank *rank, const dperf_replay_comm *comm,
                           dperf_transfers *transfers)
{
    uint32_t at = first;
    double work_bytes = 0;
    for (int sends = 0; sends < 2; sends++) {
        for (at = first; at && lines[at].batch == lines[first].batch; at = lines[at].next) {
            const dperf_address address = {comm->context, (uint32_t)comm->members[lines[at].partner],
                                           DPERF_TAG_COLLECTIVE};
            if (sends && lines[at].sends) {
                dperf_start_send(rank, address, lines[at].bytes, DPERF_TRAIT_NONE, transfers);
            } else if (!sends && !lines[at].sends) {
                dperf_start_receive(rank, address, transfers);
                work_bytes += lines[at].work_bytes;
            }
        }
    }
    dperf_finish_transfers(rank, transfers);
    dperf_pause(dperf_work_seconds(&dperf_replay.model, work_bytes));
    return at;
}

/* The call then waited for its meeting, and not for single partners. */
void dperf_script_play(const dperf_script *script, dperf_rank *rank, const dperf_replay_comm *comm)
{
    const size_t partners = rank->call.partners.count;
    dperf_transfers transfers = {0};
    rank->footprint = script->footprint;
    for (uint32_t at = script->lines.items[comm->self].next; at;) {
        at = play_batch(script->lines.items, at, rank, comm, &transfers);
        rank->call.partners.count = partners;
    }
    rank->footprint = 0;
    free(transfers.items);
}
