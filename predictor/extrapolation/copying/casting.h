/* Letting each rank of a large grid copy the rank with the same place in a small one. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_COPYING_CASTING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_COPYING_CASTING_H

#include "predictor/extrapolation/copying/lattice.h"
#include "predictor/extrapolation/steps/staging.h"

typedef struct dperf_casting dperf_casting;

/* Copies that become neighbours were none in the recording, so the messages that go one way at one point of the script
 * all get their mean size. */
dperf_casting *dperf_casting_new(const dperf_script *script, const dperf_lattice *lender,
                                 const dperf_lattice *borrower);
void dperf_casting_free(dperf_casting *casting);

dperf_cast dperf_cast_of(dperf_casting *casting);

/* After staging: the messages outside the loops that had no counterpart and were left out, and a step of one. */
double dperf_messages_left_out(const dperf_casting *casting, uint32_t *step);

#endif
