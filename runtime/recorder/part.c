#include "runtime/recorder/part.h"

#include "common/probes/core_speed.h"
#include "common/protocol/protocol.h"
#include "common/trace/store/writer.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/contention.h"
#include "runtime/recorder/counters.h"
#include "runtime/recorder/host.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/sampler.h"
#include "runtime/recorder/signature/signature.h"
#include "runtime/recorder/status.h"

#include <errno.h>
#include <string.h>

enum {
    FIRST_CHECKPOINT_NS = 1000000000,
    RUN_PER_CHECKPOINT = 1000 /* at least this many times the cost of one passes before the next */
};

DPERF_RANK_LOCAL dperf_rank_info dperf_part_info;

static DPERF_RANK_LOCAL struct {
    dperf_writer *writer;
    char *run_folder;
    uint32_t rank;
    uint64_t opened_ns;
    uint64_t checkpoint_ns; /* when the next one is due */
} part;

void dperf_part_open(const dperf_rank_setup *setup)
{
    dperf_host_describe(&dperf_part_info);
    dperf_part_info.host_ranks = setup->host_ranks;
    const char *const counters = getenv(DPERF_ENV_COUNTERS);
    if (counters) {
        dperf_counters_start(counters, &dperf_part_info);
    }
    part.writer = dperf_writer_new(&(dperf_writer_options){.rank = setup->rank,
                                                           .ranks = setup->ranks,
                                                           .counter_count = (uint32_t)dperf_part_info.counters.count,
                                                           .exact_times = getenv(DPERF_ENV_EXACT_TIMES) != NULL});
    part.run_folder = dperf_copy_string(setup->run_folder);
    part.rank = setup->rank;
    part.opened_ns = dperf_wall_ns();
    part.checkpoint_ns = getenv(DPERF_ENV_CHECKPOINTS) ? part.opened_ns + FIRST_CHECKPOINT_NS : UINT64_MAX;
}

uint32_t dperf_part_rank(void)
{
    return part.rank;
}

static bool save(dperf_error *error)
{
    const struct sigaction before = dperf_ignore_file_limit();
    const bool saved = dperf_writer_save(part.writer, &dperf_part_info, part.run_folder, error);
    sigaction(SIGXFSZ, &before, NULL);
    return saved;
}

/* One that fails costs nothing yet: there may be room again by the end. */
static void checkpoint(uint64_t now_ns)
{
    const int program_errno = errno;
    dperf_error ignored;
    dperf_host_read_usage(&dperf_part_info);
    save(&ignored);
    errno = program_errno;
    const uint64_t by_cost = (dperf_wall_ns() - now_ns) * RUN_PER_CHECKPOINT;
    const uint64_t by_age = (now_ns - part.opened_ns) / 2;
    part.checkpoint_ns = now_ns + (by_cost > by_age ? by_cost : by_age);
}

void dperf_part_append(const dperf_step *step, uint64_t now_ns)
{
    dperf_writer_append(part.writer, step);
    dperf_contention_look(now_ns);
    if (now_ns >= part.checkpoint_ns) {
        checkpoint(now_ns);
    }
}

void dperf_part_warn(const char *warning)
{
    DPERF_EACH (given, dperf_part_info.warnings) {
        if (strcmp(*given, warning) == 0) {
            return;
        }
    }
    dperf_strings_add(&dperf_part_info.warnings, warning);
}

bool dperf_part_close(bool complete, dperf_error *error)
{
    dperf_sampler_finish(&dperf_part_info.block_table, &dperf_part_info.warnings);
    dperf_contention_describe(&dperf_part_info);
    dperf_part_info.complete = complete;
    dperf_host_read_usage(&dperf_part_info);
    dperf_signature_describe(&dperf_part_info);
    if (complete) {
        static double core_flops; /* once for the ranks of a process */
        dperf_part_info.core_flops = core_flops = core_flops > 0 ? core_flops : dperf_measure_core_speed();
    }
    return save(error);
}
