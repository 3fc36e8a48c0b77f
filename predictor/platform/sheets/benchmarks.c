#include "predictor/platform/sheets/benchmarks.h"

#include "common/base/lines.h"
#include "common/base/paths.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum {
    LARGEST_SMALL_MESSAGE = 64,
    LEAST_LARGE_MESSAGE = 256 << 10
};

/* No network card is faster, so two ranks of one node were measured. */
static const double least_network_latency = 0.6e-6;

typedef enum {
    OTHER, /* of which a sheet takes nothing */
    OSU_LATENCY,
    OSU_BANDWIDTH,
    PING_PONG,
    STREAM
} benchmark;

/* The first row that fits a line counts. */
static const struct {
    const char *title;
    benchmark kind;
} titles[] = {{"*OSU MPI Latency Test*", OSU_LATENCY},
              {"*OSU MPI Bandwidth Test*", OSU_BANDWIDTH},
              {"*# OSU *", OTHER},
              {"*Benchmarking PingPong", PING_PONG},
              {"*# Benchmarking *", OTHER},
              {"*STREAM [Vv]ersion*", STREAM}};

typedef enum {
    LATENCY,
    PING_PONG_BANDWIDTH,
    STREAMED_BANDWIDTH, /* with many messages in flight */
    CORE_TRIAD,
    NODE_TRIAD,
    FIGURES
} figure;

typedef struct {
    double value;
    char *place; /* NULL while there is none */
    uint32_t threads;
} finding;

typedef struct {
    finding best[FIGURES];
    /* Of the file that is being read: */
    dperf_lines lines;
    size_t found;
    benchmark kind;
    double latency; /* in this table */
    uint64_t threads;
} reader;

/* Vendors send several runs, of which others' jobs may have slowed some. */
static void offer(reader *self, figure which, double value)
{
    finding *const best = &self->best[which];
    if (!best->place || (which == LATENCY ? value < best->value : value > best->value)) {
        free(best->place);
        *best = (finding){value, dperf_format("%s:%llu", self->lines.name, (unsigned long long)self->lines.number),
                          (uint32_t)self->threads};
    }
    self->found++;
}

static bool read_number(reader *self, size_t column, double *number)
{
    const dperf_words *const words = &self->lines.words;
    long double amount = 0;
    /* A row that is cut may end inside the number. OSU prints nothing after it, but always has decimals. */
    const bool is_last = column + 1 == words->count;
    const bool may_be_last = self->kind == OSU_LATENCY || self->kind == OSU_BANDWIDTH;
    if (column >= words->count || (is_last && !(may_be_last && strpbrk(words->items[column], ".,")))) {
        return dperf_lines_fail(&self->lines, "this row is cut short");
    }
    const bool is_number = dperf_parse_amount(words->items[column], &amount);
    *number = (double)amount;
    return is_number ||
           dperf_lines_fail(&self->lines, "'%.100s' is not a number as the benchmark prints it", words->items[column]);
}

/* A row of a table starts with the size, and then a number. Anything else is the text round it. */
static void read_messages(reader *self)
{
    const dperf_words *const words = &self->lines.words;
    uint64_t size = 0;
    double number = 0;
    if (!dperf_parse_count(words->items[0], UINT64_MAX, &size) ||
        (words->count > 1 && isalpha((unsigned char)*words->items[1])) ||
        !read_number(self, self->kind == PING_PONG ? 2 : 1, &number)) {
        return;
    }
    const double seconds = number * 1e-6;
    if (self->kind == OSU_BANDWIDTH) {
        if (size >= LEAST_LARGE_MESSAGE && number > 0) {
            offer(self, STREAMED_BANDWIDTH, number * 1e6);
        }
    } else if (size <= LARGEST_SMALL_MESSAGE && seconds < least_network_latency) {
        dperf_lines_fail(&self->lines,
                         "a latency of %g us is that of two ranks on one node; ask for a run on two nodes, with one "
                         "rank on each",
                         number);
    } else if (size <= LARGEST_SMALL_MESSAGE) {
        self->latency = self->latency > 0 ? fmin(self->latency, seconds) : seconds;
        offer(self, LATENCY, seconds);
    } else if (size >= LEAST_LARGE_MESSAGE && seconds > 2 * self->latency) {
        offer(self, PING_PONG_BANDWIDTH, (double)size / (seconds - self->latency));
    }
}

/* A STREAM that was built without OpenMP and MPI says nothing of threads. */
static void read_stream(reader *self)
{
    const dperf_words *const words = &self->lines.words;
    double megabytes = 0;
    if (strcmp(words->items[0], "Triad:") == 0 && read_number(self, 1, &megabytes)) {
        offer(self, self->threads > 1 ? NODE_TRIAD : CORE_TRIAD, megabytes * 1e6);
    }
}

static void read_heading(reader *self, const char *line)
{
    for (size_t i = 0; i < DPERF_COUNT(titles); i++) {
        if (fnmatch(titles[i].title, line, 0) == 0) {
            self->kind = titles[i].kind;
            self->latency = 0;
            self->threads = 1;
            return;
        }
    }
    static const char *const counts[] = {"Number of Threads requested", "Number of Threads counted"};
    for (size_t i = 0; i < DPERF_COUNT(counts); i++) {
        if (strstr(line, counts[i]) && strchr(line, '=')) {
            self->kind = STREAM; /* also in an excerpt without the title */
            self->threads = strtoull(strchr(line, '=') + 1, NULL, 10);
        }
    }
    if (self->kind == STREAM && strstr(line, "MPI ranks")) {
        dperf_lines_fail(&self->lines, "STREAM ran under MPI, on nodes that it does not name; give the Triad of one "
                                       "node as memory-bandwidth");
    } else if (self->kind == STREAM && strstr(line, "Failed Validation")) {
        dperf_lines_fail(&self->lines, "this run of STREAM gave wrong results");
    }
}

static bool read_output(reader *self, const char *path, dperf_error *error)
{
    self->found = 0;
    self->kind = OTHER;
    dperf_lines_open(&self->lines, path, path, error);
    for (char *line; (line = dperf_lines_next(&self->lines));) {
        /* A mail quotes lines, and has no-break spaces. */
        for (char *space = line; (space = strstr(space, "\xc2\xa0"));) {
            *space = ' ';
            memmove(space + 1, space + 2, strlen(space + 1));
        }
        line += strspn(line, "> \t");
        read_heading(self, line);
        dperf_lines_split(&self->lines, line);
        if (self->lines.words.count > 0 && self->kind != OTHER) {
            (self->kind == STREAM ? read_stream : read_messages)(self);
        }
    }
    return dperf_lines_close(&self->lines) &&
           (self->found > 0 || dperf_fail(error,
                                          "%s has no result of osu_latency, osu_bw, IMB's PingPong or STREAM, under "
                                          "the title that each prints",
                                          path));
}

/* Takes the finding's place. */
static bool fill(dperf_sheet *sheet, dperf_sheet_key key, finding *found)
{
    if (sheet->of[key].text || !found->place) {
        return false;
    }
    const bool is_time = key == DPERF_SHEET_LATENCY;
    sheet->of[key] =
        (dperf_sheet_entry){dperf_format("%.4g%s", found->value * (is_time ? 1e6 : 1e-9), is_time ? "us" : "GB/s"),
                            found->value, .source = found->place};
    found->place = NULL;
    return true;
}

bool dperf_fill_from_benchmarks(dperf_sheet *sheet, dperf_error *error)
{
    reader self = {0};
    bool is_valid = true;
    DPERF_EACH (name, sheet->benchmarks) {
        const int folder = **name == '/' ? 0 : (int)(dperf_base_name(sheet->path) - sheet->path);
        char *const path = dperf_format("%.*s%s", folder, sheet->path, *name);
        is_valid = is_valid && read_output(&self, path, error);
        free(path);
    }
    fill(sheet, DPERF_SHEET_LATENCY, &self.best[LATENCY]);
    fill(sheet, DPERF_SHEET_BANDWIDTH, &self.best[PING_PONG_BANDWIDTH]);
    fill(sheet, DPERF_SHEET_BANDWIDTH, &self.best[STREAMED_BANDWIDTH]);
    fill(sheet, DPERF_SHEET_CORE_BANDWIDTH, &self.best[CORE_TRIAD]);
    sheet->triad_threads =
        fill(sheet, DPERF_SHEET_MEMORY_BANDWIDTH, &self.best[NODE_TRIAD]) ? self.best[NODE_TRIAD].threads : 0;
    for (figure which = 0; which < FIGURES; which++) {
        free(self.best[which].place);
    }
    return is_valid;
}
