/* The ranks of a recording under SMPI. They take turns on one thread, and SMPI switches between them inside MPI calls.
 *
 * The recorder is written for one rank. Its variables that are marked DPERF_RANK_LOCAL or DPERF_THREAD_LOCAL lie in one
 * section, whose content is exchanged when another rank has the turn. All other variables are common to the ranks. */
#ifndef DPERF_RUNTIME_SMPI_RANKS_H
#define DPERF_RUNTIME_SMPI_RANKS_H

#include "runtime/recorder/hosting.h"

#include <stdbool.h>

extern uint32_t dperf_rank_count;
/* Whose variables are in place. */
extern uint32_t dperf_current_rank;

/* Every rank starts with the values that the variables have now. */
void dperf_ranks_prepare(uint32_t count);

/* Puts a rank's variables in place. */
void dperf_become_rank(uint32_t rank);

/* False on the threads that ranks start, such as OpenMP's. */
bool dperf_on_ranks_thread(void);

#endif
