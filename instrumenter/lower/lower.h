/* Lowers the LLVM IR of a marked text to the code of a summary. */
#ifndef DPERF_INSTRUMENTER_LOWER_LOWER_H
#define DPERF_INSTRUMENTER_LOWER_LOWER_H

#include "instrumenter/c/flat_text.h"

/* Adds the symbols to a summary that has its loops and conditions. It then borrows from memory that lasts until the
 * process ends. Without a flat text, all files are the user's and have absolute paths. The IR may be bitcode or text.
 */
bool dperf_lower(const char *bitcode_path, const dperf_flat_text *flat, dperf_file_summary *summary,
                 dperf_error *error);

#endif
