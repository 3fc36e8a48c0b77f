/* Lets Clang read what gcc accepts, and what gcc's system headers have put into the user's code. */
#ifndef DPERF_INSTRUMENTER_C_DIALECT_H
#define DPERF_INSTRUMENTER_C_DIALECT_H

#include "instrumenter/c/flat_text.h"

/* The flag for the edition of the language that the user's compiler chose, if only by default. The caller frees it. */
char *dperf_edition_flag(const dperf_flat_text *flat, bool is_cxx);

/* Changes a flat text, as is or marked, into one that means the same to the analysis. Every offset stays. Clang must
 * then be given the flags that dperf_add_dialect_flags adds. */
void dperf_translate_dialect(char *text);
void dperf_add_dialect_flags(dperf_strings *flags);

#endif
