#ifndef DPERF_RUNTIME_GUARD_FILE_GUARD_H
#define DPERF_RUNTIME_GUARD_FILE_GUARD_H
#define dperf_guard_mpi_file(name, needs_content) (name)
#endif
