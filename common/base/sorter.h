/* Sorts any number of small items in little memory, through a scratch file. Equal keys keep their order. */
#ifndef DPERF_COMMON_BASE_SORTER_H
#define DPERF_COMMON_BASE_SORTER_H

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    DPERF_MAX_SORTED_BYTES = 1024, /* of an item */
    DPERF_USUAL_BATCH = 1 << 17
};

typedef struct dperf_sorter dperf_sorter;

typedef struct {
    uint64_t major;
    uint64_t minor;
    uint64_t size;
    char data[];
} dperf_sorted;

/* `batch` items at a time are sorted in memory. */
dperf_sorter *dperf_sorter_new(size_t batch);
void dperf_sorter_free(dperf_sorter *sorter);

void dperf_sorter_add(dperf_sorter *sorter, uint64_t major, uint64_t minor, const void *data, size_t size);

/* The next item, which holds until the next call, or NULL. Nothing can be added from the first call on. */
const dperf_sorted *dperf_sorter_next(dperf_sorter *sorter);
/* After the last item: whether they were all there. */
bool dperf_sorter_check(dperf_sorter *sorter, dperf_error *error);

#endif
