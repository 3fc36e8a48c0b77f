/* Takes the noise out of the prices of a loop that each rank had to time by itself.
 *
 * In a replay every step waits for its slowest rank, so among thousands of single timings the unluckiest would set the
 * pace. A rank's price therefore differs from that of the others only as far as its timings show beyond their noise. */
#ifndef DPERF_RUNTIME_SMPI_SMOOTHING_H
#define DPERF_RUNTIME_SMPI_SMOOTHING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double rate;       /* 0 where there is no timing */
    bool is_confirmed; /* by a second timing */
} dperf_timed_rate;

/* `rates` has a row of `epochs` for each of `ranks`. Returns the relative noise of one timing. */
double dperf_smooth_rates(dperf_timed_rate *rates, size_t ranks, size_t epochs);

#endif
