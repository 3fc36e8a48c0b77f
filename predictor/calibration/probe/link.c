#include "predictor/calibration/probe/link.h"

#include "common/base/files.h"
#include "predictor/calibration/probe/patterns.h"
#include "predictor/calibration/probe/trials.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_PASSES = 3,
    ROUNDS_BEHIND = 4,
    COUNTED_ROUNDS = 2000,
    SENT_SEGMENTS_FIELD = 11,
    LEAST_PACKET_BYTES = 32,
    MOST_DRAINING_ROUNDS = 4096,
    MOST_PAIRS = 200,
    FIRST_BURST_BYTES = 1 << 14,
    SMALLEST_BURST_BYTES = 512,
    USUAL_EAGER_BYTES = 1 << 16
};

static const double memory_round_trip = 4e-6; /* through a network card it takes longer */
static const double distant_round_trip = 4e-3;
static const double trial_seconds = 2e-3;
static const double longest_step_seconds = 12; /* of each step of the survey: it bounds the time on the slowest links */
static const double longest_passes_seconds = 30;
static const double longest_slip_seconds = 0.25;
static const double fastest_shaped_rate = 2e9;

typedef struct {
    dperf_drill drill;
    dperf_trials trials;
} series;

typedef struct {
    int partner;
    double round_trip; /* of an empty message */
    double rate;       /* bytes a second */
    int largest;       /* the size at which the rate is all that counts */
    int eager_limit;
    double burst;

    DPERF_ARRAY(series) plan;
} survey;

static double round_trip(int partner, int bytes, int rounds, double rest)
{
    return dperf_drill_lead(partner, (dperf_drill){DPERF_PATTERN_ROUND_TRIP, bytes, rounds, rest});
}

/* Also warms the link up: libraries connect lazily, and set up their fastest path only after some messages. */
static dperf_trials empty_round_trips(int partner)
{
    round_trip(partner, 0, 1, 0);
    dperf_trials trials = {0};
    const double end = dperf_steady_seconds() + 0.2;
    while (trials.count < FEWEST_PASSES || (trials.count < DPERF_MAX_TRIALS && dperf_steady_seconds() < end)) {
        dperf_trials_add(&trials, round_trip(partner, 0, 1, 0));
    }
    return trials;
}

/* By all processes of this network namespace; 0 if the kernel does not tell. */
static double tcp_segments_sent(void)
{
    dperf_bytes text = {0};
    dperf_error ignored;
    const char *names =
        dperf_read_file("/proc/self/net/snmp", 1 << 20, &text, &ignored) ? strstr(text.items, "Tcp:") : NULL;
    char *values = names ? strstr(names + 1, "Tcp:") : NULL;
    double segments = 0;
    values = values ? values + strlen("Tcp:") : NULL;
    for (int field = 1; values && field <= SENT_SEGMENTS_FIELD; field++) {
        segments = strtod(values, &values);
    }
    free(text.items);
    return segments;
}

/* On a fast core, TCP through the loopback is almost as quick as memory. */
static bool is_tcp(int partner)
{
    const double before = tcp_segments_sent();
    round_trip(partner, 0, COUNTED_ROUNDS, 0);
    return tcp_segments_sent() - before >= COUNTED_ROUNDS;
}

bool dperf_link_is_memory(int partner)
{
    const dperf_trials trials = empty_round_trips(partner);
    double fastest = INFINITY;
    for (size_t i = 0; i < trials.count; i++) {
        fastest = fmin(fastest, trials.values[i]);
    }
    return fastest < memory_round_trip && !is_tcp(partner);
}

/* The quicker of two tries, after one that drains any burst and opens TCP's window. */
static double steady_round_trip(const survey *link, int bytes)
{
    round_trip(link->partner, bytes, 1, 0);
    const double first = round_trip(link->partner, bytes, 1, 0);
    return fmin(first, round_trip(link->partner, bytes, 1, 0));
}

static void find_rate(survey *link)
{
    const double enough = fmax(0.03, fmin(20 * link->round_trip, 0.5)) + link->round_trip;
    double seconds = 0;
    for (link->largest = 1 << 10; seconds < enough && link->largest < DPERF_LARGEST_MESSAGE;) {
        link->largest *= 2;
        const double glance = round_trip(link->partner, link->largest, 1, 0);
        const bool may_be_last = glance >= enough || link->largest == DPERF_LARGEST_MESSAGE;
        seconds = may_be_last ? steady_round_trip(link, link->largest) : glance;
    }
    link->rate = link->largest / fmax(seconds - link->round_trip, seconds / 2);
}

static bool is_eager(const survey *link, int bytes)
{
    return dperf_drill_lead(link->partner, (dperf_drill){DPERF_PATTERN_EAGER, bytes, 1, 0}) > 0;
}

static void find_eager_limit(survey *link)
{
    const double end = dperf_steady_seconds() + longest_step_seconds;
    const double affordable = fmin(link->rate * longest_step_seconds / 6, DPERF_LARGEST_MESSAGE);
    const double most = fmin(fmax(link->largest, 4 * USUAL_EAGER_BYTES), affordable);
    int eager = -1;
    int waiting = 1 << 10;
    for (; waiting <= most && is_eager(link, waiting); waiting *= 4) {
        eager = waiting;
    }
    if (waiting > most) {
        link->eager_limit = eager < USUAL_EAGER_BYTES ? USUAL_EAGER_BYTES : eager + 1;
        return;
    }
    while (waiting - eager > 1 && dperf_steady_seconds() < end) {
        const int middle = eager + (waiting - eager) / 2;
        *(is_eager(link, middle) ? &eager : &waiting) = middle;
    }
    link->eager_limit = waiting;
}

static bool makes_progress(const survey *link)
{
    const int bytes = (int)fmin(2.0 * fmax(link->eager_limit, USUAL_EAGER_BYTES), DPERF_LARGEST_MESSAGE);
    const double rest = 0.02 + 4 * (bytes / link->rate + 2 * link->round_trip);
    return bytes >= link->eager_limit &&
           dperf_drill_lead(link->partner, (dperf_drill){DPERF_PATTERN_PROGRESS, bytes, 3, rest}) > 0.5;
}

/* How much sooner a message is through after a rest than right behind another, as a share of the latter. */
static double gain_from_rest(const survey *link, int bytes)
{
    dperf_trials gains = {0};
    const double end = dperf_steady_seconds() + 0.15;
    while (gains.count < FEWEST_PASSES || (gains.count < DPERF_MAX_TRIALS && dperf_steady_seconds() < end)) {
        const double rested = round_trip(link->partner, bytes, 1, 2 * bytes / link->rate);
        const double behind = round_trip(link->partner, bytes, ROUNDS_BEHIND, 0);
        dperf_trials_add(&gains, 1 - rested / behind);
    }
    return dperf_trials_median(&gains);
}

/* A link that is shaped by a token bucket saves up while it is idle. The bucket also fills during each reply. */
static void find_burst(survey *link)
{
    if (link->rate > fastest_shaped_rate || link->round_trip > distant_round_trip) {
        return;
    }
    for (int bytes = FIRST_BURST_BYTES; bytes <= link->largest; bytes *= 4) {
        const double gain = gain_from_rest(link, bytes);
        const double saved = gain * bytes;
        if (gain < 0.5 || 4 * bytes > link->largest) {
            link->burst = saved > SMALLEST_BURST_BYTES && gain > 0.04 ? saved + link->rate * link->round_trip : 0;
            return;
        }
    }
}

/* Headers drain a bucket too. The messages are just long enough for it to set the pace. */
static void measure_drained(const survey *link, const char *scope)
{
    const int bytes = (int)fmin(2 * link->round_trip * link->rate, link->burst / 2);
    const int rounds = (int)fmin(link->burst / LEAST_PACKET_BYTES + 1, MOST_DRAINING_ROUNDS);
    dperf_trials trials = {0};
    round_trip(link->partner, (int)fmin(link->burst, link->largest), 1, 0);
    const double end = dperf_steady_seconds() + 0.1;
    while (trials.count < FEWEST_PASSES || (trials.count < DPERF_MAX_TRIALS && dperf_steady_seconds() < end)) {
        dperf_trials_add(&trials, round_trip(link->partner, bytes, rounds, 0));
    }
    dperf_report_trials(scope, "drained", (size_t)bytes, &trials);
}

/* A pair of exchanges takes as long as two messages, or as three if the second takes turns. One made-up trial of each
 * outcome keeps a few real ones from claiming certainty. */
static void measure_slips(const survey *link, const char *scope, int bytes, double seconds)
{
    const double message = bytes / link->rate + 2 * link->round_trip;
    const dperf_drill drill = {DPERF_PATTERN_EXCHANGE_PAIR, bytes, 1, 4 * link->round_trip};
    double slipped = 1;
    double trials = 2;
    for (const double end = dperf_steady_seconds() + seconds; dperf_steady_seconds() < end && trials < MOST_PAIRS;
         trials++) {
        slipped += dperf_drill_lead(link->partner, drill) > 2.5 * message;
    }
    dperf_report_trials(scope, "slips", (size_t)bytes, &(dperf_trials){.values = {slipped / trials}, .count = 1});
}

static void plan_series(survey *link, dperf_pattern pattern, int bytes)
{
    const double expected = link->round_trip + bytes / link->rate;
    const double refill = 1.5 * fmin(bytes + SMALLEST_BURST_BYTES, link->burst) / link->rate;
    const double rest = pattern == DPERF_PATTERN_RECEIVE ? 2 * expected + refill : refill;
    const int rounds = (int)ceil(trial_seconds / (expected + rest));
    DPERF_PUSH(link->plan, (series){.drill = {pattern, bytes, rounds, rest}});
}

/* How much of a large message leaves early, when its send returns, and whether its handshake waits behind data. */
static void plan_rendezvous(survey *link)
{
    if (link->eager_limit > 0 && link->eager_limit <= link->largest / 4) {
        plan_series(link, DPERF_PATTERN_RECEIVE, link->eager_limit);
        plan_series(link, DPERF_PATTERN_SEND, link->largest);
        plan_series(link, DPERF_PATTERN_EXCHANGE_TRAIN, (int)fmax(link->eager_limit, link->largest / 16.0));
    }
}

static void plan_trials(survey *link)
{
    const bool is_distant = link->round_trip > distant_round_trip;
    plan_series(link, DPERF_PATTERN_ROUND_TRIP, 0);
    for (int bytes = link->largest; bytes >= 32; bytes /= is_distant ? 4 : 2) {
        plan_series(link, DPERF_PATTERN_ROUND_TRIP, bytes);
        if (!is_distant && bytes >= 512) {
            plan_series(link, DPERF_PATTERN_ROUND_TRIP, bytes / 4 * 3);
        }
    }
    if (link->eager_limit > 0 && link->eager_limit < link->largest) {
        plan_series(link, DPERF_PATTERN_ROUND_TRIP, link->eager_limit - 1);
        plan_series(link, DPERF_PATTERN_ROUND_TRIP, link->eager_limit);
    }
    const int largest_eager = link->eager_limit <= link->largest ? link->eager_limit - 1 : link->largest;
    for (int bytes = largest_eager; bytes > 0; bytes /= is_distant ? 256 : 4) {
        plan_series(link, DPERF_PATTERN_SEND, bytes);
        plan_series(link, DPERF_PATTERN_ISEND, bytes);
        plan_series(link, DPERF_PATTERN_RECEIVE, bytes);
    }
    plan_rendezvous(link);
    for (int divisor = 1; divisor <= (is_distant ? 16 : 256); divisor *= 4) {
        plan_series(link, DPERF_PATTERN_EXCHANGE, link->largest / divisor);
    }
}

/* Whether exchanges in a row took clearly longer each than any single exchange would have, at its own pace. */
static bool trains_are_slow(const survey *link)
{
    double train_pace = 0;
    double single_pace = INFINITY;
    DPERF_EACH (each, link->plan) {
        const double pace = dperf_trials_median(&each->trials) / fmax(each->drill.bytes, link->eager_limit);
        train_pace = each->drill.pattern == DPERF_PATTERN_EXCHANGE_TRAIN ? pace : train_pace;
        if (each->drill.pattern == DPERF_PATTERN_EXCHANGE && each->drill.bytes >= link->eager_limit) {
            single_pace = fmin(single_pace, pace);
        }
    }
    return train_pace > 1.2 * single_pace;
}

/* Each pass makes one trial of every series, so that a disturbance cannot spoil all the trials of one. */
static void run_passes(survey *link, double seconds)
{
    const double start = dperf_steady_seconds();
    for (int passes = 1; passes <= DPERF_MAX_TRIALS; passes++) {
        DPERF_EACH (each, link->plan) {
            dperf_trials_add(&each->trials, dperf_drill_lead(link->partner, each->drill));
        }
        const double after_next = (dperf_steady_seconds() - start) * (passes + 1) / passes;
        if (after_next > (passes < FEWEST_PASSES ? fmax(seconds, longest_passes_seconds) : seconds)) {
            return;
        }
    }
}

static const char *name_of(const survey *link, const dperf_drill *drill)
{
    static const char *const names[] = {
        [DPERF_PATTERN_ROUND_TRIP] = "one-way", [DPERF_PATTERN_SEND] = "send",
        [DPERF_PATTERN_ISEND] = "isend",        [DPERF_PATTERN_RECEIVE] = "receive",
        [DPERF_PATTERN_EXCHANGE] = "exchange",  [DPERF_PATTERN_EXCHANGE_TRAIN] = "exchange-train"};
    const bool is_large = drill->bytes >= link->eager_limit;
    return is_large && drill->pattern == DPERF_PATTERN_SEND      ? "large-send"
           : is_large && drill->pattern == DPERF_PATTERN_RECEIVE ? "large-receive"
                                                                 : names[drill->pattern];
}

static void report(const survey *link, const char *scope)
{
    const double reply = dperf_trials_median(&link->plan.items[0].trials) / 2;
    double usual = 0;
    double spent = 0;
    DPERF_EACH (each, link->plan) {
        const dperf_drill *const drill = &each->drill;
        dperf_trials trials = each->trials;
        usual += drill->rounds * dperf_trials_median(&trials);
        spent += drill->rounds * dperf_trials_mean(&trials);
        const bool has_reply = drill->pattern == DPERF_PATTERN_ROUND_TRIP || drill->pattern == DPERF_PATTERN_EXCHANGE;
        for (size_t i = 0; has_reply && i < trials.count; i++) {
            trials.values[i] -= fmin(reply, trials.values[i] / 2);
        }
        dperf_report_trials(scope, name_of(link, drill), (size_t)drill->bytes, &trials);
    }
    dperf_report_figure(scope, "eager", link->eager_limit);
    dperf_report_figure(scope, "burst", round(link->burst));
    dperf_report_figure(scope, "lost", fmax(0, 1 - usual / spent));
}

void dperf_measure_link(int partner, const char *scope, double seconds)
{
    const dperf_trials empty = empty_round_trips(partner);
    survey link = {.partner = partner, .round_trip = dperf_trials_median(&empty)};
    find_rate(&link);
    find_eager_limit(&link);
    find_burst(&link);
    if (link.burst > 0) {
        measure_drained(&link, scope);
    }
    plan_trials(&link);
    run_passes(&link, seconds);
    report(&link, scope);
    dperf_report_figure(scope, "progress", makes_progress(&link));
    if (trains_are_slow(&link)) {
        /* Longer transfers drift further apart. */
        const int small = 4 * link.eager_limit;
        const double large = fmin(fmin(8.0 * small, link.rate * longest_slip_seconds), DPERF_LARGEST_MESSAGE);
        measure_slips(&link, scope, small, seconds / 2);
        if (large >= 2 * small) {
            measure_slips(&link, scope, (int)large, 2 * seconds);
        }
    }
    free(link.plan.items);
}
