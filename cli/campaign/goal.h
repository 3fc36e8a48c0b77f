/* The run that the user asks about, where that is larger than the runs that dperf makes: --to, --from and --template.
 */
#ifndef DPERF_CLI_CAMPAIGN_GOAL_H
#define DPERF_CLI_CAMPAIGN_GOAL_H

#include "cli/campaign/placeholders.h"
#include "cli/record_options.h"

extern const dperf_option dperf_goal_options[];

typedef DPERF_ARRAY(double) dperf_values;

typedef struct {
    const char *path;
    dperf_bytes text;
} dperf_template;

typedef struct {
    dperf_record_request request; /* with the formulas still in its program */
    dperf_strings names;
    dperf_bindings target;                /* its ranks are those of -n, or 0 */
    dperf_values given[DPERF_MOST_NAMES]; /* by --from, rising */
    DPERF_ARRAY(dperf_template) templates;
    uint32_t most_recorded; /* ranks; 0 leaves it to dperf */
    bool has_rank_formula;
} dperf_goal;

/* Returns an exit status, having printed any error. The goal must be freed either way. */
int dperf_read_goal(const dperf_arguments *arguments, dperf_goal *goal);
void dperf_goal_free(dperf_goal *goal);

/* A request with its formulas filled in. It points into itself and into the goal. */
typedef struct {
    dperf_record_request request;
    dperf_strings words;
    DPERF_ARRAY(dperf_bytes) texts;
    uint32_t used; /* a bit for each name */
} dperf_filled_request;

/* Free the result either way. */
bool dperf_fill_request(const dperf_goal *goal, const dperf_bindings *bindings, dperf_filled_request *filled,
                        dperf_error *error);
void dperf_filled_request_free(dperf_filled_request *filled);

#endif
