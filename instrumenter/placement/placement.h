/* Puts the machine code of every copy of an inner loop where the plain build has that loop, modulo 64 bytes.
 *
 * A short loop that crosses a line of code runs up to 30% slower, and whether it does is chance. So both sources are
 * compiled to assembly, their loops are paired by instructions and source lines, and ours are padded into place. Each
 * section also keeps its plain size modulo 64, so any link moves both builds alike. */
#ifndef DPERF_INSTRUMENTER_PLACEMENT_PLACEMENT_H
#define DPERF_INSTRUMENTER_PLACEMENT_PLACEMENT_H

#include "common/base/bytes.h"
#include "instrumenter/compiler/job.h"

/* Compiles the job's file "rewritten" so, with more assembly in `appendix`. Returns false where that cannot be done,
 * as for another processor or -flto. */
bool dperf_compile_in_place(const dperf_compile_job *job, const char *appendix, const char *object);

#endif
