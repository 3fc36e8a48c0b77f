/* What to record, and how. */
#ifndef DPERF_RUNTIME_SESSION_REQUEST_H
#define DPERF_RUNTIME_SESSION_REQUEST_H

#include "instrumenter/safety/summary/hints.h"
#include "runtime/session/target.h"

#include <stdint.h>

/* What a run sees in the place of an existing file. */
typedef struct {
    const char *path;
    const char *content;
    size_t size;
} dperf_stand_in;

enum {
    DPERF_STATUS_LATE = 124 /* of a run that was ended at its time limit */
};

typedef struct {
    char *const *program;     /* ended by NULL */
    uint32_t ranks;           /* 0 leaves it to the launcher or the batch job */
    const char *mode;         /* "exact", "threshold" or "model"; NULL leaves it to the binary */
    const dperf_mpi *mpi;     /* NULL leaves it to the binary */
    dperf_strings launcher;   /* the user's words, or none */
    dperf_strings parameters; /* NAME=VALUE, to note in the trace */
    const char *counters;     /* groups or PAPI events between commas, or NULL */
    const char *nodes;        /* the target's, for MPI_Comm_split_type, as dperf_scenario_nodes gives them; or NULL */
    uint32_t stack_depth;
    bool keeps_exact_times;
    bool reads_regions;

    double epsilon;
    dperf_hints hints;

    /* A run is isolated from the user's files, and gets the same standard input as all other such runs, unless one of
     * the first two says otherwise. One with stand-ins always is. */
    bool is_users_run; /* counts only if the run turns out to be exact */
    bool replaces_files;
    DPERF_ARRAY(dperf_stand_in) stand_ins; /* the caller's to free */
    const char *kept_outputs;              /* a folder for the files that an isolated run writes, or NULL */
    const char *log;                       /* a file for the program's stdout and stderr, or NULL */
    double time_limit;                     /* in seconds, or 0 */

    const char *output;
    bool replace;          /* an existing output */
    bool is_kept;          /* the output is the user's, so messages may point to it */
    bool output_to_stderr; /* the program's stdout */

    /* Gets what the user should know although the recording goes on. */
    void (*note)(const char *format, ...) DPERF_PRINTF(1);
    bool counts_iterations; /* an exact run tells in warnings which `iterations` hints would be true */
} dperf_record_request;

#endif
