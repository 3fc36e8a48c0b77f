/* Each object carries Clang's code of its source, from which model mode prices its loops. Compiling only stores it;
 * the work of optimising it is left to the runs that need it. */
#ifndef DPERF_INSTRUMENTER_LOWER_EMBEDDED_CODE_H
#define DPERF_INSTRUMENTER_LOWER_EMBEDDED_CODE_H

#include "common/base/bytes.h"

#define DPERF_CODE_SECTION ".dperf_code_1"

typedef struct {
    dperf_strings flags; /* that say how the user's compiler optimised it */
    bool is_clang;
    dperf_bytes bitcode;
} dperf_embedded_code;

void dperf_embedded_code_put(const dperf_embedded_code *code, dperf_bytes *section);
/* The code must be freed also after a failure. */
bool dperf_embedded_code_get(dperf_input *section, dperf_embedded_code *code, dperf_error *error);
void dperf_embedded_code_free(dperf_embedded_code *code);

#endif
