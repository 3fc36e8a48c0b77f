/* What a script may do between dperf and the ranks: replace LD_PRELOAD, clear the environment, or have a batch system
 * start them. The runtime, its settings and the isolation must reach the ranks all the same. */
#include "common/base/memory.h"
#include "common/protocol/protocol.h"
#include "runtime/isolation/entrance.h"
#include "runtime/recorder/interpose.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

static char *library;          /* as LD_PRELOAD names it; NULL outside a recording */
static dperf_strings settings; /* NAME=VALUE */

static void enter_isolation(const char *run_folder, char **argv)
{
    dperf_error error;
    if (dperf_is_isolated(run_folder)) {
        return;
    }
    if (dperf_enter_isolation(run_folder, &error)) {
        execv("/proc/self/exe", argv);
        dperf_fail(&error, "cannot start %s again in isolation", argv[0]);
    }
    fprintf(stderr, "dperf: %s\n", error.message);
    _exit(EXIT_FAILURE);
}

static __attribute__((constructor)) void inherit(int argc, char **argv)
{
    (void)argc;
    const char *const run_folder = getenv(DPERF_ENV_RUN);
    const char *const list = getenv("LD_PRELOAD");
    const char *name = run_folder && list ? strstr(list, "libdperf-") : NULL;
    if (!name) {
        return;
    }
    enter_isolation(run_folder, argv);
    while (name > list && !strchr(": ", name[-1])) {
        name--;
    }
    library = dperf_format("%.*s", (int)strcspn(name, ": "), name);
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, "DPERF_", strlen("DPERF_")) == 0) {
            dperf_strings_add(&settings, *entry);
        }
    }
}

static const char *value_in(char *const *environment, const char *setting)
{
    const size_t length = strcspn(setting, "=") + 1;
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, setting, length) == 0) {
            return *environment + length;
        }
    }
    return NULL;
}

static size_t count_of(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count]) {
        count++;
    }
    return count;
}

static size_t preload_size(char *const *environment)
{
    const char *const others = value_in(environment, PRELOAD);
    return sizeof PRELOAD ":" + (library ? strlen(library) : 0) + (others ? strlen(others) : 0);
}

static char *const *complete(char *const *environment, char **completed, char *preload)
{
    if (!library) {
        return environment;
    }
    const char *const others = value_in(environment, PRELOAD);
    const bool is_lost = !others || !strstr(others, "libdperf-");
    size_t count = 0;
    if (is_lost) {
        stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD), library), others ? ":" : ""), others ? others : "");
        completed[count++] = preload;
    }
    for (char *const *entry = environment; entry && *entry; entry++) {
        if (!is_lost || strncmp(*entry, PRELOAD, strlen(PRELOAD)) != 0) {
            completed[count++] = *entry;
        }
    }
    DPERF_EACH (setting, settings) {
        if (!value_in(environment, *setting)) {
            completed[count++] = *setting;
        }
    }
    completed[count] = NULL;
    return completed;
}

/* These may be called after vfork, so the new environment is on the stack. */
#define PASS_ON(name, ...)                                                                                             \
    static _Atomic(dperf_function) next;                                                                               \
    char *completed[count_of(environment) + settings.count + 2];                                                       \
    char preload[preload_size(environment)];                                                                           \
    return ((__typeof__(&name))dperf_next(&next, #name, NULL))(__VA_ARGS__, complete(environment, completed, preload))

#define SPAWN_PARAMETERS                                                                                               \
    pid_t *restrict child, const char *restrict path, const posix_spawn_file_actions_t *actions,                       \
        const posix_spawnattr_t *restrict attributes, char *const words[restrict], char *const environment[restrict]

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved.
DPERF_INTERPOSER int execve(const char *path, char *const words[], char *const environment[])
{
    PASS_ON(execve, path, words);
}

DPERF_INTERPOSER int execvpe(const char *path, char *const words[], char *const environment[])
{
    PASS_ON(execvpe, path, words);
}

DPERF_INTERPOSER int execv(const char *path, char *const words[])
{
    return execve(path, words, environ);
}

DPERF_INTERPOSER int execvp(const char *path, char *const words[])
{
    return execvpe(path, words, environ);
}

DPERF_INTERPOSER int posix_spawn(SPAWN_PARAMETERS)
{
    PASS_ON(posix_spawn, child, path, actions, attributes, words);
}

DPERF_INTERPOSER int posix_spawnp(SPAWN_PARAMETERS)
{
    PASS_ON(posix_spawnp, child, path, actions, attributes, words);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
