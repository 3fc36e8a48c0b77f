#include "runtime/sampler/float_flags.h"

#include "common/base/paths.h"

void dperf_warn_of_odd_values(const dperf_block *loop, bool met_nans, bool met_denormals, dperf_strings *warnings)
{
    if (met_denormals || met_nans) {
        dperf_strings_addf(warnings,
                           "the loop at %s:%u met %s while it was timed on stale values, so its time may differ from a "
                           "full run's%s; 'dperf check' measures that",
                           dperf_base_name(loop->file), loop->line, met_denormals ? "denormal numbers" : "NaNs",
                           met_denormals ? ", and the interval is wider" : "");
    }
}
