/* A comparison: programs on several machines, by numbers of nodes, each with its best layout of ranks and threads. */
#ifndef DPERF_PREDICTOR_STUDIES_COMPARISON_H
#define DPERF_PREDICTOR_STUDIES_COMPARISON_H

#include "predictor/studies/contender.h"
#include "predictor/studies/journal.h"
#include "predictor/studies/speedup.h"

typedef enum {
    DPERF_ANY_RANKS,
    DPERF_SQUARE_RANKS,
    DPERF_CUBE_RANKS,
    DPERF_POWER_OF_TWO_RANKS,
    DPERF_RANK_FORMS
} dperf_rank_form;

extern const char *const dperf_rank_form_names[DPERF_RANK_FORMS];

typedef struct {
    const char *name;
    double weight;
    dperf_rank_form form; /* of the counts that it runs on */
    char *recordings;     /* the folder with its traces */
} dperf_compared_program;

/* One way to run a program on some nodes of a machine. */
typedef struct {
    const dperf_compared_program *program;
    const dperf_contender *machine;
    uint32_t nodes;
    uint32_t ranks;
    uint32_t threads;
    /* From the recording: */
    char *unrecorded; /* why there is no trace, or NULL */
    bool is_from_fewer_ranks;
    dperf_point point;
} dperf_layout;

typedef struct {
    double years;       /* over which a node's price is spread */
    double utilisation; /* the share of that time in which it runs jobs */
    double power_price; /* of a kilowatt-hour */
    double pue;         /* the site's power for each watt of a node */
} dperf_economics;

typedef struct {
    const dperf_scenario *scenario; /* what each prediction starts from */
    DPERF_ARRAY(dperf_contender) machines;
    DPERF_ARRAY(dperf_compared_program) programs;
    dperf_rank_counts nodes; /* these two rise */
    dperf_rank_counts threads;
    dperf_economics economics;
    double deadline; /* in seconds, or 0 */
    DPERF_ARRAY(dperf_layout) layouts;
} dperf_comparison;

void dperf_comparison_free(dperf_comparison *comparison);

/* Lists the layouts, once all else is set. Fails if the machines have none to be compared on. */
bool dperf_lay_out(dperf_comparison *comparison, dperf_error *error);

/* Of a node, as the comparison fills it. */
uint32_t dperf_compared_cores(const dperf_comparison *comparison, const dperf_contender *machine);
bool dperf_has_nodes(const dperf_contender *machine, uint32_t nodes);

/* Where the trace for so many ranks lies. The caller frees it. */
char *dperf_compared_trace(const dperf_compared_program *program, uint32_t ranks);
/* It shares its parts with the comparison's, so it is not freed. */
dperf_scenario dperf_layout_scenario(const dperf_comparison *comparison, const dperf_layout *layout);

/* The layouts as work for a crew. A point's key follows its trace and its machine, so `key` need not. */
dperf_batch dperf_comparison_batch(const dperf_comparison *comparison, uint64_t key);

/* The fastest layout. Where none was predicted it is one that failed, and where the machine is too small, NULL. */
const dperf_layout *dperf_best_layout(const dperf_comparison *comparison, const dperf_compared_program *program,
                                      const dperf_contender *machine, uint32_t nodes);

#endif
