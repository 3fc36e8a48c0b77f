/* A line of progress that shares a terminal with a program's output. The program writes to a terminal of ours, so it
 * buffers as it would have, and the line is erased before its text is passed on. Output whose lines are marked
 * comes this way too, through a pipe where there is no terminal. */
#ifndef DPERF_RUNTIME_SESSION_TERMINAL_H
#define DPERF_RUNTIME_SESSION_TERMINAL_H

#include "common/base/progress.h"

typedef struct {
    dperf_progress progress;
    int reading_end; /* both are -1 where there is nothing to do */
    int writing_end;
    bool is_mid_line;
    const char *mark;
} dperf_terminal;

#define DPERF_NO_TERMINAL ((dperf_terminal){.reading_end = -1, .writing_end = -1})

/* With a mark, which goes before each line, both of the program's outputs come here. */
dperf_terminal dperf_terminal_open(const char *mark);
/* In the child: sends there whatever would have gone to the real terminal. */
void dperf_terminal_attach(const dperf_terminal *terminal);
/* Passes on what the program has written so far, and shows the text where it is not in the way. */
void dperf_terminal_update(dperf_terminal *terminal, const char *text);
void dperf_terminal_close(dperf_terminal *terminal);

#endif
