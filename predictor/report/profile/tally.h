/* Sums of steps under a key, and their folding into coarser sums. */
#ifndef DPERF_PREDICTOR_REPORT_PROFILE_TALLY_H
#define DPERF_PREDICTOR_REPORT_PROFILE_TALLY_H

#include "common/base/hash.h"
#include "predictor/replay/job.h"

/* All zero is empty. */
typedef struct {
    uint64_t count;
    double total;
    double least;
    double most;
} dperf_measure;

void dperf_measure_add(dperf_measure *measure, double value);

void dperf_times_add(dperf_times *sum, const dperf_times *times);

/* The time inside MPI calls, with that of file I/O. */
static inline double dperf_mpi_seconds(const dperf_times *times)
{
    return times->transfer + times->waiting + times->measured;
}

/* Each tally says what its keys mean; unused parts are 0. */
typedef struct {
    uint32_t rank;
    uint32_t subject;
    uint32_t other;
    uint32_t region;
    uint64_t size;
} dperf_tally_key;

typedef struct {
    dperf_tally_key key;
    dperf_times times;
    dperf_measure seconds; /* of single steps */
    dperf_measure sizes;   /* of those that name a message to send */
    double sent;
    double received;
    double critical;         /* seconds on the critical path */
    uint64_t replayed_steps; /* those that were simulated, rather than jumped over */
    double replayed_waiting;
    dperf_measure parts; /* after a fold: the total seconds of each entry that went into this one */
    uint32_t top_rank;   /* of the largest of those */
} dperf_entry;

/* All zero is empty. */
typedef struct {
    DPERF_ARRAY(dperf_entry) entries;
    dperf_map index;
} dperf_tally;

/* The entry under `key`, which is made if need be. The pointer holds until another is made. */
dperf_entry *dperf_tally_at(dperf_tally *tally, dperf_tally_key key);
const dperf_entry *dperf_tally_find(const dperf_tally *tally, dperf_tally_key key);
void dperf_tally_free(dperf_tally *tally);

void dperf_entry_merge(dperf_entry *sum, const dperf_entry *part);

/* The sums over all ranks. */
dperf_tally dperf_tally_over_ranks(const dperf_tally *tally);

/* Sorts the entries, the heaviest first. Keys cannot be looked up afterwards. */
typedef double dperf_weigher(const dperf_entry *entry);
void dperf_tally_sort(dperf_tally *tally, dperf_weigher *weigh);
double dperf_weigh_seconds(const dperf_entry *entry);

#endif
