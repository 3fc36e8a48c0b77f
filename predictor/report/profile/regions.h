/* The regions that MPI_Pcontrol(1, "name") opens and (-1, "name") closes. They nest, and are summed by name. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_REGIONS_H
#define DPERF_PREDICTOR_REPORT_PROFILE_REGIONS_H

#include "common/trace/store/reader.h"

/* The names that any rank used, each once. A region's number is 1 + its index here; 0 stands for none. */
dperf_strings dperf_region_names(const dperf_trace *trace);
uint32_t dperf_region_number(const dperf_strings *names, const char *name);
/* Fails with a message that lists the regions which the trace does have. */
bool dperf_check_region(const dperf_trace *trace, const char *name, dperf_error *error);

/* Where one rank is. */
typedef struct {
    uint32_t *number_of;         /* for each `created` of the rank's marks */
    uint64_t *depth_of;          /* for each number: how often it is open */
    DPERF_ARRAY(uint32_t) stack; /* innermost last */
    DPERF_ARRAY(uint32_t) open;  /* each once, so that recursion counts once */
    uint64_t unmatched;          /* exits from a region that was not open */
} dperf_region_state;

dperf_region_state dperf_region_state_new(const dperf_strings *names, const dperf_rank_info *rank);
void dperf_region_state_free(dperf_region_state *state);

/* Follows an event of DPERF_KIND_MARK, and returns the region that it entered, or 0. */
uint32_t dperf_region_follow(dperf_region_state *state, const dperf_event *mark);

static inline uint32_t dperf_innermost_region(const dperf_region_state *state)
{
    return state->stack.count ? state->stack.items[state->stack.count - 1] : 0;
}

#endif
