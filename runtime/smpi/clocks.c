/* The clocks and sleeps that smpicc's macros lead to. SMPI's own would not count the rank's compute. */
#include "runtime/recorder/interpose.h"
#include "runtime/smpi/timeline.h"

#include <math.h>
#include <mpi.h>
#include <sys/time.h>
#include <time.h>

DPERF_INTERPOSER double MPI_Wtime(void)
{
    return dperf_rank_seconds();
}

DPERF_INTERPOSER double PMPI_Wtime(void)
{
    return dperf_rank_seconds();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): SMPI's own names say less.
DPERF_INTERPOSER int smpi_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    const double seconds = dperf_rank_seconds();
    *time = (struct timespec){(time_t)seconds, (long)((seconds - floor(seconds)) * 1e9)};
    return 0;
}

DPERF_INTERPOSER int smpi_gettimeofday(struct timeval *time, struct timezone *zone)
{
    (void)zone;
    struct timespec now;
    smpi_clock_gettime(CLOCK_REALTIME, &now);
    if (time) {
        *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    }
    return 0;
}

DPERF_INTERPOSER unsigned smpi_sleep(unsigned seconds)
{
    dperf_rank_sleep(1e9 * seconds);
    return 0;
}

DPERF_INTERPOSER int smpi_usleep(useconds_t microseconds)
{
    dperf_rank_sleep(1e3 * microseconds);
    return 0;
}

DPERF_INTERPOSER int smpi_nanosleep(const struct timespec *duration, struct timespec *left)
{
    (void)left;
    dperf_rank_sleep(1e9 * (double)duration->tv_sec + (double)duration->tv_nsec);
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
