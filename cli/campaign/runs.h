/* The runs that dperf makes for one command. Each is made once, however many answers rest on it. */
#ifndef DPERF_CLI_CAMPAIGN_RUNS_H
#define DPERF_CLI_CAMPAIGN_RUNS_H

#include "cli/campaign/goal.h"

typedef struct {
    dperf_bindings bindings;
    char *trace;
    int status;
    char *failure;  /* with the end of its output; NULL if it succeeded */
    double seconds; /* that it took to make */
    /* From its trace. */
    double run_seconds;     /* of its slowest rank, from MPI_Init to MPI_Finalize */
    double compute_seconds; /* of all ranks, with what was skipped */
    double calls;
    double memory_bytes; /* of all ranks */
} dperf_made_run;

/* For MPI_Comm_split_type: the target's nodes for so many ranks, as a request has them. The caller frees it. */
typedef char *dperf_node_source(const void *context, uint32_t ranks);

/* Set the goal, and the nodes if there is a target; the rest is all zero. */
typedef struct {
    const dperf_goal *goal;
    dperf_node_source *nodes;
    const void *nodes_context;
    const char *folder; /* set by dperf_runs_resume */
    char *scratch;
    DPERF_ARRAY(dperf_made_run *) made;
    int fatal_status; /* after Ctrl-C, or a mistake that would fail every run alike; nothing more is run */
    dperf_error fatal_error;
} dperf_runs;

void dperf_runs_free(dperf_runs *runs);

/* Takes up the runs that a folder holds, and keeps the next ones there. It must serve this one goal, and hold the
 * outputs of whole runs too. */
void dperf_runs_resume(dperf_runs *runs, const char *folder);

/* A run that only serves to extrapolate from, with its output hidden. It is noted even if it failed. */
const dperf_made_run *dperf_short_run(dperf_runs *runs, const dperf_bindings *bindings);
/* A run that is itself the answer, made as the goal's request says, with its trace in `output`. */
const dperf_made_run *dperf_whole_run(dperf_runs *runs, const dperf_bindings *bindings, const char *output);

/* A path in the scratch folder, or NULL after a fatal error. The caller frees it. */
char *dperf_runs_path(dperf_runs *runs, const char *name);

/* Such as "64 ranks, steps=200". The caller frees it. */
char *dperf_bindings_text(const dperf_bindings *bindings);

#endif
