#include "predictor/calibration/probe/node.h"

#include "common/base/memory.h"
#include "common/probes/core_speed.h"
#include "common/probes/memory_speed.h"
#include "common/probes/node_facts.h"
#include "common/probes/operations.h"
#include "common/probes/system_facts.h"
#include "predictor/calibration/probe/trials.h"
#include "predictor/calibration/protocol.h"

#include <hwloc.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

enum {
    CHUNK = 1 << 13,     /* elements between two looks at the clock */
    CACHE_MULTIPLE = 16, /* caches keep a part of a stream that is only a few times their size */
    USUAL_CACHE_BYTES = 1 << 25,
    MOST_STEPS = 24,
    FEWEST_PASSES = 5
};

static const double slice_seconds = 0.02;

typedef struct team team;

typedef struct {
    team *team;
    pthread_t thread;
    hwloc_const_cpuset_t core;
    size_t chunks; /* in each of its three arrays */
    double rate;   /* in the last slice */
} worker;

/* The first `busy` workers stream between two barriers, and the others sleep. With none busy, they all end. */
struct team {
    hwloc_topology_t topology;
    worker *workers;
    unsigned size;
    unsigned busy;
    pthread_barrier_t barrier;
};

static void *work(void *argument)
{
    worker *const self = argument;
    team *const all = self->team;
    hwloc_set_cpubind(all->topology, self->core, HWLOC_CPUBIND_THREAD);
    const size_t length = self->chunks * CHUNK;
    double *const arrays = dperf_alloc(3 * length, sizeof *arrays);
    for (size_t i = 0; i < 3 * length; i++) {
        arrays[i] = 1;
    }
    size_t next = 0;
    for (pthread_barrier_wait(&all->barrier); all->busy > 0; pthread_barrier_wait(&all->barrier)) {
        const double start = dperf_steady_seconds();
        double bytes = 0;
        while (self < all->workers + all->busy && (bytes == 0 || dperf_steady_seconds() - start < slice_seconds)) {
            double *const at = arrays + next++ % self->chunks * CHUNK;
            bytes += dperf_stream_triad(at, at + length, at + 2 * length, CHUNK);
        }
        self->rate = bytes > 0 ? bytes / (dperf_steady_seconds() - start) : 0;
        pthread_barrier_wait(&all->barrier);
    }
    free(arrays);
    return NULL;
}

/* Programs wait for their slowest rank, so all cores count as that one. */
static double stream_slice(team *all, unsigned busy)
{
    all->busy = busy;
    pthread_barrier_wait(&all->barrier);
    pthread_barrier_wait(&all->barrier);
    double slowest = INFINITY;
    for (unsigned i = 0; i < busy; i++) {
        slowest = fmin(slowest, all->workers[i].rate);
    }
    return busy * slowest;
}

/* Enough that the caches cannot hold it, even when only the workers up to this one are busy. */
static size_t chunks_for(const team *all, hwloc_obj_t core, unsigned place)
{
    double cache_bytes = USUAL_CACHE_BYTES;
    double caches = 1;
    for (hwloc_obj_t above = core; above; above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.size > 0) {
            cache_bytes = (double)above->attr->cache.size;
            caches = hwloc_get_nbobjs_by_depth(all->topology, above->depth);
        }
    }
    const double affordable = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 4 / all->size;
    const double bytes = CACHE_MULTIPLE * cache_bytes * fmin(1, caches / (place + 1));
    return (size_t)ceil(fmin(bytes, affordable) / (3 * sizeof(double) * CHUNK));
}

/* Takes the cores in the order of their reversed bits, so that any first few are spread over the node. */
static void choose_cores(team *all, int depth)
{
    unsigned placed = 0;
    for (unsigned count = 0; placed < all->size; count++) {
        unsigned index = 0;
        for (unsigned bit = 1; bit < all->size; bit *= 2) {
            index = 2 * index + (count & bit ? 1 : 0);
        }
        if (index < all->size) {
            hwloc_obj_t core = hwloc_get_obj_by_depth(all->topology, depth, index);
            all->workers[placed] = (worker){.team = all, .core = core->cpuset, .chunks = chunks_for(all, core, placed)};
            placed++;
        }
    }
}

static void run_trials(team *all, double seconds)
{
    unsigned steps[MOST_STEPS] = {1};
    size_t step_count = 1;
    for (; steps[step_count - 1] < all->size; step_count++) {
        steps[step_count] = 2 * steps[step_count - 1] < all->size ? 2 * steps[step_count - 1] : all->size;
    }
    dperf_trials rates[MOST_STEPS] = {0};
    dperf_trials speeds = {0};
    stream_slice(all, all->size); /* returns once all have their arrays */
    const double end = dperf_steady_seconds() + seconds;
    while (speeds.count < FEWEST_PASSES || (speeds.count < DPERF_MAX_TRIALS && dperf_steady_seconds() < end)) {
        for (size_t step = 0; step < step_count; step++) {
            dperf_trials_add(&rates[step], stream_slice(all, steps[step]));
        }
        dperf_trials_add(&speeds, dperf_measure_core_speed());
    }
    for (size_t step = 0; step < step_count; step++) {
        dperf_report_trials("node", "memory", steps[step], &rates[step]);
    }
    dperf_report_trials("node", "speed", 0, &speeds);
}

static bool measure_cores(team *all, double seconds, dperf_error *error)
{
    pthread_barrier_init(&all->barrier, NULL, all->size + 1);
    for (unsigned i = 0; i < all->size; i++) {
        if (pthread_create(&all->workers[i].thread, NULL, work, &all->workers[i]) != 0) {
            return dperf_fail(error, "cannot start a thread for each of %u cores; raise `ulimit -u`", all->size);
        }
    }
    run_trials(all, seconds);
    all->busy = 0;
    pthread_barrier_wait(&all->barrier);
    for (unsigned i = 0; i < all->size; i++) {
        pthread_join(all->workers[i].thread, NULL);
    }
    pthread_barrier_destroy(&all->barrier);
    free(all->workers);
    return true;
}

static void report_shape(const team *all)
{
    hwloc_topology_t topology = all->topology;
    const double threads = hwloc_bitmap_weight(hwloc_topology_get_allowed_cpuset(topology));
    const double hidden = fmax(0, (double)sysconf(_SC_NPROCESSORS_ONLN) - threads);
    dperf_report_figure("node", "cores", all->size);
    dperf_report_figure("node", "hidden-cores", floor(hidden * all->size / threads));
    dperf_report_figure("node", "packages", fmax(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE)));
    dperf_report_figure("node", "memory-nodes", hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE));
    dperf_report_figure("node", "clock", dperf_measure_clock());
    dperf_report_figure("node", "l2", dperf_cache_bytes(2) / dperf_cache_sharers(2));
    dperf_report_figure("node", "l3", dperf_cache_bytes(3));
    dperf_report_figure("node", "cores-per-l3", dperf_cache_sharers(3));
    const char *const design = dperf_core_design_name();
    printf(DPERF_PROBE_MARK "node design %s\n", design ? design : "unknown");
    char *const model = dperf_cpu_model();
    printf(DPERF_PROBE_MARK "node cpu %s\n", model ? model : "");
    free(model);
}

static void report_operations(double seconds)
{
    dperf_costs costs;
    dperf_measure_operations(seconds, &costs);
    dperf_bytes records = {0};
    dperf_costs_write(&costs, DPERF_PROBE_MARK, &records);
    fputs(records.items, stdout);
    fflush(stdout);
    free(records.items);
}

bool dperf_measure_node(double seconds, dperf_error *error)
{
    /* Its threads outlive a failure, until the caller ends the process. */
    static team all;
    if (hwloc_topology_init(&all.topology) != 0 || hwloc_topology_load(all.topology) != 0) {
        return dperf_fail(error, "hwloc cannot find the shape of the node");
    }
    const int depth = hwloc_get_type_or_below_depth(all.topology, HWLOC_OBJ_CORE);
    all.size = hwloc_get_nbobjs_by_depth(all.topology, depth);
    all.workers = dperf_alloc(all.size, sizeof *all.workers);
    choose_cores(&all, depth);
    report_shape(&all);
    if (!measure_cores(&all, seconds, error)) {
        return false;
    }
    hwloc_topology_destroy(all.topology);
    report_operations(seconds / 2);
    return true;
}
