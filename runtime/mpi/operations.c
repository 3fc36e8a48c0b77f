/* MPI tells an operation's function nothing of the operation, so each function gets a stand-in of its own. */
#include "runtime/mpi/operations.h"

#include "runtime/mpi/wrapper.h"
#include "runtime/recorder/clock.h"

/* Four arguments, and those that C++ bindings add. */
#define PARAMETERS WORDS_6(dperf_word, dperf_word first, dperf_word last)
#define ARGUMENTS WORDS_6(, first, last)

#define EIGHT(apply, high)                                                                                             \
    apply(high, 0) apply(high, 1) apply(high, 2) apply(high, 3) apply(high, 4) apply(high, 5) apply(high, 6)           \
        apply(high, 7)
#define EACH_SLOT(apply)                                                                                               \
    EIGHT(apply, 0)                                                                                                    \
    EIGHT(apply, 1) EIGHT(apply, 2) EIGHT(apply, 3) EIGHT(apply, 4) EIGHT(apply, 5) EIGHT(apply, 6) EIGHT(apply, 7)

enum {
    SLOTS = 64
};

typedef void operation(PARAMETERS);

DPERF_THREAD_LOCAL uint64_t dperf_operation_ns;

static DPERF_RANK_LOCAL _Atomic(operation *) functions[SLOTS];

/* Wall time is the finer, and CPU time leaves out a wait for the core. Outside a traced call it is compute anyway. */
static void run_timed(size_t slot, PARAMETERS)
{
    dperf_follow_smpi();
    operation *const function = functions[slot];
    if (!dperf_thread_is_inside) {
        function(ARGUMENTS);
        return;
    }
    const uint64_t cpu_start_ns = dperf_cpu_ns();
    const uint64_t start_ns = dperf_wall_ns();
    function(ARGUMENTS);
    const uint64_t wall_ns = dperf_wall_ns() - start_ns;
    const uint64_t cpu_ns = dperf_cpu_ns() - cpu_start_ns;
    dperf_operation_ns += cpu_ns < wall_ns ? cpu_ns : wall_ns;
}

#define DEFINE_STAND_IN(high, low)                                                                                     \
    static void stand_in_##high##low(PARAMETERS)                                                                       \
    {                                                                                                                  \
        run_timed(8 * (high) + (low), ARGUMENTS);                                                                      \
    }
#define NAME_STAND_IN(high, low) stand_in_##high##low,

EACH_SLOT(DEFINE_STAND_IN)

static operation *stand_in_for(operation *function)
{
    static operation *const stand_ins[SLOTS] = {EACH_SLOT(NAME_STAND_IN)};
    for (size_t slot = 0; slot < SLOTS; slot++) {
        operation *kept = NULL;
        if (function == stand_ins[slot] || atomic_compare_exchange_strong(&functions[slot], &kept, function) ||
            kept == function) {
            return stand_ins[slot];
        }
    }
    dperf_part_warn("the program has over 64 reduction functions of its own; the later ones cost as much as a sum");
    return function;
}

#define CREATE_WRAPPER(symbol)                                                                                         \
    DPERF_INTERPOSER int loose_##symbol(operation *function, int commutes, MPI_Op *made) __asm__(#symbol);             \
    int loose_##symbol(operation *function, int commutes, MPI_Op *made)                                                \
    {                                                                                                                  \
        DECLARE_NEXT(loose_##symbol, symbol);                                                                          \
        dperf_follow_smpi();                                                                                           \
        return next(function && dperf_recorder_is_running() ? stand_in_for(function) : function, commutes, made);      \
    }

CREATE_WRAPPER(MPI_Op_create)
CREATE_WRAPPER(PMPI_Op_create)
#if MPI_VERSION >= 4
CREATE_WRAPPER(MPI_Op_create_c)
CREATE_WRAPPER(PMPI_Op_create_c)
#endif
