#include "runtime/sampler/sampler_chunks.h"

#include "common/base/hash.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_SAMPLES = 8,
    SAMPLES_TO_TRUST_ERROR = 16,
    /* Where branches decide the work, enough iterations are timed to meet one in a hundred several times. */
    LEAST_IRREGULAR_SAMPLES = 64,
    IRREGULAR_CHUNK = 16,
    SAMPLES_IN_BUDGET = 64,
    MOST_FIRST_TOUCH_SAMPLES = 24,
    /* With fewer iterations than this, the least number of samples is over budget. */
    FEW_TRIPS = 256,
    /* Each of a threaded loop's chunks starts its team. */
    THREADED_CHUNKS = 64,
    /* In pieces: as long as it may take the last cache to settle after a jump. */
    SETTLING_PIECES = 4,
    GROWTH = 4
};

static const double LEAST_CHUNK_NS = 500e3;
static const double LONGEST_PIECE_NS = 2e6;
static const double LEAST_EVIDENCE_NS = 200e3;
/* An iteration longer than this fills the caches by itself. */
static const double NO_WARM_UP_NS = 4e6;
/* Loops inside need this long to learn their costs, and must then save most of the time. */
static const double DESCENT_TRIAL_NS = 150e6;
static const double DESCENT_SHARE = 0.08;
/* A chunk whose rate changes by less while it settles shows that the others need not. */
static const double SETTLING_CHANGE = 0.04;
/* So do changes that go both ways, which are the loop's own unevenness. */
static const double SETTLING_AGREEMENT = 0.8;
static const double NINETY_PERCENT = 1.645;

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static uint64_t least_size(const dperf_chunks *chunks)
{
    const bool is_blind = chunks->settings.is_irregular && !chunks->descends;
    return chunks->settings.is_threaded ? chunks->settings.trips / THREADED_CHUNKS + 1 : is_blind ? IRREGULAR_CHUNK : 1;
}

/* Makes the next `size` iterations before `end` the piece. */
static bool advance(dperf_chunks *chunks, double size, uint64_t end)
{
    chunks->from = chunks->to;
    chunks->to += (uint64_t)fmin(fmax(size, (double)least_size(chunks)), (double)(end - chunks->from));
    chunks->to = at_most(chunks->to, end);
    return true;
}

static void add_cost(dperf_piece_cost *sum, dperf_piece_cost cost)
{
    *sum = (dperf_piece_cost){sum->ns + cost.ns, sum->real_ns + cost.real_ns, sum->inner_ns + cost.inner_ns,
                              sum->pages + cost.pages, false};
}

void dperf_chunks_start(dperf_chunks *chunks, dperf_chunk_settings settings)
{
    memset(chunks, 0, offsetof(dperf_chunks, spans) + sizeof *chunks->spans);
    chunks->settings = settings;
    chunks->span_count = 1;
    chunks->descends = settings.may_descend && (settings.trips < FEW_TRIPS || settings.is_irregular);
    advance(chunks, 1, settings.trips);
}

static uint64_t gap_end(const dperf_chunks *chunks, uint32_t span)
{
    return span + 1 < chunks->span_count ? chunks->spans[span + 1].from : chunks->settings.trips;
}

static double between(const dperf_chunk_span *a, const dperf_chunk_span *b, double position)
{
    return a->rate + (b->rate - a->rate) * (position - a->position) / (b->position - a->position);
}

static uint32_t list_samples(const dperf_chunks *chunks, const dperf_chunk_span **samples)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < chunks->span_count; i++) {
        if (chunks->spans[i].rate > 0) {
            samples[count++] = &chunks->spans[i];
        }
    }
    return count;
}

/* Beyond the outermost samples the trend goes on, but not far. */
static double rate_at(const dperf_chunks *chunks, const dperf_chunk_span *const *samples, uint32_t count,
                      double position)
{
    if (count < 2) {
        return count ? samples[0]->rate : chunks->first_rate;
    }
    uint32_t after = 1;
    while (after + 1 < count && samples[after]->position < position) {
        after++;
    }
    const double rate = between(samples[after - 1], samples[after], position);
    const dperf_chunk_span *const edge = position < samples[0]->position       ? samples[0]
                                         : position > samples[after]->position ? samples[after]
                                                                               : NULL;
    return edge ? fmin(fmax(rate, edge->rate / 2), edge->rate * 1.25) : rate;
}

dperf_left_out dperf_chunks_left_out(const dperf_chunks *chunks)
{
    const dperf_chunk_span *samples[DPERF_MOST_SPANS];
    const uint32_t count = list_samples(chunks, samples);
    dperf_left_out left = {0};
    for (uint32_t i = 0; i < chunks->span_count; i++) {
        const uint64_t width = gap_end(chunks, i) - chunks->spans[i].to;
        left.iterations += width;
        left.ns += (double)width * rate_at(chunks, samples, count, (double)chunks->spans[i].to + (double)width / 2);
    }
    /* A sample's noise shows in how far it lies from the line through its neighbours, whose own noise adds a half. */
    const double skipped_share = (double)left.iterations / (double)chunks->settings.trips;
    for (uint32_t i = 1; i + 1 < count; i++) {
        const double residual = samples[i]->rate - between(samples[i - 1], samples[i + 1], samples[i]->position);
        const double width = skipped_share * (samples[i + 1]->position - samples[i - 1]->position) / 2;
        left.variance += residual * residual / 1.5 * width * width * count / (count - 2);
    }
    left.pages = (double)chunks->timed_pages * (double)left.iterations / fmax(1, (double)chunks->timed_iterations);
    return left;
}

static bool fill_next_gap(dperf_chunks *chunks)
{
    chunks->phase = DPERF_FILLING;
    for (chunks->current = 0; chunks->current < chunks->span_count; chunks->current++) {
        chunks->from = chunks->spans[chunks->current].to;
        chunks->to = gap_end(chunks, chunks->current);
        if (chunks->from < chunks->to) {
            return true;
        }
    }
    return false;
}

static void open_span(dperf_chunks *chunks, uint32_t after, uint64_t start)
{
    chunks->gap_end = gap_end(chunks, after);
    chunks->current = after + 1;
    memmove(chunks->spans + after + 2, chunks->spans + after + 1,
            (chunks->span_count++ - after - 1) * sizeof *chunks->spans);
    chunks->spans[chunks->current] = (dperf_chunk_span){.from = start, .to = start};
    chunks->to = start;
    chunks->recent = (dperf_piece_cost){0};
    chunks->early_rate = 0;
}

/* Near the middle of the widest gap, so that where a chunk lies never depends on what the others cost. */
static bool start_chunk(dperf_chunks *chunks)
{
    uint32_t widest = 0;
    double widest_width = 0;
    for (uint32_t i = 0; i < chunks->span_count; i++) {
        const bool is_edge = i == 0 || i + 1 == chunks->span_count;
        const double width = (double)(gap_end(chunks, i) - chunks->spans[i].to) * (is_edge ? 1.5 : 1);
        widest = width > widest_width ? i : widest;
        widest_width = fmax(width, widest_width);
    }
    const uint64_t width = gap_end(chunks, widest) - chunks->spans[widest].to;
    const double place = 0.3 + 0.4 * dperf_hash_fraction(chunks->settings.seed, chunks->span_count);
    const uint64_t start = chunks->spans[widest].to + at_most((uint64_t)(place * (double)width), width - 1);
    const dperf_chunk_span *samples[DPERF_MOST_SPANS];
    const double expected =
        rate_at(chunks, samples, list_samples(chunks, samples), (double)start) * (double)least_size(chunks);
    open_span(chunks, widest, start);
    const bool has_room = chunks->gap_end - start > least_size(chunks);
    chunks->phase =
        expected < NO_WARM_UP_NS && has_room && !chunks->settings.is_threaded ? DPERF_WARMING : DPERF_TIMING;
    return advance(chunks, 1, chunks->gap_end);
}

static bool has_enough(const dperf_chunks *chunks, const dperf_left_out *left)
{
    const dperf_chunk_settings *const settings = &chunks->settings;
    const double whole = chunks->total.ns + left->ns;
    const double error = NINETY_PERCENT * sqrt(left->variance) / whole;
    /* Very uneven work earns a larger budget, up to running in full. */
    const double budget =
        fmax(DPERF_LEAST_SAMPLING_NS, settings->share * whole) * fmax(1, pow(error / (3 * settings->epsilon), 2));
    if (settings->is_irregular && !settings->is_threaded) {
        const double run_share = 1 - (double)left->iterations / (double)settings->trips;
        return chunks->samples >= LEAST_IRREGULAR_SAMPLES && run_share >= settings->share &&
               (error <= settings->epsilon || chunks->spread_ns >= budget);
    }
    return (chunks->samples >= SAMPLES_TO_TRUST_ERROR && error <= settings->epsilon) ||
           (chunks->samples >= LEAST_SAMPLES && chunks->spread_ns >= budget);
}

static bool after_chunk(dperf_chunks *chunks)
{
    const dperf_left_out left = dperf_chunks_left_out(chunks);
    const uint32_t spoilt = chunks->span_count - 1 - chunks->samples;
    const bool is_short = chunks->samples >= LEAST_SAMPLES && left.ns < DPERF_LEAST_SAMPLING_NS / 4;
    const bool is_full = chunks->span_count + 2 > DPERF_MOST_SPANS;
    const bool is_enough = has_enough(chunks, &left);
    /* Where sampling has gone far and the answer is still vague, little is lost by running the rest. */
    const bool is_hopeless = sqrt(left.variance) > 2 * chunks->settings.epsilon * left.ns &&
                             (is_full || chunks->total.ns > left.ns / 2) && chunks->samples >= SAMPLES_TO_TRUST_ERROR;
    if (left.iterations == 0 || is_short || (spoilt > MOST_FIRST_TOUCH_SAMPLES && spoilt > chunks->samples) ||
        is_hopeless) {
        return fill_next_gap(chunks);
    }
    if (!is_enough && !is_full) {
        chunks->chunk_ns = fmax(LEAST_CHUNK_NS, chunks->settings.share * left.ns / SAMPLES_IN_BUDGET *
                                                    fmax(1, pow(chunks->samples / (double)SAMPLES_IN_BUDGET, 3)));
        return start_chunk(chunks);
    }
    /* The last iteration is as often special as the first. */
    const uint32_t last = chunks->span_count - 1;
    if (chunks->spans[last].to == chunks->settings.trips || !chunks->settings.is_irregular) {
        return false;
    }
    open_span(chunks, last, chunks->settings.trips - 1);
    chunks->phase = DPERF_LAST_ITERATION;
    return advance(chunks, 1, chunks->settings.trips);
}

static bool after_warm_up(dperf_chunks *chunks, double size, double rate)
{
    const uint64_t room = chunks->gap_end - chunks->to;
    if (chunks->recent.ns < chunks->chunk_ns / 8 && (double)room > 4 * GROWTH * size) {
        return advance(chunks, GROWTH * size, chunks->gap_end);
    }
    chunks->phase = DPERF_TIMING;
    return advance(chunks, fmin(chunks->chunk_ns / rate, 16 * GROWTH * size), chunks->gap_end);
}

/* Consecutive iterations can share data in a cache that takes several of them to fill. So the first chunk runs on, and
 * is timed again. Later ones do the same for as long as that has made a difference, and the budget allows it. */
static bool should_settle(const dperf_chunks *chunks, dperf_piece_cost cost, double size)
{
    const dperf_chunk_settings *const settings = &chunks->settings;
    const double pieces = SETTLING_PIECES + 2;
    const bool has_mattered = fabs(chunks->settling_change) >
                              fmax(SETTLING_CHANGE * chunks->settled, SETTLING_AGREEMENT * chunks->settling_scatter);
    return chunks->early_rate == 0 && !chunks->descends && !settings->is_irregular && !settings->is_threaded &&
           (chunks->settled == 0 || has_mattered) && pieces * size < (double)(chunks->gap_end - chunks->to) &&
           LEAST_SAMPLES * pieces * size < 1.5 * settings->share * (double)settings->trips &&
           cost.ns > LEAST_EVIDENCE_NS;
}

static bool after_timing(dperf_chunks *chunks, dperf_piece_cost cost, double size)
{
    if (cost.pages > 2 && dperf_is_first_touch(cost.pages, cost.ns)) {
        chunks->first_touch_ns += chunks->recent.ns;
    } else if (!cost.was_disturbed && should_settle(chunks, cost, size)) {
        chunks->early_rate = cost.ns / size;
        chunks->phase = DPERF_SETTLING;
        return advance(chunks, SETTLING_PIECES * size, chunks->gap_end);
    } else if (!cost.was_disturbed) {
        if (chunks->early_rate > 0) {
            const double change = log(cost.ns / size / chunks->early_rate);
            chunks->settling_change += change;
            chunks->settling_scatter += fabs(change);
            chunks->settled++;
        }
        chunks->spans[chunks->current].position = (double)chunks->from + size / 2;
        chunks->spans[chunks->current].rate = cost.ns / size;
        chunks->samples++;
        chunks->timed_iterations += chunks->to - chunks->from;
        chunks->timed_pages += cost.pages;
        chunks->spread_ns += chunks->recent.real_ns;
    }
    return after_chunk(chunks);
}

static bool after_piece_in_order(dperf_chunks *chunks, double size, double rate)
{
    const dperf_piece_cost *const total = &chunks->total;
    const uint64_t left = chunks->settings.trips - chunks->to;
    const bool has_evidence = chunks->recent.ns >= LEAST_EVIDENCE_NS;
    const bool is_first_touch = has_evidence && dperf_is_first_touch(chunks->recent.pages, chunks->recent.ns);
    chunks->first_touch_ns +=
        is_first_touch || (left == 0 && dperf_is_first_touch(chunks->recent.pages, chunks->recent.ns))
            ? chunks->recent.ns
            : 0;
    chunks->recent = has_evidence ? (dperf_piece_cost){0} : chunks->recent;
    if (total->ns >= (chunks->settings.is_irregular ? DPERF_LEAST_SAMPLING_NS : LEAST_EVIDENCE_NS) &&
        total->inner_ns < total->ns / 2) {
        chunks->descends = false;
    }
    const bool descent_pays =
        chunks->descends && total->real_ns - chunks->first_touch_ns < DESCENT_TRIAL_NS + DESCENT_SHARE * total->ns;
    if (has_evidence && !is_first_touch && !descent_pays && rate * (double)left > DPERF_WHOLE_CALL_NS &&
        left >= 2 * LEAST_SAMPLES * least_size(chunks)) {
        chunks->descends = chunks->descends && total->real_ns < total->ns / 2;
        chunks->first_rate = rate;
        chunks->chunk_ns = LEAST_CHUNK_NS;
        return start_chunk(chunks);
    }
    return left > 0 && advance(chunks, fmin(GROWTH * size, LONGEST_PIECE_NS / rate), chunks->settings.trips);
}

bool dperf_chunks_next(dperf_chunks *chunks, dperf_piece_cost cost)
{
    const double size = (double)(chunks->to - chunks->from);
    cost.ns = fmax(cost.ns, 1);
    add_cost(&chunks->total, cost);
    add_cost(&chunks->recent, cost);
    chunks->spans[chunks->current].to = chunks->to;
    switch (chunks->phase) {
    case DPERF_IN_ORDER:
        return after_piece_in_order(chunks, size, cost.ns / size);
    case DPERF_WARMING:
        return after_warm_up(chunks, size, cost.ns / size);
    case DPERF_SETTLING:
        chunks->phase = DPERF_TIMING;
        return advance(chunks, size / SETTLING_PIECES, chunks->gap_end);
    case DPERF_TIMING:
        return after_timing(chunks, cost, size);
    case DPERF_FILLING:
        chunks->first_touch_ns += dperf_is_first_touch(cost.pages, cost.ns) ? cost.ns : 0;
        return fill_next_gap(chunks);
    default:
        return false;
    }
}
