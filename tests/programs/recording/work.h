#ifndef WORK_H
#define WORK_H

#include <time.h>

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Uses this much CPU time, however busy the machine is. */
static void work(double seconds)
{
    const double end = cpu_seconds() + seconds;
    while (cpu_seconds() < end) {
    }
}

#endif
