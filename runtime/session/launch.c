#include "runtime/session/launch.h"

#include "common/base/bytes.h"
#include "common/base/paths.h"
#include "common/protocol/protocol.h"

#include <string.h>
#include <unistd.h>

static bool needs_launcher(const dperf_launch *launch)
{
    return launch->mpi != &dperf_smpi && launch->mpi != &dperf_no_mpi;
}

bool dperf_launch_is_local(const dperf_launch *launch)
{
    return !needs_launcher(launch) || dperf_launcher_is_local(&launch->launcher);
}

static bool is_program(const char *word)
{
    char *const path = dperf_find_program(word);
    const bool exists = path;
    free(path);
    return exists;
}

/* One further program of a coupled command. */
typedef struct {
    char *const *options; /* the launcher's; NULL if there is no such program */
    char *const *program;
    uint32_t ranks;
} coupled_part;

static coupled_part read_part(char *const *options)
{
    coupled_part part = {.options = options, .program = options};
    while (*part.program && **part.program == '-') {
        const char *const option = *part.program++;
        if (*part.program && DPERF_MATCHES(option, "-n", "-np", "--n", "--np", "-c")) {
            part.ranks = (uint32_t)strtoul(*part.program, NULL, 10);
        }
        int values = DPERF_MATCHES(option, "-env", "-genv", "*mca") ? 2 : DPERF_MATCHES(option, "-x", "*-by", "*-to");
        while (*part.program && (values-- > 0 || (**part.program != '-' && !is_program(*part.program)))) {
            part.program++;
        }
    }
    return *part.program && is_program(*part.program) ? part : (coupled_part){0};
}

/* A colon that no program follows is an argument like any other. */
static coupled_part next_part(char *const *words)
{
    for (; *words; words++) {
        const coupled_part part = strcmp(*words, ":") == 0 ? read_part(words + 1) : (coupled_part){0};
        if (part.options) {
            return part;
        }
    }
    return (coupled_part){0};
}

bool dperf_is_coupled(char *const *command, uint32_t *further_ranks)
{
    bool is_known = true;
    uint32_t ranks = 0;
    const coupled_part first = next_part(command);
    for (coupled_part part = first; part.options; part = next_part(part.program)) {
        is_known = is_known && part.ranks > 0;
        ranks += part.ranks;
    }
    *further_ranks = is_known ? ranks : 0;
    return first.options;
}

static bool add_part(const char *relative, dperf_strings *words)
{
    char *const path = dperf_installed_path(relative);
    const bool exists = access(path, R_OK) == 0;
    dperf_strings_add(words, path);
    free(path);
    return exists;
}

/* What goes before each program. runtime/native/launch/main.c describes these words, and runtime/smpi/main.c those for
 * SMPI. */
static bool add_starter(const dperf_launch *launch, dperf_strings *words, dperf_error *error)
{
    if (!add_part("lib/dperf/dperf-launch", words)) {
        return dperf_fail(error, "%s is missing; install dperf again", words->items[words->count - 1]);
    }
    const bool is_smpi = launch->mpi == &dperf_smpi;
    char *const runtime =
        is_smpi ? dperf_copy_string("-") : dperf_find_runtime(launch->mpi, launch->mpi_library, error);
    if (!runtime) {
        return false;
    }
    dperf_strings_add(words, runtime);
    free(runtime);
    DPERF_EACH (setting, launch->settings) {
        /* Thousands of ranks would each save every second. */
        if (!is_smpi || strcmp(*setting, DPERF_ENV_CHECKPOINTS "=1") != 0) {
            dperf_strings_add(words, *setting);
        }
    }
    const char *const others = getenv("LD_LIBRARY_PATH");
    if (is_smpi) {
        dperf_strings_addf(words, "LD_LIBRARY_PATH=%s%s%s", launch->run_folder, others && *others ? ":" : "",
                           others ? others : "");
    }
    dperf_strings_add(words, "--");
    return !is_smpi || add_part("lib/dperf/dperf-smpi", words) ||
           dperf_fail(error, "this dperf cannot record under SMPI; install SimGrid and libdw, and build it again");
}

static void add_programs(const dperf_launch *launch, const dperf_strings *starter, dperf_strings *words)
{
    for (char *const *word = launch->program; *word;) {
        const coupled_part next = needs_launcher(launch) && !launch->is_job ? next_part(word) : (coupled_part){0};
        DPERF_EACH (start, *starter) {
            dperf_strings_add(words, *start);
        }
        for (; *word && word + 1 != next.options; word++) {
            const bool is_colon = strcmp(*word + strspn(*word, "\\"), ":") == 0;
            dperf_strings_addf(words, "%s%s", is_colon ? "\\" : "", *word);
        }
        for (; *word && word != next.program; word++) {
            dperf_strings_add(words, *word);
        }
    }
}

/* A job's own launcher hands on the environment, and so the runtime. Open MPI's does so only on its own host. */
static void reach_ranks_of_job(const dperf_launch *launch, const dperf_strings *starter, dperf_job *job)
{
    if (dperf_launch_is_local(launch)) {
        return;
    }
    dperf_bytes agent = {0};
    DPERF_EACH (word, *starter) {
        dperf_bytes_printf(&agent, "%s%s", agent.count ? " " : "", *word);
    }
    dperf_strings_addf(&job->settings, "OMPI_MCA_orte_fork_agent=%s", agent.items);
    dperf_strings_addf(&job->settings, "PRTE_MCA_odls_base_exec_agent=%s", agent.items);
    dperf_strings_add(&job->settings, "SLURM_EXPORT_ENV=ALL");
    free(agent.items);
}

bool dperf_launcher_command(const dperf_launch *launch, dperf_strings *words, dperf_strings *defaults,
                            dperf_error *error)
{
    DPERF_EACH (word, launch->launcher) {
        dperf_strings_add(words, *word);
    }
    /* srun couples programs only in a job that was asked for in parts. */
    const bool is_coupled = launch->program && next_part(launch->program).options;
    if (words->count == 0 && !dperf_add_default_launcher(launch->mpi, launch->mpi_library, !is_coupled, words, error)) {
        return false;
    }
    if (!is_program(words->items[0])) {
        return dperf_fail(error, "cannot find the launcher %s; check --launcher", words->items[0]);
    }
    if (launch->ranks > 0) {
        dperf_strings_add(words, "-n");
        dperf_strings_addf(words, "%u", launch->ranks);
    }
    dperf_add_launcher_defaults(launch->mpi, &launch->launcher, launch->ranks, defaults);
    return true;
}

bool dperf_launch_command(const dperf_launch *launch, dperf_job *job, dperf_error *error)
{
    dperf_strings starter = {0};
    const bool is_ready =
        add_starter(launch, &starter, error) && (!needs_launcher(launch) || launch->is_job ||
                                                 dperf_launcher_command(launch, &job->words, &job->defaults, error));
    if (is_ready && launch->is_job) {
        dperf_add_launcher_defaults(launch->mpi, &launch->launcher, launch->ranks, &job->defaults);
        reach_ranks_of_job(launch, &starter, job);
    }
    add_programs(launch, &starter, &job->words);
    dperf_strings_free(&starter);
    return is_ready;
}
