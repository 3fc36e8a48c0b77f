/* What the tests of common/trace share: seeded randomness, and a trace made from a function that emits each rank's
 * steps. */
#ifndef DPERF_TESTS_TRACE_FIXTURE_H
#define DPERF_TESTS_TRACE_FIXTURE_H

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/trace/store/reader.h"
#include "common/trace/store/writer.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = dperf_hash_mix(*state, 1);
    return *state % limit;
}

static inline dperf_event plain_event(dperf_call call, uint32_t site)
{
    const dperf_side none = {.rank = DPERF_NO_RANK};
    return (dperf_event){
        .call = call, .site = site, .comm = DPERF_COMM_WORLD, .root = DPERF_NO_RANK, .send = none, .receive = none};
}

enum {
    FIXTURE_SITES = 16,
    FIXTURE_ESTIMATES = 4
};

/* Estimate i costs i + 1 ns a unit. */
static inline dperf_rank_info fixture_rank_info(void)
{
    dperf_rank_info info = {.complete = true};
    for (uint32_t i = 0; i < FIXTURE_SITES; i++) {
        DPERF_PUSH(info.sites, {dperf_copy_string("app"), 4096 + 40 * i});
    }
    DPERF_PUSH(info.block_table.blocks, {.file = dperf_copy_string("app.c"), .line = 7, .shortened = 1});
    for (uint32_t i = 0; i < FIXTURE_ESTIMATES; i++) {
        DPERF_PUSH(info.block_table.estimates, {0, i + 1});
    }
    return info;
}

typedef void rank_program(dperf_writer *writer, uint32_t rank, void *context);

/* Records a program, with the options of rank 0, and opens the result. `file_size` may be NULL. */
static inline dperf_trace *make_trace(dperf_writer_options options, rank_program *program, void *context,
                                      uint64_t *file_size)
{
    dperf_error error = {{0}};
    dperf_rank_info info = fixture_rank_info();
    dperf_merger *const merger = dperf_merger_new();
    for (options.rank = 0; options.rank < options.ranks; options.rank++) {
        dperf_writer *const writer = dperf_writer_new(&options);
        program(writer, options.rank, context);
        CU_ASSERT(dperf_merger_add(merger, writer, &info, &error));
        dperf_writer_free(writer);
    }
    char *const folder = dperf_make_scratch(NULL, &error);
    char *const path = dperf_format("%s/made.dperf", folder);
    dperf_run_info run = {.complete = true};
    CU_ASSERT(dperf_merger_write(merger, &run, path, false, &error));
    dperf_trace *const trace = dperf_trace_open(path, &error);
    struct stat status;
    if (file_size && stat(path, &status) == 0) {
        *file_size = (uint64_t)status.st_size;
    }
    free(path);
    dperf_remove_scratch(folder);
    dperf_merger_free(merger);
    dperf_rank_info_free(&info);
    fputs(error.message, stderr);
    CU_ASSERT_PTR_NOT_NULL_FATAL(trace);
    return trace;
}

#endif
