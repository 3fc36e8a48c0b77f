#include "predictor/report/output/ipm.h"

#include "predictor/report/output/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* One rank's part of the log. */
typedef struct {
    FILE *stream;
    const dperf_view *view;
    uint32_t rank;
    uint32_t hosts;
    double seconds; /* of the whole run */
    const dperf_entry *messages;
    size_t message_count;
} task;

/* ipm_parse divides by the times of calls and regions, so one that took none gets a nanosecond. */
static double above_zero(double seconds)
{
    return fmax(seconds, 1e-9);
}

static void write_figure(FILE *stream, const char *name, double value)
{
    if (isfinite(value)) {
        fprintf(stream, "%s=\"%.8e\" ", name, value);
    }
}

static void write_words(FILE *stream, const dperf_strings *words)
{
    DPERF_EACH (word, *words) {
        dperf_write_markup_text(stream, *word);
        fputc(' ', stream);
    }
}

static void write_identity(const task *self)
{
    FILE *const stream = self->stream;
    const dperf_profile *const profile = &self->view->profile;
    const uint64_t start = dperf_trace_run(profile->trace)->start_date;
    fprintf(stream,
            "<task ipm_version=\"2.0.6\" cookie=\"nocookie\" mpi_rank=\"%u\" mpi_size=\"%u\" stamp_init=\"%" PRIu64
            ".000000\" stamp_final=\"%.6f\" username=\"unknown\" allocationname=\"unknown\" flags=\"0\" >\n",
            self->rank, profile->rank_count, start, (double)start + profile->ranks[self->rank].times.total);
    fprintf(stream,
            "<job nhosts=\"%u\" ntasks=\"%u\" start=\"%" PRIu64 "\" final=\"%.0f\" cookie=\"nocookie\" "
            "code=\"unknown\" >dperf</job>\n",
            self->hosts, profile->rank_count, start, (double)start + ceil(self->seconds));
    fprintf(stream, "<host mach_name=\"%s\" mach_info=\"unknown\" >", profile->is_replayed ? "predicted" : "recorded");
    dperf_write_markup_text(stream, self->view->hosts.items[self->rank]);
    fputs("</host>\n", stream);
}

static void write_modules(FILE *stream, const dperf_times *times)
{
    fprintf(stream, "<modules nmod=\"1\">\n<module name=\"MPI\" time=\"%.8e\" ></module>\n</modules>\n",
            above_zero(dperf_mpi_seconds(times)));
}

/* The kernel's times are those of a whole recorded process. */
static void write_times(const task *self, const dperf_times *times, bool is_whole)
{
    const dperf_profile *const profile = &self->view->profile;
    const dperf_rank_info *const info = dperf_trace_rank(profile->trace, self->rank);
    write_figure(self->stream, "wtime", above_zero(times->total));
    if (is_whole && !profile->is_replayed && !profile->options.region && info->user_ns + info->system_ns > 0) {
        write_figure(self->stream, "utime", (double)info->user_ns * 1e-9);
        write_figure(self->stream, "stime", (double)info->system_ns * 1e-9);
    }
    write_figure(self->stream, "mtime", above_zero(dperf_mpi_seconds(times)));
}

static void write_totals(const task *self)
{
    FILE *const stream = self->stream;
    const dperf_profile *const profile = &self->view->profile;
    const dperf_rank_profile *const own = &profile->ranks[self->rank];
    const uint64_t memory = dperf_trace_rank(profile->trace, self->rank)->peak_memory_bytes;
    const dperf_strings *const command = &dperf_trace_run(profile->trace)->command;
    fputs("<perf ", stream);
    write_times(self, &own->times, true);
    write_figure(stream, "gflop", dperf_profile_flops(profile, self->rank) / 1e9);
    write_figure(stream, "gbyte", memory ? (double)memory / 0x1p30 : NAN);
    fputs("></perf>\n", stream);
    write_modules(stream, &own->times);
    fprintf(stream, "<switch bytes_tx=\"%.0f\" bytes_rx=\"%.0f\" ></switch>\n<cmdline realpath=\"", own->sent,
            own->received);
    dperf_write_markup_text(stream, command->count ? command->items[0] : "unknown");
    fputs("\" >", stream);
    write_words(stream, command);
    fputs("</cmdline>\n", stream);
}

/* ipm_parse puts labels into file names and shell commands, so they get only harmless characters. One that had others
 * gets its number to stay apart from the rest, and `name` has the real text. */
static void write_label(FILE *stream, const char *name, uint32_t region)
{
    bool is_changed = false;
    fputs("<region label=\"", stream);
    for (const char *at = name; *at; at++) {
        const bool is_harmless = isalnum((unsigned char)*at) || *at == '_' || (*at == '-' && at != name);
        fputc(is_harmless ? *at : '_', stream);
        is_changed = is_changed || !is_harmless;
    }
    if (is_changed) {
        fprintf(stream, ".%u\" name=\"", region);
        dperf_write_markup_text(stream, name);
    }
    fputs("\" ", stream);
}

static void write_functions(const task *self, uint32_t region)
{
    dperf_tally calls = {0};
    for (const dperf_entry *message = self->messages; message != self->messages + self->message_count; message++) {
        if (message->key.region == region) {
            dperf_entry *const call = dperf_tally_at(&calls, (dperf_tally_key){.subject = message->key.subject});
            call->seconds.count += message->seconds.count;
            call->seconds.total += message->seconds.total;
            call->sizes.total += (double)message->key.size * (double)message->seconds.count;
        }
    }
    DPERF_EACH (call, calls.entries) {
        fprintf(self->stream, "<func name=\"%s\" count=\"%" PRIu64 "\" bytes=\"%.0f\" > %.8e </func>\n",
                dperf_call_name((dperf_call)call->key.subject), call->seconds.count, call->sizes.total,
                above_zero(call->seconds.total));
    }
    dperf_tally_free(&calls);
}

static void write_counters(const task *self)
{
    const dperf_profile *const profile = &self->view->profile;
    const dperf_strings *const names = &dperf_trace_rank(profile->trace, self->rank)->counters;
    if (names->count == 0) {
        return;
    }
    fprintf(self->stream, "<hpm api=\"PAPI\" ncounter=\"%zu\" eventset=\"0\" ", names->count);
    write_figure(self->stream, "gflop", dperf_profile_flops(profile, self->rank) / 1e9);
    fputs(">\n", self->stream);
    DPERF_EACH (name, *names) {
        const double count = dperf_profile_counter(profile, self->rank, *name);
        if (count > 0) { /* ipm_parse divides by the largest */
            fputs("<counter name=\"", self->stream);
            dperf_write_markup_text(self->stream, *name);
            fprintf(self->stream, "\" > %.0f </counter>\n", count);
        }
    }
    fputs("</hpm>\n", self->stream);
}

/* ipm_parse cannot read nested regions, so each holds the time for which it was the innermost. */
static void write_region(const task *self, uint32_t region)
{
    const dperf_profile *const profile = &self->view->profile;
    const dperf_tally_key key = {.rank = self->rank, .subject = region};
    const dperf_entry *const own = dperf_tally_find(&profile->innermost, key);
    const dperf_entry *const entered = dperf_tally_find(&profile->regions, key);
    const dperf_times times = own ? own->times : (dperf_times){0};
    const bool is_whole = profile->region_names.count == 0;
    write_label(self->stream, region ? profile->region_names.items[region - 1] : "ipm_noregion", region);
    fprintf(self->stream, "nexits=\"%" PRIu64 "\" ", entered ? entered->seconds.count : region == 0);
    write_times(self, &times, is_whole);
    fprintf(self->stream, "id=\"%u\" >\n", region);
    write_modules(self->stream, &times);
    if (is_whole) {
        write_counters(self);
    }
    write_functions(self, region);
    fputs("</region>\n", self->stream);
}

static void write_hash(const task *self)
{
    fprintf(self->stream, "<hash nlog=\"%zu\" nkey=\"%zu\" >\n", self->message_count, self->message_count);
    for (size_t i = 0; i < self->message_count; i++) {
        const dperf_tally_key *const key = &self->messages[i].key;
        const dperf_measure *const seconds = &self->messages[i].seconds;
        /* A call without one partner has the rank itself, which keeps it off the plots of who talks to whom. */
        fprintf(self->stream,
                "<hent key=\"%016zX%016X\" call=\"%s\" bytes=\"%" PRIu64 "\" orank=\"%u\" region=\"%u\" callsite=\"0\" "
                "count=\"%" PRIu64 "\" tid=\"0\" >%.8e %.8e %.8e</hent>\n",
                i, self->rank, dperf_call_name((dperf_call)key->subject), key->size,
                key->other ? key->other - 1 : self->rank, key->region, seconds->count, above_zero(seconds->total),
                seconds->least, seconds->most);
    }
    fputs("</hash>\n", self->stream);
}

static void write_task(const task *self)
{
    const size_t regions = self->view->profile.region_names.count + 1;
    write_identity(self);
    write_totals(self);
    fprintf(self->stream, "<regions n=\"%zu\" >\n", regions);
    for (uint32_t region = 0; region < regions; region++) {
        write_region(self, region);
    }
    fputs("</regions>\n", self->stream);
    write_hash(self);
    fprintf(self->stream, "<internal rank=\"%u\" fname=\"dperf\" logrank=\"0\" ></internal>\n</task>\n", self->rank);
}

static void write_call_table(FILE *stream)
{
    fprintf(stream, "<calltable nsections=\"1\" >\n<section module=\"MPI\" nentries=\"%d\" >\n", DPERF_CALL_COUNT);
    for (dperf_call call = 0; call < DPERF_CALL_COUNT; call++) {
        fprintf(stream, "<entry name=\"%s\" />\n", dperf_call_name(call));
    }
    fputs("</section>\n</calltable>\n", stream);
}

void dperf_write_ipm(FILE *stream, const dperf_view *view)
{
    const dperf_profile *const profile = &view->profile;
    fputs("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<ipm_job_profile>\n", stream);
    write_call_table(stream);
    task self = {stream, view, .hosts = dperf_view_host_count(view), .seconds = dperf_profile_seconds(profile)};
    /* The profile walked the ranks in order, so each one's messages lie together. */
    for (size_t next = 0; self.rank < profile->rank_count; self.rank++) {
        const size_t first = next;
        while (next < profile->messages.entries.count && profile->messages.entries.items[next].key.rank == self.rank) {
            next++;
        }
        self.messages = next > first ? &profile->messages.entries.items[first] : NULL;
        self.message_count = next - first;
        write_task(&self);
    }
    fputs("</ipm_job_profile>\n", stream);
}
