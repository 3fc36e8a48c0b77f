/* A nameless file in $TMPDIR, for what does not fit in memory. It is made on first use, and all zero is empty. */
#ifndef DPERF_COMMON_BASE_SPILL_H
#define DPERF_COMMON_BASE_SPILL_H

#include "common/base/error.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    uint64_t size;
    int failure; /* the first errno, after which writes do nothing and reads give zeros */
} dperf_spill;

void dperf_spill_add(dperf_spill *spill, const void *data, size_t size);
void dperf_spill_read(dperf_spill *spill, uint64_t offset, void *data, size_t size);

/* Whether all has gone well, and all that was added is in the file. */
bool dperf_spill_check(dperf_spill *spill, dperf_error *error);
/* A path by which this process and its children can open a spill that is not empty. The caller frees it. */
char *dperf_spill_path(const dperf_spill *spill);
void dperf_spill_free(dperf_spill *spill);

#endif
