#include "common/base/files.h"
#include "common/trace/export/ti.h"
#include "common/trace/export/ti_actions.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    USUAL_OPEN_FILES = 1000
};

static const char *const loss_texts[DPERF_TI_LOSSES] = {
    [DPERF_TI_SUBGROUP] = "collectives among some of the ranks became plain messages, by a simple algorithm",
    [DPERF_TI_NONBLOCKING] = "nonblocking collectives became blocking ones, and may deadlock",
    [DPERF_TI_SYNCHRONOUS] = "synchronous sends became standard ones",
    [DPERF_TI_WILDCARD] = "wildcard receives now name the sender that they matched",
    [DPERF_TI_PROBE] = "probes were left out",
    [DPERF_TI_COMM_CREATION] = "calls that make communicators now cost nothing",
    [DPERF_TI_FILE] = "file operations became sleeps of their recorded length",
    [DPERF_TI_DROPPED] = "calls were left out: one-sided, cancelled, not modelled, or collective between two groups",
};

static bool is_empty_folder(const char *path)
{
    DIR *const folder = opendir(path);
    if (!folder) {
        return false;
    }
    int entries = 0;
    while (entries <= 2 && readdir(folder)) {
        entries++;
    }
    closedir(folder);
    return entries <= 2;
}

/* Rank files have their number, and the index comes after the last. */
static char *file_path(const char *folder, uint32_t file, uint32_t ranks)
{
    return file < ranks ? dperf_format("%s/rank-%u.txt", folder, file) : dperf_format("%s/index.txt", folder);
}

/* smpirun looks for the index's files from its working directory, so their paths are absolute. */
static void write_index(FILE *stream, const char *folder, uint32_t ranks)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        char *const path = file_path(folder, rank, ranks);
        fprintf(stream, "%s\n", path);
        free(path);
    }
}

static bool write_files(dperf_ti_export *all, const char *scratch, const char *folder, dperf_error *error)
{
    const uint32_t ranks = dperf_trace_run(all->trace)->ranks;
    bool written = true;
    for (uint32_t file = 0; written && file <= ranks && !all->refusal; file++) {
        char *const path = file_path(scratch, file, ranks);
        dperf_output output;
        if ((written = dperf_output_open(&output, path, true, error))) {
            if (file < ranks) {
                dperf_ti_write_rank(all, file, output.stream);
            } else {
                write_index(output.stream, folder, ranks);
            }
            written = dperf_output_commit(&output, error);
        }
        free(path);
    }
    return all->refusal ? dperf_fail(error, "SimGrid's format cannot hold this trace: %s", all->refusal) : written;
}

/* The old index goes first and the new one comes last, so that none ever lists a mixture of two traces. */
static bool move_files(const char *scratch, const char *folder, uint32_t ranks, dperf_error *error)
{
    char *const index = file_path(folder, ranks, ranks);
    unlink(index);
    free(index);
    bool moved = true;
    for (uint32_t file = 0; moved && file <= ranks; file++) {
        char *const from = file_path(scratch, file, ranks);
        char *const to = file_path(folder, file, ranks);
        moved = rename(from, to) == 0 || dperf_fail(error, "cannot write %s: %s", to, strerror(errno));
        free(from);
        free(to);
    }
    return moved;
}

static void add_notes(const dperf_ti_export *all, const char *folder, dperf_strings *notes)
{
    const uint32_t ranks = dperf_trace_run(all->trace)->ranks;
    dperf_strings_addf(notes, "replay it with: smpirun -np %u -platform FILE.xml -replay %s/index.txt", ranks, folder);
    dperf_strings_addf(notes, "compute takes its recorded time on hosts of speed %gGf", all->flops_per_ns);
    dperf_strings_add(notes, "the format has no communicators, call sites, regions, counters or error estimates");
    for (size_t loss = 0; loss < DPERF_TI_LOSSES; loss++) {
        if (all->losses[loss]) {
            dperf_strings_addf(notes, "%" PRIu64 " %s", all->losses[loss], loss_texts[loss]);
        }
    }
    if (strpbrk(folder, " \t\n")) {
        dperf_strings_add(notes, "smpirun cannot read from a path with a space in it; export to another folder");
    }
    if (ranks > USUAL_OPEN_FILES) {
        dperf_strings_addf(notes, "smpirun keeps every rank's file open, so `ulimit -n` must be above %u", ranks);
    }
}

bool dperf_export_ti(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                     dperf_error *error)
{
    if (!dperf_trace_run(trace)->complete) {
        return dperf_fail(error, "the trace is incomplete, so a replay of it would hang or end early; record it again");
    }
    const bool created = mkdir(options->path, 0777) == 0;
    if (!created && errno != EEXIST) {
        return dperf_fail(error, "cannot make the folder %s: %s", options->path, strerror(errno));
    }
    if (!created && !options->replace && !is_empty_folder(options->path)) {
        return dperf_fail(error, "%s exists; choose another name, or write into it with --force", options->path);
    }
    dperf_ti_export all = {.trace = trace, .flops_per_ns = options->flops_per_ns};
    char *const scratch = dperf_make_scratch(options->path, error);
    char *const folder = scratch ? dperf_format("%.*s", (int)(strrchr(scratch, '/') - scratch), scratch) : NULL;
    const bool written = scratch && write_files(&all, scratch, folder, error) &&
                         move_files(scratch, folder, dperf_trace_run(trace)->ranks, error);
    dperf_remove_scratch(scratch);
    if (written) {
        add_notes(&all, folder, notes);
    } else if (created) {
        rmdir(options->path);
    }
    free(folder);
    dperf_map_free(&all.tags);
    return written;
}
