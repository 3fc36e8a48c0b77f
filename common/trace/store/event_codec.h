/* Events as records of a dictionary (common/trace/store/sequence.h), and the stored form of that dictionary. */
#ifndef DPERF_COMMON_TRACE_STORE_EVENT_CODEC_H
#define DPERF_COMMON_TRACE_STORE_EVENT_CODEC_H

#include "common/trace/events/event.h"
#include "common/trace/store/decoding.h"
#include "common/trace/store/sequence.h"

/* Replaces the content of `record`. */
void dperf_event_to_record(const dperf_event *event, dperf_record *record);

/* A dperf_dictionary_encoder whose context is the rank, as a uint32_t. Partners are stored relative to that rank, so
 * ranks that play the same part have the same bytes. */
void dperf_events_encode(const void *rank, const dperf_dictionary *dictionary, dperf_bytes *encoded);

/* Lists of members that all ranks of a trace share; they would otherwise take the square of the ranks. */
typedef struct {
    dperf_input stored;
    const int32_t *members;
    uint32_t count;
} dperf_member_list;

typedef struct {
    DPERF_ARRAY(dperf_member_list) lists;
    dperf_map by_hash;
} dperf_member_pool;

void dperf_member_pool_free(dperf_member_pool *pool);

/* Gives exactly `count` events from all of the input, or NULL. */
const dperf_event *dperf_events_decode(dperf_input input, uint32_t count, uint32_t rank, dperf_member_pool *pool,
                                       dperf_arena *arena);

#endif
