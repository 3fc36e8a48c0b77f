/* How a C wrapper is made from a row of common/trace/events/calls.def and the row's form.
 *
 * Each call is wrapped under both its names, MPI_X and PMPI_X, and passed on under the name that it came by. The
 * outermost wrapper records it. So other PMPI tools see every call wherever they stand in the chain, and Fortran
 * bindings, which call either name, need no conversion of handles here. */
#ifndef DPERF_RUNTIME_MPI_WRAPPER_H
#define DPERF_RUNTIME_MPI_WRAPPER_H

#include "runtime/mpi/requests.h"
#include "runtime/recorder/hosting.h"
#include "runtime/recorder/inside.h"

/* Where a Fortran program made the call that its binding is now passing to C, or NULL. */
extern DPERF_THREAD_LOCAL const void *dperf_fortran_caller;

#define CALLER (dperf_fortran_caller ? dperf_fortran_caller : __builtin_return_address(0))

/* Declares `next`, the function that `function` stands in for under the name `symbol`. */
#define DECLARE_NEXT(function, symbol)                                                                                 \
    static _Atomic(dperf_function) cache;                                                                              \
    __typeof__(&function) const next = (__typeof__(&function))dperf_next(&cache, #symbol, __builtin_return_address(0))

/* Resumes the frame, and leaves a call that returned an error out of the trace. */
bool dperf_frame_succeeded(dperf_frame *frame, int result);

/* `before` may declare variables and replace arguments, and `after` describes the call. Both see `frame`. */
#define DEFINE_WRAPPER(function, symbol, name, parameters, arguments, before, after, on_error)                         \
    DPERF_INTERPOSER int function parameters;                                                                          \
    int function parameters                                                                                            \
    {                                                                                                                  \
        DECLARE_NEXT(function, symbol);                                                                                \
        dperf_follow_smpi();                                                                                           \
        dperf_frame frame[1];                                                                                          \
        if (!dperf_frame_enter(frame, DPERF_MPI_##name, CALLER)) {                                                     \
            return next arguments;                                                                                     \
        }                                                                                                              \
        UNPACK before;                                                                                                 \
        dperf_rank_catch_up();                                                                                         \
        const int result = next arguments;                                                                             \
        dperf_rank_returns(CALLER);                                                                                    \
        if (dperf_frame_succeeded(frame, result)) {                                                                    \
            UNPACK after;                                                                                              \
        } else {                                                                                                       \
            UNPACK on_error;                                                                                           \
        }                                                                                                              \
        dperf_frame_leave(frame);                                                                                      \
        return result;                                                                                                 \
    }

#define UNPACK(...) __VA_ARGS__
#define APPLY(macro, ...) macro(__VA_ARGS__)

/* What a call's mode adds to its form. PLANNED is that of MPI 4's persistent calls: see plans.h. */
#define PARAMETERS_BLOCKING
#define PARAMETERS_NONBLOCKING , MPI_Request *request
#define PARAMETERS_PERSISTENT , MPI_Request *request
#define PARAMETERS_PLANNED , MPI_Info info, MPI_Request *request
#define ARGUMENTS_BLOCKING
#define ARGUMENTS_NONBLOCKING , request
#define ARGUMENTS_PERSISTENT , request
#define ARGUMENTS_PLANNED , info, request
#define DESCRIBE_BLOCKING(after, request) UNPACK after
#define DESCRIBE_NONBLOCKING(after, request)                                                                           \
    UNPACK after;                                                                                                      \
    dperf_describe_new_request(frame, request)
#define DESCRIBE_PERSISTENT DESCRIBE_NONBLOCKING
#define DESCRIBE_PLANNED(after, request)                                                                               \
    dperf_plan_begin(frame);                                                                                           \
    UNPACK after;                                                                                                      \
    dperf_describe_new_plan(frame, request)

/* A `row` is (name, symbol, mode, number of arguments). The compiler checks these two against mpi.h. */
#define WRAPPER(row, ...) APPLY(TYPED_WRAPPER, UNPACK row, __VA_ARGS__, ())
#define WAIT_WRAPPER(row, ...) APPLY(TYPED_WRAPPER, UNPACK row, __VA_ARGS__, (dperf_describe_failed_wait(frame, &list)))
#define TYPED_WRAPPER(name, symbol, mode, count, parameters, arguments, before, after, on_error)                       \
    DEFINE_WRAPPER(symbol, symbol, name, (UNPACK parameters PARAMETERS_##mode), (UNPACK arguments ARGUMENTS_##mode),   \
                   before, (DESCRIBE_##mode(after, request)), on_error)

/* For a call that libraries declare in different ways. Its lists are whole, and `after` describes any request. */
#define UNCHECKED_WRAPPER(row, ...) APPLY(ALIASED_WRAPPER, UNPACK row, __VA_ARGS__)
#define ALIASED_WRAPPER(name, symbol, mode, count, parameters, arguments, before, after)                               \
    int loose_##symbol parameters __asm__(#symbol);                                                                    \
    DEFINE_WRAPPER(loose_##symbol, symbol, name, parameters, arguments, before, after, ())

/* Every argument of MPI is an integer or a pointer, and travels in one register or stack slot. A call whose arguments
 * are mostly of no interest takes them as words: `first`, ..., `last`. */
typedef uintptr_t dperf_word;

#define LOOSE_WRAPPER(row, first_type, after) APPLY(WORD_WRAPPER, UNPACK row, first_type, after)
#define WORD_WRAPPER(name, symbol, mode, count, first_type, after)                                                     \
    int loose_##symbol(WORDS_##count(dperf_word, first_type first, void *last)) __asm__(#symbol);                      \
    DEFINE_WRAPPER(loose_##symbol, symbol, name, (WORDS_##count(dperf_word, first_type first, void *last)),            \
                   (WORDS_##count(, first, last)), (), (DESCRIBE_##mode(after, last)), ())

#define WORDS_1(type, first, last) last
#define WORDS_2(type, first, last) first, last
#define WORDS_3(type, first, last) WORDS_2(type, first, type word_2), last
#define WORDS_4(type, first, last) WORDS_3(type, first, type word_3), last
#define WORDS_5(type, first, last) WORDS_4(type, first, type word_4), last
#define WORDS_6(type, first, last) WORDS_5(type, first, type word_5), last
#define WORDS_7(type, first, last) WORDS_6(type, first, type word_6), last
#define WORDS_8(type, first, last) WORDS_7(type, first, type word_7), last
#define WORDS_9(type, first, last) WORDS_8(type, first, type word_8), last
#define WORDS_10(type, first, last) WORDS_9(type, first, type word_9), last
#define WORDS_11(type, first, last) WORDS_10(type, first, type word_10), last
#define WORDS_12(type, first, last) WORDS_11(type, first, type word_11), last
#define WORDS_13(type, first, last) WORDS_12(type, first, type word_12), last
#define WORDS_14(type, first, last) WORDS_13(type, first, type word_13), last

#endif
