/* What to record, and how. */
#ifndef DPERF_RUNTIME_SESSION_REQUEST_H
#define DPERF_RUNTIME_SESSION_REQUEST_H

#include "instrumenter/safety/summary/hints.h"
#include "runtime/session/target.h"

#include <stdint.h>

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
    bool replaces_files;

    const char *output;
    bool replace;          /* an existing output */
    bool is_kept;          /* the output is the user's, so messages may point to it */
    bool output_to_stderr; /* the program's stdout */

    /* Gets what the user should know although the recording goes on. */
    void (*note)(const char *format, ...) DPERF_PRINTF(1);
} dperf_record_request;

#endif
