/* What differs for the recorder between a rank with a process of its own and a rank under SMPI. runtime/smpi implements
 * these; in a process of its own there is nothing to do. */
#ifndef DPERF_RUNTIME_RECORDER_HOSTING_H
#define DPERF_RUNTIME_RECORDER_HOSTING_H

#include "runtime/recorder/interpose.h"

#include <stdint.h>

#ifdef DPERF_SMPI
#define DPERF_RANKS_SHARE_PROCESS 1
/* Puts in place the variables of the rank that SMPI is running. */
void dperf_follow_smpi(void);
/* Around each call that is passed on to SMPI. Other ranks run in the first. */
void dperf_rank_catch_up(void);
void dperf_rank_returns(const void *caller);
/* What stands in for `original`, SMPI's function of that name. Most stand for themselves. */
dperf_function dperf_mended(const char *name, dperf_function original);
/* The same place in the copy of rank 0, which goes by the name of the real file. Any other address stays as it is. */
uintptr_t dperf_original_address(uintptr_t address);
#else
#define DPERF_RANKS_SHARE_PROCESS 0
#define dperf_follow_smpi() (void)0
#define dperf_rank_catch_up() (void)0
#define dperf_rank_returns(caller) (void)0
#define dperf_mended(name, original) (original)
#define dperf_original_address(address) (address)
#endif

#endif
