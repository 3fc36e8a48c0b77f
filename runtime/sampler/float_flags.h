/* Stale values can turn into NaNs and denormals, which a full run may not have met. The processor's flags tell. */
#ifndef DPERF_RUNTIME_SAMPLER_FLOAT_FLAGS_H
#define DPERF_RUNTIME_SAMPLER_FLOAT_FLAGS_H

#include "common/trace/events/blocks.h"

#include <fenv.h>
#include <stdbool.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

static inline void dperf_clear_float_flags(void)
{
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() & ~(unsigned)(_MM_EXCEPT_INVALID | _MM_EXCEPT_DENORM));
#else
    feclearexcept(FE_INVALID | FE_UNDERFLOW);
#endif
}

/* Sets whichever was met since the flags were cleared. */
static inline void dperf_note_float_flags(bool *met_nans, bool *met_denormals)
{
#if defined(__x86_64__)
    *met_nans |= (_mm_getcsr() & _MM_EXCEPT_INVALID) != 0;
    *met_denormals |= (_mm_getcsr() & _MM_EXCEPT_DENORM) != 0;
#else
    *met_nans |= fetestexcept(FE_INVALID) != 0;
    *met_denormals |= fetestexcept(FE_UNDERFLOW) != 0;
#endif
}

/* Adds a warning if a loop met either. */
void dperf_warn_of_odd_values(const dperf_block *loop, bool met_nans, bool met_denormals, dperf_strings *warnings);

#endif
