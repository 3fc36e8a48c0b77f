/* Metadata as tagged fields. A reader passes over tags that it does not know, so fields can be added to a format. */
#ifndef DPERF_COMMON_TRACE_STORE_METADATA_CODEC_H
#define DPERF_COMMON_TRACE_STORE_METADATA_CODEC_H

#include "common/trace/store/decoding.h"
#include "common/trace/store/metadata.h"

void dperf_run_info_encode(const dperf_run_info *run, dperf_bytes *encoded);
void dperf_rank_info_encode(const dperf_rank_info *rank, dperf_bytes *encoded);

/* These fill a zeroed structure with pointers into the input and the arena, so it must not be freed. */
bool dperf_run_info_decode(dperf_run_info *run, dperf_input input, dperf_arena *arena);
bool dperf_rank_info_decode(dperf_rank_info *rank, dperf_input input, dperf_arena *arena);

#endif
