#include "runtime/session/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 1 << 16
};

/* A process has one standard input, whatever number of runs it makes. */
static struct {
    bool is_known;
    off_t start; /* in a file, or -1 */
    FILE *kept;
    off_t size;
    bool has_ended;
} input;

bool dperf_feed_open(dperf_feed *feed, dperf_error *error)
{
    *feed = DPERF_NO_FEED;
    if (!input.is_known) {
        input.is_known = true;
        input.start = isatty(STDIN_FILENO) ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR);
        input.has_ended = input.start < 0 && errno == EBADF;
    }
    if (input.start >= 0) {
        lseek(STDIN_FILENO, input.start, SEEK_SET);
        return true;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return dperf_fail(error, "cannot pass on the standard input: %s", strerror(errno));
    }
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *feed = (dperf_feed){.reading_end = ends[0], .writing_end = ends[1]};
    return true;
}

/* Reading the terminal would stop a job in the background. */
static bool may_read(void)
{
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return !input.has_ended && (foreground < 0 || foreground == getpgrp());
}

struct pollfd dperf_feed_source(const dperf_feed *feed)
{
    if (feed->sent < input.size || input.has_ended) {
        return (struct pollfd){.fd = feed->writing_end, .events = POLLOUT};
    }
    return (struct pollfd){.fd = feed->writing_end >= 0 && may_read() ? STDIN_FILENO : -1, .events = POLLIN};
}

static bool keep_more(void)
{
    struct pollfd source = {.fd = STDIN_FILENO, .events = POLLIN};
    if (!may_read() || poll(&source, 1, 0) <= 0) {
        return true;
    }
    char block[BLOCK_BYTES];
    const ssize_t size = read(STDIN_FILENO, block, sizeof block);
    if (size <= 0) {
        input.has_ended = size == 0 || (errno != EAGAIN && errno != EINTR);
        return true;
    }
    if (!input.kept && (input.kept = tmpfile())) {
        fcntl(fileno(input.kept), F_SETFD, FD_CLOEXEC);
    }
    if (!input.kept || pwrite(fileno(input.kept), block, (size_t)size, input.size) != size) {
        return false;
    }
    input.size += size;
    return true;
}

bool dperf_feed_update(dperf_feed *feed, dperf_error *error)
{
    if (feed->writing_end < 0) {
        return true;
    }
    if (feed->sent == input.size && !keep_more()) {
        return dperf_fail(error, "cannot keep the standard input for the next run: %s; give it as a file, with <",
                          strerror(errno));
    }
    if (feed->sent < input.size) {
        char block[BLOCK_BYTES];
        const ssize_t size = pread(fileno(input.kept), block, sizeof block, feed->sent);
        const ssize_t sent = write(feed->writing_end, block, size > 0 ? (size_t)size : 0);
        feed->sent += sent > 0 ? sent : 0;
    } else if (input.has_ended) {
        close(feed->writing_end);
        feed->writing_end = -1;
    }
    return true;
}

void dperf_feed_close(dperf_feed *feed)
{
    if (feed->reading_end >= 0) {
        close(feed->reading_end);
    }
    if (feed->writing_end >= 0) {
        close(feed->writing_end);
    }
    *feed = DPERF_NO_FEED;
}
