#include "predictor/report/profile/tally.h"

static void merge_measures(dperf_measure *sum, const dperf_measure *part)
{
    if (part->count > 0) {
        sum->least = sum->count == 0 || part->least < sum->least ? part->least : sum->least;
        sum->most = part->most > sum->most ? part->most : sum->most;
        sum->count += part->count;
        sum->total += part->total;
    }
}

void dperf_measure_add(dperf_measure *measure, double value)
{
    merge_measures(measure, &(dperf_measure){1, value, value, value});
}

void dperf_times_add(dperf_times *sum, const dperf_times *times)
{
    sum->total += times->total;
    sum->compute += times->compute;
    sum->transfer += times->transfer;
    sum->waiting += times->waiting;
    sum->measured += times->measured;
}

static uint64_t hash_key(dperf_tally_key key)
{
    const uint64_t hash =
        dperf_hash_mix((uint64_t)key.rank << 32 | key.subject, (uint64_t)key.other << 32 | key.region);
    return key.size ? dperf_hash_mix(hash, key.size) : hash;
}

dperf_entry *dperf_tally_at(dperf_tally *tally, dperf_tally_key key)
{
    const uint32_t index = dperf_map_intern(&tally->index, hash_key(key), (uint32_t)tally->entries.count);
    if (index == tally->entries.count) {
        DPERF_PUSH(tally->entries, {.key = key});
    }
    return &tally->entries.items[index];
}

const dperf_entry *dperf_tally_find(const dperf_tally *tally, dperf_tally_key key)
{
    const uint32_t *const index = dperf_map_find(&tally->index, hash_key(key));
    return index ? &tally->entries.items[*index] : NULL;
}

void dperf_tally_free(dperf_tally *tally)
{
    free(tally->entries.items);
    dperf_map_free(&tally->index);
}

void dperf_entry_merge(dperf_entry *sum, const dperf_entry *part)
{
    dperf_times_add(&sum->times, &part->times);
    merge_measures(&sum->seconds, &part->seconds);
    merge_measures(&sum->sizes, &part->sizes);
    sum->sent += part->sent;
    sum->received += part->received;
    sum->critical += part->critical;
    if (sum->parts.count == 0 || part->times.total > sum->parts.most) {
        sum->top_rank = part->key.rank;
    }
    dperf_measure_add(&sum->parts, part->times.total);
}

dperf_tally dperf_tally_over_ranks(const dperf_tally *tally)
{
    dperf_tally sums = {0};
    DPERF_EACH (entry, tally->entries) {
        dperf_tally_key key = entry->key;
        key.rank = 0;
        dperf_entry_merge(dperf_tally_at(&sums, key), entry);
    }
    return sums;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    dperf_weigher *const *const weigh = context;
    const dperf_entry *const a = left;
    const dperf_entry *const b = right;
    const double difference = (*weigh)(b) - (*weigh)(a);
    if (difference != 0) {
        return difference > 0 ? 1 : -1;
    }
    const uint64_t first = (uint64_t)a->key.subject << 32 | a->key.other;
    const uint64_t second = (uint64_t)b->key.subject << 32 | b->key.other;
    return (first > second) - (first < second);
}

void dperf_tally_sort(dperf_tally *tally, dperf_weigher *weigh)
{
    if (tally->entries.count > 1) {
        qsort_r(tally->entries.items, tally->entries.count, sizeof(dperf_entry), compare_entries, (void *)&weigh);
    }
    dperf_map_free(&tally->index);
    tally->index = (dperf_map){0};
}

double dperf_weigh_seconds(const dperf_entry *entry)
{
    return entry->times.total;
}
