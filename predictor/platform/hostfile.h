/* Hostfiles, as smpirun, Open MPI and MPICH write them. */
#ifndef DPERF_PREDICTOR_PLATFORM_HOSTFILE_H
#define DPERF_PREDICTOR_PLATFORM_HOSTFILE_H

#include "predictor/platform/hosts.h"

typedef struct {
    uint32_t host;  /* index in the platform's hosts */
    uint32_t slots; /* 0 when the line gives no count */
} dperf_hostfile_line;

typedef DPERF_ARRAY(dperf_hostfile_line) dperf_hostfile;

/* Gives at least one line. The caller frees lines->items, also after a failure. */
bool dperf_read_hostfile(const char *path, const dperf_hosts *hosts, dperf_hostfile *lines, dperf_error *error);

#endif
