#include "runtime/session/terminal.h"

#include "common/base/bytes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    BLOCKS_PER_TURN = 64 /* more than a terminal holds; the limit keeps a talkative program from holding us here */
};

static dperf_terminal open_pseudo_terminal(void)
{
    dperf_terminal terminal = {.progress = dperf_progress_start(), .reading_end = -1, .writing_end = -1};
    const int master = terminal.progress.is_enabled ? posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (master < 0) {
        return terminal;
    }
    const char *const name = grantpt(master) == 0 && unlockpt(master) == 0 ? ptsname(master) : NULL;
    terminal.writing_end = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (terminal.writing_end < 0) {
        close(master);
        return terminal;
    }
    terminal.reading_end = master;
    struct termios settings;
    if (tcgetattr(terminal.writing_end, &settings) == 0) {
        settings.c_oflag &= ~(tcflag_t)OPOST;
        tcsetattr(terminal.writing_end, TCSANOW, &settings);
    }
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
        ioctl(terminal.writing_end, TIOCSWINSZ, &size);
    }
    return terminal;
}

dperf_terminal dperf_terminal_open(const char *mark)
{
    dperf_terminal terminal = open_pseudo_terminal();
    terminal.mark = mark;
    int ends[2];
    if (mark && terminal.reading_end < 0 && pipe2(ends, O_CLOEXEC) == 0) {
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        terminal.reading_end = ends[0];
        terminal.writing_end = ends[1];
    }
    return terminal;
}

void dperf_terminal_attach(const dperf_terminal *terminal)
{
    if (terminal->writing_end < 0) {
        return;
    }
    struct stat output;
    struct stat errors;
    if (terminal->mark || (fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
                           output.st_rdev == errors.st_rdev)) {
        dup2(terminal->writing_end, STDOUT_FILENO);
    }
    dup2(terminal->writing_end, STDERR_FILENO);
}

static void pass_on(dperf_terminal *terminal)
{
    char block[4096];
    ssize_t size;
    for (int turn = 0; turn < BLOCKS_PER_TURN && (size = read(terminal->reading_end, block, sizeof block)) > 0;
         turn++) {
        dperf_progress_clear(&terminal->progress);
        dperf_bytes text = {0};
        for (const char *line = block, *const end = block + size; line < end;) {
            const char *const line_end = memchr(line, '\n', (size_t)(end - line));
            const char *const next = line_end ? line_end + 1 : end;
            if (terminal->mark && !terminal->is_mid_line) {
                dperf_bytes_add(&text, terminal->mark, strlen(terminal->mark));
            }
            dperf_bytes_add(&text, line, (size_t)(next - line));
            terminal->is_mid_line = !line_end;
            line = next;
        }
        fwrite(text.items, 1, text.count, stderr);
        free(text.items);
    }
}

void dperf_terminal_update(dperf_terminal *terminal, const char *text)
{
    if (terminal->reading_end < 0) {
        return;
    }
    pass_on(terminal);
    if (!terminal->is_mid_line) {
        dperf_progress_update(&terminal->progress, "%s", text);
    }
}

void dperf_terminal_close(dperf_terminal *terminal)
{
    if (terminal->reading_end < 0) {
        return;
    }
    close(terminal->writing_end);
    pass_on(terminal);
    if (terminal->mark && terminal->is_mid_line) {
        fputc('\n', stderr);
    }
    dperf_progress_clear(&terminal->progress);
    close(terminal->reading_end);
}
