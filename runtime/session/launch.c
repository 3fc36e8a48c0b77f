#include "runtime/session/launch.h"

#include "common/base/paths.h"
#include "common/protocol/protocol.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

static bool is_set_any(const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (getenv(names[i])) {
            return true;
        }
    }
    return false;
}

bool dperf_in_batch_job(void)
{
    static const char *const marks[] = {"SLURM_JOB_ID", "PBS_JOBID",  "LSB_JOBID",
                                        "PE_HOSTFILE",  "OAR_JOB_ID", "FLUX_URI"};
    return is_set_any(marks, DPERF_COUNT(marks));
}

static bool names_hosts(const char *option)
{
    return strstr(option, "host") || strstr(option, "machine") || strstr(option, "rankfile") ||
           strcmp(option, "-H") == 0 || strcmp(option, "-f") == 0 || strcmp(option, "-rf") == 0;
}

bool dperf_launcher_is_local(const dperf_strings *launcher)
{
    static const char *const host_lists[] = {"OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile",
                                             "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"};
    const char *const name = launcher->count > 0 ? dperf_base_name(launcher->items[0]) : "mpiexec";
    bool is_local =
        (strncmp(name, "mpiexec", strlen("mpiexec")) == 0 || strncmp(name, "mpirun", strlen("mpirun")) == 0) &&
        !dperf_in_batch_job() && !is_set_any(host_lists, DPERF_COUNT(host_lists));
    DPERF_EACH (word, *launcher) {
        is_local = is_local && (word == launcher->items || !names_hosts(*word));
    }
    return is_local;
}

bool dperf_launch_is_local(const dperf_launch *launch)
{
    return launch->mpi == &dperf_smpi || launch->mpi == &dperf_no_mpi || dperf_launcher_is_local(&launch->launcher);
}

/* The launcher that was installed with the library, unless that is one of the system's, which share a folder. */
static char *launcher_beside(const char *library)
{
    const char *const folder = library ? strstr(library, "/lib") : NULL;
    const int prefix_length = folder ? (int)(folder - library) : 0;
    if (prefix_length == 0 || strncmp(library, "/usr/lib", strlen("/usr/lib")) == 0) {
        return NULL;
    }
    char *const path = dperf_format("%.*s/bin/mpiexec", prefix_length, library);
    char *const found = dperf_find_program(path);
    free(path);
    return found;
}

static bool add_own_launcher(const dperf_launch *launch, dperf_strings *words, dperf_error *error)
{
    char *path = launcher_beside(launch->mpi_library);
    if (!path) {
        char *const debian_name = dperf_format("mpiexec.%s", launch->mpi->name);
        path = dperf_find_program(debian_name);
        free(debian_name);
    }
    if (!path && !(path = dperf_find_program("mpiexec"))) {
        return dperf_fail(error, "cannot find the mpiexec of %s; put it on PATH, or name a launcher with --launcher",
                          launch->mpi->title);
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
static bool is_one_plain_host(const dperf_launch *launch)
{
    return launch->launcher.count == 0 && dperf_launcher_is_local(&launch->launcher) &&
           !exists_any("/sys/class/infiniband/*") && !exists_any("/dev/cxi*");
}

static void add_defaults(const dperf_launch *launch, dperf_strings *defaults)
{
    /* Launchers learn the node's shape from hwloc, which would also try ten X displays. */
    dperf_strings_add(defaults, "HWLOC_COMPONENTS=-gl");
    if (launch->mpi != &dperf_open_mpi) {
        return;
    }
    dperf_strings_add(defaults, "OMPI_ALLOW_RUN_AS_ROOT=1");
    dperf_strings_add(defaults, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1");
    /* For versions 4 and 5. Neither changes the binding of ranks that have a core each. */
    dperf_strings_add(defaults, "OMPI_MCA_rmaps_base_oversubscribe=1");
    dperf_strings_add(defaults, "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe");
    if (is_one_plain_host(launch) && !getenv("OMPI_MCA_pml")) {
        dperf_strings_add(defaults, "OMPI_MCA_mtl=^psm,psm2,ofi");
    }
}

static bool add_part(const char *relative, dperf_strings *words)
{
    char *const path = dperf_installed_path(relative);
    const bool exists = access(path, R_OK) == 0;
    dperf_strings_add(words, path);
    free(path);
    return exists;
}

static bool add_runtime(const dperf_mpi *mpi, dperf_strings *words, dperf_error *error)
{
    char *const runtime = dperf_format("lib/dperf/libdperf-%s.so", mpi->name);
    const bool has_runtime = add_part(runtime, words);
    free(runtime);
    return has_runtime ||
           dperf_fail(error,
                      "this dperf was built without a runtime for %s; build it again with that MPI's mpicc "
                      "on PATH",
                      mpi->title);
}

static void add_smpi_settings(const dperf_launch *launch, dperf_strings *words)
{
    const char *const others = getenv("LD_LIBRARY_PATH");
    dperf_strings_addf(words, "LD_LIBRARY_PATH=%s%s%s", launch->run_folder, others && *others ? ":" : "",
                       others ? others : "");
}

/* runtime/native/launch/main.c describes these words, and runtime/smpi/main.c those for SMPI. */
static bool add_program(const dperf_launch *launch, dperf_strings *words, dperf_error *error)
{
    const bool is_smpi = launch->mpi == &dperf_smpi;
    if (!add_part("lib/dperf/dperf-launch", words)) {
        return dperf_fail(error, "%s is missing; install dperf again", words->items[words->count - 1]);
    }
    if (is_smpi) {
        dperf_strings_add(words, "-");
        add_smpi_settings(launch, words);
    } else if (!add_runtime(launch->mpi, words, error)) {
        return false;
    }
    DPERF_EACH (setting, launch->settings) {
        /* Thousands of ranks would each save every second. */
        if (!is_smpi || strcmp(*setting, DPERF_ENV_CHECKPOINTS "=1") != 0) {
            dperf_strings_add(words, *setting);
        }
    }
    dperf_strings_add(words, "--");
    if (is_smpi && !add_part("lib/dperf/dperf-smpi", words)) {
        return dperf_fail(error, "this dperf cannot record under SMPI; install SimGrid and libdw, and build it again");
    }
    for (char *const *argument = launch->program; *argument; argument++) {
        const bool is_colon = strcmp(*argument + strspn(*argument, "\\"), ":") == 0;
        dperf_strings_addf(words, "%s%s", is_colon ? "\\" : "", *argument);
    }
    return true;
}

bool dperf_launcher_command(const dperf_launch *launch, dperf_strings *words, dperf_strings *defaults,
                            dperf_error *error)
{
    DPERF_EACH (word, launch->launcher) {
        dperf_strings_add(words, *word);
    }
    if (words->count == 0 && !add_own_launcher(launch, words, error)) {
        return false;
    }
    char *const launcher = dperf_find_program(words->items[0]);
    if (!launcher) {
        return dperf_fail(error, "cannot find the launcher %s; check --launcher", words->items[0]);
    }
    free(launcher);
    if (launch->ranks > 0) {
        dperf_strings_add(words, "-n");
        dperf_strings_addf(words, "%u", launch->ranks);
    }
    add_defaults(launch, defaults);
    return true;
}

bool dperf_launch_command(const dperf_launch *launch, dperf_job *job, dperf_error *error)
{
    const bool has_launcher = launch->mpi != &dperf_no_mpi && launch->mpi != &dperf_smpi;
    return (!has_launcher || dperf_launcher_command(launch, &job->words, &job->defaults, error)) &&
           add_program(launch, &job->words, error);
}
