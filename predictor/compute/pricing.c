#include "predictor/compute/pricing.h"

#include <math.h>

enum {
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    L1_BYTES = 32 << 10,
    L1_CYCLES = 5,
    L2_CYCLES = 14,
    L2_BYTES_PER_CYCLE = 32,
    TLB_REACH_BYTES = 8 << 20,
    WALK_CYCLES = 100, /* of a miss in the TLB */
    PLAIN_VECTOR_BITS = 128
};

/* Compiled scientific code, for a trace that does not tell. */
static const double usual_work[DPERF_WORK_KINDS] = {[DPERF_WORK_GENERAL] = 0.45,
                                                    [DPERF_WORK_SCALAR] = 0.25,
                                                    [DPERF_WORK_CHAIN] = 0.15,
                                                    [DPERF_WORK_VECTOR] = 0.1,
                                                    [DPERF_WORK_DIVIDE] = 0.05};
static const double usual_written = 1.0 / 3;
/* A loop of arithmetic also has loads and branches to get through, and its pipes decide only so much of its pace. */
static const double weight_of_pipes = 0.6;
/* Pages are touched this much faster than memory can stream them only when most of each is left alone. */
static const double densest_rate = 1.5;

static const double most_faulting = 0.95;

static double share(uint32_t stored)
{
    return fmin(1, stored / DPERF_SHARE_UNIT);
}

static double norm(double one, double other, double order)
{
    return one > 0 && other > 0 ? pow(pow(one, order) + pow(other, order), 1 / order) : one + other;
}

/* A program built for the widest vectors of the recording node is taken to be built for those of the other too. */
static double vector_width(const dperf_signature *signature, const dperf_seat *recorded, const dperf_seat *seat)
{
    const double bits = signature->vector_bits ? signature->vector_bits : PLAIN_VECTOR_BITS;
    const bool is_native = bits > 1.5 * PLAIN_VECTOR_BITS || recorded->vector_bits <= PLAIN_VECTOR_BITS;
    return fmin(is_native ? bits * fmax(1, seat->vector_bits / recorded->vector_bits) : bits, seat->design->pipe_bits);
}

/* For a fixed amount of that work. */
static double cycles_of(dperf_work_kind kind, const dperf_core_design *design, double bits)
{
    const double arithmetic = pow(design->pipes, -weight_of_pipes) * pow(design->general, weight_of_pipes - 1);
    switch (kind) {
    case DPERF_WORK_SCALAR:
        return arithmetic;
    case DPERF_WORK_CHAIN:
        return design->chain_cycles;
    case DPERF_WORK_VECTOR:
        return arithmetic / bits;
    case DPERF_WORK_DIVIDE:
        return design->divide_cycles;
    case DPERF_WORK_VECTOR_DIVIDE:
        return fmax(design->lane_cycles, design->divide_cycles * 64 / bits);
    default:
        return 1 / design->general;
    }
}

/* A core that is slow at one kind of work is held up by that, however little of it there was on the recording core. */
double dperf_core_ratio(const dperf_signature *signature, const dperf_seat *recorded, const dperf_seat *seat)
{
    double seen = 0;
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_CHASE; kind++) {
        seen += signature->work[kind];
    }
    const double before = vector_width(signature, recorded, recorded);
    const double after = vector_width(signature, recorded, seat);
    double sum = 0;
    double weights = 0;
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_CHASE; kind++) {
        const double weight = seen > 0 ? signature->work[kind] : usual_work[kind];
        sum += weight * (cycles_of(kind, seat->design, after) / cycles_of(kind, recorded->design, before));
        weights += weight;
    }
    return sum / weights * (recorded->clock / seat->clock);
}

static double footprint(const dperf_timed_work *work)
{
    const size_t count = work->signature->traffic.count;
    return count > 0 ? (double)work->signature->traffic.items[count - 1].cache_bytes : work->data_bytes;
}

/* Whole arrays grow with the problem, a plane of a grid less, and a row less again: the shorter the distance between
 * two uses, the lower the power of the size that it follows. */
static double resized_distance(const dperf_timed_work *work, double bytes, double size)
{
    static const double arrays = 8;
    const double whole = log(fmax(footprint(work) / arrays, PAGE_BYTES) / LINE_BYTES);
    return size == 1 ? bytes : bytes * pow(size, fmin(1, log(fmax(bytes / LINE_BYTES, 1)) / whole));
}

/* A real cache neither keeps all that would fit, nor loses all that would not. */
static double paged_rate(const dperf_timed_work *work, double cache_bytes, double size)
{
    static const double kept_below = 0.6;
    static const double lost_above = 1.6;
    double rate = 0;
    double passed_before = 0;
    DPERF_EACH (point, work->signature->traffic) {
        const double fill = resized_distance(work, (double)point->cache_bytes, size) / fmax(1, cache_bytes);
        const double passed = fmin(1, log(fmax(1, fill / kept_below)) / log(lost_above / kept_below));
        rate += point->bytes_per_ms * 1e3 * fmax(0, passed - passed_before);
        passed_before = fmax(passed, passed_before);
    }
    return rate;
}

/* The bytes that a turn touches, over its length. */
static double turn_rate(const dperf_timed_work *work, double seconds)
{
    double bytes = 0;
    double left = seconds;
    DPERF_EACH (point, work->signature->traffic) {
        const double rate = fmax(1, point->bytes_per_ms * 1e3);
        const double taken = fmin(left, fmax(0, (double)point->cache_bytes - bytes) / rate);
        bytes += taken * rate;
        left -= taken;
    }
    return bytes / seconds;
}

/* The share of the work that jumps from page to page, and so waits for each line. */
static double scattered_share(const dperf_timed_work *work)
{
    const dperf_seat *const seat = work->seat;
    const double past_l2 = paged_rate(work, 2 * seat->l2, 1) / (2 * seat->design->l3_bytes * seat->clock);
    const double past_l3 = paged_rate(work, 2 * seat->l3 + seat->l2, 1) / seat->bandwidth;
    const double dense = pow(densest_rate / fmax(densest_rate, fmax(past_l2, past_l3)), 2);
    return 1 - dense * (1 - share(work->signature->work[DPERF_WORK_CHASE]));
}

static double in_lines(double paged, double scattered)
{
    return paged * (1 - scattered + scattered * LINE_BYTES / PAGE_BYTES);
}

double dperf_traffic_past(const dperf_timed_work *work, double cache_bytes, double size)
{
    return in_lines(paged_rate(work, cache_bytes, size), scattered_share(work));
}

/* What a byte of the work costs the memory, beside a byte of Triad. Writing a line back moves it a second time. */
static double traffic_weight(const dperf_signature *signature, const dperf_seat *seat)
{
    const double written = signature->written ? share(signature->written) : usual_written;
    const double unread = seat->design->skips_allocation ? share(signature->overwritten) : 0;
    const double of_triad = seat->design->skips_allocation ? 1 : fmin(1 + usual_written, seat->most_traffic);
    return fmax(1, (1 + written - unread) / of_triad);
}

/* Of a load from anywhere in `bytes`. */
static dperf_work_price latency_over(double bytes, const dperf_seat *seat)
{
    const double in_l1 = fmin(1, L1_BYTES / bytes);
    const double in_l2 = fmax(in_l1, fmin(1, seat->l2 / bytes));
    const double in_l3 = fmin(1, (seat->l2 + seat->l3) / bytes);
    const double walks = WALK_CYCLES * fmax(0, 1 - TLB_REACH_BYTES / bytes);
    return (dperf_work_price){in_l1 * L1_CYCLES / seat->clock,
                              ((in_l2 - in_l1) * L2_CYCLES + fmax(0, in_l3 - in_l2) * seat->design->l3_cycles) /
                                  seat->clock,
                              (1 - fmax(in_l2, in_l3)) * seat->latency + walks / seat->clock};
}

/* Seconds that the streams of one recorded second need. */
typedef struct {
    double cache;
    double memory;
    double shared;  /* for memory, while the rank's neighbours stream too */
    double zeroing; /* the same for new pages, which the kernel clears while the program waits */
} transfers;

static transfers transfers_on(const dperf_timed_work *work, const dperf_seat *seat, double size, double scattered)
{
    double past_l2 = paged_rate(work, seat->l2, size);
    double past_l3 = paged_rate(work, seat->l2 + seat->l3, size);
    if (seat->turn_seconds > 0) {
        const double refill = turn_rate(work, seat->turn_seconds);
        past_l2 = fmax(past_l2, refill);
        past_l3 = fmax(past_l3, refill * fmax(0, 1 - seat->turn_l3 / fmax(1, work->data_bytes)));
    }
    const double faulted = (double)work->signature->faults_per_second * PAGE_BYTES;
    const double zeroed = fmin(faulted, past_l3);
    const double from_cache = in_lines(fmax(0, past_l2 - fmax(faulted, past_l3)), scattered);
    const double from_memory = in_lines(past_l3 - zeroed, scattered) * traffic_weight(work->signature, seat);
    const double shared = fmin(seat->bandwidth, seat->shared_bandwidth);
    return (transfers){from_cache / (seat->design->l3_bytes * seat->clock), from_memory / seat->bandwidth,
                       from_memory / shared, zeroed * traffic_weight(work->signature, seat) / shared};
}

/* A core overlaps its work with its transfers as well as its design can. The queue at a shared memory comes on top, and
 * is short until the memory is nearly full. */
static dperf_work_price combine(double core, transfers moves, const dperf_seat *seat)
{
    const double order = seat->design->overlap;
    const double moving = moves.cache + moves.memory;
    const double alone = norm(core, moving, order);
    const double queueing = fmin(2, order);
    const double total =
        pow(pow(alone, queueing) + pow(moves.shared, queueing) - pow(moves.memory, queueing), 1 / queueing);
    if (!(total > 0)) {
        return (dperf_work_price){0};
    }
    const double own = total * pow(alone / total, queueing);
    const double in_core = own * pow(core / alone, order);
    const double in_cache = moving > 0 ? (own - in_core) * moves.cache / moving : 0;
    return (dperf_work_price){in_core, in_cache, fmax(0, total - in_core - in_cache)};
}

/* A stretch is taken to stream for a part of its time, which its unevenness gives, and to work in the core for the
 * rest. What the transfers do not explain of the streaming part is work in the core too. */
dperf_work_price dperf_price_work(const dperf_timed_work *work, const dperf_seat *seat, double size)
{
    const dperf_seat *const recorded = work->seat;
    const double scattered = scattered_share(work);
    const transfers before = transfers_on(work, recorded, 1, scattered);
    const transfers after = transfers_on(work, seat, size, scattered);
    const double least_core = dperf_traffic_past(work, 0, 1) / (L2_BYTES_PER_CYCLE * recorded->clock);
    const double moving = before.cache + before.shared;
    const double unevenness = work->signature->unevenness / DPERF_SHARE_UNIT;
    const double faulting =
        fmin(most_faulting, work->signature->faults_per_second * recorded->fault_cycles / recorded->clock);
    const double dense = (1 - faulting) * (1 - scattered);
    const double streaming = fmin(dense, fmax(dense / (1 + unevenness * unevenness), fmax(moving, least_core)));
    const double order = recorded->design->overlap;
    const double unexplained = pow(fmax(0, pow(streaming, order) - pow(moving, order)), 1 / order);
    const double core = fmin(streaming, fmax(unexplained, least_core));
    const double ratio = dperf_core_ratio(work->signature, recorded, seat);

    const double timed = dperf_price_total(combine(core, before, recorded));
    const dperf_work_price streams = combine(core * ratio, after, seat);
    dperf_work_price price = dperf_price_add((dperf_work_price){.core = (dense - streaming) * ratio}, streams,
                                             timed > 0 ? streaming / timed : 0);
    if (scattered > 0) {
        const double bytes = fmax(footprint(work), PAGE_BYTES);
        price = dperf_price_add(price, latency_over(bytes * size, seat),
                                (1 - faulting) * scattered / dperf_price_total(latency_over(bytes, recorded)));
    }
    if (faulting > 0) {
        const double in_core = fmax(0, faulting - before.zeroing);
        price.core += in_core * (seat->fault_cycles / seat->clock) / (recorded->fault_cycles / recorded->clock);
        price.memory += after.zeroing * (before.zeroing > faulting ? faulting / before.zeroing : 1);
    }
    /* Whatever the model makes of the recording, the bytes must get through the memory. */
    if (seat->shared_bandwidth < recorded->shared_bandwidth) {
        price.memory += fmax(0, fmin(after.shared, after.shared / fmax(1, before.shared / densest_rate)) -
                                    dperf_price_total(price));
    }
    return price;
}
