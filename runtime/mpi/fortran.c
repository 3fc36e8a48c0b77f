/* Fortran bindings pass each call on to C, where it is recorded. These wrappers only note where it came from. */
#include "runtime/mpi/wrapper.h"

DPERF_THREAD_LOCAL const void *dperf_fortran_caller;

/* No call has more words than this, with its error code and the lengths of its strings. The surplus is never used. */
#define PARAMETERS WORDS_14(dperf_word, dperf_word first, dperf_word last)
#define ARGUMENTS WORDS_14(, first, last)

#define FORTRAN_WRAPPER(symbol)                                                                                        \
    DPERF_INTERPOSER void symbol(PARAMETERS);                                                                          \
    void symbol(PARAMETERS)                                                                                            \
    {                                                                                                                  \
        DECLARE_NEXT(symbol, symbol);                                                                                  \
        const void *const outer_caller = dperf_fortran_caller;                                                         \
        dperf_fortran_caller = CALLER;                                                                                 \
        next(ARGUMENTS);                                                                                               \
        dperf_fortran_caller = outer_caller;                                                                           \
    }

/* mpif.h and `use mpi` call the first, and `use mpi_f08` one of the others. */
#define WRAP(name) FORTRAN_WRAPPER(name##_) FORTRAN_WRAPPER(name##_f08_) FORTRAN_WRAPPER(name##_f08ts_)
#include "fortran_wrappers.def"
