/* Numbers the places from which MPI is called. */
#ifndef DPERF_RUNTIME_RECORDER_SITES_H
#define DPERF_RUNTIME_RECORDER_SITES_H

#include "common/trace/store/metadata.h"

/* The `site` of an event with that return address. A new one is added to info->sites. */
uint32_t dperf_site_of(const void *return_address, dperf_rank_info *info);

#endif
