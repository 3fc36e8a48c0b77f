/* Sets the sampler to work on the plan, and hands the results to the recorder. */
#include "runtime/recorder/sampler.h"

#include "common/protocol/plan.h"
#include "runtime/native/sampler_calls.h"
#include "runtime/native/sampler_model.h"
#include "runtime/sampler/float_flags.h"
#include "runtime/sampler/plan_reader.h"

#include <fcntl.h>
#include <link.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* At the default epsilon of 2%, sampling may take 3% of the time. A tighter one buys more. */
static const double SHARE_TIMES_EPSILON = 0.03 * 0.02;
static const double LEAST_SHARE = 0.005;

static struct {
    double own_ns_taken;
    const volatile int *checks_are_armed;
    dperf_plan plan;
    dperf_loop_uses *uses;
    bool is_first_rank;
    DPERF_ARRAY(dperf_loop_cost) loops; /* beside the plan's */
} sampler;

/* A rank that cannot share the board samples by itself. */
static dperf_node_board *open_board(const char *run_folder, bool *is_shared)
{
    static dperf_node_board own;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *const path = dperf_format("%s/board.%s", run_folder, host);
    const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *const board = descriptor >= 0 && ftruncate(descriptor, sizeof own) == 0
                            ? mmap(NULL, sizeof own, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                            : MAP_FAILED;
    if (descriptor >= 0) {
        close(descriptor);
    }
    free(path);
    *is_shared = board != MAP_FAILED;
    return *is_shared ? board : &own;
}

static void attach_loop(struct dperf_loop *record, uint32_t index)
{
    dperf_attach_loop(record, &sampler.loops.items[index]);
    dperf_model_attach(record, index);
}

static int attach_file(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    char *const path = realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", NULL);
    dperf_elf elf;
    if (path && dperf_plan_covers(&sampler.plan, path) && dperf_elf_open(&elf, path)) {
        dperf_plan_attach(&sampler.plan, &elf, loaded->dlpi_addr, sampler.uses, sampler.checks_are_armed, attach_loop);
        dperf_elf_close(&elf);
    }
    free(path);
    return 0;
}

void dperf_sampler_start(const char *run_folder, uint32_t rank, uint32_t ranks, uint32_t ranks_on_node)
{
    if (!dperf_plan_read(run_folder, &sampler.plan)) {
        return;
    }
    DPERF_EACH (loop, sampler.plan.loops) {
        DPERF_PUSH(sampler.loops, (dperf_loop_cost){.block = loop->block,
                                                    .progress.index = (uint32_t)sampler.loops.count,
                                                    .flags = loop->flags});
    }
    dperf_sampling *const state = &dperf_sampling_state;
    state->ledger.epsilon = sampler.plan.epsilon;
    bool is_shared = false;
    dperf_node_board *const board = open_board(run_folder, &is_shared);
    dperf_windows_start(&state->windows, board, fmin(1, fmax(LEAST_SHARE, SHARE_TIMES_EPSILON / state->ledger.epsilon)),
                        dperf_hash_mix(0, rank));
    state->ranks_on_node = ranks_on_node ? ranks_on_node : 1;
    state->skipped_path = dperf_format("%s/" DPERF_SKIPPED_FILE, run_folder);
    /* Until something is skipped the program's checks are its own, and catch its real failures. */
    sampler.checks_are_armed = ranks_on_node == ranks && is_shared ? &board->has_skipped : NULL;
    sampler.uses = dperf_alloc(sampler.plan.forcings.count, sizeof *sampler.uses);
    sampler.is_first_rank = rank == 0;
    dperf_model_start(run_folder, &sampler.plan);
    dperf_sampling_begin();
    dl_iterate_phdr(attach_file, NULL);
}

void dperf_sampler_end_stretch(dperf_timing *timing)
{
    dperf_ledger *const ledger = &dperf_sampling_state.ledger;
    const uint64_t own_ns = (uint64_t)(dperf_sampling_state.own_ns - sampler.own_ns_taken);
    sampler.own_ns_taken += (double)own_ns;
    timing->compute_ns -= own_ns < timing->compute_ns ? own_ns : timing->compute_ns;
    timing->skip_count = (uint32_t)ledger->skips.count;
    timing->skips = ledger->skips.items;
    ledger->skips.count = 0;
    ledger->stretch++;
    dperf_sampling_interrupt();
}

void dperf_sampler_finish(dperf_block_table *table, dperf_strings *warnings)
{
    dperf_ledger *const ledger = &dperf_sampling_state.ledger;
    uint32_t *const block_of = dperf_alloc(sampler.loops.count, sizeof *block_of);
    DPERF_EACH (loop, sampler.loops) {
        dperf_settle_loop(ledger, loop);
        if (loop->skipped_ns > 0) {
            dperf_warn_of_odd_values(&loop->block, loop->met_nans, loop->met_denormals, warnings);
        }
        if (loop->block.calls > 0 && !loop->holds_mpi) {
            block_of[loop->progress.index] = (uint32_t)table->blocks.count;
            dperf_block block = loop->block;
            block.file = dperf_copy_string(block.file);
            block.reason = block.shortened ? NULL : dperf_copy_string(block.reason);
            DPERF_PUSH(table->blocks, block);
        }
    }
    DPERF_EACH (estimate, ledger->estimates) {
        DPERF_PUSH(table->estimates, (dperf_estimate){block_of[estimate->block], estimate->ns_per_unit});
    }
    dperf_model_finish(table, warnings);
    dperf_tell_iterations(sampler.uses, sampler.is_first_rank ? sampler.plan.forcings.count : 0, warnings);
    free(block_of);
}
