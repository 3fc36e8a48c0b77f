/* dperf-smpi PROGRAM [ARGUMENT]...
 *
 * Records a program that smpicc or smpif90 built, with all its ranks in this process. `dperf record` starts it with the
 * settings of common/protocol/protocol.h in the environment, and with the run folder first on the library search path.
 *
 * SMPI only carries the messages here, on a fast network of one host for each rank. */
#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/probes/system_facts.h"
#include "common/protocol/protocol.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"
#include "runtime/smpi/allocation_sites.h"
#include "runtime/smpi/caches.h"
#include "runtime/smpi/endings.h"
#include "runtime/smpi/fortran_runtime.h"
#include "runtime/smpi/images.h"
#include "runtime/smpi/ranks.h"
#include "runtime/smpi/sampler.h"
#include "runtime/smpi/timeline.h"

#include <malloc.h>
#include <smpi/smpi.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_RANKS = 200000,
    SPARE_MAPPINGS = 2500, /* for SimGrid, its libraries and the program's own */
    MAPPINGS_PER_GUARDED_STACK = 2,
    USUAL_MAPPING_LIMIT = 65530,
    LARGEST_STACK = 64 << 20
};

/* The algorithms that take the fewest messages, and so the least time to simulate. */
static const char *const options[] = {"smpi/privatization:no",
                                      "smpi/simulate-computation:no",
                                      "smpi/wtime:0",
                                      "smpi/test:1e-5",
                                      "smpi/iprobe:1e-5",
                                      "network/model:CM02",
                                      "network/crosstraffic:0",
                                      "network/TCP-gamma:0",
                                      "surf/precision:1e-9",
                                      "smpi/allreduce:redbcast",
                                      "smpi/bcast:binomial_tree",
                                      "smpi/reduce:binomial",
                                      "smpi/barrier:ompi_tree",
                                      "smpi/gather:ompi_binomial",
                                      "smpi/scatter:ompi_binomial",
                                      "smpi/allgather:GB",
                                      "smpi/allgatherv:ring",
                                      "smpi/alltoall:ring",
                                      "smpi/alltoallv:ring"};

static char **program_words;
static bool had_no_huge_pages;

static unsigned long mapping_limit(void)
{
    char line[32];
    return dperf_find_line("/proc/sys/vm/max_map_count", "", line, sizeof line) ? strtoul(line, NULL, 10)
                                                                                : USUAL_MAPPING_LIMIT;
}

/* Returns whether the stacks can have guard pages too. */
static bool check_mappings(unsigned long ranks)
{
    const unsigned long limit = mapping_limit();
    const unsigned long room = limit > SPARE_MAPPINGS ? limit - SPARE_MAPPINGS : 0;
    const unsigned long each = DPERF_MAPPINGS_PER_IMAGE * dperf_image_count();
    if (ranks > MOST_RANKS) {
        dperf_run_refuse("under SMPI dperf records at most %d ranks; record fewer, and use 'dperf extrapolate'",
                         MOST_RANKS);
    }
    if (ranks * each > room) {
        dperf_run_refuse("this system's limit on memory mappings allows %lu ranks of this program in one process; "
                         "record fewer and use 'dperf extrapolate', or raise it with 'sysctl vm.max_map_count=%lu'",
                         room / each, ranks * each + SPARE_MAPPINGS);
    }
    return ranks * (each + MAPPINGS_PER_GUARDED_STACK) <= room;
}

/* That of a process. Only the pages that a rank uses take memory. */
static unsigned long stack_bytes(unsigned long ranks)
{
    struct rlimit stack = {0};
    struct rlimit addresses = {0};
    getrlimit(RLIMIT_STACK, &stack);
    getrlimit(RLIMIT_AS, &addresses);
    const unsigned long bytes = stack.rlim_cur < LARGEST_STACK ? stack.rlim_cur : LARGEST_STACK;
    if (ranks * bytes > addresses.rlim_cur) {
        dperf_run_refuse("the stacks of %lu ranks take %lu MiB of addresses, more than 'ulimit -v' allows; raise that, "
                         "or lower 'ulimit -s'",
                         ranks, ranks * bytes >> 20);
    }
    return bytes;
}

/* All ranks open their files in this process. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void add_platform(const char *run_folder, unsigned long ranks, dperf_strings *words)
{
    dperf_bytes text = {0};
    dperf_bytes_printf(&text,
                       "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                       "<platform version=\"4.1\"><cluster id=\"all\" prefix=\"host\" suffix=\"\" radical=\"0-%lu\" "
                       "speed=\"1Gf\" bw=\"10GBps\" lat=\"1us\" sharing_policy=\"SPLITDUPLEX\"/></platform>\n",
                       ranks - 1);
    char *const path = dperf_format("%s/platform.xml", run_folder);
    dperf_error error;
    if (!dperf_write_file(path, text.items, text.count, &error)) {
        dperf_run_refuse("%s", error.message);
    }
    dperf_strings_add(words, path);
    free(text.items);
    free(path);
}

/* What SMPI runs as each rank. It looks this name up, which is that of a Fortran program, before `main`. */
DPERF_INTERPOSER void user_main_(void);
void user_main_(void)
{
    dperf_follow_smpi();
    if (dperf_current_rank == 0) {
        prctl(PR_SET_THP_DISABLE, had_no_huge_pages, 0, 0, 0);
        dperf_run_watch();
    }
    dperf_strings words = {0};
    for (char **word = program_words; *word; word++) {
        dperf_strings_add(&words, *word);
    }
    dperf_caches_begin_rank(__builtin_frame_address(0));
    dperf_rank_begin();
    dperf_thread_is_inside = false;
    dperf_error error;
    if (!dperf_images_load(&error)) {
        dperf_run_refuse("%s", error.message);
    }
    dperf_sampler_attach();
    if (dperf_current_rank == 0) {
        dperf_run_watch_for_deadlock();
    }
    dperf_fortran_begin_rank((int)words.count, words.items);
    dperf_rank_exit(dperf_images_run((int)words.count, words.items));
}

int main(int argc, char **argv)
{
    dperf_thread_is_inside = true;
    const char *const run_folder = getenv(DPERF_ENV_RUN);
    const char *const count = getenv(DPERF_ENV_RANKS);
    const unsigned long ranks = count ? strtoul(count, NULL, 10) : 0;
    char *const program = argc > 1 ? dperf_find_program(argv[1]) : NULL;
    if (!program || !run_folder || ranks == 0) {
        fputs("dperf-smpi is a part of 'dperf record', and is not run by itself\n", stderr);
        free(program);
        return 2;
    }
    program_words = argv + 1;
    /* The heap would keep SMPI's small blocks unmerged, until a rank's large block made it pay for merging them all. */
    mallopt(M_MXFAST, 0);
    dperf_clock_prepare();
    dperf_error error;
    if (!dperf_images_prepare(program, run_folder, &error)) {
        dperf_run_refuse("%s", error.message);
    }
    free(program);
    dperf_sampler_prepare(run_folder);
    dperf_allocation_sites_prepare(run_folder);
    dperf_fortran_prepare();
    allow_many_files();
    dperf_strings words = {0};
    dperf_strings_add(&words, argv[0]);
    dperf_strings_add(&words, "--log=root.thresh:error");
    dperf_strings_add(&words, "--log=root.fmt:SMPI:%e%m%n");
    dperf_strings_add(&words, "--log=no_loc");
    dperf_strings_addf(&words, "--cfg=contexts/guard-size:%d", check_mappings(ranks));
    dperf_strings_addf(&words, "--cfg=contexts/stack-size:%lu", stack_bytes(ranks) >> 10);
    dperf_strings_addf(&words, "--cfg=smpi/np:%lu", ranks);
    for (size_t i = 0; i < DPERF_COUNT(options); i++) {
        dperf_strings_addf(&words, "--cfg=%s", options[i]);
    }
    add_platform(run_folder, ranks, &words);
    dperf_clock_start(false);
    dperf_ranks_prepare((uint32_t)ranks);
    unsetenv("SMPI_PRETEND_CC");
    /* Where the system gives huge pages unasked, each stack would take one as it is made. */
    had_no_huge_pages = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    /* The empty name stands for this executable. The last rank to end ends the process. */
    smpi_main("", (int)words.count, words.items);
    dperf_run_refuse("SMPI ended before the ranks did");
}
