/* Tracing for programs that talk without MPI. Each peer, which is a process or a thread, tells of its messages, and the
 * CPU time of its thread in between is its compute. This header is all that a program needs.
 *
 * Nothing is traced unless DPERF_PEERS names a folder, which then is the trace. */
#ifndef DPERF_PEER_H
#define DPERF_PEER_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

typedef struct {
    FILE *trace;
    int number;
    int has_failed;
    long long cpu_ns;
} dperf_peer;

static inline long long dperf_peer_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int dperf_peer_write_index(const char *folder, int peers)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/index.txt", folder);
    FILE *const index = fopen(path, "w");
    for (int i = 0; index && i < peers; i++) {
        fprintf(index, "peer-%d.txt\n", i);
    }
    return index ? fclose(index) : -1;
}

/* Peers are numbered from 0. A prediction starts them all at once. */
static inline dperf_peer dperf_peer_begin(int number, int peers)
{
    dperf_peer peer = {NULL, number, 0, 0};
    const char *const folder = getenv("DPERF_PEERS");
    if (folder && *folder) {
        char path[4096];
        snprintf(path, sizeof path, "%s/peer-%d.txt", folder, number);
        peer.trace = mkdir(folder, 0777) == 0 || errno == EEXIST ? fopen(path, "w") : NULL;
        peer.has_failed = !peer.trace || (number == 0 && dperf_peer_write_index(folder, peers) != 0);
        peer.cpu_ns = dperf_peer_cpu_ns();
    }
    return peer;
}

static inline void dperf_peer_note(dperf_peer *peer, const char *action, int other, size_t bytes)
{
    if (peer->trace) {
        fprintf(peer->trace, "p%d compute %lld\n", peer->number, dperf_peer_cpu_ns() - peer->cpu_ns);
        if (action) {
            fprintf(peer->trace, "p%d %s p%d %zu\n", peer->number, action, other, bytes);
        }
        peer->cpu_ns = dperf_peer_cpu_ns();
    }
}

/* Before a message is sent. As on a socket, the sender does not wait for the receiver. */
static inline void dperf_peer_send(dperf_peer *peer, int to, size_t bytes)
{
    dperf_peer_note(peer, "bsend", to, bytes);
}

/* After a message has arrived. Messages from one peer to another must be told in the same order by both. */
static inline void dperf_peer_receive(dperf_peer *peer, int from, size_t bytes)
{
    dperf_peer_note(peer, "recv", from, bytes);
}

/* Returns 0, or -1 if the trace could not be written. */
static inline int dperf_peer_end(dperf_peer *peer)
{
    dperf_peer_note(peer, NULL, 0, 0);
    if (peer->trace) {
        peer->has_failed |= ferror(peer->trace);
        peer->has_failed |= fclose(peer->trace);
        peer->trace = NULL;
    }
    return peer->has_failed ? -1 : 0;
}

#endif
