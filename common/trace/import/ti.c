#include "common/trace/import/ti.h"

#include "common/base/paths.h"

#include <string.h>
#include <sys/stat.h>

static const char *const count_texts[DPERF_TI_COUNTS] = {
    [DPERF_TI_COLLECTIVE] =
        ("the format names no communicators, so the prediction is wrong if a collective was not over "
         "all ranks; collectives"),
    [DPERF_TI_COMMUNICATOR] = "calls that make communicators, which were left out",
    [DPERF_TI_ANY_SENDER] =
        ("receives with a wildcard, which were given the message that would come first over a network "
         "that takes no time"),
    [DPERF_TI_REVERSED_WAIT] = "waits that name their two ranks the wrong way round, which were turned",
    [DPERF_TI_SHORT_WAITALL] = "waitalls for fewer requests than were open, which were taken to wait for all",
    [DPERF_TI_EMPTY_SHARES] =
        "reducescatters without sizes, as SimGrid traces MPI_Reduce_scatter_block, which move nothing",
    [DPERF_TI_UNFINISHED] = "receives that nothing waits for",
    [DPERF_TI_LAST_TEST] = "requests without a wait, which were taken to end at their last test",
    [DPERF_TI_CHOSEN_START] = "starts that could mean several requests, which were given the one idle longest",
    [DPERF_TI_OUTSIDE] = "computes before init or after finalize, which lie outside the predicted time",
    [DPERF_TI_SLEPT] = "sleeps, which keep their time on any platform, and are shown as MPI_File_sync",
};

static void start_rank(dperf_ti *ti, uint32_t number, bool at_init)
{
    dperf_rank_builder *const out = &ti->ranks[number].out;
    if (!out->writer) {
        const uint64_t earlier = out->compute_ns;
        dperf_builder_start_rank(&ti->builder, out, number, at_init ? earlier : 0);
        out->compute_ns = at_init ? 0 : earlier;
        out->info.core_flops = ti->counts_flops ? DPERF_COUNTED_FLOPS : 0;
        ti->counts[DPERF_TI_OUTSIDE] += at_init && earlier;
    }
}

static void add_sleep(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    const long double ns = 1e9L * dperf_ti_amount(ti, action, 0);
    rank->total_work += ns;
    dperf_ti_add_work(ti, rank, 0); /* for its check of the total */
    if (dperf_ti_expect(ti, action, 1, 1, "SECONDS") && !ti->lines.failed) {
        const dperf_event event = dperf_blank_event(DPERF_MPI_File_sync);
        dperf_builder_add(&rank->out, &event, (uint64_t)(ns + 0.5L));
        ti->counts[DPERF_TI_SLEPT]++;
    }
}

static void add_call(dperf_ti *ti, const dperf_ti_action *action)
{
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    switch (dperf_calls[action->verb].kind) {
    case DPERF_KIND_INIT:
        rank->element_bytes = action->count && ti->dialect != DPERF_DIALECT_MSG ? sizeof(double) : 1;
        break;
    case DPERF_KIND_FINALIZE:
        rank->finalized = true;
        break;
    case DPERF_KIND_SEND:
    case DPERF_KIND_RECEIVE:
    case DPERF_KIND_SENDRECV:
        dperf_ti_point_to_point(ti, action);
        break;
    case DPERF_KIND_START:
    case DPERF_KIND_WAIT:
    case DPERF_KIND_CANCEL:
    case DPERF_KIND_REQUEST_FREE:
        dperf_ti_use_requests(ti, action);
        break;
    case DPERF_KIND_COMM_CREATE:
        ti->counts[DPERF_TI_COMMUNICATOR]++;
        break;
    case DPERF_KIND_COMM_FREE:
        break;
    default:
        dperf_ti_collective(ti, action);
    }
}

static void add_action(dperf_ti *ti, const dperf_ti_action *action, void *context)
{
    (void)context;
    dperf_ti_rank *const rank = &ti->ranks[action->rank];
    if (action->verb == DPERF_TI_COMPUTE) {
        dperf_ti_expect(ti, action, 1, 1, "one number");
        dperf_ti_add_work(ti, rank, rank->finalized ? 0 : dperf_ti_amount(ti, action, 0));
        ti->counts[DPERF_TI_OUTSIDE] += rank->finalized;
    } else if (action->verb == DPERF_TI_REMARK) {
        return;
    } else if (rank->finalized) {
        dperf_lines_fail(&ti->lines, "rank %u goes on after its finalize; are its actions there twice?", action->rank);
    } else {
        start_rank(ti, action->rank, action->verb == DPERF_MPI_Init);
        (action->verb == DPERF_TI_SLEEP ? add_sleep : add_call)(ti, action);
    }
}

static bool check_collectives(const dperf_ti *ti, dperf_error *error)
{
    for (uint32_t number = 1; number < ti->rank_count; number++) {
        if (ti->ranks[number].collectives != ti->ranks[0].collectives) {
            return dperf_fail(error,
                              "%s: ranks 0 and %u differ in their collectives or their roots. The format has no "
                              "communicators, so all ranks must make the same; `dperf record` keeps them",
                              ti->source->name, number);
        }
    }
    return true;
}

static dperf_trace *read_once(dperf_ti *ti, dperf_error *error)
{
    dperf_builder *const builder = &ti->builder;
    *builder = dperf_builder_new(ti->source->is_small, error);
    builder->run.ranks = ti->rank_count;
    builder->run.counts_flops = ti->counts_flops;
    memset(ti->counts, 0, sizeof ti->counts);
    ti->ranks = dperf_alloc(ti->rank_count, sizeof *ti->ranks);
    for (uint32_t number = 0; number < ti->rank_count; number++) {
        ti->ranks[number].element_bytes = 1;
    }
    builder->failed = !dperf_ti_each_action(ti, add_action, NULL, error) || !check_collectives(ti, error);
    for (uint32_t number = 0; number < ti->rank_count; number++) {
        start_rank(ti, number, false);
        dperf_ti_end_requests(ti, &ti->ranks[number]);
        dperf_builder_end_rank(builder, &ti->ranks[number].out);
    }
    free(ti->ranks);
    dperf_strings_addf(&builder->run.notes, "read from a time-independent trace in the dialect %s, with compute in %s",
                       dperf_dialect_names[ti->dialect],
                       ti->counts_flops ? "flops, shown as time at 1 Gflop/s" : "nanoseconds");
    DPERF_EACH (doubt, ti->doubts) {
        dperf_strings_add(&builder->run.warnings, *doubt);
    }
    dperf_report_counts(&builder->run.warnings, ti->counts, count_texts, DPERF_TI_COUNTS);
    return dperf_builder_finish(builder, ti->source->name);
}

static dperf_trace *read_actions(const dperf_source *source, dperf_strings files, dperf_error *error)
{
    dperf_ti ti = {.source = source, .files = files, .dialect = source->options.dialect};
    dperf_trace *trace = dperf_ti_survey(&ti, error) ? read_once(&ti, error) : NULL;
    if (trace && ti.last_tests.count) {
        dperf_trace_close(trace);
        trace = read_once(&ti, error);
    }
    if (trace && ti.has_wildcards) {
        ti.senders = dperf_match_wildcards(trace);
        dperf_trace_close(trace);
        trace = read_once(&ti, error);
    }
    for (uint32_t number = 0; ti.senders && number < ti.rank_count; number++) {
        free(ti.senders[number].items);
    }
    free(ti.senders);
    free(ti.sizes.items);
    free(ti.named.items);
    dperf_map_free(&ti.verbs);
    dperf_map_free(&ti.last_tests);
    dperf_strings_free(&ti.doubts);
    return trace;
}

dperf_trace *dperf_read_ti(const dperf_source *source, dperf_error *error)
{
    return read_actions(source, (dperf_strings){0}, error);
}

/* Adds the path if a file is there, and frees it. */
static bool add_file(dperf_strings *files, char *path, uint64_t *bytes)
{
    struct stat status;
    const bool found = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (found) {
        dperf_strings_add(files, path);
        *bytes += (uint64_t)status.st_size;
    }
    free(path);
    return found;
}

/* Traces get moved, so a name is looked for beside the index, then as it stands, then by ever less of its end. */
static bool add_listed(dperf_strings *files, const char *index, const char *name, uint64_t *bytes)
{
    const int folder = (int)(dperf_base_name(index) - index);
    bool found = (*name != '/' && add_file(files, dperf_format("%.*s%s", folder, index, name), bytes)) ||
                 add_file(files, dperf_copy_string(name), bytes);
    for (const char *slash = name; !found && (slash = strchr(slash, '/')); slash++) {
        found = add_file(files, dperf_format("%.*s%s", folder, index, slash + 1), bytes);
    }
    return found;
}

dperf_trace *dperf_read_ti_index(const dperf_source *source, dperf_error *error)
{
    dperf_lines lines;
    dperf_strings files = {0};
    dperf_map listed = {0};
    uint64_t bytes = 0;
    dperf_lines_open(&lines, source->path, source->name, error);
    for (const char *name; (name = dperf_lines_next(&lines));) {
        /* SimGrid lists a file that all ranks share once for each. */
        const uint32_t count = (uint32_t)listed.count;
        if (!*name || *name == '#' || dperf_map_intern(&listed, dperf_hash_string(name), count) != count) {
            continue;
        }
        if (count == DPERF_MAX_RANKS) {
            dperf_lines_fail(&lines, "an index lists at most %d files", DPERF_MAX_RANKS);
        } else if (!add_listed(&files, source->name, name, &bytes)) {
            dperf_lines_fail(&lines, "%sthere is no file '%.200s'",
                             files.count ? "" : "this is not a trace in a format that dperf reads; nor an index, as ",
                             name);
        }
    }
    dperf_source whole = *source;
    whole.is_small = bytes <= DPERF_SMALL_SOURCE_BYTES;
    dperf_trace *const trace = dperf_lines_close(&lines) ? read_actions(&whole, files, error) : NULL;
    dperf_map_free(&listed);
    dperf_strings_free(&files);
    return trace;
}
