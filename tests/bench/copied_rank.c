/* copied_rank TRACE OUTPUT RANKS MEMORY_FACTOR steps|parallel|all
 *
 * For nodes.sh. Makes a trace in which every rank does the timed work of TRACE's first rank, in a problem with so many
 * times the memory: each stretch once, with all its time, and then an allreduce of 8 bytes. The timed work is that of
 * the stretches that repeat, that of the parallel regions, or all. Prints how many allreduces TRACE has, and OUTPUT,
 * and the seconds that the timed work took in TRACE. */
#include "common/trace/store/writer.h"
#include "predictor/compute/resizing.h"

#include <string.h>

enum {
    MOST_VISITS_AT_START = 8
};

static void count_allreduces(void *sum, const dperf_event *event, uint64_t count)
{
    *(uint64_t *)sum += event->call == DPERF_MPI_Allreduce ? count : 0;
}

static void append(dperf_writer *writer, dperf_call call, uint32_t site, double ns)
{
    dperf_step step = {dperf_blank_event(call), {.compute_ns = (uint64_t)ns}};
    step.event.site = site;
    if (call == DPERF_MPI_Allreduce) {
        step.event.comm = DPERF_COMM_WORLD;
        step.event.send.bytes = step.event.receive.bytes = sizeof(double);
    }
    dperf_writer_append(writer, &step);
}

int main(int argc, char **argv)
{
    dperf_error error = {"copied_rank TRACE OUTPUT RANKS MEMORY_FACTOR steps|parallel|all"};
    dperf_trace *const trace = argc == 6 ? dperf_trace_open(argv[1], &error) : NULL;
    if (!trace) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const uint32_t ranks = (uint32_t)strtoul(argv[3], NULL, 10);
    dperf_resized_rank resized = dperf_resize_rank(trace, 0, strtod(argv[4], NULL));
    dperf_totals totals[DPERF_MAX_SIGNATURES + 1];
    dperf_trace_stretch_totals(trace, 0, totals);
    dperf_signature signatures[DPERF_MAX_SIGNATURES];
    dperf_site sites[DPERF_MAX_SIGNATURES + 1] = {{0}};
    double times[DPERF_MAX_SIGNATURES];
    uint32_t count = 0;
    double recorded_ns = 0;
    for (uint32_t i = 1; i <= resized.info.signatures.count; i++) {
        dperf_signature signature = resized.info.signatures.items[i - 1];
        double ns = (double)(totals[i].compute_ns - totals[i].off_core_ns) * resized.stretch_slowdowns[i];
        if (strcmp(argv[5], "parallel") == 0) {
            ns *= signature.parallel / DPERF_SHARE_UNIT;
            signature.parallel = (uint32_t)DPERF_SHARE_UNIT;
        }
        if (strcmp(argv[5], "steps") != 0 || totals[i].steps > MOST_VISITS_AT_START) {
            signature.from_site = count + 1;
            signature.to_site = count + 2;
            signatures[count] = signature;
            times[count++] = ns;
            recorded_ns += ns / resized.stretch_slowdowns[i];
        }
    }
    resized.info.signatures = (dperf_signatures){signatures, count, count};
    resized.info.sites.items = sites;
    resized.info.sites.count = count + 1;
    dperf_merger *const merger = dperf_merger_new();
    bool done = true;
    for (uint32_t rank = 0; done && rank < ranks; rank++) {
        dperf_writer *const writer = dperf_writer_new(&(dperf_writer_options){.rank = rank, .ranks = ranks});
        append(writer, DPERF_MPI_Init, 1, 0);
        for (uint32_t i = 0; i < count; i++) {
            append(writer, DPERF_MPI_Allreduce, i + 2, times[i]);
        }
        append(writer, DPERF_MPI_Finalize, 0, 0);
        done = dperf_merger_add(merger, writer, &resized.info, &error);
        dperf_writer_free(writer);
    }
    if (!done ||
        !dperf_merger_write(merger, &(dperf_run_info){.complete = true, .uses_mpi = true}, argv[2], true, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    uint64_t allreduces = 0;
    dperf_trace_each_event(trace, 0, count_allreduces, &allreduces);
    printf("%llu %u %.6f\n", (unsigned long long)allreduces, count, 1e-9 * recorded_ns);
    return 0;
}
