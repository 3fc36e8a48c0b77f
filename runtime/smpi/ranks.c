#include "runtime/smpi/ranks.h"

#include "common/base/memory.h"
#include "runtime/recorder/interpose.h"
#include "runtime/smpi/fortran_runtime.h"

#include <simgrid/actor.h>
#include <string.h>

/* The linker defines these around the section. */
extern char __start_dperf_rank[];
extern char __stop_dperf_rank[];

uint32_t dperf_rank_count;
uint32_t dperf_current_rank;

static char *parked;
static _Thread_local bool is_ranks_thread;

static size_t state_bytes(void)
{
    return (uintptr_t)__stop_dperf_rank - (uintptr_t)__start_dperf_rank;
}

void dperf_ranks_prepare(uint32_t count)
{
    parked = dperf_alloc(count, state_bytes());
    for (uint32_t rank = 0; rank < count; rank++) {
        memcpy(parked + rank * state_bytes(), __start_dperf_rank, state_bytes());
    }
    dperf_rank_count = count;
    is_ranks_thread = true;
}

void dperf_become_rank(uint32_t rank)
{
    if (rank != dperf_current_rank) {
        dperf_fortran_park();
        memcpy(parked + dperf_current_rank * state_bytes(), __start_dperf_rank, state_bytes());
        memcpy(__start_dperf_rank, parked + rank * state_bytes(), state_bytes());
        dperf_current_rank = rank;
        dperf_fortran_resume();
    }
    /* The compiler cannot know that the section is those variables. */
    __asm__ volatile("" : : : "memory");
}

/* SMPI makes the ranks' actors first and in order, and numbers them from 1. */
void dperf_follow_smpi(void)
{
    const aid_t actor = is_ranks_thread ? sg_actor_self_get_pid() : 0;
    if (actor >= 1 && actor <= dperf_rank_count) {
        dperf_become_rank((uint32_t)actor - 1);
    }
}

bool dperf_on_ranks_thread(void)
{
    return is_ranks_thread;
}

/* SMPI calls these two around its own work, to time the program with two system calls. The recorder does the timing.
 * The first also tells of a return from a call that has no wrapper. */
DPERF_INTERPOSER void smpi_bench_begin(void);
DPERF_INTERPOSER void smpi_bench_end(void);

void smpi_bench_begin(void)
{
    dperf_follow_smpi();
}

void smpi_bench_end(void)
{
}
