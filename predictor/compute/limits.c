#include "predictor/compute/limits.h"

#include <math.h>

static const double costly_share = 0.05;

static void add_part(dperf_limits *limits, uint64_t key, dperf_costly_part part)
{
    const uint32_t number = dperf_map_intern(&limits->part_numbers, key, (uint32_t)limits->parts.count);
    if (number == limits->parts.count) {
        DPERF_PUSH(limits->parts, part);
    } else {
        dperf_costly_part *const sum = &limits->parts.items[number];
        sum->price = dperf_price_add(sum->price, part.price, 1);
        sum->io += part.io;
    }
}

void dperf_limits_add_stretch(dperf_limits *limits, const dperf_rank_info *info, uint32_t rank,
                              const dperf_signature *stretch, dperf_work_price price, double io)
{
    limits->price = dperf_price_add(limits->price, price, 1);
    limits->io += io;
    if (stretch->from_site || stretch->to_site) {
        add_part(limits, dperf_stretch_key(info, stretch),
                 (dperf_costly_part){.rank = rank, .stretch = stretch, .price = price, .io = io});
    }
}

/* A loop follows the memory for as long as its bytes took, and its time is scaled like the rank's. */
void dperf_limits_add_loops(dperf_limits *limits, const dperf_rank_info *info, uint32_t rank,
                            const dperf_seat *recorded, const dperf_seat *seat, double slowdown)
{
    DPERF_EACH (block, info->block_table.blocks) {
        const double seconds =
            1e-9 * (double)block->run_ns * fmax(1, (double)block->iterations / fmax(1, (double)block->iterations_run));
        if (seconds > 0 && (block->weighed || block->bytes > 0)) {
            const double streaming = fmin(seconds, block->bytes / recorded->shared_bandwidth);
            const dperf_work_price price = {.core = (seconds - streaming) *
                                                    dperf_core_ratio(&(dperf_signature){0}, recorded, seat),
                                            .memory = streaming * recorded->shared_bandwidth / seat->shared_bandwidth};
            add_part(limits, block->loop_id,
                     (dperf_costly_part){.rank = rank,
                                         .loop = block,
                                         .price = dperf_price_add((dperf_work_price){0}, price,
                                                                  seconds * slowdown / dperf_price_total(price))});
        }
    }
}

static double seconds_of(const dperf_costly_part *part)
{
    return dperf_price_total(part->price) + part->io;
}

static int by_falling_cost(const void *one, const void *other)
{
    return (seconds_of(one) < seconds_of(other)) - (seconds_of(one) > seconds_of(other));
}

void dperf_limits_finish(dperf_limits *limits, uint32_t ranks)
{
    const double least = costly_share * (dperf_price_total(limits->price) + limits->io);
    size_t kept = 0;
    DPERF_EACH (part, limits->parts) {
        if (seconds_of(part) > least) {
            part->price = dperf_price_add((dperf_work_price){0}, part->price, 1.0 / ranks);
            part->io /= ranks;
            limits->parts.items[kept++] = *part;
        }
    }
    limits->parts.count = kept;
    if (kept > 0) {
        qsort(limits->parts.items, kept, sizeof *limits->parts.items, by_falling_cost);
    }
    limits->price = dperf_price_add((dperf_work_price){0}, limits->price, 1.0 / ranks);
    limits->io /= ranks;
}

void dperf_limits_free(dperf_limits *limits)
{
    free(limits->parts.items);
    dperf_map_free(&limits->part_numbers);
    *limits = (dperf_limits){0};
}
