#include "common/trace/import/other_kinds.h"

#include <fnmatch.h>
#include <string.h>

#define RECORD "; 'dperf record' makes a trace"
#define UNPACK "; unpack it first"
#define ANYWHERE SIZE_MAX

/* The first row that fits counts. */
static const struct {
    const char *name; /* a pattern, or NULL for any */
    const char *mark; /* or NULL */
    size_t offset;
    const char *kind;
} kinds[] = {
    {"*.cubex", NULL, 0,
     "a Cube profile, which has no order of calls; trace with SCOREP_ENABLE_TRACING=true, and give traces.otf2"},
    {"*.evt", "\x03\x42", 0, "a part of an OTF2 archive; give its anchor, which ends in .otf2"},
    {"*.def", "\x03\x42", 0, "a part of an OTF2 archive; give its anchor, which ends in .otf2"},
    {"*.otf", ":", ANYWHERE, "a trace in the first Open Trace Format, and dperf reads only OTF2"},
    {"*.stf", NULL, 0, "a trace of Intel's Trace Collector, which dperf cannot read" RECORD},
    {"*.ap2", NULL, 0, "a CrayPat experiment, which dperf cannot read" RECORD},
    {"*.nsys-rep", NULL, 0, "an Nsight Systems report, which dperf cannot read" RECORD},
    {"*.darshan", NULL, 0, "a Darshan log, which has only file I/O" RECORD},
    {"*.trc", NULL, 0, "a TAU trace; trace with TAU_TRACE_FORMAT=otf2"},
    {"*.mpit", NULL, 0, "an unmerged Extrae trace; make a .prv of it with mpi2prv"},
    {"*.mpits", ".mpit", ANYWHERE, "an unmerged Extrae trace; make a .prv of it with mpi2prv"},
    {"*.pcf", "DEFAULT_OPTIONS", ANYWHERE, "the labels of a Paraver trace; give the .prv beside it"},
    {"*.row", "LEVEL ", 0, "the names in a Paraver trace; give the .prv beside it"},
    {NULL, "#DIMEMAS:", 0, "a Dimemas trace; give the Paraver trace that it was made from"},
    {NULL, "@ mpiP", 0, "an mpiP report, which has no order of calls" RECORD},
    {NULL, "##IPM", 0, "IPM's banner; 'dperf report' reads its XML log"},
    {NULL, " templated_functions", ANYWHERE,
     "a TAU profile, which has no order of calls; trace with TAU_TRACE=1 and TAU_TRACE_FORMAT=otf2"},
    {NULL, "HPCRUN-", 0, "an HPCToolkit measurement, which has no messages" RECORD},
    {NULL, "HPCTOOLKIT", 0, "an HPCToolkit database, which has no messages" RECORD},
    {NULL, "PERFILE2", 0, "a perf recording, which has no messages" RECORD},
    {NULL, "MPI-CLOG", 0, "an MPE log, which dperf cannot read" RECORD},
    {NULL, "\"traceEvents\"", ANYWHERE, "a Chrome trace, which has no MPI arguments" RECORD},
    {NULL, "<platform version=", ANYWHERE, "a SimGrid platform; give it with --platform"},
    {NULL, "\177ELF", 0, "a program; to run it, put -- before it"},
    {NULL, "\x89HDF", 0, "an HDF5 file, not a trace"},
    {NULL, "SQLite format", 0, "an SQLite database, not a trace"},
    {NULL, "ustar", 257, "a tar archive" UNPACK},
    {NULL, "PK\x03\x04", 0, "a zip archive" UNPACK},
    {NULL,
     "\xfd"
     "7zXZ",
     0, "compressed with xz" UNPACK},
    {NULL, "BZh9", 0, "compressed with bzip2" UNPACK},
    {NULL, "\x28\xb5\x2f\xfd", 0, "compressed with zstd" UNPACK},
};

static bool has_mark(const dperf_bytes *head, const char *mark, size_t offset)
{
    const size_t length = strlen(mark);
    if (offset == ANYWHERE) {
        return memmem(head->items, head->count, mark, length);
    }
    return offset + length <= head->count && memcmp(head->items + offset, mark, length) == 0;
}

/* A name alone proves nothing of a text, which may be a trace that dperf reads. */
static bool is_binary(const dperf_bytes *head)
{
    const bool may_be_text =
        has_mark(head, "\x1f\x8b", 0) || has_mark(head, "\xff\xfe", 0) || has_mark(head, "\xfe\xff", 0);
    return !may_be_text && memchr(head->items, 0, head->count);
}

bool dperf_check_kind(const char *path, const dperf_bytes *head, dperf_error *error)
{
    /* dperf's own text quotes the recorded command, which may hold any mark. */
    for (size_t i = 0; !has_mark(head, "dperf-text", 0) && i < DPERF_COUNT(kinds); i++) {
        if ((!kinds[i].name || fnmatch(kinds[i].name, path, 0) == 0) &&
            (kinds[i].mark ? has_mark(head, kinds[i].mark, kinds[i].offset) : is_binary(head))) {
            return dperf_fail(error, "%s is %s", path, kinds[i].kind);
        }
    }
    return true;
}
