/* Telling whether kept recordings are still those of a program and its inputs. */
#ifndef DPERF_CLI_COMPARISON_INPUTS_H
#define DPERF_CLI_COMPARISON_INPUTS_H

#include "common/base/memory.h"

/* Makes the folder, or empties it if a file has changed since then: the program, one that its arguments name, or any in
 * the working folder that is no log, no result and not one of `no_inputs`. */
bool dperf_prepare_recordings(const char *folder, char *const *program, const dperf_strings *no_inputs,
                              dperf_error *error);

#endif
