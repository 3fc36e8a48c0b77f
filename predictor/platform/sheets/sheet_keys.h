/* The keys of a machine sheet, and reading them from its file. */
#ifndef DPERF_PREDICTOR_PLATFORM_SHEETS_SHEET_KEYS_H
#define DPERF_PREDICTOR_PLATFORM_SHEETS_SHEET_KEYS_H

#include "common/base/bytes.h"

#define DPERF_SHEET_KEYS(KEY)                                                                                          \
    KEY(NAME, "name", TEXT)                                                                                            \
    KEY(NODES, "nodes", COUNT)                                                                                         \
    KEY(CPU, "cpu", TEXT)                                                                                              \
    KEY(SOCKETS, "sockets", COUNT)                                                                                     \
    KEY(MEMORY, "memory", TEXT)                                                                                        \
    KEY(NETWORK, "network", TEXT)                                                                                      \
    KEY(OVERSUBSCRIPTION, "oversubscription", TEXT)                                                                    \
    KEY(MPI, "mpi", TEXT)                                                                                              \
    KEY(PRICE, "price", NUMBER)                                                                                        \
    KEY(WATTS, "watts", NUMBER)                                                                                        \
    KEY(CORES, "cores", COUNT)                                                                                         \
    KEY(NUMA_DOMAINS, "numa-domains", COUNT)                                                                           \
    KEY(DESIGN, "design", TEXT)                                                                                        \
    KEY(CLOCK, "clock", CLOCK)                                                                                         \
    KEY(L2, "l2", SIZE)                                                                                                \
    KEY(L3, "l3", SIZE)                                                                                                \
    KEY(CORES_PER_L3, "cores-per-l3", COUNT)                                                                           \
    KEY(MEMORY_BANDWIDTH, "memory-bandwidth", RATE)                                                                    \
    KEY(CORE_BANDWIDTH, "core-memory-bandwidth", RATE)                                                                 \
    KEY(MEMORY_LATENCY, "memory-latency", TIME)                                                                        \
    KEY(STORAGE_BANDWIDTH, "storage-bandwidth", RATE)                                                                  \
    KEY(BANDWIDTH, "bandwidth", RATE)                                                                                  \
    KEY(LATENCY, "latency", TIME)                                                                                      \
    KEY(BENCHMARKS, "benchmarks", TEXT)

typedef enum {
#define DPERF_NAME_KEY(name, text, kind) DPERF_SHEET_##name,
    DPERF_SHEET_KEYS(DPERF_NAME_KEY) DPERF_SHEET_KEY_COUNT
} dperf_sheet_key;

typedef struct {
    char *text; /* NULL for a key that was left out */
    double number;
    size_t line;
    char *source; /* the file and line of a benchmark's output, for a figure that is from one */
} dperf_sheet_entry;

typedef struct {
    const char *path;
    dperf_sheet_entry of[DPERF_SHEET_KEY_COUNT];
    dperf_strings benchmarks; /* that key's list, which has no text */
    uint32_t triad_threads;   /* of the run of STREAM that gave memory-bandwidth, or 0 */
} dperf_sheet;

/* Free the sheet also after a failure. */
bool dperf_sheet_parse(const char *path, dperf_sheet *sheet, dperf_error *error);
void dperf_sheet_free(dperf_sheet *sheet);

/* The keys as YAML, with the source of each figure from a benchmark. */
void dperf_sheet_write(const dperf_sheet *sheet, dperf_bytes *text);

/* Puts the file and the key's line before the error's message. Returns false. */
bool dperf_sheet_blame(const dperf_sheet *sheet, dperf_sheet_key key, dperf_error *error);

#endif
