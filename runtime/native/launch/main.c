/* dperf-launch LIBRARY [NAME=VALUE]... -- PROGRAM [ARGUMENT]...
 *
 * The launcher starts this on each node. It becomes the program, with the runtime preloaded and its settings in the
 * environment, so the launcher itself is left alone and need not forward any variable. A LIBRARY of "-" is none. */
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/protocol/protocol.h"
#include "runtime/isolation/entrance.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 127
};

static void prepend(const char *name, const char *value)
{
    const char *const others = getenv(name);
    char *const list = others && *others ? dperf_format("%s:%s", value, others) : dperf_copy_string(value);
    setenv(name, list, 1);
    free(list);
}

/* LD_PRELOAD splits at spaces, which the search path does not. */
static void preload(const char *library)
{
    const char *const name = dperf_base_name(library);
    if (strchr(library, ' ')) {
        char *const folder = dperf_format("%.*s", (int)(name - library), library);
        prepend("LD_LIBRARY_PATH", folder);
        free(folder);
        library = name;
    }
    prepend("LD_PRELOAD", library);
    /* AddressSanitizer otherwise insists on being the first library. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* To a launcher a lone colon starts another program, so `dperf record` puts a backslash before one. */
static void restore_colons(char **arguments)
{
    for (; *arguments; arguments++) {
        if (**arguments == '\\' && strcmp(*arguments + strspn(*arguments, "\\"), ":") == 0) {
            ++*arguments;
        }
    }
}

int main(int argc, char **argv)
{
    /* A dperf that was itself started by an isolated run has settings of its own. */
    unsetenv(DPERF_ENV_COPY);
    unsetenv(DPERF_ENV_OVERLAY);
    int at = 2;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        putenv(argv[at]);
    }
    const char *const run_folder = getenv(DPERF_ENV_RUN);
    if (at + 1 >= argc || !run_folder) {
        fputs("dperf-launch is a part of 'dperf record', and is not run by itself\n", stderr);
        return 2;
    }
    if (access(run_folder, W_OK) != 0) {
        fprintf(stderr, "dperf: a node cannot write to %s: %s; put the output on a file system that all nodes share\n",
                run_folder, strerror(errno));
        return EXIT_FAILURE;
    }
    dperf_error error;
    if (!dperf_enter_isolation(run_folder, &error)) {
        fprintf(stderr, "dperf: %s\n", error.message);
        return EXIT_FAILURE;
    }
    putenv(dperf_format(DPERF_ENV_PROCESS "=%ld", (long)getpid()));
    if (strcmp(argv[1], "-") != 0) {
        preload(argv[1]);
    }
    char **const program = argv + at + 1;
    restore_colons(program);
    execvp(program[0], program);
    fprintf(stderr, "dperf: cannot run %s: %s\n", program[0], strerror(errno));
    return EXIT_CANNOT_RUN;
}
