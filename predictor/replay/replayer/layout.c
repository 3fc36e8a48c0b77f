#include "predictor/replay/replayer/layout.h"

#include "predictor/replay/replayer/replay.h"

#include <math.h>

static const double tolerance = 0.02; /* of the predicted time */

typedef struct {
    uint32_t size;
    uint32_t on_own_node;
    bool is_suspect; /* the platform would give it other members */
} comm_facts;

/* Of one rank. */
typedef struct {
    uint32_t node;
    dperf_map index;
    DPERF_ARRAY(comm_facts) comms;
    uint32_t recorded_node_ranks; /* 0 until the rank gets a wrong answer */
    uint32_t platform_node_ranks;
    double seconds; /* that the calls on suspect communicators would take between nodes */
    bool shares_memory_across_nodes;
} survey;

static comm_facts *facts_of(survey *own, uint32_t id)
{
    const uint32_t index = dperf_map_intern(&own->index, id, (uint32_t)own->comms.count);
    if (index == own->comms.count) {
        DPERF_PUSH(own->comms, {0});
    }
    return &own->comms.items[index];
}

/* Suspect are a wrong answer, its offspring, and one with a member for each of its nodes. */
static void note_communicator(survey *own, const dperf_event *event, comm_facts parent)
{
    comm_facts made = {.size = event->member_count, .is_suspect = parent.is_suspect};
    for (uint32_t i = 0; i < event->member_count; i++) {
        made.on_own_node += dperf_replay.job.host_of[event->members[i]] == own->node;
    }
    const bool is_whole_node = event->send.tag == 0;
    const uint32_t node_ranks = own->recorded_node_ranks;
    if (event->call == DPERF_MPI_Comm_split_type) {
        if (made.on_own_node < made.size || (is_whole_node && made.size < parent.on_own_node)) {
            made.is_suspect = true;
            own->recorded_node_ranks = made.size;
            own->platform_node_ranks = parent.on_own_node;
        }
    } else if (node_ranks > 0 && event->call != DPERF_MPI_Comm_dup &&
               (made.size < parent.size || event->call == DPERF_MPI_Comm_split)) {
        made.is_suspect = made.is_suspect || made.size == (parent.size + node_ranks - 1) / node_ranks;
    }
    *facts_of(own, event->created) = made;
}

static void note_event(void *context, const dperf_event *event, uint64_t count)
{
    survey *const own = context;
    const dperf_call_kind kind = dperf_event_kind(event);
    const comm_facts comm = *facts_of(own, event->comm);
    if (kind == DPERF_KIND_COMM_CREATE && event->created != DPERF_NO_ID) {
        note_communicator(own, event, comm);
    } else if (kind == DPERF_KIND_WIN_CREATE) {
        *facts_of(own, event->created) = comm;
        own->shares_memory_across_nodes |= event->call == DPERF_MPI_Win_allocate_shared && comm.on_own_node < comm.size;
    } else if (comm.is_suspect && kind != DPERF_KIND_COMM_FREE && kind != DPERF_KIND_COMM_CREATE) {
        const dperf_route *const route = dperf_replay.model.route(own->node, (own->node + 1) % dperf_replay.job.hosts);
        const double bytes = fmax((double)dperf_event_bytes_sent(event), (double)event->receive.bytes);
        const double rounds = dperf_kind_is_collective(kind) ? ceil(log2(dperf_replay.job.ranks)) : 1;
        own->seconds += (double)count * (rounds * route->latency + bytes / route->bandwidth);
    }
}

static void note_question(void *asks, const dperf_event *event, uint64_t count)
{
    (void)count;
    *(bool *)asks |= event->call == DPERF_MPI_Comm_split_type || event->call == DPERF_MPI_Win_allocate_shared;
}

static survey survey_rank(uint32_t rank)
{
    survey own = {.node = dperf_replay.job.host_of[rank]};
    bool asks = false;
    dperf_trace_each_event(dperf_replay.trace, rank, note_question, &asks);
    if (asks) {
        *facts_of(&own, DPERF_COMM_WORLD) =
            (comm_facts){dperf_replay.job.ranks, dperf_replay.ranks_on[own.node], false};
        *facts_of(&own, DPERF_COMM_SELF) = (comm_facts){1, 1, false};
        dperf_trace_each_event(dperf_replay.trace, rank, note_event, &own);
        dperf_map_free(&own.index);
        free(own.comms.items);
    }
    return own;
}

void dperf_check_layout(void)
{
    const double allowed = tolerance * dperf_outcome_seconds(&dperf_replay.outcome);
    bool has_warned = false;
    for (uint32_t rank = 0; rank < dperf_replay.job.ranks; rank++) {
        const survey own = survey_rank(rank);
        if (own.recorded_node_ranks > 0 && (own.shares_memory_across_nodes || own.seconds > allowed)) {
            dperf_replay_fail(
                "the program's time depends on which ranks share a node: MPI_Comm_split_type gave rank %u a node of "
                "%u, "
                "and on this platform it has one of %u. `dperf predict -n %u -- PROGRAM` records it with the "
                "platform's nodes; this trace holds for --set ranks-per-node=%u",
                rank, own.recorded_node_ranks, own.platform_node_ranks, dperf_replay.job.ranks,
                own.recorded_node_ranks);
        }
        if (own.shares_memory_across_nodes) {
            dperf_replay_fail("the program cannot run on this platform: MPI_Win_allocate_shared lets rank %u share "
                              "memory with ranks that are on another node here; see --set ranks-per-node",
                              rank);
        }
        if (own.recorded_node_ranks > 0 && !has_warned) {
            has_warned = true;
            dperf_strings_addf(&dperf_replay.outcome.warnings,
                               "MPI_Comm_split_type gave a node of %u ranks, where this platform has %u; the calls "
                               "that follow from it are under %.0f%% of the time",
                               own.recorded_node_ranks, own.platform_node_ranks, 100 * tolerance);
        }
    }
}
