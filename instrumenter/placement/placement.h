/* Puts the machine code of every copy of an inner loop where the plain build has that loop, modulo 64 bytes.
 *
 * A short loop that crosses a line of code runs up to 30% slower, and whether it does is chance. So both sources are
 * compiled to assembly, their loops are paired by instructions and source lines, and ours are padded into place. The
 * sections keep their plain order and sizes too (layout.h), so any link moves both builds alike. */
#ifndef DPERF_INSTRUMENTER_PLACEMENT_PLACEMENT_H
#define DPERF_INSTRUMENTER_PLACEMENT_PLACEMENT_H

#include "common/base/bytes.h"
#include "instrumenter/compiler/job.h"

/* Whether the user's own command can give way to one for each source, with the same messages and dependency file, that
 * leaves the plain build's assembly for dperf_compile_in_place. */
bool dperf_has_plain_text_commands(const dperf_compile_job *job);
dperf_strings dperf_plain_text_command(const dperf_compile_job *job);

/* The first of the job's flags under which the compiler's assembly cannot stand for its object, or NULL. */
const char *dperf_hindering_flag(const dperf_compile_job *job);

/* Makes the job's file "ours.s" from the words `rewritten`, for a caller that needs what else that leaves. */
bool dperf_compile_rewritten(const dperf_compile_job *job, const dperf_strings *rewritten, dperf_error *error);

/* Compiles so what the words `rewritten` name, with more assembly in `appendix`. Fails where that cannot be done, as
 * for another processor or -flto, with a reason that can follow "as". `rewritten` is NULL for a source without hooks.
 */
bool dperf_compile_in_place(const dperf_compile_job *job, const dperf_strings *rewritten, const char *appendix,
                            const char *object, dperf_error *reason);

#endif
