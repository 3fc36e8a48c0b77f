/* What the predictions of a comparison come to: cost and energy, which machine leads and how surely, and deadlines. */
#ifndef DPERF_PREDICTOR_STUDIES_RANKING_H
#define DPERF_PREDICTOR_STUDIES_RANKING_H

#include "predictor/studies/comparison.h"

/* Less is better in each. */
typedef enum {
    DPERF_BY_TIME,
    DPERF_BY_COST,
    DPERF_BY_ENERGY,
    DPERF_BY_THROUGHPUT, /* seconds for each run, when all the machine's nodes do such runs side by side */
    DPERF_CRITERIA
} dperf_criterion;

/* Cost has power in it only if each machine with a price has watts too, so that none gains by leaving them out. */
bool dperf_costs_power(const dperf_comparison *comparison);

/* What one second on so many nodes comes to; NAN where the machine does not say. Energy is in joules. */
double dperf_rate(const dperf_comparison *comparison, const dperf_contender *machine, uint32_t nodes,
                  dperf_criterion criterion);

/* A machine on some nodes. Its figures are NAN unless each program that counts was predicted there. */
typedef struct {
    double seconds;
    double low;
    double high;
    double limited_by[DPERF_LIMIT_COUNT];
} dperf_standing;

/* Of one run of the program; or for NULL, of the whole workload, in which each program runs as often as its weight. */
dperf_standing dperf_standing_of(const dperf_comparison *comparison, const dperf_compared_program *program,
                                 const dperf_contender *machine, uint32_t nodes);

/* The best machine against one other, on the whole workload. */
typedef struct {
    const dperf_contender *leader;
    const dperf_contender *rival;
    double ratio; /* the rival's figure over the leader's, with its 90% interval */
    double low;
    double high;
    double probability; /* that the leader really is ahead */
    bool is_too_close;  /* the interval holds 1 */
} dperf_lead;

typedef DPERF_ARRAY(dperf_lead) dperf_leads;

/* One for each other machine that has the figure, the least sure first. The caller frees the items. */
dperf_leads dperf_rank_machines(const dperf_comparison *comparison, uint32_t nodes, dperf_criterion criterion);

/* The fewest nodes on which one run meets the deadline; NAN for none. */
typedef struct {
    double nodes;        /* among those listed */
    double sure_nodes;   /* the same, for the upper end of the interval */
    double interpolated; /* by a power law between `nodes` and the count listed before it */
} dperf_nodes_needed;

dperf_nodes_needed dperf_meet_deadline(const dperf_comparison *comparison, const dperf_compared_program *program,
                                       const dperf_contender *machine);

#endif
