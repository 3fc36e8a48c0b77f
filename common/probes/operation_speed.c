/* The micro-benchmarks of single operations. Empty assembly statements keep the compiler from merging or dropping them.
 */
#include "common/base/hash.h"
#include "common/base/measuring.h"
#include "common/probes/core_speed.h"
#include "common/probes/memory_speed.h"
#include "common/probes/operations.h"
#include "common/probes/system_facts.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#if defined(__x86_64__)
#define KEEP_REAL(value) __asm__ volatile("" : "+x"(value))
#define ROOT(value) __asm__ volatile("sqrtsd %0, %0" : "+x"(value))
#elif defined(__aarch64__)
#define KEEP_REAL(value) __asm__ volatile("" : "+w"(value))
#define ROOT(value) __asm__ volatile("fsqrt %d0, %d0" : "+w"(value))
#else
#define KEEP_REAL(value) __asm__ volatile("" : "+d"(value))
#define ROOT(value) ((value) = sqrt(value))
#endif
#define KEEP(value) __asm__ volatile("" : "+r"(value))

enum {
    ROUNDS = 2048,
    COPIES = 8, /* of the operation in each round */
    FEWEST_PASSES = 5,
    MOST_PASSES = 128,
    USUAL_CACHE_BYTES = 1 << 15,
    LARGEST_ARENA = 1 << 29,
    FAULT_BYTES = 1 << 23,
    /* Odd numbers of lines, so that a column uses all the sets of a cache. */
    NEAR_PITCH = 9 * DPERF_LINE_BYTES,
    FAR_PITCH = 65 * DPERF_LINE_BYTES,
    FEW_PAGES = 1 << 10,
    MANY_PAGES = 1 << 13
};

#define EACH_COPY(STEP) STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
#define ONE_CHAIN(STEP) STEP(0) STEP(0) STEP(0) STEP(0) STEP(0) STEP(0) STEP(0) STEP(0)

/* A function that makes ROUNDS x COPIES steps, on the reals x, the integers n or the cells. */
#define KERNEL(name, ORDER, STEP)                                                                                      \
    static void name(void)                                                                                             \
    {                                                                                                                  \
        double x[COPIES] = {1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8}, y = 1.0000001234567;                              \
        uint64_t n[COPIES] = {0}, m = 7;                                                                               \
        KEEP_REAL(y);                                                                                                  \
        KEEP(m);                                                                                                       \
        for (uint32_t round = 0; round < ROUNDS; round++) {                                                            \
            ORDER(STEP)                                                                                                \
        }                                                                                                              \
        (void)x, (void)n;                                                                                              \
    }
#define REAL_STEP(k, result)                                                                                           \
    x[k] = result;                                                                                                     \
    KEEP_REAL(x[k]);
#define INTEGER_STEP(k, result)                                                                                        \
    n[k] = result;                                                                                                     \
    KEEP(n[k]);

static volatile double cells[COPIES];
static volatile uint64_t zeros[COPIES];

static void nothing(void)
{
}

static void (*volatile callee)(void) = nothing;

#define ADD(k) REAL_STEP(k, x[k] + y)
#define MULTIPLY(k) REAL_STEP(k, x[k] * y)
#define DIVIDE(k) REAL_STEP(k, x[k] / y)
#define SQUARE_ROOT(k)                                                                                                 \
    x[k] += y;                                                                                                         \
    ROOT(x[k]);
#define MIX(k) ADD(k) INTEGER_STEP(k, n[k] ^ m) INTEGER_STEP((k + 4) % COPIES, n[(k + 4) % COPIES] + m)(void) zeros[k];
#define INTEGER_ADD(k) INTEGER_STEP(k, n[k] + m)
#define INTEGER_MULTIPLY(k) INTEGER_STEP(k, n[k] * m)
#define INTEGER_DIVIDE(k) INTEGER_STEP(k, ((uint32_t)n[k] | 1U << 20) / (uint32_t)m)
#define LOAD(k) REAL_STEP(k, cells[k])
#define CHASE(k) INTEGER_STEP(k, zeros[n[k]])
#define STORE(k) cells[k] = y;
#define FORWARD(k) cells[k] = cells[k] + y;
#define CALL(k) callee();
#define ARGUMENT(k) (y + (round * COPIES + k) * 1e-3)
#define EXP(k) REAL_STEP(k, exp(ARGUMENT(k)))
#define LOG(k) REAL_STEP(k, log(ARGUMENT(k)))
#define SIN(k) REAL_STEP(k, sin(ARGUMENT(k)))
#define POW(k) REAL_STEP(k, pow(ARGUMENT(k), y))
#define RANDOM(k) INTEGER_STEP(k, (uint64_t)random())

KERNEL(issue, EACH_COPY, MIX)
KERNEL(integer_chain, ONE_CHAIN, INTEGER_ADD)
KERNEL(integer_multiply_chain, ONE_CHAIN, INTEGER_MULTIPLY)
KERNEL(integer_divide, EACH_COPY, INTEGER_DIVIDE)
KERNEL(integer_divide_chain, ONE_CHAIN, INTEGER_DIVIDE)
KERNEL(add, EACH_COPY, ADD)
KERNEL(add_chain, ONE_CHAIN, ADD)
KERNEL(multiply, EACH_COPY, MULTIPLY)
KERNEL(multiply_chain, ONE_CHAIN, MULTIPLY)
KERNEL(divide, EACH_COPY, DIVIDE)
KERNEL(divide_chain, ONE_CHAIN, DIVIDE)
KERNEL(root, EACH_COPY, SQUARE_ROOT)
KERNEL(root_chain, ONE_CHAIN, SQUARE_ROOT)
KERNEL(load, EACH_COPY, LOAD)
KERNEL(load_chain, ONE_CHAIN, CHASE)
KERNEL(store, EACH_COPY, STORE)
KERNEL(forward_chain, ONE_CHAIN, FORWARD)
KERNEL(call, EACH_COPY, CALL)
KERNEL(exponential, EACH_COPY, EXP)
KERNEL(logarithm, EACH_COPY, LOG)
KERNEL(sine, EACH_COPY, SIN)
KERNEL(power, EACH_COPY, POW)
KERNEL(draw, EACH_COPY, RANDOM)

__attribute__((aligned(DPERF_LINE_BYTES))) static void iterate(void)
{
    for (uint32_t i = 0; i < ROUNDS * COPIES; i++) {
        KEEP(i);
    }
}

/* Half of its branches go astray. */
static void mispredict(void)
{
    static uint64_t state = 1;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 2 * ROUNDS * COPIES; i++) {
        bits = i % 64 ? bits >> 1 : (state = dperf_hash_mix(state, i));
        if (bits & 1) {
            cells[0] = 0;
        }
    }
}

static void allocate(void)
{
    for (uint32_t i = 0; i < ROUNDS * COPIES; i++) {
        void *block = malloc(16 + i % 256);
        KEEP(block);
        free(block);
    }
}

static void print(void)
{
    char text[64];
    for (uint32_t i = 0; i < ROUNDS; i++) {
        snprintf(text, sizeof text, "%u: %f\n", i, i * 0.37);
    }
}

static const struct {
    dperf_operation operation;
    void (*run)(void);
    double per_step;
} kernels[] = {{DPERF_COST_ISSUE, issue, 4},
               {DPERF_COST_ITERATION, iterate, 1},
               {DPERF_COST_INTEGER_LATENCY, integer_chain, 1},
               {DPERF_COST_INTEGER_MULTIPLY_LATENCY, integer_multiply_chain, 1},
               {DPERF_COST_INTEGER_DIVIDE, integer_divide, 1},
               {DPERF_COST_INTEGER_DIVIDE_LATENCY, integer_divide_chain, 1},
               {DPERF_COST_ADD, add, 1},
               {DPERF_COST_ADD_LATENCY, add_chain, 1},
               {DPERF_COST_MULTIPLY, multiply, 1},
               {DPERF_COST_MULTIPLY_LATENCY, multiply_chain, 1},
               {DPERF_COST_DIVIDE, divide, 1},
               {DPERF_COST_DIVIDE_LATENCY, divide_chain, 1},
               {DPERF_COST_ROOT, root, 1},
               {DPERF_COST_ROOT_LATENCY, root_chain, 1},
               {DPERF_COST_LOAD, load, 1},
               {DPERF_COST_LOAD_LATENCY, load_chain, 1},
               {DPERF_COST_STORE, store, 1},
               {DPERF_COST_FORWARD_LATENCY, forward_chain, 1},
               {DPERF_COST_MISPREDICTION, mispredict, 1},
               {DPERF_COST_CALL, call, 1},
               {DPERF_COST_EXP, exponential, 1},
               {DPERF_COST_LOG, logarithm, 1},
               {DPERF_COST_SIN, sine, 1},
               {DPERF_COST_POW, power, 1},
               {DPERF_COST_RANDOM, draw, 1},
               {DPERF_COST_ALLOCATE, allocate, 1},
               {DPERF_COST_PRINT, print, 1.0 / COPIES}};

static void measure_core(double *of)
{
    for (size_t i = 0; i < DPERF_COUNT(kernels); i++) {
        const double start = dperf_steady_seconds();
        kernels[i].run();
        of[kernels[i].operation] = (dperf_steady_seconds() - start) * 1e9 / (ROUNDS * COPIES * kernels[i].per_step);
    }
    /* These two chains have an addition in each step. */
    const double addition = of[DPERF_COST_ADD_LATENCY];
    of[DPERF_COST_ROOT_LATENCY] = fmax(addition, of[DPERF_COST_ROOT_LATENCY] - addition);
    of[DPERF_COST_FORWARD_LATENCY] = fmax(addition, of[DPERF_COST_FORWARD_LATENCY] - addition);
    of[DPERF_CORE_FLOPS] = dperf_measure_core_speed();
}

/* Each of these passes over some bytes once, and returns the lines that it used. */
typedef double memory_pass(char *arena, size_t bytes, size_t pitch);

static double stream(char *arena, size_t bytes, size_t pitch)
{
    (void)pitch;
    const size_t count = bytes / 3 / sizeof(double) - DPERF_LINE_BYTES;
    double *const sums = (double *)arena;
    return dperf_stream_triad(sums, sums + count, sums + 2 * count, count) / DPERF_LINE_BYTES;
}

static double one_column(char *arena, size_t bytes, size_t pitch) /* NOLINT(readability-non-const-parameter) */
{
    for (size_t at = 0; at < bytes; at += pitch) {
        (void)*(volatile double *)(arena + at);
    }
    return floor((double)bytes / (double)pitch);
}

/* In blocks of as many pages as the processor can translate. */
static double all_columns(char *arena, size_t bytes, size_t pitch)
{
    const size_t block = bytes < FEW_PAGES * pitch ? bytes : FEW_PAGES * pitch;
    double lines = 0;
    for (size_t start = 0; start + block <= bytes; start += block) {
        for (size_t column = 0; column < pitch; column += DPERF_LINE_BYTES) {
            lines += one_column(arena + start + column, block - column, pitch);
        }
    }
    return lines;
}

static double line_ns(memory_pass *pass, char *arena, double bytes, size_t pitch)
{
    pass(arena, (size_t)bytes, pitch);
    const double start = dperf_steady_seconds();
    double lines = 0;
    while (lines < 2e5) {
        lines += pass(arena, (size_t)bytes, pitch);
    }
    return (dperf_steady_seconds() - start) * 1e9 / lines;
}

/* With giving the page back. */
static double page_fault_ns(void)
{
    const double start = dperf_steady_seconds();
    char *const pages = mmap(NULL, FAULT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; pages != MAP_FAILED && at < FAULT_BYTES; at += DPERF_PAGE_BYTES) {
        *(volatile char *)(pages + at) = 1;
    }
    munmap(pages, FAULT_BYTES);
    return (dperf_steady_seconds() - start) * 1e9 * DPERF_PAGE_BYTES / FAULT_BYTES;
}

static void measure_memory(double *of, char *arena, double arena_bytes)
{
    const double sizes[DPERF_CACHE_LEVELS] = {
        sqrt(of[DPERF_CORE_L1_BYTES] * of[DPERF_CORE_L2_BYTES]),
        fmin(arena_bytes, sqrt(of[DPERF_CORE_L2_BYTES] * of[DPERF_CORE_L3_BYTES])), arena_bytes};
    for (size_t level = 0; level < DPERF_CACHE_LEVELS; level++) {
        of[DPERF_COST_L2_LINE + level] = line_ns(stream, arena, sizes[level], 0);
        of[DPERF_COST_L2_STRIDE + level] = line_ns(all_columns, arena, sizes[level], level ? FAR_PITCH : NEAR_PITCH);
    }
    const double few = line_ns(one_column, arena, FEW_PAGES * FAR_PITCH, FAR_PITCH);
    of[DPERF_COST_PAGE_WALK] = fmax(few, line_ns(one_column, arena, MANY_PAGES * FAR_PITCH, FAR_PITCH) - few);
    of[DPERF_COST_PAGE_FAULT] = page_fault_ns();
}

static double vector_bytes(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512f") ? 64 : __builtin_cpu_supports("avx") ? 32 : 16;
#else
    return 16;
#endif
}

void dperf_measure_operations(double seconds, dperf_costs *costs)
{
    double *const of = costs->of;
    for (int level = 0; level < DPERF_CACHE_LEVELS; level++) {
        const double bytes = dperf_cache_bytes(level + 1);
        of[DPERF_CORE_L1_BYTES + level] = bytes > 0   ? bytes
                                          : level > 0 ? 16 * of[DPERF_CORE_L1_BYTES + level - 1]
                                                      : USUAL_CACHE_BYTES;
    }
    of[DPERF_CORE_L3_SHARERS] = dperf_cache_sharers(DPERF_CACHE_LEVELS);
    of[DPERF_CORE_VECTOR_BYTES] = vector_bytes();
    const double bytes = fmin(LARGEST_ARENA, fmax(4 * of[DPERF_CORE_L3_BYTES], 2.0 * MANY_PAGES * FAR_PITCH));
    char *const block = dperf_alloc((size_t)bytes + DPERF_PAGE_BYTES, 1);
    char *const arena = block + -(uintptr_t)block % DPERF_PAGE_BYTES;
    for (size_t i = 0; i < (size_t)bytes / sizeof(double); i++) {
        ((double *)arena)[i] = 1;
    }
    /* In passes over all of them, so that a disturbance meets only a few trials of each. */
    double trials[DPERF_FIGURE_COUNT][MOST_PASSES];
    size_t passes = 0;
    for (const double end = dperf_steady_seconds() + seconds;
         passes < FEWEST_PASSES || (passes < MOST_PASSES && dperf_steady_seconds() < end); passes++) {
        measure_memory(of, arena, bytes);
        measure_core(of);
        for (size_t i = 0; i < DPERF_FIGURE_COUNT; i++) {
            trials[i][passes] = of[i];
        }
    }
    for (size_t i = 0; i < DPERF_FIGURE_COUNT; i++) {
        of[i] = dperf_median(trials[i], passes);
    }
    free(block);
}
