/* What the library asks of the replayer, and what comes back. Both pass through files that last for one replay. */
#ifndef DPERF_PREDICTOR_REPLAY_JOB_H
#define DPERF_PREDICTOR_REPLAY_JOB_H

#include "common/trace/store/reader.h"
#include "predictor/compute/cores.h"
#include "predictor/platform/link_effects.h"
#include "predictor/platform/messaging.h"

/* The name of the ranks' function and of their SMPI instance, in the deployment. */
#define DPERF_RANK_FUNCTION "rank"

typedef struct {
    const char *trace;
    const dperf_trace *imported; /* or NULL: the replayer gets it as a .dperf file, and need not convert it again */
    const char *timeline;        /* where to write it, or "" */
    uint32_t ranks;
    const dperf_core *cores;     /* for each rank */
    bool may_jump;               /* see jump/jumps.h */
    bool tuned_network;          /* see dperf_config_tunes_network */
    uint32_t picked_collectives; /* see dperf_config_picks_collectives */
    dperf_link_effects link_effects;

    /* dperf_run_replayer takes these from the machine. */
    dperf_messaging messaging;
    double least_eager_bytes; /* over the platform's limits */
    const char *size_options[DPERF_SIZE_OPTION_COUNT];
    bool varies;
    bool is_one_cluster;
    uint32_t hosts; /* in use */
    const char **host_names;
    uint32_t *host_of; /* each rank */
} dperf_replay_job;

/* Seconds from leaving MPI_Init to entering MPI_Finalize. Compute, transfer and waiting add up to the total. */
typedef struct {
    double total;
    double compute;  /* outside MPI, and in calls that keep their measured time */
    double transfer; /* in MPI, once every partner of the call had arrived */
    double waiting;  /* in MPI, until then */
    double measured; /* the part of compute in file I/O and in calls without a model */
} dperf_times;

typedef struct {
    char *failure; /* or NULL */
    dperf_strings warnings;
    DPERF_ARRAY(dperf_times) ranks;
    uint64_t unreceived_messages;
    uint64_t simulated_steps;
    uint64_t jumped_steps;
    double jump_error;      /* standard error that jumping adds, in seconds; infinite when a loop was not steady */
    double queued_seconds;  /* the most that one rank's clearances waited behind its data, over the simulated steps */
    bool jumps_are_precise; /* enough for a trace of this size */
} dperf_outcome;

void dperf_job_encode(const dperf_replay_job *job, dperf_bytes *bytes);
/* The job's strings point into `bytes`. The caller frees its lists. */
bool dperf_job_decode(dperf_replay_job *job, const dperf_bytes *bytes);

void dperf_outcome_encode(const dperf_outcome *outcome, dperf_bytes *bytes);
bool dperf_outcome_decode(dperf_outcome *outcome, const dperf_bytes *bytes);
void dperf_outcome_free(dperf_outcome *outcome);

/* The predicted time: that of the last rank. */
double dperf_outcome_seconds(const dperf_outcome *outcome);

#endif
