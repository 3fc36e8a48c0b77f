/* Measures the writer alone: the time to append a step, and the memory of the process, as the steps grow.
 *
 *     writer_cost regular|phases|random STEPS
 *
 * All three are a halo exchange. With `phases` the message size changes every 20 rounds, and with `random` in every
 * call. */
#include "common/base/hash.h"
#include "common/trace/store/writer.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum {
    NEIGHBOURS = 4,
    ROUND = 2 * NEIGHBOURS + 2,
    PHASE = 20 * ROUND
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void make_round(dperf_step *round, dperf_request_ref *requests)
{
    const dperf_side none = {.rank = DPERF_NO_RANK};
    for (uint32_t i = 0; i < ROUND; i++) {
        round[i] = (dperf_step){.event = {.comm = DPERF_COMM_WORLD, .send = none, .receive = none}};
    }
    for (uint32_t i = 0; i < 2 * NEIGHBOURS; i++) {
        dperf_event *const event = &round[i].event;
        const dperf_side partner = {(int32_t)(i % NEIGHBOURS), 0, 1024};
        event->call = i < NEIGHBOURS ? DPERF_MPI_Irecv : DPERF_MPI_Isend;
        event->site = 1 + i / NEIGHBOURS;
        event->created = i + 1;
        *(i < NEIGHBOURS ? &event->receive : &event->send) = partner;
        requests[i] = (dperf_request_ref){.id = i + 1, .matched = i < NEIGHBOURS ? partner : none};
    }
    round[ROUND - 2].event.call = DPERF_MPI_Waitall;
    round[ROUND - 2].event.request_count = 2 * NEIGHBOURS;
    round[ROUND - 2].event.requests = requests;
    round[ROUND - 1].event.call = DPERF_MPI_Allreduce;
}

int main(int argc, char **argv)
{
    const uint64_t steps = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    if (!steps) {
        fputs("usage: writer_cost regular|phases|random STEPS\n", stderr);
        return 2;
    }
    const uint64_t steps_per_size = !strcmp(argv[1], "random") ? 1 : !strcmp(argv[1], "phases") ? PHASE : steps;
    dperf_step round[ROUND];
    dperf_request_ref requests[2 * NEIGHBOURS];
    make_round(round, requests);
    dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.ranks = NEIGHBOURS + 1, .rank = NEIGHBOURS});
    const double start = now_ns();
    for (uint64_t i = 0, size = 0, next_size = 0; i < steps; i++) {
        const uint64_t noise = dperf_hash_mix(0, i);
        if (i == next_size) {
            size = noise % 1000000;
            next_size += steps_per_size;
        }
        dperf_step *const step = &round[i % ROUND];
        step->event.send.bytes = size;
        step->timing = (dperf_timing){.compute_ns = 1000 + noise % 128, .call_ns = 500 + (noise >> 56)};
        dperf_writer_append(writer, step);
    }
    const double elapsed = now_ns() - start;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%-8s %10s steps %7.1f ns a step %8ld kB\n", argv[1], argv[2], elapsed / (double)steps, usage.ru_maxrss);
    dperf_writer_free(writer);
    return 0;
}
