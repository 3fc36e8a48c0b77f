/* Metadata as lines of text: a prefix, then a field's name and its value. A list has a line for each item, and an item
 * with fields of its own has them as further pairs. Texts are quoted, with \xNN for awkward bytes. */
#ifndef DPERF_COMMON_TRACE_STORE_METADATA_TEXT_H
#define DPERF_COMMON_TRACE_STORE_METADATA_TEXT_H

#include "common/trace/store/metadata.h"

#include <stdio.h>

void dperf_run_info_print(const dperf_run_info *run, const char *prefix, FILE *stream);
void dperf_rank_info_print(const dperf_rank_info *rank, const char *prefix, FILE *stream);

/* These take the words of one line after its prefix, without their quotes. They give NULL, or what is wrong. */
const char *dperf_run_info_parse(dperf_run_info *run, char *const *words, size_t count);
const char *dperf_rank_info_parse(dperf_rank_info *rank, char *const *words, size_t count);

#endif
