/* gossip PEERS ROUNDS: peers in a ring of sockets average a vector with the one that their neighbour sends.
 *
 *     cc -O2 -I PREFIX/include -o gossip gossip.c
 *     DPERF_PEERS=trace ./gossip 8 20
 *     dperf predict trace --compute-unit ns --platform home-peers */
#include <dperf_peer.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PEERS = 256,
    LENGTH = 4096 /* a message fits in a socket's buffer, so all peers may send first */
};

static int take_part(int number, int peers, int rounds, int to_next, int from_previous)
{
    static double own[LENGTH];
    static double heard[LENGTH];
    dperf_peer peer = dperf_peer_begin(number, peers);
    for (int i = 0; i < LENGTH; i++) {
        own[i] = number;
    }
    for (int round = 0; round < rounds; round++) {
        dperf_peer_send(&peer, (number + 1) % peers, sizeof own);
        if (send(to_next, own, sizeof own, 0) != sizeof own ||
            recv(from_previous, heard, sizeof heard, MSG_WAITALL) != sizeof heard) {
            return 1;
        }
        dperf_peer_receive(&peer, (number + peers - 1) % peers, sizeof heard);
        for (int i = 0; i < LENGTH; i++) {
            own[i] = (own[i] + heard[i]) / 2;
        }
    }
    printf("peer %d ends with %g\n", number, own[0]);
    return dperf_peer_end(&peer) != 0;
}

int main(int argc, char **argv)
{
    const long peers = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (peers < 2 || peers > MOST_PEERS) {
        fprintf(stderr, "usage: gossip PEERS ROUNDS, with 2 to %d peers\n", MOST_PEERS);
        return 2;
    }
    int links[MOST_PEERS][2];
    for (int i = 0; i < peers; i++) {
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, links[i]) != 0) {
            perror("socketpair");
            return 1;
        }
    }
    for (int i = 0; i < peers; i++) {
        if (fork() == 0) {
            return take_part(i, (int)peers, (int)strtol(argv[2], NULL, 10), links[i][0],
                             links[(i + peers - 1) % peers][1]);
        }
    }
    int failures = 0;
    for (int status = 0; wait(&status) > 0;) {
        failures += status != 0;
    }
    return failures > 0;
}
