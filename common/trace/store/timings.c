#include "common/trace/store/timings.h"

#include "common/trace/store/clustering/clustering.h"
#include "common/trace/store/layout.h"
#include "common/trace/store/series.h"

enum {
    MOST_PLACES = 1024, /* past this, new places are told apart by their call alone */
    MOST_EXACT_STEPS = 1000,
    /* Stretches in a summary: 200 kB for a time that predictions use, and a sixteenth of that for the rest. */
    FINE_STRETCHES = 512,
    COARSE_STRETCHES = 32
};

/* What a call costs at least on a cluster; noise in compute is small or not beside it. */
#define LEAST_CALL_NS 1000.0
/* Only reports use the time in calls and the counters, so their errors may be this many times larger. */
#define REPORT_SLACK 300.0

static uint32_t channel_count(const dperf_timings *timings)
{
    return DPERF_FIRST_COUNTER + timings->counter_count + 1;
}

static uint32_t off_core_channel(const dperf_timings *timings)
{
    return DPERF_FIRST_COUNTER + timings->counter_count;
}

static bool is_stored(const dperf_timings *timings, size_t series)
{
    return timings->has_off_core || series % channel_count(timings) != off_core_channel(timings);
}

static void add_place(dperf_timings *timings, const dperf_event *event)
{
    for (uint32_t channel = 0; channel < channel_count(timings); channel++) {
        const bool is_file_time = channel == off_core_channel(timings) ||
                                  (channel == DPERF_CHANNEL_CALL &&
                                   (dperf_event_kind(event) == DPERF_KIND_IO || event->flags & DPERF_FILE_WAIT));
        const uint32_t stretches = channel == DPERF_CHANNEL_COMPUTE || is_file_time ? FINE_STRETCHES : COARSE_STRETCHES;
        DPERF_PUSH(timings->series, {.summary.most_stretches = stretches, .is_file_time = is_file_time});
    }
}

/* The code between two call sites is much the same each time, unless some of it was skipped. Where a trace has no
 * sites, partners stand in for them. */
static uint32_t place_of(dperf_timings *timings, const dperf_step *step)
{
    const dperf_event *const event = &step->event;
    const uint32_t site = event->site ? event->site : (uint32_t)event->send.rank << 16 ^ (uint32_t)event->receive.rank;
    const uint32_t kind = (event->call << 8 | (event->flags & DPERF_FILE_WAIT)) << 8;
    const uint64_t call = (uint64_t)site << 32 | kind;
    const uint64_t key = (timings->previous_call * UINT64_C(0x9e3779b97f4a7c15) + call) ^ step->timing.skip_count;
    timings->previous_call = call;
    const uint32_t *const known = dperf_map_find(&timings->place_numbers, key);
    if (known) {
        return *known;
    }
    const uint32_t fresh = (uint32_t)(timings->series.count / channel_count(timings));
    const uint32_t place = dperf_map_intern(
        &timings->place_numbers,
        timings->place_numbers.count < MOST_PLACES ? key : kind | (step->timing.skip_count > 0), fresh);
    if (place == fresh) {
        add_place(timings, event);
    }
    return place;
}

static bool is_exact(const dperf_timings *timings)
{
    return timings->keep_exact || timings->steps <= MOST_EXACT_STEPS;
}

static void turn_to_clustering(dperf_timings *timings)
{
    DPERF_EACH (series, timings->series) {
        for (dperf_input values = dperf_input_over(series->exact.items, series->exact.count); values.at < values.end;) {
            dperf_summary_add(&series->summary, dperf_get_unsigned(&values));
        }
        free(series->exact.items);
        series->exact = (dperf_bytes){0};
    }
}

static inline void add_value(dperf_timing_series *series, bool exact, uint64_t value)
{
    if (exact) {
        dperf_put_unsigned(&series->exact, value);
        series->exact_count++;
    } else {
        dperf_summary_add(&series->summary, value);
    }
}

/* Most ranks never leave their core, so those series begin only when one does. */
static void begin_off_core(dperf_timings *timings)
{
    timings->has_off_core = true;
    for (size_t first = 0; first < timings->series.count; first += channel_count(timings)) {
        dperf_timing_series *const series = &timings->series.items[first];
        for (uint64_t left = is_exact(timings) ? series->exact_count : series->summary.count; left > 0; left--) {
            add_value(&series[off_core_channel(timings)], is_exact(timings), 0);
        }
    }
}

uint32_t dperf_timings_add(dperf_timings *timings, const dperf_step *step)
{
    if (timings->steps++ == MOST_EXACT_STEPS && !timings->keep_exact) {
        turn_to_clustering(timings);
    }
    const uint32_t place = place_of(timings, step);
    const dperf_timing *const timing = &step->timing;
    const bool exact = is_exact(timings);
    dperf_timing_series *const series = &timings->series.items[(size_t)place * channel_count(timings)];
    const uint64_t off_core_ns = timing->off_core_ns < timing->compute_ns ? timing->off_core_ns : timing->compute_ns;
    if (off_core_ns > 0 && !timings->has_off_core) {
        begin_off_core(timings);
    }
    if (timings->has_off_core) {
        add_value(&series[off_core_channel(timings)], exact, off_core_ns);
    }
    add_value(&series[DPERF_CHANNEL_COMPUTE], exact, timing->compute_ns - off_core_ns);
    add_value(&series[DPERF_CHANNEL_CALL], exact, timing->call_ns);
    for (uint32_t i = 0; i < timings->counter_count; i++) {
        add_value(&series[DPERF_FIRST_COUNTER + i], exact, i < timing->counter_count ? timing->counters[i] : 0);
    }
    return place;
}

uint32_t dperf_timings_add_repeated(dperf_timings *timings, const dperf_timing *mean, const float *pattern,
                                    uint32_t period, const dperf_series_level *levels, uint32_t level_count)
{
    if (mean->off_core_ns > 0 && !timings->has_off_core) {
        begin_off_core(timings);
    }
    const dperf_series_level flat = {levels[level_count - 1].end, 1};
    dperf_bytes series[DPERF_FIRST_COUNTER + 1] = {0};
    dperf_series_compose((double)(mean->compute_ns - mean->off_core_ns), pattern, period, levels, level_count,
                         &series[DPERF_CHANNEL_COMPUTE]);
    dperf_series_compose((double)mean->call_ns, NULL, 0, &flat, 1, &series[DPERF_CHANNEL_CALL]);
    dperf_series_compose((double)mean->off_core_ns, pattern, mean->off_core_ns ? period : 0, levels, level_count,
                         &series[DPERF_FIRST_COUNTER]);
    for (size_t channel = 0; channel < DPERF_COUNT(series); channel++) {
        DPERF_PUSH(timings->series, {.exact = series[channel]});
    }
    return (uint32_t)(timings->series.count / channel_count(timings)) - 1;
}

static void encode_exactly(const dperf_timings *timings, dperf_bytes *encoded)
{
    DPERF_EACH (series, timings->series) {
        if (series->exact_count > 1) {
            dperf_put_unsigned(encoded, DPERF_SERIES_EXACT);
        }
        if (is_stored(timings, (size_t)(series - timings->series.items))) {
            dperf_bytes_add(encoded, series->exact.items, series->exact.count);
        }
    }
    dperf_put_unsigned(encoded, 0); /* the error */
}

/* Returns the share of the noise in the rank's time. */
static double encode_clustered(const dperf_timings *timings, double skipped_ns, dperf_detail detail,
                               dperf_bytes *encoded)
{
    const uint32_t channels = channel_count(timings);
    double totals[DPERF_FIRST_COUNTER + DPERF_MAX_COUNTERS + 1] = {0};
    double predicted = skipped_ns + (double)timings->steps * LEAST_CALL_NS;
    for (size_t i = 0; i < timings->series.count; i++) {
        const dperf_timing_series *const series = &timings->series.items[i];
        totals[i % channels] += (double)series->summary.total;
        predicted += i % channels == DPERF_CHANNEL_COMPUTE || series->is_file_time ? (double)series->summary.total : 0;
    }
    totals[DPERF_CHANNEL_CALL] += totals[DPERF_CHANNEL_COMPUTE];
    const dperf_detail plain = {.length = 1, .slack = detail.slack};
    dperf_cluster_report compute = {0};
    for (size_t i = 0; i < timings->series.count; i++) {
        const dperf_timing_series *const series = &timings->series.items[i];
        const bool is_compute = i % channels == DPERF_CHANNEL_COMPUTE;
        if (!is_stored(timings, i)) {
            continue;
        }
        if (series->summary.count == 1) {
            dperf_put_unsigned(encoded, series->summary.total);
            continue;
        }
        dperf_put_unsigned(encoded, DPERF_SERIES_CLUSTERED);
        const double whole = is_compute || series->is_file_time ? predicted : REPORT_SLACK * totals[i % channels];
        const dperf_cluster_report report =
            dperf_cluster(&series->summary, whole, is_compute ? detail : plain, encoded);
        compute.noise += is_compute ? report.noise : 0;
        compute.error += is_compute ? report.error : 0;
    }
    dperf_put_unsigned(encoded, (uint64_t)compute.error);
    return compute.noise / predicted;
}

double dperf_timings_encode(const dperf_timings *timings, double skipped_ns, dperf_detail detail, dperf_bytes *encoded)
{
    dperf_put_unsigned(encoded, timings->counter_count + (timings->has_off_core ? DPERF_HAS_OFF_CORE : 0));
    if (!is_exact(timings)) {
        return encode_clustered(timings, skipped_ns, detail, encoded);
    }
    encode_exactly(timings, encoded);
    return 0;
}

void dperf_timings_free(dperf_timings *timings)
{
    dperf_map_free(&timings->place_numbers);
    DPERF_EACH (series, timings->series) {
        dperf_summary_free(&series->summary);
        free(series->exact.items);
    }
    free(timings->series.items);
}
