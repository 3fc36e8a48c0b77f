#include "predictor/replay/engine.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"
#include "common/base/process.h"
#include "common/base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Starts each line that SimGrid logs as an error, apart from whatever else it prints. */
#define LOG_MARK "simgrid: "

/* The first four are the replayer's arguments, in this order. */
enum {
    JOB_FILE,
    OUTCOME_FILE,
    PLATFORM_FILE,
    DEPLOYMENT_FILE,
    LOG_FILE,
    FILE_COUNT
};

/* Lives in memory and is inherited by the child, so that nothing is left behind, however either process ends. */
typedef struct {
    int descriptor;
    char path[32];
} memory_file;

static bool open_memory_file(memory_file *file, const dperf_bytes *content, dperf_error *error)
{
    file->descriptor = memfd_create("dperf", 0);
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return (file->descriptor >= 0 && (content->count == 0 || write(file->descriptor, content->items, content->count) ==
                                                                 (ssize_t)content->count)) ||
           dperf_fail(error, "cannot prepare the replay: %s", strerror(errno));
}

static void write_deployment(const dperf_machine *machine, dperf_bytes *text)
{
    dperf_xml_write_prolog(text);
    dperf_bytes_printf(text, "<platform version=\"4.1\">\n");
    for (uint32_t rank = 0; rank < machine->placement.ranks; rank++) {
        dperf_bytes_printf(text, "<actor function=\"" DPERF_RANK_FUNCTION "\" host=\"");
        dperf_xml_write_escaped(text, dperf_machine_host(machine, rank)->name);
        dperf_bytes_printf(text,
                           "\"><prop id=\"instance_id\" value=\"" DPERF_RANK_FUNCTION "\"/>"
                           "<prop id=\"rank\" value=\"%u\"/></actor>\n",
                           rank);
    }
    dperf_bytes_printf(text, "</platform>\n");
}

static bool build_command(dperf_strings *command, const dperf_machine *machine, const memory_file *files,
                          dperf_error *error)
{
    char *const replayer = dperf_installed_path("lib/dperf/dperf-replay");
    dperf_strings_add(command, replayer);
    free(replayer);
    for (int i = JOB_FILE; i <= DEPLOYMENT_FILE; i++) {
        dperf_strings_add(command, files[i].path);
    }
    /* The folder in which the platform names its profiles. */
    const char *const path = machine->platform.path;
    dperf_strings_addf(command, "%.*s.", (int)(dperf_base_name(path) - path), path);
    dperf_strings_add(command, "--log=root.thresh:error");
    dperf_strings_add(command, "--log=root.fmt:%nsimgrid:%e%m%n");
    dperf_strings_add(command, "--log=no_loc");
    DPERF_EACH (entry, machine->platform.config) {
        dperf_strings_addf(command, "--cfg=%s:%s", entry->key, entry->value);
    }
    return access(command->items[0], X_OK) == 0 ||
           dperf_fail(error, "this dperf was built without SimGrid and cannot predict; install SimGrid 3.32 and build "
                             "it again, or take the trace to a machine that has it");
}

/* The one line of SimGrid's log that names the cause, or NULL. Cuts the log after it. */
static char *find_cause(char *log)
{
    static const char *const starts[] = {"Bad config key: ", "Uncaught exception ", LOG_MARK};
    for (size_t i = 0; i < DPERF_COUNT(starts); i++) {
        char *const line = strstr(log, starts[i]);
        if (line) {
            char *const message = strstr(line, ": ");
            char *const cause = message ? message + 2 : line;
            cause[strcspn(cause, "\n")] = '\0';
            return cause;
        }
    }
    return NULL;
}

static bool blame_option(const dperf_machine *machine, const char *key, dperf_error *error)
{
    dperf_fail(error, "SimGrid has no option '%s'; `smpirun --help` lists those that it has", key);
    DPERF_EACH (entry, machine->platform.config) {
        if (entry->line && strcmp(entry->key, key) == 0) {
            dperf_fail(error, "%s:%ld: %s", machine->platform.path, entry->line, error->message);
        }
    }
    return false;
}

static bool explain_failure(const dperf_machine *machine, const memory_file *files, int status, char *log,
                            dperf_error *error)
{
    const bool is_bad_option = strstr(log, "Bad config key: ");
    const char *const cause = find_cause(log);
    if (!cause) {
        return dperf_fail(error, "the replayer ended with status %d%s%.*s", status,
                          status == 128 + SIGKILL ? ", as when memory runs out"
                          : *log                  ? ": "
                                                  : "",
                          (int)strcspn(log, "\n"), log);
    }
    if (is_bad_option) {
        return blame_option(machine, cause, error);
    }
    const char *const place = strstr(cause, files[PLATFORM_FILE].path);
    if (place) {
        return dperf_fail(error, "%s%s", machine->platform.path, place + strlen(files[PLATFORM_FILE].path));
    }
    if (strncmp(cause, "invalid ", strlen("invalid ")) == 0) {
        return dperf_fail(error, "an option in --cfg or in the <config> of %s has the wrong kind of value: %s",
                          machine->platform.name, cause);
    }
    return dperf_fail(error, "SimGrid cannot replay on %s: %s", machine->platform.name, cause);
}

/* The replayer's stdout carries one byte now and then: the percentage that is done. */
static void follow_progress(int descriptor, bool shows_progress)
{
    dperf_progress progress = dperf_progress_start();
    uint8_t percent = 0;
    for (ssize_t size; (size = read(descriptor, &percent, 1)) > 0 || (size < 0 && errno == EINTR);) {
        if (shows_progress) {
            dperf_progress_update(&progress, "replaying, %u%%", percent);
        }
    }
    dperf_progress_clear(&progress);
}

/* Returns the replayer's exit status, or -1. */
static int run_to_end(const dperf_machine *machine, const memory_file *files, bool shows_progress, dperf_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        dperf_fail(error, "cannot prepare the replay: %s", strerror(errno));
        return -1;
    }
    char *const pipe_path = dperf_format("/proc/self/fd/%d", ends[1]);
    dperf_strings command = {0};
    const pid_t child = build_command(&command, machine, files, error)
                            ? dperf_spawn(command.items, pipe_path, files[LOG_FILE].path, error)
                            : -1;
    dperf_strings_free(&command);
    free(pipe_path);
    close(ends[1]);
    follow_progress(ends[0], shows_progress);
    close(ends[0]);
    return child < 0 ? -1 : dperf_wait(child);
}

static bool run(const dperf_machine *machine, const memory_file *files, bool shows_progress, dperf_outcome *outcome,
                dperf_error *error)
{
    const int status = run_to_end(machine, files, shows_progress, error);
    if (status < 0) {
        return false;
    }
    dperf_bytes content = {0};
    bool done = dperf_read_file(files[status == 0 ? OUTCOME_FILE : LOG_FILE].path, SIZE_MAX, &content, error);
    dperf_bytes_add(&content, "", 0);
    if (done && !(status == 0 && dperf_outcome_decode(outcome, &content))) {
        done = explain_failure(machine, files, status, content.items, error);
    }
    free(content.items);
    return done;
}

/* Hosts are numbered in the order of their first ranks. */
static void encode_job(const dperf_machine *machine, dperf_replay_job job, dperf_bytes *bytes)
{
    job.messaging = machine->messaging;
    for (size_t i = 0; i < DPERF_SIZE_OPTION_COUNT; i++) {
        job.size_options[i] = dperf_config_size_option(&machine->platform.config, (dperf_size_option)i);
    }
    job.varies = machine->varies;
    job.is_one_cluster = true;
    job.host_names = dperf_alloc(job.ranks, sizeof *job.host_names);
    job.host_of = dperf_alloc(job.ranks, sizeof *job.host_of);
    dperf_map numbers = {0};
    for (uint32_t rank = 0; rank < job.ranks; rank++) {
        const dperf_host *const host = dperf_machine_host(machine, rank);
        job.host_of[rank] = dperf_map_intern(&numbers, machine->placement.host_of[rank], (uint32_t)numbers.count);
        job.host_names[job.host_of[rank]] = host->name;
        job.is_one_cluster = job.is_one_cluster && host->element == dperf_machine_host(machine, 0)->element;
    }
    job.hosts = (uint32_t)numbers.count;
    dperf_job_encode(&job, bytes);
    dperf_map_free(&numbers);
    free(job.host_names);
    free(job.host_of);
}

static bool run_once(const dperf_machine *machine, const dperf_replay_job *job, bool shows_progress,
                     dperf_outcome *outcome, dperf_error *error)
{
    dperf_bytes contents[FILE_COUNT] = {0};
    encode_job(machine, *job, &contents[JOB_FILE]);
    dperf_xml_write(machine->platform.document, &contents[PLATFORM_FILE]);
    write_deployment(machine, &contents[DEPLOYMENT_FILE]);

    memory_file files[FILE_COUNT];
    bool done = true;
    for (int i = 0; i < FILE_COUNT; i++) {
        done = open_memory_file(&files[i], &contents[i], error) && done;
        free(contents[i].items);
    }
    done = done && run(machine, files, shows_progress, outcome, error);
    for (int i = 0; i < FILE_COUNT; i++) {
        if (files[i].descriptor >= 0) {
            close(files[i].descriptor);
        }
    }
    return done;
}

/* A program that relies on MPI to buffer its sends runs on a real cluster once the user has raised the limit. */
static bool run_job(const dperf_machine *machine, const dperf_replay_job *job, bool shows_progress,
                    dperf_outcome *outcome, dperf_error *error)
{
    const bool done = run_once(machine, job, shows_progress, outcome, error);
    if (!done || !outcome->failure || !strstr(outcome->failure, "relies on MPI to buffer") ||
        machine->messaging.eager_bytes == 0 || outcome->jumped_steps > 0) {
        return done;
    }
    dperf_replay_job lenient = *job;
    lenient.least_eager_bytes = DPERF_USUAL_EAGER_BYTES;
    dperf_outcome_free(outcome);
    if (!run_once(machine, &lenient, shows_progress, outcome, error)) {
        return false;
    }
    dperf_strings_add(&outcome->warnings, "the program hangs with this network's usual eager limit, since it relies on "
                                          "MPI to buffer its sends; the prediction is for a limit raised to 64 KiB");
    return true;
}

bool dperf_run_replayer(const dperf_machine *machine, const dperf_replay_job *job, bool shows_progress,
                        dperf_outcome *outcome, dperf_error *error)
{
    if (!job->imported) {
        return run_job(machine, job, shows_progress, outcome, error);
    }
    dperf_bytes packed = {0};
    memory_file file = {.descriptor = -1};
    dperf_replay_job converted = *job;
    converted.trace = file.path;
    const bool done = dperf_trace_pack(job->imported, false, &packed, error) &&
                      open_memory_file(&file, &packed, error) &&
                      run_job(machine, &converted, shows_progress, outcome, error);
    if (file.descriptor >= 0) {
        close(file.descriptor);
    }
    free(packed.items);
    return done;
}
