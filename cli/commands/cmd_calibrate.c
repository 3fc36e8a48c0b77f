/* dperf calibrate: measures a machine, and writes it as a platform. */
#include "cli/calibrate_launch.h"
#include "cli/output/calibrate_output.h"
#include "cli/record_options.h"
#include "common/base/files.h"
#include "common/trace/store/writer.h"
#include "runtime/session/job.h"

static const double usual_seconds = 5;

static const dperf_option options[] = {
    {"output", 'o', "FILE.xml", "where to write the platform"},
    {"force", 0, NULL, "replace that file if it exists"},
    {"nodes", 0, "N", "grow the platform to N nodes (default: as many as a run needs)"},
    {"topology", 0, "NAME", "flat (default), fat-tree, torus or dragonfly"},
    {"from", 0, "FILE.xml", "use the measurements in an earlier calibration, and run nothing"},
    {"json", 0, NULL, "print the figures as JSON"},
    {0}};

static const dperf_option probe_options[] = {
    {"launcher", 0, "COMMAND", "starts two ranks on two nodes, as 'srun -N 2'; gets -n and the probe appended"},
    {"ranks", 'n', "RANKS", "start so many ranks, where two would not reach a second node"},
    {"mpi", 0, "openmpi|mpich", "the MPI to measure (default: the launcher's)"},
    {"seconds", 0, "S", "time for the trials of a link (default: 5)"},
    {0}};

typedef struct {
    const char *from; /* or NULL */
    dperf_launch launch;
    double seconds;
    dperf_topology topology;
} request;

static int read_probe_options(const dperf_arguments *arguments, request *asked)
{
    for (const dperf_option *option = probe_options; asked->from && option->name; option++) {
        if (dperf_option_value(arguments, option->name)) {
            return dperf_usage_error(arguments, "--from runs nothing, so it takes no --%s", option->name);
        }
    }
    dperf_launch *const launch = &asked->launch;
    if (!dperf_option_count(arguments, "ranks", DPERF_MAX_RANKS, &launch->ranks) ||
        !dperf_option_number(arguments, "seconds", 0.1, 3600, &asked->seconds) ||
        dperf_read_launcher(arguments, &launch->launcher) != DPERF_EXIT_OK) {
        return DPERF_EXIT_USAGE;
    }
    if (launch->ranks == 1) {
        return dperf_usage_error(arguments, "a link has two ends, so -n must be at least 2");
    }
    const char *const name = dperf_option_value(arguments, "mpi");
    launch->mpi = name ? dperf_mpi_named(name) : dperf_guess_probe_mpi(&launch->launcher);
    return launch->mpi && launch->mpi != &dperf_no_mpi
               ? DPERF_EXIT_OK
               : dperf_usage_error(arguments, "--mpi takes openmpi or mpich, not '%s'", name);
}

static int read_request(const dperf_arguments *arguments, request *asked)
{
    if (arguments->operands.count > 0 || arguments->program) {
        return dperf_usage_error(arguments, "calibrate takes only options; a launcher goes in --launcher");
    }
    if (!dperf_option_value(arguments, "output")) {
        return dperf_usage_error(arguments, "name the platform's file with -o");
    }
    uint32_t nodes = 0;
    if (!dperf_option_count(arguments, "nodes", DPERF_MAX_GROWN_NODES, &nodes)) {
        return DPERF_EXIT_USAGE;
    }
    const char *const topology = dperf_option_value(arguments, "topology");
    dperf_error error;
    if (!dperf_topology_make(&asked->topology, topology ? topology : "flat", nodes, &error)) {
        return dperf_usage_error(arguments, "%s", error.message);
    }
    asked->from = dperf_option_value(arguments, "from");
    return read_probe_options(arguments, asked);
}

/* Releases the output. */
static bool deliver(const dperf_arguments *arguments, const dperf_measurements *measured,
                    const dperf_topology *topology, dperf_output *output, dperf_error *error)
{
    dperf_network_model model = dperf_fit_network(measured);
    dperf_bytes text = {0};
    dperf_write_calibrated_platform(measured, &model, topology, &text);
    fputs(text.items, output->stream);
    free(text.items);
    const bool done = dperf_output_commit(output, error);
    if (done && dperf_option_value(arguments, "json")) {
        dperf_json_print(dperf_calibration_json(measured, &model, topology));
    } else if (done) {
        dperf_print_calibration(measured, &model, topology);
    }
    dperf_network_model_free(&model);
    return done;
}

static int calibrate(const dperf_arguments *arguments, const request *asked)
{
    const char *const path = dperf_option_value(arguments, "output");
    dperf_error error;
    dperf_output output;
    if (!dperf_output_open(&output, path, dperf_option_value(arguments, "force"), &error)) {
        return dperf_report_failure(&error);
    }
    dperf_measurements measured = {0};
    bool done = asked->from ? dperf_measurements_add_platform(&measured, asked->from, &error)
                            : dperf_run_probe(&asked->launch, asked->seconds, &measured, &error);
    if (done) {
        done = deliver(arguments, &measured, &asked->topology, &output, &error);
    } else {
        dperf_output_discard(&output);
    }
    dperf_measurements_free(&measured);
    if (!done) {
        return dperf_report_failure(&error);
    }
    fflush(stdout);
    dperf_note("wrote %s", path);
    return DPERF_EXIT_OK;
}

static int run(const dperf_arguments *arguments)
{
    request asked = {.seconds = usual_seconds};
    int status = read_request(arguments, &asked);
    if (status == DPERF_EXIT_OK) {
        dperf_hold_signals();
        status = calibrate(arguments, &asked);
        dperf_release_signals();
    }
    dperf_strings_free(&asked.launch.launcher);
    return status;
}

const dperf_command dperf_cmd_calibrate = {
    .name = "calibrate",
    .summary = "measure a machine, and write it as a platform",
    .usage = "dperf calibrate [--launcher COMMAND] [OPTIONS] -o FILE.xml\n"
             "dperf calibrate --from FILE.xml [--nodes N] [--topology NAME] -o FILE.xml",
    .description =
        "Runs a probe on two nodes of the target, and writes a SimGrid platform for --platform. It measures\n"
        "messages between nodes and inside one, core speed and memory bandwidth, and says how well the\n"
        "model fits. The nodes should be idle.\n\n"
        "  dperf calibrate --launcher 'srun -N 2 --exclusive' -o cluster.xml\n"
        "  dperf calibrate --from cluster.xml --nodes 512 --topology fat-tree -o larger.xml",
    .options = {options, probe_options},
    .run = run,
};
