/* dperf's C library: opens a trace, and predicts it on a platform.
 *
 *     cc app.c $(pkg-config --cflags --libs dperf)
 *
 * A function that fails returns NULL, and dperf_last_error tells why. Running out of memory ends the process. A
 * prediction starts the replayer as a child process, so SIGCHLD must not be ignored. Use one thread at a time. */
#ifndef DPERF_H
#define DPERF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct dperf_file dperf_file;
typedef struct dperf_answer dperf_answer;

/* Such as "0.1.0". */
const char *dperf_version(void);
/* Holds until the next failure. */
const char *dperf_last_error(void);

/* Opens a trace of any format that `dperf predict` takes. The file must stay in place until it is closed. */
dperf_file *dperf_file_open(const char *path);
void dperf_file_close(dperf_file *file);
size_t dperf_file_ranks(const dperf_file *file);

/* `platform` is what --platform takes, or NULL for the default. `nodes` is as --nodes, or 0. `settings` is NULL, or a
 * list of what --set takes, ended by NULL. */
dperf_answer *dperf_file_predict(const dperf_file *file, const char *platform, unsigned nodes,
                                 const char *const *settings);
void dperf_answer_free(dperf_answer *answer);

typedef enum {
    DPERF_SECONDS_PREDICTED,
    DPERF_SECONDS_LOW, /* the ends of the 90% interval */
    DPERF_SECONDS_HIGH,
    DPERF_SECONDS_COMPUTE, /* the means over the ranks */
    DPERF_SECONDS_TRANSFER,
    DPERF_SECONDS_WAITING
} dperf_seconds_kind;

double dperf_answer_seconds(const dperf_answer *answer, dperf_seconds_kind kind);
size_t dperf_answer_nodes(const dperf_answer *answer);
/* What whoever uses the answer must know. NULL after the last. */
const char *dperf_answer_warning(const dperf_answer *answer, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
