/* Manual pages and shell completion, from the commands' own tables. Each list of commands ends with NULL. */
#ifndef DPERF_CLI_MANUALS_H
#define DPERF_CLI_MANUALS_H

#include "cli/command.h"

/* Writes the pages and the scripts under `share`, where man, bash and zsh look for them. The build does this. */
bool dperf_write_manuals(const dperf_command *const *commands, const char *share, dperf_error *error);

#endif
