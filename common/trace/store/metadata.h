/* What a trace says of its run and of each rank, apart from the steps.
 * These structures own their strings and arrays. All zero is valid, and 0 or NULL means "not known". */
#ifndef DPERF_COMMON_TRACE_STORE_METADATA_H
#define DPERF_COMMON_TRACE_STORE_METADATA_H

#include "common/trace/events/blocks.h"
#include "common/trace/events/signature.h"

#define DPERF_COUNTED_FLOPS 1e9
/* In the warning of a run whose program reached its end, but not with status 0. */
#define DPERF_FAILED_AT_END "ran to its end, but failed with status"
#define DPERF_PROBE_UNIT 1000

typedef enum {
    DPERF_MODE_EXACT,
    DPERF_MODE_THRESHOLD,
    DPERF_MODE_MODEL,
    DPERF_MODE_COUNT
} dperf_mode;

/* "exact", "threshold" or "model". */
const char *dperf_mode_name(dperf_mode mode);

typedef struct {
    uint32_t ranks;
    uint32_t mode; /* a dperf_mode */
    double epsilon;
    dperf_strings command;
    dperf_strings parameters; /* each NAME=VALUE */
    char *mpi_library;
    bool uses_mpi;
    bool counts_flops;   /* compute is work, held as its time at DPERF_COUNTED_FLOPS */
    uint64_t start_date; /* seconds since 1970, UTC */
    uint64_t stop_date;
    bool complete;
    char *failure;          /* why it is not complete */
    dperf_strings notes;    /* for `dperf info` */
    dperf_strings warnings; /* that every prediction must repeat */
    dperf_strings hints;    /* that the recording relied on */
    /* A run that was never made, but derived from smaller ones, has these relative standard errors. */
    bool extrapolated;
    double extrapolated_compute_error;
    double extrapolated_message_error;
} dperf_run_info;

/* Where a call was made: the return address, as an offset in a program or shared library. */
typedef struct {
    char *module;
    uint64_t offset;
    uint64_t build;  /* a hash of the module's build id, which tells whether a file is still the one that ran */
    uint32_t caller; /* 1 + index of the site one frame further out, where the stack was recorded */
} dperf_site;

typedef struct {
    char *host;
    char *cpu_model;
    double core_flops;       /* as dperf_measure_core_speed found it */
    double memory_bandwidth; /* as dperf_measure_memory_speed found it, with the host's other ranks busy */
    uint32_t probe_alone;    /* runtime/recorder/contention.h: its lowest level, and its mean, in DPERF_PROBE_UNIT */
    uint32_t probe_mean;
    uint32_t host_cores;
    uint32_t host_ranks;
    uint32_t threads;
    uint32_t node;    /* from 1, in an imported trace whose placement is the default of a prediction */
    uint64_t wall_ns; /* from the first step to the last, with the time off the core that steps leave out */
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t peak_memory_bytes;
    DPERF_ARRAY(dperf_site) sites;
    dperf_strings regions;
    dperf_strings counters; /* names, in the order of each step's counters */
    dperf_block_table block_table;
    dperf_signatures signatures; /* none in a trace that was imported, or recorded by dperf 0.1 */
    dperf_recording_node recorded_on;
    uint32_t team;            /* threads that computed side by side */
    uint64_t data_bytes;      /* the memory that its compute works on */
    double resized_by;        /* the factor on that memory, where the trace was derived from one of another size */
    uint32_t turn_ns;         /* where ranks took turns on a core: how long this one computed in a turn */
    dperf_strings warnings;   /* that every prediction must repeat */
    bool complete;            /* it reached MPI_Finalize */
    bool polls_while_working; /* which lets its transfers make progress */
} dperf_rank_info;

/* The share of a run's compute that was not run. */
static inline double dperf_estimated_fraction(const dperf_run_info *run, double run_ns, double skipped_ns)
{
    return run->extrapolated ? 1 : skipped_ns > 0 ? skipped_ns / (run_ns + skipped_ns) : 0;
}

static inline double dperf_resized_by(const dperf_rank_info *rank)
{
    return rank->resized_by > 0 ? rank->resized_by : 1;
}

/* The same for a stretch on any rank that runs the same code. */
uint64_t dperf_stretch_key(const dperf_rank_info *rank, const dperf_signature *signature);

void dperf_run_info_free(dperf_run_info *run);
void dperf_rank_info_free(dperf_rank_info *rank);

#endif
