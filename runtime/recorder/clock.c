#include "runtime/recorder/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    LEAST_CALIBRATION_NS = 2000000, /* a reading is good to about 20 ns, so the rate is good to 1 in 100,000 */
    READING_ATTEMPTS = 8
};

dperf_clock_state dperf_clock;

typedef struct {
    int64_t cycles;
    uint64_t ns;
} reading;

static reading first_reading;

uint64_t dperf_system_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* Both clocks at one moment: the tightest of a few attempts, since any one may be interrupted. */
static reading read_both(void)
{
    reading best = {0};
    int64_t best_width = INT64_MAX;
    for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
        const int64_t before = PAPI_get_real_cyc();
        const uint64_t ns = dperf_system_ns();
        const int64_t width = PAPI_get_real_cyc() - before;
        if (width < best_width) {
            best_width = width;
            best = (reading){before + width / 2, ns};
        }
    }
    return best;
}

/* The kernel keeps time by the cycle counter only when that ticks evenly and agrees between cores. */
static bool cycles_keep_time(void)
{
    char source[16] = "";
    FILE *const file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file) {
        return false;
    }
    const bool is_tsc = fgets(source, sizeof source, file) && strcmp(source, "tsc\n") == 0;
    fclose(file);
    return is_tsc;
}

/* PAPI's timers work without PAPI_library_init, which is slow and is left to those who ask for counters. */
void dperf_clock_prepare(void)
{
    first_reading = read_both();
}

void dperf_clock_start(bool cores_are_shared)
{
    dperf_clock = (dperf_clock_state){.cores_are_shared = cores_are_shared};
    if (!cycles_keep_time()) {
        return;
    }
    reading last;
    do {
        last = read_both();
    } while (last.ns - first_reading.ns < LEAST_CALIBRATION_NS);
    dperf_clock.origin_cycles = last.cycles;
    dperf_clock.origin_ns = last.ns;
    dperf_clock.ns_per_cycle = (double)(last.ns - first_reading.ns) / (double)(last.cycles - first_reading.cycles);
}
