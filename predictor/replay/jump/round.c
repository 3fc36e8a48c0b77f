#include "predictor/replay/jump/round.h"

#include "common/base/hash.h"

#include <math.h>

/* A slot is one step of one rank in the round. */
typedef struct {
    double own_time;  /* the least from its own arrival to its end, where partners do not account for that */
    double delay;     /* the least from its partners' arrival to its end */
    bool has_blocked; /* if not, `delay` is only an upper bound */
    uint32_t signals; /* the meeting that needs it and the one that it needs; 0 is none */
    uint32_t awaits;
    size_t first_edge;
    size_t end_edge;
    uint32_t rank;
    bool ends_round;
} slot;

typedef struct {
    size_t slot;
    bool round_before;
} edge;

struct dperf_round_model {
    const dperf_loop_part *parts;
    uint32_t ranks;
    uint32_t learning_round;
    size_t *first_slot; /* of each rank, and past the last */
    slot *slots;
    DPERF_ARRAY(size_t) order; /* in which the slots ended, so each comes after all that it depends on */
    DPERF_ARRAY(edge) edges;
    double least_delay; /* stands in for that of a step that never blocked */
    dperf_map meetings; /* key to number, from 1 */
};

struct dperf_model_run {
    const dperf_round_model *model;
    double *clocks;
    double *arrivals[2]; /* at each slot, in this round and the one before */
    double *meetings;    /* the latest arrival at each; time only grows, so a round need not reset them */
    double front;
};

dperf_round_model *dperf_round_model_new(const dperf_loop_part *parts, uint32_t ranks, uint32_t learning_round)
{
    dperf_round_model *const model = dperf_alloc(1, sizeof *model);
    *model = (dperf_round_model){.parts = parts,
                                 .ranks = ranks,
                                 .learning_round = learning_round,
                                 .least_delay = INFINITY,
                                 .first_slot = dperf_alloc(ranks + 1, sizeof(size_t))};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        model->first_slot[rank + 1] = model->first_slot[rank] + parts[rank].length;
    }
    model->slots = dperf_alloc(model->first_slot[ranks], sizeof *model->slots);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        for (size_t i = model->first_slot[rank]; i < model->first_slot[rank + 1]; i++) {
            model->slots[i] = (slot){.own_time = INFINITY,
                                     .delay = INFINITY,
                                     .rank = rank,
                                     .ends_round = i + 1 == model->first_slot[rank + 1]};
        }
    }
    return model;
}

/* The round of a step, which is huge for one before the loop, and its slot. */
static uint64_t locate(const dperf_round_model *model, const dperf_arrival *step, size_t *index)
{
    const dperf_loop_part *const part = &model->parts[step->rank];
    *index = model->first_slot[step->rank] + (step->step - part->start) % part->length;
    return step->step < part->start ? UINT64_MAX : (step->step - part->start) / part->length;
}

/* A dependency on any other round is left out. That costs precision, which the replay measures. */
static void learn_dependencies(dperf_round_model *model, size_t index, const dperf_observation *seen)
{
    slot *const learnt = &model->slots[index];
    DPERF_PUSH(model->order, index);
    learnt->first_edge = model->edges.count;
    DPERF_EACH (partner, seen->partners) {
        size_t partner_index = 0;
        const uint64_t round = locate(model, partner, &partner_index);
        if (round == model->learning_round || round == model->learning_round - 1) {
            DPERF_PUSH(model->edges, (edge){partner_index, round < model->learning_round});
        }
    }
    learnt->end_edge = model->edges.count;
    if (seen->meeting.key) {
        const uint32_t meeting =
            dperf_map_intern(&model->meetings, seen->meeting.key, (uint32_t)model->meetings.count + 1);
        learnt->signals = seen->meeting.is_needed ? meeting : 0;
        learnt->awaits = seen->meeting.needs ? meeting : 0;
    }
}

void dperf_round_model_learn(dperf_round_model *model, const dperf_observation *seen)
{
    size_t index = 0;
    const uint64_t round = locate(model, &seen->arrival, &index);
    if (round == UINT64_MAX) {
        return;
    }
    slot *const learnt = &model->slots[index];
    const double own_time = seen->partners.count ? 0 : seen->end - fmax(seen->arrival.time, seen->latest.time);
    learnt->own_time = fmin(learnt->own_time, own_time);
    if (seen->latest.time >= 0) {
        learnt->delay = fmin(learnt->delay, seen->end - seen->latest.time);
    }
    if (seen->latest.time >= 0 && seen->end > seen->arrival.time) {
        learnt->has_blocked = true;
        model->least_delay = fmin(model->least_delay, learnt->delay);
    }
    if (round == model->learning_round) {
        learn_dependencies(model, index, seen);
    }
}

bool dperf_round_model_lines_up(const dperf_round_model *model)
{
    size_t mutual = 0;
    DPERF_EACH (index, model->order) {
        mutual += model->slots[*index].signals && model->slots[*index].awaits;
    }
    return mutual >= model->ranks;
}

dperf_model_run *dperf_model_run_new(const dperf_round_model *model, const double *clocks)
{
    dperf_model_run *const run = dperf_alloc(1, sizeof *run);
    const size_t slots = model->first_slot[model->ranks];
    *run = (dperf_model_run){.model = model,
                             .clocks = dperf_alloc(model->ranks, sizeof(double)),
                             .arrivals = {dperf_alloc(slots, sizeof(double)), dperf_alloc(slots, sizeof(double))},
                             .meetings = dperf_alloc(model->meetings.count + 1, sizeof(double))};
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        run->clocks[rank] = clocks[rank];
        run->front = fmax(run->front, clocks[rank]);
    }
    return run;
}

void dperf_model_run_free(dperf_model_run *run)
{
    free(run->clocks);
    free(run->arrivals[0]);
    free(run->arrivals[1]);
    free(run->meetings);
    free(run);
}

/* fmax is a call into libm, and this is the inner loop. */
static double later(double one, double other)
{
    return one > other ? one : other;
}

static void arrive(dperf_model_run *run, size_t index, double time)
{
    run->arrivals[0][index] = time;
    const uint32_t meeting = run->model->slots[index].signals;
    if (meeting) {
        run->meetings[meeting] = later(run->meetings[meeting], time);
    }
}

double dperf_model_run_round(dperf_model_run *run, const double *compute)
{
    const dperf_round_model *const model = run->model;
    double *const oldest = run->arrivals[1];
    run->arrivals[1] = run->arrivals[0];
    run->arrivals[0] = oldest;
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        arrive(run, model->first_slot[rank], run->clocks[rank] + compute[model->first_slot[rank]]);
    }
    const double start = run->front;
    const double unknown_delay = isinf(model->least_delay) ? 0 : model->least_delay;
    DPERF_EACH (index, model->order) {
        const slot *const step = &model->slots[*index];
        double partners = step->awaits ? run->meetings[step->awaits] : -INFINITY;
        for (size_t i = step->first_edge; i < step->end_edge; i++) {
            partners = later(partners, run->arrivals[model->edges.items[i].round_before][model->edges.items[i].slot]);
        }
        const double delay = step->has_blocked ? step->delay : unknown_delay;
        const double end = later(run->arrivals[0][*index] + step->own_time, partners + delay);
        if (step->ends_round) {
            run->clocks[step->rank] = end;
            run->front = later(run->front, end);
        } else {
            arrive(run, *index + 1, end + compute[*index + 1]);
        }
    }
    return run->front - start;
}

double dperf_model_run_lead(const dperf_model_run *run, uint32_t rank)
{
    return run->front - run->clocks[rank];
}
