/* A library to preload. From the first call of `spend` on, a process's clocks move only by what is spent, and by a
 * nanosecond for each reading. So the time of a run has a closed form. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

static int64_t spent_ns;

void spend(int64_t ns)
{
    spent_ns += ns;
}

/* Each clock stops at its first reading since then. */
static int64_t counted(int64_t real, int64_t *stop)
{
    if (spent_ns == 0) {
        return real;
    }
    *stop = *stop ? *stop : real;
    return *stop + ++spent_ns;
}

int clock_gettime(clockid_t __clock_id, struct timespec *__tp)
{
    static int64_t stops[16];
    static int (*real)(clockid_t, struct timespec *);
    real = real ? real : dlsym(RTLD_NEXT, "clock_gettime");
    const int result = real(__clock_id, __tp);
    const int64_t ns = counted(__tp->tv_sec * 1000000000 + __tp->tv_nsec, &stops[__clock_id & 15]);
    *__tp = (struct timespec){ns / 1000000000, ns % 1000000000};
    return result;
}

static long long read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

long long PAPI_get_real_cyc(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

long long PAPI_get_virt_nsec(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
