#include "runtime/session/mpis.h"

#include "common/base/elf_file.h"
#include "common/base/paths.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

const dperf_mpi dperf_open_mpi = {"openmpi", "Open MPI"};
const dperf_mpi dperf_mpich = {"mpich", "MPICH"};
const dperf_mpi dperf_other_mpi = {"other", "an MPI of its own kind"};
const dperf_mpi dperf_smpi = {"smpi", "SMPI"};
const dperf_mpi dperf_no_mpi = {"none", "programs without MPI"};

const dperf_mpi *dperf_mpi_named(const char *name)
{
    const dperf_mpi *const all[] = {&dperf_open_mpi, &dperf_mpich, &dperf_smpi, &dperf_no_mpi};
    for (size_t i = 0; i < DPERF_COUNT(all); i++) {
        if (strcmp(name, all[i]->name) == 0) {
            return all[i];
        }
    }
    return NULL;
}

bool dperf_matches_any(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

bool dperf_is_launcher(const char *command)
{
    return DPERF_MATCHES(dperf_base_name(command), "mpirun", "mpirun[._]*", "mpiexec", "mpiexec[._]*", "orterun",
                         "prterun", "srun", "aprun", "jsrun", "ibrun");
}

static bool lies_beside(const char *path, const char *name)
{
    char *const sibling = dperf_format("%.*s%s", (int)(dperf_base_name(path) - path), path, name);
    const bool exists = access(sibling, F_OK) == 0;
    free(sibling);
    return exists;
}

/* Intel's mpirun and mpiexec are scripts around Hydra, and Open MPI 5's mpirun is a program of its own. */
const dperf_mpi *dperf_mpi_of_launcher(const char *launcher)
{
    char *const path = dperf_find_program(launcher);
    char *const resolved = path ? realpath(path, NULL) : NULL;
    const char *const name = resolved ? dperf_base_name(resolved) : "";
    const dperf_mpi *mpi = DPERF_MATCHES(name, "orterun", "prte*", "*.openmpi") ? &dperf_open_mpi
                           : DPERF_MATCHES(name, "*.hydra", "*.mpich")          ? &dperf_mpich
                                                                                : NULL;
    if (DPERF_MATCHES(name, "mpirun", "mpiexec")) {
        mpi = lies_beside(resolved, "mpiexec.hydra") && !lies_beside(resolved, "ompi_info") ? &dperf_mpich
              : lies_beside(resolved, "ompi_info")                                          ? &dperf_open_mpi
                                                                                            : NULL;
    }
    free(resolved);
    free(path);
    return mpi;
}

typedef struct {
    bool is_mpi;
    bool is_open_mpi;
    bool is_mpich;
} library_marks;

static void note_mark(void *context, const char *name, bool defined)
{
    library_marks *const marks = context;
    marks->is_mpi |= defined && strcmp(name, "PMPI_Initialized") == 0;
    marks->is_open_mpi |= defined && strcmp(name, "ompi_mpi_comm_world") == 0;
    /* MPICH's interface promises this one, which stands behind MPI_COMM_DUP_FN. */
    marks->is_mpich |= defined && strcmp(name, "MPIR_Dup_fn") == 0;
}

const dperf_mpi *dperf_mpi_of_library(const char *path)
{
    library_marks marks = {0};
    dperf_elf elf;
    const char *const name = dperf_base_name(path);
    if (DPERF_MATCHES(name, "libmpi*") && dperf_elf_open(&elf, path)) {
        dperf_elf_dynamic_symbols(&elf, note_mark, &marks);
        dperf_elf_close(&elf);
    }
    return !marks.is_mpi                        ? NULL
           : DPERF_MATCHES(name, "libmpi_abi*") ? &dperf_other_mpi
           : marks.is_open_mpi                  ? &dperf_open_mpi
           : marks.is_mpich                     ? &dperf_mpich
                                                : &dperf_other_mpi;
}

/* Outside the families, a runtime goes by the name of the library. */
char *dperf_added_runtime(const dperf_mpi *mpi, const char *library)
{
    const char *const name = mpi == &dperf_other_mpi && library ? dperf_base_name(library) : mpi->name;
    const char *const data = getenv("XDG_DATA_HOME");
    const char *const home = getenv("HOME");
    return dperf_format("%s%s/dperf/" DPERF_VERSION "/libdperf-%.*s.so",
                        data && *data ? data
                        : home        ? home
                                      : "",
                        data && *data ? "" : "/.local/share", (int)strcspn(name, "."), name);
}

static char *if_readable(char *path)
{
    if (access(path, R_OK) != 0) {
        free(path);
        return NULL;
    }
    return path;
}

char *dperf_find_runtime(const dperf_mpi *mpi, const char *library, dperf_error *error)
{
    char *const added = dperf_added_runtime(mpi, library);
    char *const relative = dperf_format("lib/dperf/%s", dperf_base_name(added));
    char *path = if_readable(added);
    path = path ? path : if_readable(dperf_installed_path(relative));
    free(relative);
    if (!path) {
        dperf_fail(error,
                   "this dperf has no runtime for %s; add one with 'dperf add-mpi MPICC', naming that MPI's mpicc",
                   library ? library : mpi->title);
    }
    return path;
}
