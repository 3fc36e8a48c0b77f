/* What the code at an address is made of. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_INSTRUCTIONS_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_INSTRUCTIONS_H

#include "common/trace/events/signature.h"

typedef struct {
    double work[DPERF_WORK_KINDS]; /* shares of its time, which add up to 1 */
    double vector_bits;
    double streaming; /* streams through memory for each cycle, by which the next two are weighed */
    double written;
    double overwritten;
} dperf_code_mix;

/* That of the loop round the address in this process, or else of the code that follows it. NULL where it cannot be
 * read or decoded. It holds until the next call. */
const dperf_code_mix *dperf_code_mix_at(uintptr_t address);

#endif
