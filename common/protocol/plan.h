/* What `dperf record` tells the runtime of a threshold run, and hears back, through files in the run folder.
 *
 * The plan, in the encoding of common/base/bytes.h:
 *   epsilon
 *   count, and the real path of each analysed executable and library
 *   count, and for each loop its id, flags, file, line and why it is not shortened
 *   count, and for each forced condition its id, its value, whether a hint forces it, a count and the iterations of
 * each use of its loop, and that loop's place if they are only to be counted, or else "" */
#ifndef DPERF_COMMON_PROTOCOL_PLAN_H
#define DPERF_COMMON_PROTOCOL_PLAN_H

#define DPERF_PLAN_FILE "plan"
/* The lines that lead to arrays which ranks in one process may share. For each: its calling context, file and line,
 * whether all that it allocates may be shared, and else the context inside its call, or DPERF_NO_CONTEXT. */
#define DPERF_ALLOCATIONS_FILE "allocations"
enum {
    DPERF_NO_CONTEXT,
    DPERF_OUTERMOST_CONTEXT
};
/* In model mode: the program as common/cost/code.h has it, and the processor's name with the costs of its operations.
 */
#define DPERF_CODE_FILE "code"
#define DPERF_COSTS_FILE "costs"
/* Starts a warning of a run that counts iterations. The hint that would have been true follows. */
#define DPERF_MEASURED_HINT "measured: "
/* Exists once any rank has skipped work. */
#define DPERF_SKIPPED_FILE "skipped"

enum {
    DPERF_PLAN_SHORTEN = 1 << 0,
    DPERF_PLAN_HAS_INSIDE = 1 << 1,     /* it can run in DPERF_WAY_INSIDE */
    DPERF_PLAN_SHORTEN_INSIDE = 1 << 2, /* a loop in its own text may be shortened */
    DPERF_PLAN_IRREGULAR = 1 << 3,      /* branches decide how much work its iterations do */
    DPERF_PLAN_THREADED = 1 << 4,
    DPERF_PLAN_OF_TEAM = 1 << 5,
    DPERF_PLAN_INDIVISIBLE = 1 << 6, /* a call runs whole or is skipped */
    DPERF_PLAN_VARIES = 1 << 7,      /* what sets its work may change between calls, and is not in its keys */
    DPERF_PLAN_MINDS_NANS = 1 << 8   /* it calls functions such as pow, which are quick to give up on a NaN */
};

#endif
