/* The columns of a rank, and how parts and traces hold them. docs/trace-format.md describes the bytes. */
#ifndef DPERF_COMMON_TRACE_STORE_LAYOUT_H
#define DPERF_COMMON_TRACE_STORE_LAYOUT_H

#include "common/base/bytes.h"
#include "common/trace/store/writer.h"

/* Steps are two sequences of the same length. One has the events. The other has each step's place (its call and the
 * one before) with the work that it skipped, and the times of a place are series apart from both. Neither skipped
 * work nor noise can therefore break up the loops of the calls. */
typedef enum {
    DPERF_COLUMN_INFO,
    DPERF_COLUMN_EVENT_GRAMMAR,
    DPERF_COLUMN_EVENTS,
    DPERF_COLUMN_PLACE_GRAMMAR,
    DPERF_COLUMN_PLACES,
    DPERF_COLUMN_SERIES,
    DPERF_COLUMN_COUNT
} dperf_column;

/* The columns may be followed by the gain of all patterns of compute (common/trace/store/series.h), in this unit. */
enum {
    DPERF_UNIT_GAIN = 1024,
    DPERF_MOST_GAIN = 4 * DPERF_UNIT_GAIN
};

/* The series of a place. Counters follow, and then the time off the core, if the rank has any. It is no part of the
 * series of compute, and DPERF_HAS_OFF_CORE is then added to the number of counters. */
enum {
    DPERF_CHANNEL_COMPUTE,
    DPERF_CHANNEL_CALL,
    DPERF_FIRST_COUNTER,
    DPERF_HAS_OFF_CORE = 32
};

/* A part is the rank, the number of ranks, whether it is complete, a section for each column, the share of noise in
 * its time, and a section for each form of its series (common/trace/store/clustering/detail.h), empty where the column
 * serves. */
void dperf_writer_encode(const dperf_writer *writer, const dperf_rank_info *info, dperf_bytes *part);

#define DPERF_PART_SUFFIX ".rank"

#endif
