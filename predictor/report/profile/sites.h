/* The call sites of a whole run. Calls of one MPI function from the same source lines are one site, on any rank and
 * however often the compiler copied them. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_SITES_H
#define DPERF_PREDICTOR_REPORT_PROFILE_SITES_H

#include "common/base/debug_info.h"
#include "common/base/hash.h"
#include "common/trace/store/reader.h"

typedef struct {
    char *label;    /* "halo.c:42", or without lines "exchange (app+0x11f3)" */
    char *file;     /* the source file's path, or else the module's */
    uint32_t line;  /* or 0 */
    char *function; /* "" when not known */
    char *callers;  /* the frames further out, as in "step halo.c:60 < main halo.c:90" */
} dperf_code_place;

typedef struct {
    dperf_call call;
    uint32_t place;
} dperf_call_site;

typedef struct {
    DPERF_ARRAY(dperf_call_site) list;
    DPERF_ARRAY(dperf_code_place) places; /* [0] is the unknown one */
    dperf_strings warnings;

    uint32_t depth;
    DPERF_ARRAY(dperf_debug_info *) modules;
    dperf_map module_of_file;
    dperf_map place_of_stack;
    dperf_map place_of_frames;
    dperf_map site_of_call;
    bool lacks_lines;
} dperf_sites;

/* Sites are told apart by `depth` frames, inlined ones included; with 0, by their MPI function alone. */
dperf_sites dperf_sites_new(uint32_t depth);
void dperf_sites_free(dperf_sites *sites);

/* The most frames that any site of the trace has; at least 1. */
uint32_t dperf_recorded_depth(const dperf_trace *trace);

/* The index in `places` of a rank's site, as events number them. */
uint32_t dperf_sites_place(dperf_sites *sites, const dperf_rank_info *rank, uint32_t site);
/* The index in `list`. */
uint32_t dperf_sites_find(dperf_sites *sites, dperf_call call, uint32_t place);

static inline const dperf_code_place *dperf_site_place(const dperf_sites *sites, uint32_t site)
{
    return &sites->places.items[sites->list.items[site].place];
}

/* Such as "MPI_Send at halo.c:42"; the second adds the callers. The caller frees them. */
char *dperf_call_at_place(const dperf_sites *sites, dperf_call call, uint32_t place);
char *dperf_site_name(const dperf_sites *sites, uint32_t site);

#endif
