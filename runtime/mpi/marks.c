/* MPI_Pcontrol. By convention its second argument names a region, but a call need not have one: names are read only
 * on request, and even then without trusting the pointer. */
#include "runtime/mpi/wrapper.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 127,
    MOST_REGIONS = 4096
};

typedef struct {
    const char *text;
    size_t most_bytes;
} given_name;

/* Copies through a pipe, so that a bad address is an error rather than a crash. It stops at the end of each page. */
static void copy_readable(char *copy, const char *text, size_t size)
{
    static int ends[2] = {-1, -1};
    if (ends[0] < 0 && pipe2(ends, O_CLOEXEC) != 0) {
        return;
    }
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t done = 0; done < size;) {
        const size_t in_page = page - ((uintptr_t)text + done) % page;
        const ssize_t piece = write(ends[1], text + done, in_page < size - done ? in_page : size - done);
        if (piece <= 0 || read(ends[0], copy + done, (size_t)piece) != piece) {
            return;
        }
        done += (size_t)piece;
    }
}

static uint32_t region_of(given_name given)
{
    char name[LONGEST_NAME + 1] = "";
    copy_readable(name, given.text, given.most_bytes < LONGEST_NAME ? given.most_bytes : LONGEST_NAME);
    for (size_t length = strlen(name); length > 0 && name[length - 1] == ' '; length--) {
        name[length - 1] = '\0';
    }
    dperf_strings *const regions = &dperf_part_info.regions;
    for (size_t i = 0; i < regions->count; i++) {
        if (strcmp(regions->items[i], name) == 0) {
            return (uint32_t)i + 1;
        }
    }
    if (!*name || regions->count == MOST_REGIONS) {
        return 0;
    }
    dperf_strings_add(regions, name);
    return (uint32_t)regions->count;
}

static void finish_mark(dperf_frame *frame, int level, given_name name)
{
    dperf_frame_resume(frame);
    frame->step.event.send.tag = level;
    if ((level == 1 || level == -1) && getenv(DPERF_ENV_REGIONS)) {
        frame->step.event.created = region_of(name);
    }
    dperf_frame_leave(frame);
}

#ifdef DPERF_SMPI
/* SMPI ends the run on this call. */
#define PASS_ON(next, level, name) ((void)(next), MPI_SUCCESS)
#else
#define PASS_ON(next, level, name) next(level, name)
#endif

#define C_WRAPPER(symbol)                                                                                              \
    DPERF_INTERPOSER int symbol(const int level, ...)                                                                  \
    {                                                                                                                  \
        DECLARE_NEXT(symbol, symbol);                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, level);                                                                                         \
        const char *const name = va_arg(rest, const char *);                                                           \
        va_end(rest);                                                                                                  \
        dperf_frame frame;                                                                                             \
        const bool is_recorded = dperf_frame_enter(&frame, DPERF_MPI_Pcontrol, CALLER);                                \
        const int result = PASS_ON(next, level, name);                                                                 \
        if (is_recorded) {                                                                                             \
            finish_mark(&frame, level, (given_name){name, LONGEST_NAME});                                              \
        }                                                                                                              \
        return result;                                                                                                 \
    }

C_WRAPPER(MPI_Pcontrol)
C_WRAPPER(PMPI_Pcontrol)

/* Bindings drop the name, so this call is recorded here. */
DPERF_INTERPOSER void mpi_pcontrol_(const int *level, char *name, size_t length);
void mpi_pcontrol_(const int *level, char *name, size_t length)
{
    DECLARE_NEXT(mpi_pcontrol_, mpi_pcontrol_);
    dperf_frame frame;
    const bool is_recorded = dperf_frame_enter(&frame, DPERF_MPI_Pcontrol, CALLER);
    next(level, name, length);
    if (is_recorded) {
        finish_mark(&frame, *level, (given_name){name, length});
    }
}
