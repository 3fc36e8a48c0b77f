#include "common/base/sorter.h"

#include "common/base/heap.h"
#include "common/base/spill.h"

#include <string.h>

enum {
    WINDOW_BYTES = 16 << 10,
    OUTPUT_BYTES = 256 << 10
};

/* A sorted batch in the scratch file, and the part of it that is in memory. */
typedef struct {
    uint64_t offset; /* of the window's start */
    uint64_t end;
    char *window;
    size_t used;
    size_t filled;
} sorted_run;

typedef DPERF_ARRAY(char) item_store;

struct dperf_sorter {
    size_t batch;
    item_store items;
    DPERF_ARRAY(dperf_keyed) order; /* each value is an offset in `items` */
    dperf_spill spill;
    DPERF_ARRAY(sorted_run) runs;
    dperf_heap heads; /* each value is a run */
    bool reading;
    size_t given; /* of the batch in memory; when merging, 1 + the run of the last item */
};

static size_t stored_size(size_t size)
{
    return sizeof(dperf_sorted) + (size + 7) / 8 * 8;
}

static dperf_sorted *item_at(char *store, size_t offset)
{
    return (dperf_sorted *)(store + offset);
}

dperf_sorter *dperf_sorter_new(size_t batch)
{
    dperf_sorter *const sorter = dperf_alloc(1, sizeof *sorter);
    sorter->batch = batch;
    return sorter;
}

void dperf_sorter_free(dperf_sorter *sorter)
{
    DPERF_EACH (run, sorter->runs) {
        free(run->window);
    }
    free(sorter->runs.items);
    free(sorter->items.items);
    free(sorter->order.items);
    free(sorter->heads.items);
    dperf_spill_free(&sorter->spill);
    free(sorter);
}

/* A merge sort, which is quick on input that is nearly in order. `spare` has room for half of the keys. */
static void sort_keys(dperf_keyed *keys, size_t count, dperf_keyed *spare)
{
    if (count < 2) {
        return;
    }
    const size_t half = count / 2;
    sort_keys(keys, half, spare);
    sort_keys(keys + half, count - half, spare);
    if (!dperf_keyed_before(&keys[half], &keys[half - 1])) {
        return;
    }
    memcpy(spare, keys, half * sizeof *keys);
    for (size_t left = 0, right = half, merged = 0; left < half; merged++) {
        keys[merged] = right < count && dperf_keyed_before(&keys[right], &spare[left]) ? keys[right++] : spare[left++];
    }
}

static void sort_batch(dperf_sorter *sorter)
{
    DPERF_RESERVE(sorter->order, sorter->order.count + sorter->order.count / 2 + 1);
    sort_keys(sorter->order.items, sorter->order.count, sorter->order.items + sorter->order.count);
}

static void spill_batch(dperf_sorter *sorter)
{
    sort_batch(sorter);
    const uint64_t start = sorter->spill.size;
    char *const output = dperf_alloc(OUTPUT_BYTES, 1);
    size_t filled = 0;
    DPERF_EACH (key, sorter->order) {
        const dperf_sorted *const item = item_at(sorter->items.items, key->value);
        const size_t size = stored_size(item->size);
        if (filled + size > OUTPUT_BYTES) {
            dperf_spill_add(&sorter->spill, output, filled);
            filled = 0;
        }
        memcpy(output + filled, item, size);
        filled += size;
    }
    dperf_spill_add(&sorter->spill, output, filled);
    free(output);
    DPERF_PUSH(sorter->runs, {.offset = start, .end = sorter->spill.size});
    sorter->items.count = sorter->order.count = 0;
}

void dperf_sorter_add(dperf_sorter *sorter, uint64_t major, uint64_t minor, const void *data, size_t size)
{
    if (sorter->order.count == sorter->batch) {
        spill_batch(sorter);
    }
    DPERF_PUSH(sorter->order, {major, minor, sorter->items.count});
    DPERF_RESERVE(sorter->items, sorter->items.count + stored_size(size));
    dperf_sorted *const item = item_at(sorter->items.items, sorter->items.count);
    *item = (dperf_sorted){major, minor, size};
    memcpy(item->data, data, size);
    sorter->items.count += stored_size(size);
}

/* Makes sure that the run's next item is whole in its window, and lets it compete. */
static void offer_head(dperf_sorter *sorter, size_t index)
{
    sorted_run *const run = &sorter->runs.items[index];
    if (run->filled - run->used < stored_size(DPERF_MAX_SORTED_BYTES) && run->offset + run->filled < run->end) {
        run->offset += run->used;
        run->used = 0;
        run->filled = run->end - run->offset < WINDOW_BYTES ? run->end - run->offset : WINDOW_BYTES;
        dperf_spill_read(&sorter->spill, run->offset, run->window, run->filled);
    }
    if (run->used < run->filled && !sorter->spill.failure) {
        const dperf_sorted *const head = item_at(run->window, run->used);
        dperf_heap_push(&sorter->heads, (dperf_keyed){head->major, head->minor, index});
    }
}

static void start_reading(dperf_sorter *sorter)
{
    sorter->reading = true;
    if (!sorter->runs.count) {
        sort_batch(sorter);
        return;
    }
    spill_batch(sorter);
    free(sorter->items.items);
    sorter->items = (item_store){0};
    for (size_t index = 0; index < sorter->runs.count; index++) {
        sorter->runs.items[index].window = dperf_alloc(WINDOW_BYTES, 1);
        offer_head(sorter, index);
    }
}

const dperf_sorted *dperf_sorter_next(dperf_sorter *sorter)
{
    if (!sorter->reading) {
        start_reading(sorter);
    }
    if (!sorter->runs.count) {
        return sorter->given < sorter->order.count
                   ? item_at(sorter->items.items, sorter->order.items[sorter->given++].value)
                   : NULL;
    }
    if (sorter->given) {
        offer_head(sorter, sorter->given - 1);
    }
    sorter->given = sorter->heads.count ? 1 + dperf_heap_pop(&sorter->heads).value : 0;
    if (!sorter->given) {
        return NULL;
    }
    sorted_run *const run = &sorter->runs.items[sorter->given - 1];
    const dperf_sorted *const item = item_at(run->window, run->used);
    run->used += stored_size(item->size);
    return item;
}

bool dperf_sorter_check(dperf_sorter *sorter, dperf_error *error)
{
    return dperf_spill_check(&sorter->spill, error);
}
