/* Why a loop is not shortened. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SUMMARY_REASONS_H
#define DPERF_INSTRUMENTER_SAFETY_SUMMARY_REASONS_H

#include <stdint.h>

/* Name, reason_code, and a phrase. Summaries store positions in this list, so new rows go at the end of their group
 * only with a new summary version. */
#define DPERF_REASONS(ROW)                                                                                             \
    ROW(NONE, "shortened", "nothing that it computes can steer the program")                                           \
    /* Found in the source. */                                                                                         \
    ROW(NOT_COUNTED, "not_counted", "its number of iterations is not known when it starts")                            \
    ROW(EARLY_EXIT, "early_exit", "a break, return or goto leaves it early")                                           \
    ROW(CONTAINS_MPI, "contains_mpi", "it makes MPI calls")                                                            \
    ROW(NOT_COPYABLE, "not_copyable", "its body has a label, a static variable or assembly, which cannot be copied")   \
    ROW(TOO_SHORT, "too_short", "it has few iterations, fixed at compile time")                                        \
    ROW(INNER, "inner_loop", "it runs whole inside a loop around it")                                                  \
    ROW(DIRECTIVE, "directive", "a directive ties it to the code around it")                                           \
    ROW(CONTEXT, "context", "it is in a constexpr function, or differs between a template's instances")                \
    ROW(TOO_LARGE, "too_large", "its body is too long to be copied")                                                   \
    ROW(LINK_TIME, "link_time", "-flto may merge it with code of another file, which a hook would prevent")            \
    /* Found in the whole program. */                                                                                  \
    ROW(NOT_REACHED, "not_reached", "no path of a successful run is known to reach it")                                \
    ROW(HINT_WHOLE, "hint_whole", "a hint keeps it whole")                                                             \
    ROW(HINT_SHORTEN, "hint_shorten", "a hint shortens it regardless")                                                 \
    /* What stale values must not reach. */                                                                            \
    ROW(TRIP_COUNT, "trip_count", "how often a loop runs")                                                             \
    ROW(GUARDS_MPI, "guards_mpi", "whether an MPI call is made")                                                       \
    ROW(MPI_ARGUMENT, "mpi_argument", "an argument of an MPI call")                                                    \
    ROW(GUARDS_WORK, "guards_work", "a branch whose arms do different amounts of work")                                \
    ROW(BLOCK_COST, "block_cost", "a branch that decides what an iteration costs")                                     \
    ROW(EXIT, "exit", "whether or how the program ends")                                                               \
    ROW(ADDRESS, "address", "an address or index")                                                                     \
    ROW(SIZE, "size", "the size of an allocation or copy")                                                             \
    ROW(DIVISOR, "divisor", "an integer divisor")                                                                      \
    ROW(CALL_TARGET, "call_target", "which function is called")                                                        \
    ROW(SIDE_EFFECT, "side_effect", "a call that reads input, frees memory or acts on the system")                     \
    ROW(UNSEEN_CODE, "unseen_code", "what code without a summary or model does")

typedef enum {
#define DPERF_REASON_NAME(name, code, phrase) DPERF_REASON_##name,
    DPERF_REASONS(DPERF_REASON_NAME)
#undef DPERF_REASON_NAME
    DPERF_REASON_COUNT
} dperf_reason;

const char *dperf_reason_code(dperf_reason reason);
const char *dperf_reason_phrase(dperf_reason reason);

#endif
