/* Where the time of a run goes, recorded or replayed: everything that reports show is summed here. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_PROFILE_H
#define DPERF_PREDICTOR_REPORT_PROFILE_PROFILE_H

#include "common/trace/store/writer.h"
#include "predictor/report/profile/lanes.h"
#include "predictor/report/profile/pace.h"
#include "predictor/report/profile/sites.h"

enum {
    DPERF_MOST_LANES = 32,
    DPERF_MOST_MATRIX_ROWS = 256
};

typedef struct {
    dperf_sites *sites;   /* NULL for an outline: each rank's times alone, found without walking the steps */
    const char *region;   /* only the steps inside it count; NULL for the whole run */
    bool by_message;      /* fill in `messages` */
    size_t most_segments; /* over all lanes; with 0 there are no lanes and no matrix */
} dperf_profile_options;

typedef struct {
    dperf_times times; /* in a recorded run, all time in MPI is `transfer` */
    double off_core;   /* the part of a recorded total that is neither compute nor MPI; not known by region */
    double run_ns;     /* of the recorded compute */
    double skipped_ns;
    double sent;
    double received;
    double counters[DPERF_MAX_COUNTERS]; /* in the order of the rank's names, over the compute that was run */
} dperf_rank_profile;

typedef struct {
    const dperf_trace *trace;
    dperf_profile_options options;
    bool is_replayed;
    bool has_jumps; /* times by call, site and region are then estimates */
    uint32_t rank_count;
    dperf_rank_profile *ranks;
    dperf_strings region_names;
    uint64_t unmatched_exits;
    uint64_t unclosed_regions;

    /*                        rank | subject            | other            | region    | size */
    dperf_tally calls;     /* rank | site */
    dperf_tally blocks;    /* rank | site that ends it  | site before it */
    dperf_tally regions;   /* rank | region; with nested ones, and `seconds.count` is its entries */
    dperf_tally innermost; /* rank | region or 0; without nested ones */
    dperf_tally sizes;     /*      | whether collective |                  |           | least bytes of the class */
    dperf_tally messages;  /* rank | call               | 1 + partner or 0 | innermost | bytes */
    dperf_tally waits;     /* late | site that waits    | site that is late */

    DPERF_ARRAY(dperf_lane) lanes;
    uint32_t ranks_per_row; /* of the matrix */
    uint32_t matrix_rows;
    double *matrix; /* bytes from each row's ranks to each column's */
} dperf_profile;

/* `replayed` is NULL for the recorded run. A region must be one that the trace has. */
dperf_profile dperf_profile_run(const dperf_trace *trace, const dperf_replayed *replayed,
                                const dperf_profile_options *options);
void dperf_profile_free(dperf_profile *profile);

/* Adds what a reader must know of the regions and of the estimates. */
void dperf_profile_warn(const dperf_profile *profile, dperf_strings *warnings);

/* The time of the rank that takes longest. */
double dperf_profile_seconds(const dperf_profile *profile);
/* The sum over all ranks. */
dperf_rank_profile dperf_profile_sum(const dperf_profile *profile);

/* A rank's count of a counter, over the compute that was run; NAN if the rank did not count it. */
double dperf_profile_counter(const dperf_profile *profile, uint32_t rank, const char *name);
/* Its floating-point operations, with those of skipped work at the same rate; NAN if no counter gives them. */
double dperf_profile_flops(const dperf_profile *profile, uint32_t rank);

#endif
