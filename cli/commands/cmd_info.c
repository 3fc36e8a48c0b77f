/* dperf info: what a trace holds. */
#include "cli/command.h"
#include "cli/output/json.h"
#include "cli/trace_options.h"
#include "common/base/bytes.h"
#include "common/trace/store/statistics.h"

#include <inttypes.h>
#include <time.h>

enum {
    BLOCKS_SHOWN = 10
};

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double estimated_fraction(const dperf_trace *trace, const dperf_statistics *statistics)
{
    return dperf_trace_run(trace)->extrapolated ? 1 : share(statistics->skipped_ns, statistics->compute_ns);
}

static double compression_ratio(const dperf_storage *storage)
{
    return share(storage->plain_bytes, (double)storage->file_bytes);
}

/* A count as an integer, as far as JSON libraries go. */
static json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *json_optional_text(const char *text)
{
    return text ? dperf_json_text(text) : json_null();
}

static json_t *json_calls(const dperf_statistics *statistics)
{
    json_t *const calls = json_object();
    for (dperf_call call = 0; call < DPERF_CALL_COUNT; call++) {
        const dperf_call_total *const total = &statistics->calls[call];
        if (total->count) {
            json_object_set_new(
                calls, dperf_call_name(call),
                json_pack("{s:o, s:o}", "count", json_count(total->count), "bytes", json_count(total->bytes)));
        }
    }
    return calls;
}

static json_t *json_blocks(const dperf_statistics *statistics)
{
    json_t *const blocks = json_array();
    DPERF_EACH (total, statistics->blocks) {
        char id[17];
        snprintf(id, sizeof id, "%016" PRIx64, total->loop_id);
        json_array_append_new(blocks, json_pack("{s:s, s:o, s:I, s:b, s:o, s:o, s:o, s:f, s:f}", "id", id, "file",
                                                dperf_json_text(total->file), "line", (json_int_t)total->line,
                                                "shortened", total->shortened, "calls", json_count(total->calls),
                                                "iterations", json_count(total->iterations), "iterations_run",
                                                json_count(total->iterations_run), "seconds", total->ns / 1e9,
                                                "seconds_run", total->run_ns / 1e9));
    }
    return blocks;
}

static json_t *json_counters(const dperf_statistics *statistics)
{
    json_t *const counters = json_array();
    DPERF_EACH (counter, statistics->counters) {
        json_array_append_new(counters, json_pack("{s:o, s:o}", "name", dperf_json_text(counter->name), "total",
                                                  json_count(counter->total)));
    }
    return counters;
}

static void print_json(const dperf_trace *trace, const dperf_statistics *statistics)
{
    const dperf_run_info *const run = dperf_trace_run(trace);
    const dperf_storage storage = dperf_trace_storage(trace);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"ranks", json_count(run->ranks)},
        {"complete", json_boolean(run->complete)},
        {"failure", json_optional_text(run->failure)},
        {"mode", json_string(dperf_mode_name(run->mode))},
        {"extrapolated", json_boolean(run->extrapolated)},
        {"epsilon", json_real(run->epsilon)},
        {"command", dperf_json_texts(&run->command)},
        {"parameters", dperf_json_texts(&run->parameters)},
        {"uses_mpi", json_boolean(run->uses_mpi)},
        {"mpi_library", json_optional_text(run->mpi_library)},
        {"cpu_model", json_optional_text(dperf_trace_rank(trace, 0)->cpu_model)},
        {"hosts", json_count(statistics->hosts)},
        {"steps", json_count(statistics->steps)},
        {"compute_seconds", json_real(statistics->compute_ns / 1e9)},
        {"estimated_fraction", json_real(estimated_fraction(trace, statistics))},
        {"mpi_seconds", json_real(statistics->call_ns / 1e9)},
        {"calls", json_calls(statistics)},
        {"blocks", json_blocks(statistics)},
        {"counters", json_counters(statistics)},
        {"file_bytes", json_count(storage.file_bytes)},
        {"compression_ratio", json_real(compression_ratio(&storage))},
        {"exact_times", json_boolean(!storage.clustered)},
        {"time_error", json_real(share(storage.compute_error_ns, statistics->compute_ns))},
        {"hints", dperf_json_texts(&run->hints)},
        {"notes", dperf_json_texts(&run->notes)},
        {"warnings", dperf_json_texts(&statistics->warnings)},
    };
    json_t *const result = dperf_json_result();
    for (size_t i = 0; i < DPERF_COUNT(members); i++) {
        json_object_set_new(result, members[i].key, members[i].value);
    }
    dperf_json_print(result);
}

static void print_label(const char *label)
{
    printf("%-13s", label);
}

static void print_line(const char *label, const char *text)
{
    if (text && *text) {
        print_label(label);
        dperf_print_text(stdout, text);
        putchar('\n');
    }
}

static void print_words(const char *label, const dperf_strings *words)
{
    dperf_bytes line = {0};
    DPERF_EACH (word, *words) {
        dperf_bytes_printf(&line, "%s%s", word == words->items ? "" : " ", *word);
    }
    print_line(label, line.items);
    free(line.items);
}

static void print_lines(const char *label, const dperf_strings *lines)
{
    DPERF_EACH (line, *lines) {
        print_line(label, *line);
    }
}

static void print_date(uint64_t seconds)
{
    const time_t date = (time_t)seconds;
    struct tm fields;
    char text[64];
    if (date > 0 && gmtime_r(&date, &fields) && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", &fields)) {
        print_line("Recorded", text);
    }
}

static void print_run(const dperf_trace *trace, const dperf_statistics *statistics)
{
    const dperf_run_info *const run = dperf_trace_run(trace);
    print_words("Command", &run->command);
    print_words("Parameters", &run->parameters);
    print_date(run->start_date);
    print_label("Ranks");
    printf("%u", run->ranks);
    if (statistics->hosts) {
        printf(" on %u host%s", statistics->hosts, statistics->hosts == 1 ? "" : "s");
    }
    puts(run->uses_mpi ? "" : ", without MPI");
    print_line("CPU", dperf_trace_rank(trace, 0)->cpu_model);
    print_line("MPI", run->mpi_library);
    print_label("Mode");
    printf("%s", dperf_mode_name(run->mode));
    if (run->mode == DPERF_MODE_THRESHOLD) {
        printf(", epsilon %g%%", 100 * run->epsilon);
    }
    putchar('\n');
    if (!run->complete) {
        print_line("Incomplete", run->failure ? run->failure : "the run did not finish");
    }
}

static void print_totals(const dperf_trace *trace, const dperf_statistics *statistics)
{
    print_label("Compute");
    printf("%.4g s over all ranks, %.1f%% of it estimated", statistics->compute_ns / 1e9,
           100 * estimated_fraction(trace, statistics));
    if (dperf_trace_run(trace)->ranks > 1) {
        printf("; %.4g to %.4g s a rank", statistics->least_compute_ns / 1e9, statistics->most_compute_ns / 1e9);
    }
    putchar('\n');
    DPERF_EACH (counter, statistics->counters) {
        print_label("Counter");
        dperf_print_text(stdout, counter->name);
        printf(": %" PRIu64 "\n", counter->total);
    }
    const dperf_storage storage = dperf_trace_storage(trace);
    print_label("File");
    printf("%" PRIu64 " bytes for %" PRIu64 " calls, a compression ratio of %.1f\n", storage.file_bytes,
           statistics->steps, compression_ratio(&storage));
    print_label("Times");
    if (storage.clustered) {
        printf("clustered: totals are exact, and a single step's compute is off by %.2g%% on average\n",
               100 * share(storage.compute_error_ns, statistics->compute_ns));
    } else {
        puts("exact");
    }
}

static void print_calls(const dperf_statistics *statistics)
{
    printf("\n%-32s %14s %18s\n", "Call", "Count", "Bytes sent");
    for (dperf_call call = 0; call < DPERF_CALL_COUNT; call++) {
        const dperf_call_total *const total = &statistics->calls[call];
        if (total->count) {
            printf("%-32s %14" PRIu64 " %18" PRIu64 "\n", dperf_call_name(call), total->count, total->bytes);
        }
    }
}

static void print_blocks(const dperf_statistics *statistics)
{
    printf("\n%10s %7s %8s  %-10s %s\n", "Seconds", "Share", "Run", "Shortened", "Loop");
    for (size_t i = 0; i < statistics->blocks.count && i < BLOCKS_SHOWN; i++) {
        const dperf_block_total *const total = &statistics->blocks.items[i];
        printf("%10.4g %6.1f%% %7.1f%%  %-10s ", total->ns / 1e9, 100 * share(total->ns, statistics->compute_ns),
               total->ns > 0 ? 100 * total->run_ns / total->ns : 100, total->shortened ? "yes" : "no");
        dperf_print_text(stdout, total->file);
        printf(":%u\n", total->line);
    }
    if (statistics->blocks.count > BLOCKS_SHOWN) {
        printf("and %zu more, which --json lists\n", statistics->blocks.count - BLOCKS_SHOWN);
    }
}

static void print_text(const dperf_trace *trace, const dperf_statistics *statistics)
{
    const dperf_run_info *const run = dperf_trace_run(trace);
    print_run(trace, statistics);
    print_totals(trace, statistics);
    print_lines("Hint", &run->hints);
    print_lines("Note", &run->notes);
    print_lines("Warning", &statistics->warnings);
    if (run->uses_mpi) {
        print_calls(statistics);
    }
    if (statistics->blocks.count) {
        print_blocks(statistics);
    }
}

static int run_info(const dperf_arguments *arguments)
{
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "name one trace");
    }
    dperf_error error;
    dperf_trace *const trace = dperf_open_given_trace(arguments, arguments->operands.items[0], &error);
    if (!trace) {
        return dperf_report_failure(&error);
    }
    dperf_statistics statistics = dperf_gather_statistics(trace);
    (dperf_option_value(arguments, "json") ? print_json : print_text)(trace, &statistics);
    dperf_statistics_free(&statistics);
    dperf_trace_close(trace);
    return DPERF_EXIT_OK;
}

static const dperf_option options[] = {
    {"json", 0, NULL, "print the result as JSON"},
    {0},
};

const dperf_command dperf_cmd_info = {
    .name = "info",
    .summary = "show what a trace holds",
    .usage = "dperf info TRACE [--json]",
    .description = "Shows how a trace was recorded, its compute time, the count and bytes sent of each MPI call over\n"
                   "all ranks, the loops that cost most, and how the file is compressed. Reads incomplete traces too.",
    .options = {options, dperf_trace_options},
    .run = run_info,
};
