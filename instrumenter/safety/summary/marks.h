/* What a language's part of dperf-cc writes into the code that a summary is made from. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SUMMARY_MARKS_H
#define DPERF_INSTRUMENTER_SAFETY_SUMMARY_MARKS_H

/* Calls that mark, for the lowering, what the runtime can change. Their first argument is an index in the summary. */
#define DPERF_MARK_ITERATION "__dperf_iteration"
#define DPERF_MARK_BODY "__dperf_body"
#define DPERF_MARK_CONDITION "__dperf_condition"
#define DPERF_MARK_BLOCK "__dperf_block"
#define DPERF_MARK_BLOCK_END DPERF_MARK_BLOCK "_end"

/* Any operation whose result depends on all its arguments. */
#define DPERF_MARK_OPERATION "__dperf_operation"
/* A variable that each Fortran file defines. */
#define DPERF_FORTRAN_SYMBOL "dperf.fortran"

#endif
