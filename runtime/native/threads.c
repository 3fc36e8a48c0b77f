#include "runtime/native/threads.h"

#include "common/base/memory.h"
#include "runtime/recorder/inside.h"

#include <pthread.h>
#include <time.h>

typedef struct {
    clockid_t cpu_clock;
    bool is_in_call;
    uint64_t left_cpu_ns; /* these two are from when it left its last call */
    uint64_t left_charged_ns;
} caller;

static DPERF_ARRAY(caller *) callers;
static DPERF_THREAD_LOCAL caller *self;
static uint32_t joined;

/* 0 once the thread has ended. */
static uint64_t cpu_ns_of(const caller *thread)
{
    struct timespec used;
    return clock_gettime(thread->cpu_clock, &used) == 0 ? (uint64_t)used.tv_sec * 1000000000U + (uint64_t)used.tv_nsec
                                                        : 0;
}

static void begin_stretch(caller *thread, uint64_t charged_ns)
{
    thread->left_cpu_ns = cpu_ns_of(thread);
    thread->left_charged_ns = charged_ns;
}

static uint64_t excess_of(const caller *thread, uint64_t cpu_ns, uint64_t charged_ns)
{
    const uint64_t covered_ns = thread->left_cpu_ns + (charged_ns - thread->left_charged_ns);
    return cpu_ns > covered_ns ? cpu_ns - covered_ns : 0;
}

void dperf_threads_join(uint64_t charged_ns, bool first_is_in_call)
{
    if (++joined == 2) {
        callers.items[0]->is_in_call = first_is_in_call;
        begin_stretch(callers.items[0], charged_ns);
    }
    self = dperf_alloc(1, sizeof *self);
    pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
    begin_stretch(self, charged_ns);
    DPERF_PUSH(callers, self);
}

uint64_t dperf_threads_enter(uint64_t charged_ns)
{
    self->is_in_call = true;
    return excess_of(self, cpu_ns_of(self), charged_ns);
}

void dperf_threads_leave(uint64_t charged_ns)
{
    self->is_in_call = false;
    begin_stretch(self, charged_ns);
}

uint64_t dperf_threads_excess(uint64_t charged_ns)
{
    uint64_t most_ns = 0;
    for (size_t i = callers.count; i-- > 0;) {
        caller *const thread = callers.items[i];
        if (thread->is_in_call || thread == self) {
            continue;
        }
        const uint64_t cpu_ns = cpu_ns_of(thread);
        const uint64_t excess_ns = excess_of(thread, cpu_ns, charged_ns);
        most_ns = excess_ns > most_ns ? excess_ns : most_ns;
        if (cpu_ns == 0) {
            callers.items[i] = callers.items[--callers.count];
            free(thread);
        }
    }
    return most_ns;
}
