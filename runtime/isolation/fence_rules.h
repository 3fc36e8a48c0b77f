/* Which system calls a fence holds, and which of those it lets through. */
#ifndef DPERF_RUNTIME_ISOLATION_FENCE_RULES_H
#define DPERF_RUNTIME_ISOLATION_FENCE_RULES_H

#include "common/base/memory.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/types.h>
#include <time.h>

/* getpriority fails so for this kind of target, which does not exist. */
#define DPERF_FENCE_QUESTION 0x64706572
#define DPERF_FENCE_ANSWER EOWNERDEAD

typedef struct {
    const char *mirror; /* or NULL */
    const char *run_folder;
    dperf_strings open_folders; /* the launcher's own, which ranks write to */
    struct timespec start;      /* of the run */
} dperf_fence_rules;

/* For the life of the process. */
dperf_fence_rules dperf_fence_rules_of(const char *mirror, const char *run_folder);

/* The caller frees its instructions. */
struct sock_fprog dperf_fence_filter(const dperf_fence_rules *rules);

/* Prepares the files that a held call is about to change. Gives 0 to let it go on, or else its errno. */
int dperf_fence_judge(const dperf_fence_rules *rules, pid_t thread, const struct seccomp_data *call);

#endif
