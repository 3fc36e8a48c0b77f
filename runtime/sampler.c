#include "runtime/sampler.h"

void dperf_sampler_start(const char *run_folder, uint32_t rank)
{
    (void)run_folder;
    (void)rank;
}

void dperf_sampler_end_stretch(dperf_timing *timing)
{
    timing->skip_count = 0;
}

void dperf_sampler_finish(dperf_block_table *table, dperf_strings *warnings)
{
    (void)table;
    (void)warnings;
}
