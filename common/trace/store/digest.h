/* Compares the calls of two runs of one program. */
#ifndef DPERF_COMMON_TRACE_STORE_DIGEST_H
#define DPERF_COMMON_TRACE_STORE_DIGEST_H

#include "common/trace/store/reader.h"

/* Where two traces first differ. */
typedef struct {
    uint32_t rank;
    uint64_t position;    /* among the calls that count, from 1 */
    const char *calls[2]; /* their names, or "nothing" */
    const char *argument; /* of the same call, the first that differs; or NULL */
    int64_t values[2];
    bool follows_wildcard; /* a wildcard or a poll came before it, so full runs may differ there too */
} dperf_difference;

/* Compares each call's name and arguments, rank by rank. What varies between full runs is left out: polls,
 * which requests a wait found complete, and what a wildcard matched. */
bool dperf_same_calls(const dperf_trace *first, const dperf_trace *second, dperf_difference *difference);

#endif
