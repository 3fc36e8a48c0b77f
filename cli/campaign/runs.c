#include "cli/campaign/runs.h"

#include "common/base/files.h"
#include "common/base/measuring.h"
#include "common/base/paths.h"
#include "common/trace/store/reader.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SIGNAL_STATUS = 128,
    LARGEST_INDEX = 1 << 24,
    SHOWN_OUTPUT = 1200 /* bytes */
};

void dperf_runs_free(dperf_runs *runs)
{
    DPERF_EACH (run, runs->made) {
        free((*run)->trace);
        free((*run)->failure);
        free(*run);
    }
    free(runs->made.items);
    dperf_remove_scratch(runs->scratch);
}

char *dperf_bindings_text(const dperf_bindings *bindings)
{
    dperf_bytes text = {0};
    dperf_bytes_printf(&text, "%.0f rank%s", bindings->values[0], bindings->values[0] == 1 ? "" : "s");
    for (size_t which = 1; which < bindings->count; which++) {
        dperf_bytes_printf(&text, ", %s=%.15g", bindings->names[which], bindings->values[which]);
    }
    return text.items;
}

char *dperf_runs_path(dperf_runs *runs, const char *name)
{
    if (!runs->scratch && !runs->fatal_status &&
        !(runs->scratch = dperf_record_scratch(&runs->goal->request, &runs->fatal_error))) {
        runs->fatal_status = DPERF_EXIT_FAILURE;
    }
    return runs->scratch ? dperf_format("%s/%s", runs->scratch, name) : NULL;
}

/* A trace that went to a pipe or a device cannot be read back. */
static void read_figures(dperf_made_run *run)
{
    struct stat status;
    dperf_trace *const trace = stat(run->trace, &status) == 0 && S_ISREG(status.st_mode)
                                   ? dperf_trace_open(run->trace, &(dperf_error){{0}})
                                   : NULL;
    for (uint32_t rank = 0; trace && rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_totals totals = dperf_trace_totals(trace, rank);
        run->run_seconds = fmax(run->run_seconds, 1e-9 * (double)dperf_trace_rank(trace, rank)->wall_ns);
        run->compute_seconds += 1e-9 * ((double)totals.compute_ns + totals.skipped_ns);
        run->calls += (double)totals.steps;
        run->memory_bytes += (double)dperf_trace_rank(trace, rank)->peak_memory_bytes;
    }
    run->bindings.values[0] =
        trace && run->bindings.values[0] == 0 ? dperf_trace_run(trace)->ranks : run->bindings.values[0];
    dperf_trace_close(trace);
}

/* Without the index the runs are only made again, so a failure to write it is none. */
static void write_index(const dperf_runs *runs)
{
    dperf_bytes index = {0};
    DPERF_EACH (run, runs->made) {
        if (!(*run)->failure) {
            dperf_put_string(&index, dperf_base_name((*run)->trace));
            dperf_put_double(&index, (*run)->seconds);
            for (size_t which = 0; which < (*run)->bindings.count; which++) {
                dperf_put_double(&index, (*run)->bindings.values[which]);
                dperf_put_unsigned(&index, (*run)->bindings.is_real[which]);
            }
        }
    }
    char *const path = dperf_format("%s/runs", runs->folder);
    dperf_write_file(path, index.items, index.count, &(dperf_error){{0}});
    free(path);
    free(index.items);
}

void dperf_runs_resume(dperf_runs *runs, const char *folder)
{
    runs->folder = folder;
    dperf_bytes index = {0};
    char *const path = dperf_format("%s/runs", folder);
    dperf_read_file(path, LARGEST_INDEX, &index, &(dperf_error){{0}});
    for (dperf_input input = dperf_input_over(index.items, index.count); input.at != input.end && !input.failed;) {
        dperf_made_run *const run = dperf_alloc(1, sizeof *run);
        run->bindings = runs->goal->target;
        run->trace = dperf_format("%s/%s", folder, dperf_get_string(&input));
        run->seconds = dperf_get_double(&input);
        for (size_t which = 0; which < run->bindings.count; which++) {
            run->bindings.values[which] = dperf_get_double(&input);
            run->bindings.is_real[which] = dperf_get_unsigned(&input);
        }
        read_figures(run);
        if (!input.failed && run->calls > 0) {
            DPERF_PUSH(runs->made, run);
        } else {
            free(run->trace);
            free(run);
        }
    }
    free(path);
    free(index.items);
}

static char *describe_failure(const dperf_made_run *run, const char *log, const dperf_error *error)
{
    char end[SHOWN_OUTPUT + 1] = "";
    FILE *const stream = log ? fopen(log, "re") : NULL;
    if (stream) {
        const bool is_cut = fseek(stream, -SHOWN_OUTPUT, SEEK_END) == 0;
        const size_t size = fread(end, 1, SHOWN_OUTPUT, stream);
        end[size - (size > 0 && end[size - 1] == '\n')] = '\0';
        const char *const first_line = is_cut && strchr(end, '\n') ? strchr(end, '\n') + 1 : end;
        memmove(end, first_line, strlen(first_line) + 1);
        fclose(stream);
    }
    char *const text = dperf_bindings_text(&run->bindings);
    char *const failure = log ? dperf_format("the run on %s failed: %s%s%s", text, error->message,
                                             *end ? ". Its output ended with:\n" : "", end)
                              : dperf_copy_string(error->message);
    free(text);
    return failure;
}

static void say_nothing(const char *format, ...) DPERF_PRINTF(1);
static void say_nothing(const char *format, ...)
{
    (void)format;
}

static int record(dperf_runs *runs, dperf_made_run *run, const char *log, dperf_error *error)
{
    dperf_filled_request filled;
    dperf_record_request *const request = &filled.request;
    int status = dperf_fill_request(runs->goal, &run->bindings, &filled, error) ? DPERF_EXIT_OK : DPERF_EXIT_FAILURE;
    char *const nodes = runs->nodes ? runs->nodes(runs->nodes_context, request->ranks) : NULL;
    request->nodes = nodes;
    request->output = run->trace;
    request->is_users_run &= !log && run->bindings.count == 1;
    if (log) {
        request->log = log;
        request->keeps_exact_times = true;
        request->is_kept = request->replaces_files = false;
    }
    /* What the first run has to say of the program holds for all. */
    request->note = say_nothing;
    if (status == DPERF_EXIT_OK && runs->made.count == 1 && !dperf_record_check(request, error)) {
        status = runs->fatal_status = DPERF_EXIT_FAILURE;
    }
    request->note = runs->made.count == 1 || !log ? runs->goal->request.note : say_nothing;
    status = status == DPERF_EXIT_OK ? dperf_record_run(request, error) : status;
    free(nodes);
    dperf_filled_request_free(&filled);
    return status;
}

/* Takes the path. */
static const dperf_made_run *make_run(dperf_runs *runs, const dperf_bindings *bindings, char *trace, const char *log)
{
    dperf_made_run *const run = dperf_alloc(1, sizeof *run);
    *run = (dperf_made_run){*bindings, .status = runs->fatal_status};
    run->trace = trace;
    DPERF_PUSH(runs->made, run);
    if (runs->fatal_status) {
        run->failure = dperf_copy_string(runs->fatal_error.message);
        return run;
    }
    dperf_error error;
    const double start = dperf_steady_seconds();
    run->status = record(runs, run, log, &error);
    run->seconds = dperf_steady_seconds() - start;
    const int signal_number = run->status - SIGNAL_STATUS;
    if (runs->fatal_status || signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP) {
        runs->fatal_status = run->status;
        runs->fatal_error = error;
    }
    if (run->status == DPERF_EXIT_OK) {
        read_figures(run);
        if (runs->folder) {
            write_index(runs);
        }
    } else {
        run->failure = describe_failure(run, runs->fatal_status ? NULL : log, &error);
    }
    return run;
}

const dperf_made_run *dperf_short_run(dperf_runs *runs, const dperf_bindings *bindings)
{
    DPERF_EACH (run, runs->made) {
        bool is_same = true;
        for (size_t which = 0; which < bindings->count; which++) {
            is_same &= (*run)->bindings.values[which] == bindings->values[which];
        }
        if (is_same) {
            return *run;
        }
    }
    char *const text = dperf_bindings_text(bindings);
    char *const name = dperf_format("the run on %s", text);
    char *const log = dperf_runs_path(runs, "output");
    if (!runs->fatal_status) {
        dperf_note("running %s", text);
    }
    char *const trace = runs->folder ? dperf_format("%s/%s", runs->folder, name) : dperf_runs_path(runs, name);
    const dperf_made_run *const run = make_run(runs, bindings, trace, log);
    free(log);
    free(name);
    free(text);
    return run;
}

const dperf_made_run *dperf_whole_run(dperf_runs *runs, const dperf_bindings *bindings, const char *output)
{
    return make_run(runs, bindings, dperf_copy_string(output), NULL);
}
