/* Reads the plan, switches on the records that it names, and hands the results to the recorder. */
#include "runtime/sampler.h"

#include "runtime/plan.h"
#include "runtime/sampler_calls.h"
#include "support/elf_file.h"
#include "support/files.h"
#include "support/paths.h"

#include <fcntl.h>
#include <link.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* At the default epsilon of 2%, sampling may take 3% of the time. A tighter one buys more. */
static const double SHARE_TIMES_EPSILON = 0.03 * 0.02;
static const double LEAST_SHARE = 0.005;

typedef struct {
    unsigned long value;
    unsigned long iterations;
    bool by_hint;
} forcing;

static struct {
    double own_ns_taken;
    const volatile int *checks_are_armed;
    dperf_strings files;
    DPERF_ARRAY(dperf_loop_cost) loops;
    DPERF_ARRAY(forcing) forcings;
    dperf_map by_id; /* loops and conditions */
} sampler;

static const volatile int always = 1;

static bool read_plan(dperf_input input)
{
    dperf_sampling_state.ledger.epsilon = dperf_get_double(&input);
    dperf_get_unsigned(&input);
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_strings_add(&sampler.files, dperf_get_string(&input));
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_loop_cost loop = {.block.loop_id = dperf_get_unsigned(&input),
                                .progress.index = (uint32_t)sampler.loops.count};
        loop.flags = dperf_get_index(&input, UINT32_MAX);
        loop.block.file = dperf_copy_string(dperf_get_string(&input));
        loop.block.line = dperf_get_index(&input, UINT32_MAX);
        loop.block.reason = dperf_copy_string(dperf_get_string(&input));
        loop.block.shortened = (loop.flags & DPERF_PLAN_SHORTEN) != 0;
        dperf_map_put(&sampler.by_id, loop.block.loop_id, loop.progress.index);
        DPERF_PUSH(sampler.loops, loop);
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_map_put(&sampler.by_id, dperf_get_unsigned(&input), (uint32_t)sampler.forcings.count);
        forcing forced = {.value = dperf_get_unsigned(&input)};
        forced.iterations = dperf_get_unsigned(&input);
        forced.by_hint = dperf_get_unsigned(&input);
        DPERF_PUSH(sampler.forcings, forced);
    }
    return !input.failed;
}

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

/* Where a section of a loaded file is in memory, and how many records it holds. */
static void *records_in(const dperf_elf *elf, const char *name, uintptr_t base, size_t size, size_t *count)
{
    const Elf64_Shdr *const section = dperf_elf_section(elf, name);
    *count = section ? section->sh_size / size : 0;
    return section ? (void *)(base + section->sh_addr) : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static void attach_records(const dperf_elf *elf, uintptr_t base)
{
    size_t count = 0;
    struct dperf_loop *const loops = records_in(elf, DPERF_LOOP_SECTION, base, sizeof *loops, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *const index = dperf_map_find(&sampler.by_id, loops[i].id);
        if (index) {
            dperf_attach_loop(&loops[i], &sampler.loops.items[*index]);
        }
    }
    struct dperf_condition *const conditions =
        records_in(elf, DPERF_CONDITION_SECTION, base, sizeof *conditions, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *const index = dperf_map_find(&sampler.by_id, conditions[i].id);
        const forcing *const forced = index ? &sampler.forcings.items[*index] : NULL;
        if (forced) {
            conditions[i].value = forced->value != 0;
            conditions[i].limit = forced->iterations ? forced->iterations : ~0UL;
            conditions[i].armed = forced->by_hint ? &always : sampler.checks_are_armed;
        }
    }
}

static int attach_file(struct dl_phdr_info *loaded, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    char *const path = realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", NULL);
    DPERF_EACH (analysed, sampler.files) {
        dperf_elf elf;
        if (path && strcmp(path, *analysed) == 0 && dperf_elf_open(&elf, path)) {
            attach_records(&elf, loaded->dlpi_addr);
            dperf_elf_close(&elf);
        }
    }
    free(path);
    return 0;
}

void dperf_sampler_start(const char *run_folder, uint32_t rank, uint32_t ranks, uint32_t ranks_on_node)
{
    char *const path = dperf_format("%s/" DPERF_PLAN_FILE, run_folder);
    dperf_bytes plan = {0};
    dperf_error ignored; /* an exact run has no plan */
    const bool has_plan =
        dperf_read_file(path, SIZE_MAX, &plan, &ignored) && read_plan(dperf_input_over(plan.items, plan.count));
    free(plan.items);
    free(path);
    if (!has_plan) {
        return;
    }
    dperf_sampling *const state = &dperf_sampling_state;
    bool is_shared = false;
    dperf_node_board *const board = open_board(run_folder, &is_shared);
    dperf_windows_start(&state->windows, board, fmin(1, fmax(LEAST_SHARE, SHARE_TIMES_EPSILON / state->ledger.epsilon)),
                        dperf_hash_mix(0, rank));
    state->ranks_on_node = ranks_on_node ? ranks_on_node : 1;
    state->skipped_path = dperf_format("%s/" DPERF_SKIPPED_FILE, run_folder);
    /* Until something is skipped the program's checks are its own, and catch its real failures. */
    sampler.checks_are_armed = ranks_on_node == ranks && is_shared ? &board->has_skipped : &always;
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

static void warn_of_values(const dperf_loop_cost *loop, dperf_strings *warnings)
{
    if (loop->skipped_ns > 0 && (loop->met_denormals || loop->met_nans)) {
        dperf_strings_addf(warnings,
                           "the loop at %s:%u met %s while it was timed on stale values, so its time may differ from a "
                           "full run's%s; 'dperf check' measures that",
                           dperf_base_name(loop->block.file), loop->block.line,
                           loop->met_denormals ? "denormal numbers" : "NaNs",
                           loop->met_denormals ? ", and the interval is wider" : "");
    }
}

void dperf_sampler_finish(dperf_block_table *table, dperf_strings *warnings)
{
    dperf_ledger *const ledger = &dperf_sampling_state.ledger;
    uint32_t *const block_of = dperf_alloc(sampler.loops.count, sizeof *block_of);
    DPERF_EACH (loop, sampler.loops) {
        dperf_settle_loop(ledger, loop);
        warn_of_values(loop, warnings);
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
    free(block_of);
}
