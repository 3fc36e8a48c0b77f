#include "runtime/session/launcher.h"

#include "common/base/paths.h"
#include "common/base/process.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

enum {
    DEEPEST_LIBRARY = 3 /* under its installation, as in lib/release/libmpi.so */
};

#define IS_ANY_SET(...) is_any_set((const char *const[]){__VA_ARGS__, NULL})

static bool is_any_set(const char *const *names)
{
    while (*names && !getenv(*names)) {
        names++;
    }
    return *names;
}

bool dperf_in_batch_job(void)
{
    return IS_ANY_SET("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE", "OAR_JOB_ID", "FLUX_URI");
}

bool dperf_launcher_is_local(const dperf_strings *launcher)
{
    bool is_local = (launcher->count == 0 || DPERF_MATCHES(dperf_base_name(launcher->items[0]), "mpiexec", "mpiexec.*",
                                                           "mpirun", "mpirun.*", "orterun", "prterun")) &&
                    !dperf_in_batch_job() &&
                    !IS_ANY_SET("OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE",
                                "I_MPI_HYDRA_HOST_FILE");
    DPERF_EACH (word, *launcher) {
        is_local =
            is_local && !DPERF_MATCHES(*word, "-*host*", "-*machine*", "-*rankfile*", "-H", "-f", "-rf", "--dvm*");
    }
    return is_local;
}

/* The launcher that was installed with the library, unless that is one of the system's, which share a folder. */
static char *launcher_beside(const char *library)
{
    char *const folder = library ? realpath(library, NULL) : NULL;
    char *found = NULL;
    for (int depth = 0; folder && !found && depth <= DEEPEST_LIBRARY; depth++) {
        *strrchr(folder, '/') = '\0';
        if (DPERF_MATCHES(folder, "", "/usr")) {
            break;
        }
        char *const path = dperf_format("%s/bin/mpiexec", folder);
        found = dperf_find_program(path);
        free(path);
    }
    free(folder);
    return found;
}

/* Where the library is unknown, the user's PATH is the best sign of which one the program will load. */
static char *find_mpiexec(const dperf_mpi *mpi, const char *library)
{
    char *path = launcher_beside(library);
    if (!path && (library || dperf_mpi_of_launcher("mpiexec") != mpi)) {
        char *const debian_name = dperf_format("mpiexec.%s", mpi->name);
        path = dperf_find_program(debian_name);
        free(debian_name);
    }
    return path ? path : dperf_find_program("mpiexec");
}

/* Slurm prints some of its answers on stderr. */
static bool slurm_says(const char *command, const char *pattern)
{
    dperf_bytes answer = {0};
    dperf_error ignored;
    const bool says = dperf_capture((char *[]){"sh", "-c", (char *)command, NULL}, &answer, &ignored) == 0 &&
                      answer.items && DPERF_MATCHES(answer.items, pattern);
    free(answer.items);
    return says;
}

/* Without the right process interface, each of srun's tasks would take itself for the only rank. A centre that has
 * chosen a default has built its MPIs for that. */
static bool add_srun(const dperf_mpi *mpi, dperf_strings *words)
{
    char *const srun = getenv("SLURM_JOB_ID") ? dperf_find_program("srun") : NULL;
    const bool is_open = srun && !getenv("SLURM_MPI_TYPE") &&
                         slurm_says("scontrol show config | grep -Ec '^MpiDefault *= *(none|\\(null\\))'", "1*");
    const char *const interface = mpi == &dperf_open_mpi ? "pmix" : "pmi2";
    const bool can_start =
        srun && (!is_open || mpi != &dperf_open_mpi || slurm_says("srun --mpi=list 2>&1", "*pmix_v*"));
    if (can_start) {
        dperf_strings_add(words, srun);
    }
    if (can_start && is_open) {
        dperf_strings_addf(words, "--mpi=%s", interface);
    }
    free(srun);
    return can_start;
}

bool dperf_add_default_launcher(const dperf_mpi *mpi, const char *library, bool may_use_srun, dperf_strings *words,
                                dperf_error *error)
{
    if (may_use_srun && add_srun(mpi, words)) {
        return true;
    }
    char *const path = find_mpiexec(mpi, library);
    if (!path) {
        return dperf_fail(error, "cannot find the mpiexec of %s; put it on PATH, or name a launcher with --launcher",
                          mpi->title);
    }
    dperf_strings_add(words, path);
    free(path);
    return true;
}

static bool exists_any(const char *pattern)
{
    glob_t found;
    const bool exists = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    return exists;
}

/* Then no component for a fabric could be chosen, and MPI need not spend its start-up on trying them. */
static bool is_one_plain_host(const dperf_strings *launcher)
{
    return dperf_launcher_is_local(launcher) && !exists_any("/sys/class/infiniband/*") && !exists_any("/dev/cxi*");
}

void dperf_add_launcher_defaults(const dperf_mpi *mpi, const dperf_strings *launcher, uint32_t ranks,
                                 dperf_strings *defaults)
{
    /* Launchers learn the node's shape from hwloc, which would also try ten X displays. */
    dperf_strings_add(defaults, "HWLOC_COMPONENTS=-gl");
    const char *const tasks = getenv("SLURM_NTASKS") ? getenv("SLURM_NTASKS") : getenv("SLURM_CPUS_ON_NODE");
    if (tasks && ranks > strtoul(tasks, NULL, 10)) {
        dperf_strings_add(defaults, "SLURM_OVERCOMMIT=1");
    }
    if (mpi != &dperf_open_mpi) {
        return;
    }
    dperf_strings_add(defaults, "OMPI_ALLOW_RUN_AS_ROOT=1");
    dperf_strings_add(defaults, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1");
    /* For versions 4 and 5. Neither changes the binding of ranks that have a core each. */
    dperf_strings_add(defaults, "OMPI_MCA_rmaps_base_oversubscribe=1");
    dperf_strings_add(defaults, "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe");
    /* A rank waits 2 s for the launcher to hear of its MPI_Finalize. One that is starved of its core for longer takes
     * the rank to have left without it, and fails a run that succeeded. */
    static const long crowd = 16; /* ranks on a core */
    if (dperf_launcher_is_local(launcher) && ranks > crowd * sysconf(_SC_NPROCESSORS_ONLN)) {
        dperf_strings_add(defaults, "OMPI_MCA_orte_allowed_exit_without_sync=1");
    }
    if (is_one_plain_host(launcher) && !getenv("OMPI_MCA_pml")) {
        dperf_strings_add(defaults, "OMPI_MCA_mtl=^psm,psm2,ofi");
    }
}
