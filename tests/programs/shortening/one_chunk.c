/* Stands in for the runtime: runs each loop at the depth $DEPTH as one chunk, so that nothing is left out. */
#include "common/protocol/hooks.h"

#include <stdlib.h>

extern struct dperf_loop first_loop[] __asm__("__start_" DPERF_LOOP_SECTION) __attribute__((weak));
extern struct dperf_loop end_of_loops[] __asm__("__stop_" DPERF_LOOP_SECTION) __attribute__((weak));

static int depth, chunk_depth, chunks;

static void set_least_trips(unsigned long trips)
{
    for (struct dperf_loop *loop = first_loop; loop < end_of_loops; loop++) {
        loop->least_trips = trips;
    }
}

static int enter(struct dperf_loop *loop, unsigned long trips, unsigned long key)
{
    (void)key;
    loop->from = 0;
    loop->to = trips;
    if (depth++ < chunk_depth) {
        return DPERF_WAY_INSIDE;
    }
    chunks++;
    set_least_trips(~0UL);
    return DPERF_WAY_CHUNK;
}

static int next(struct dperf_loop *loop)
{
    (void)loop;
    depth--;
    set_least_trips(1);
    return DPERF_WAY_PLAIN;
}

__attribute__((constructor)) static void attach(void)
{
    const char *const given = getenv("DEPTH");
    chunk_depth = given ? atoi(given) : 0;
    for (struct dperf_loop *loop = first_loop; loop < end_of_loops; loop++) {
        loop->enter = enter;
        loop->next = next;
    }
    set_least_trips(1);
}

__attribute__((destructor)) static void fail_without_chunks(void)
{
    if (chunks == 0) {
        _Exit(1);
    }
}
