#include "predictor/studies/comparison.h"

#include "common/base/hash.h"
#include "common/trace/store/writer.h"

#include <math.h>
#include <sys/stat.h>

enum {
    MOST_LAYOUTS = 10000
};

const char *const dperf_rank_form_names[DPERF_RANK_FORMS] = {"any", "square", "cube", "power-of-two"};

void dperf_comparison_free(dperf_comparison *comparison)
{
    DPERF_EACH (machine, comparison->machines) {
        dperf_contender_free(machine);
    }
    DPERF_EACH (program, comparison->programs) {
        free(program->recordings);
    }
    DPERF_EACH (layout, comparison->layouts) {
        free(layout->unrecorded);
        dperf_point_free(&layout->point);
    }
    free(comparison->machines.items);
    free(comparison->programs.items);
    free(comparison->nodes.items);
    free(comparison->threads.items);
    free(comparison->layouts.items);
}

uint32_t dperf_compared_cores(const dperf_comparison *comparison, const dperf_contender *machine)
{
    const uint32_t most_threads = comparison->threads.items[comparison->threads.count - 1];
    return machine->offer.has_any_cores && most_threads > machine->offer.cores ? most_threads : machine->offer.cores;
}

bool dperf_has_nodes(const dperf_contender *machine, uint32_t nodes)
{
    return machine->offer.nodes == 0 || nodes <= machine->offer.nodes;
}

static double largest_of_form(dperf_rank_form form, double most)
{
    static const double margin = 0.5; /* against roots that round down */
    return form == DPERF_SQUARE_RANKS         ? pow(floor(sqrt(most + margin)), 2)
           : form == DPERF_CUBE_RANKS         ? pow(floor(cbrt(most + margin)), 3)
           : form == DPERF_POWER_OF_TWO_RANKS ? exp2(floor(log2(most + margin)))
                                              : most;
}

static bool add_layouts(dperf_comparison *comparison, dperf_layout layout, dperf_error *error)
{
    const size_t before = comparison->layouts.count;
    const uint32_t cores = dperf_compared_cores(comparison, layout.machine);
    DPERF_EACH (threads, comparison->threads) {
        const double ranks = largest_of_form(layout.program->form, layout.nodes * floor((double)cores / *threads));
        if (ranks > DPERF_MAX_RANKS) {
            return dperf_fail(error, "%u nodes of %s take %.0f ranks, and dperf predicts at most %d", layout.nodes,
                              layout.machine->offer.name, ranks, DPERF_MAX_RANKS);
        }
        if (ranks >= layout.nodes) {
            layout.ranks = (uint32_t)ranks;
            layout.threads = *threads;
            DPERF_PUSH(comparison->layouts, layout);
        }
    }
    if (comparison->layouts.count > MOST_LAYOUTS) {
        return dperf_fail(error, "a comparison has at most %d layouts; list fewer nodes or threads", MOST_LAYOUTS);
    }
    return comparison->layouts.count > before ||
           dperf_fail(error, "a node of %s has %u core%s, so %s cannot have a rank of %u thread%s on each of %u",
                      layout.machine->offer.name, cores, cores == 1 ? "" : "s", layout.program->name,
                      comparison->threads.items[0], comparison->threads.items[0] == 1 ? "" : "s", layout.nodes);
}

static bool check_nodes(const dperf_comparison *comparison, dperf_error *error)
{
    const uint32_t most = comparison->nodes.items[comparison->nodes.count - 1];
    bool is_held = false;
    DPERF_EACH (machine, comparison->machines) {
        if (!dperf_has_nodes(machine, comparison->nodes.items[0])) {
            return dperf_fail(error, "%s has %u node%s; list a count that all machines have", machine->offer.name,
                              machine->offer.nodes, machine->offer.nodes == 1 ? "" : "s");
        }
        is_held |= dperf_has_nodes(machine, most);
    }
    return is_held || dperf_fail(error, "none of the machines has %u nodes", most);
}

bool dperf_lay_out(dperf_comparison *comparison, dperf_error *error)
{
    bool valid = check_nodes(comparison, error);
    DPERF_EACH (program, comparison->programs) {
        DPERF_EACH (machine, comparison->machines) {
            DPERF_EACH (nodes, comparison->nodes) {
                const dperf_layout layout = {.program = program, .machine = machine, .nodes = *nodes};
                valid = valid && (!dperf_has_nodes(machine, *nodes) || add_layouts(comparison, layout, error));
            }
        }
    }
    return valid;
}

char *dperf_compared_trace(const dperf_compared_program *program, uint32_t ranks)
{
    return dperf_format("%s/ranks-%u.dperf", program->recordings, ranks);
}

dperf_scenario dperf_layout_scenario(const dperf_comparison *comparison, const dperf_layout *layout)
{
    dperf_scenario scenario = *comparison->scenario;
    scenario.platform = layout->machine->path;
    scenario.nodes = layout->nodes;
    scenario.threads = layout->threads;
    return scenario;
}

static void note_node_split(void *splits, const dperf_event *event, uint64_t count)
{
    *(bool *)splits |= count > 0 && event->call == DPERF_MPI_Comm_split_type;
}

static dperf_point predict_layout(const void *study, size_t index)
{
    const dperf_comparison *const comparison = study;
    const dperf_layout *const layout = &comparison->layouts.items[index];
    if (layout->unrecorded) {
        return dperf_failed_point(layout->unrecorded);
    }
    const dperf_scenario scenario = dperf_layout_scenario(comparison, layout);
    char *const path = dperf_compared_trace(layout->program, layout->ranks);
    dperf_error error;
    dperf_trace *const trace = dperf_trace_open(path, &error);
    const bool is_right = trace && (dperf_trace_run(trace)->ranks == layout->ranks ||
                                    dperf_fail(&error, "the program ran on %u of them; one without MPI runs on 1",
                                               dperf_trace_run(trace)->ranks));
    dperf_point point =
        is_right ? dperf_point_predict(&(dperf_question){.trace = trace, .trace_path = path, .scenario = &scenario})
                 : dperf_failed_point(error.message);
    bool splits = false;
    if (is_right) {
        dperf_trace_each_event(trace, 0, note_node_split, &splits);
    }
    if (splits) {
        dperf_strings_add(&point.warnings,
                          "the program asks which ranks share a node, and layouts with as many ranks share a "
                          "recording that was made for the first of them; `dperf predict` records one layout");
    }
    dperf_trace_close(trace);
    free(path);
    return point;
}

static uint64_t layout_key(const void *study, size_t index)
{
    const dperf_comparison *const comparison = study;
    const dperf_layout *const layout = &comparison->layouts.items[index];
    char *const path = dperf_compared_trace(layout->program, layout->ranks);
    struct stat status = {0};
    stat(path, &status);
    const uint64_t parts[] = {(uint64_t)status.st_size,
                              (uint64_t)status.st_mtim.tv_sec,
                              (uint64_t)status.st_mtim.tv_nsec,
                              layout->nodes,
                              layout->threads,
                              comparison->scenario->simulate_all,
                              layout->machine->key};
    uint64_t key = dperf_hash_bytes(dperf_hash_string(path), parts, sizeof parts);
    DPERF_EACH (setting, comparison->scenario->settings) {
        key = dperf_hash_mix(key, dperf_hash_string(*setting));
    }
    free(path);
    return key;
}

dperf_batch dperf_comparison_batch(const dperf_comparison *comparison, uint64_t key)
{
    return (dperf_batch){"compare", key, comparison->layouts.count, comparison, predict_layout, layout_key};
}

const dperf_layout *dperf_best_layout(const dperf_comparison *comparison, const dperf_compared_program *program,
                                      const dperf_contender *machine, uint32_t nodes)
{
    const dperf_layout *best = NULL;
    DPERF_EACH (layout, comparison->layouts) {
        if (layout->program == program && layout->machine == machine && layout->nodes == nodes &&
            (!best ||
             (!layout->point.failure && (best->point.failure || layout->point.seconds < best->point.seconds)))) {
            best = layout;
        }
    }
    return best;
}
