#include "runtime/native/pmix_link.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

enum {
    EARLY_DESCRIPTORS = 64 /* MPI_Init opens it, so it has a low number */
};

void dperf_hasten_pmix_link(void)
{
    const char *const server = getenv("PMIX_SERVER_URI2"); /* "NAME;tcp4://127.0.0.1:PORT" */
    const char *const colon = server ? strrchr(server, ':') : NULL;
    const unsigned long port = colon ? strtoul(colon + 1, NULL, 10) : 0;
    for (int descriptor = 0; port > 0 && descriptor < EARLY_DESCRIPTORS; descriptor++) {
        struct sockaddr_in peer = {0};
        socklen_t size = sizeof peer;
        if (getpeername(descriptor, (struct sockaddr *)&peer, &size) == 0 && peer.sin_family == AF_INET &&
            ntohl(peer.sin_addr.s_addr) == INADDR_LOOPBACK && ntohs(peer.sin_port) == port) {
            setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        }
    }
}
