#include "cli/comparison/entrants.h"

#include "cli/comparison/inputs.h"
#include "common/base/files.h"
#include "common/base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_RECORDED_APART = 256, /* ranks; with more, all counts are extrapolated from the same runs */
    LARGEST_NOTE = 1 << 16
};

/* Gives the folder to come back to, or -1. */
static int enter(const char *folder, dperf_error *error)
{
    const int home = open(".", O_PATH | O_CLOEXEC);
    if (home >= 0 && (!folder || chdir(folder) == 0)) {
        return home;
    }
    dperf_fail(error, "cannot enter %s: %s", folder ? folder : "the working folder", strerror(errno));
    close(home);
    return -1;
}

static int come_back(int home, int status)
{
    const bool is_back = fchdir(home) == 0;
    close(home);
    return is_back ? status : dperf_report_failure(&(dperf_error){"cannot return to the working folder"});
}

static bool shapes_recording(const char *name)
{
    const dperf_option *const tables[] = {dperf_goal_options, dperf_record_options, dperf_plan_options};
    bool does = false;
    for (size_t i = 0; i < DPERF_COUNT(tables); i++) {
        for (const dperf_option *option = tables[i]; option->name; option++) {
            does |= strcmp(option->name, name) == 0;
        }
    }
    return does;
}

static uint64_t key_of(const dperf_arguments *arguments, const dperf_goal *goal)
{
    dperf_bytes text = {0};
    char *const folder = realpath(".", NULL);
    dperf_put_string(&text, folder ? folder : "");
    DPERF_EACH (option, arguments->options) {
        if (shapes_recording(option->name)) {
            dperf_put_string(&text, option->name);
            dperf_put_string(&text, option->value);
        }
    }
    for (char *const *word = arguments->program; *word; word++) {
        dperf_put_string(&text, *word);
    }
    DPERF_EACH (template, goal->templates) {
        dperf_put_string(&text, template->text.items);
    }
    const uint64_t key = dperf_journal_key(&text);
    free(text.items);
    free(folder);
    return key;
}

static int read_form(const dperf_arguments *arguments, dperf_rank_form *form)
{
    const char *const text = dperf_option_value(arguments, "only-ranks");
    while (text && *form < DPERF_RANK_FORMS && strcmp(text, dperf_rank_form_names[*form]) != 0) {
        ++*form;
    }
    return *form < DPERF_RANK_FORMS
               ? DPERF_EXIT_OK
               : dperf_usage_error(arguments, "--only-ranks takes square, cube or power-of-two, not '%s'", text);
}

/* A program that is missing must not come to light only after the others have been recorded. */
static int find_program(const char *name)
{
    char *const path = dperf_find_program(name);
    const int status = path ? DPERF_EXIT_OK : DPERF_EXIT_FAILURE;
    if (!path) {
        dperf_note("%s is no program that can be run", name);
    }
    free(path);
    return status;
}

static int add_entrant(const dperf_arguments *arguments, const dperf_workload_entry *entry, dperf_entrants *entrants,
                       dperf_comparison *comparison)
{
    dperf_compared_program program = {entry->name ? entry->name : dperf_base_name(arguments->program[0]),
                                      entry->weight};
    DPERF_EACH (earlier, comparison->programs) {
        if (strcmp(earlier->name, program.name) == 0) {
            dperf_note("two programs are called %s; give each a name of its own", program.name);
            return DPERF_EXIT_FAILURE;
        }
    }
    dperf_error error;
    const int home = enter(entry->folder, &error);
    if (home < 0) {
        return dperf_report_failure(&error);
    }
    dperf_entrant entrant = {.folder = entry->folder};
    int status = dperf_read_goal(arguments, &entrant.goal);
    status = status == DPERF_EXIT_OK ? read_form(arguments, &program.form) : status;
    status = status == DPERF_EXIT_OK ? find_program(arguments->program[0]) : status;
    entrant.goal.request.replace = true;
    entrant.key = key_of(arguments, &entrant.goal);
    DPERF_PUSH(entrants->of, entrant);
    DPERF_PUSH(comparison->programs, program);
    return come_back(home, status);
}

/* Of two values for an option the last counts, so the entry's own win over those of the command line. */
static int add_from_workload(const dperf_arguments *arguments, const dperf_workload_entry *entry,
                             dperf_entrants *entrants, dperf_comparison *comparison)
{
    dperf_arguments own = {.command = arguments->command, .program = entry->command.items};
    DPERF_EACH (option, arguments->options) {
        DPERF_PUSH(own.options, *option);
    }
    for (size_t i = 0; i < entry->options.count; i += 2) {
        DPERF_PUSH(own.options, {entry->options.items[i], entry->options.items[i + 1]});
    }
    const int status = add_entrant(&own, entry, entrants, comparison);
    free(own.options.items);
    if (status != DPERF_EXIT_OK) {
        dperf_note("%s:%zu: the error above is in the program that starts on this line",
                   dperf_option_value(arguments, "workload"), entry->line);
    }
    return status;
}

int dperf_read_entrants(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison)
{
    const char *const path = dperf_option_value(arguments, "workload");
    if (!path) {
        return add_entrant(arguments, &(dperf_workload_entry){.weight = 1}, entrants, comparison);
    }
    static const char *const of_one_program[] = {"to", "from", "template"};
    for (size_t i = 0; i < DPERF_COUNT(of_one_program); i++) {
        if (dperf_option_value(arguments, of_one_program[i])) {
            return dperf_usage_error(arguments, "with a workload, --%s is a key of each program in its file",
                                     of_one_program[i]);
        }
    }
    dperf_error error;
    int status = dperf_read_workload(path, &entrants->workload, &error) ? DPERF_EXIT_OK : dperf_report_failure(&error);
    DPERF_EACH (entry, entrants->workload) {
        status = status == DPERF_EXIT_OK ? add_from_workload(arguments, entry, entrants, comparison) : status;
    }
    return status;
}

void dperf_entrants_free(dperf_entrants *entrants)
{
    DPERF_EACH (entrant, entrants->of) {
        free(entrant->campaign.counts.items);
        dperf_campaign_free(&entrant->campaign);
        dperf_goal_free(&entrant->goal);
    }
    free(entrants->of.items);
    dperf_workload_free(&entrants->workload);
}

typedef struct {
    dperf_comparison *comparison;
    const dperf_compared_program *program;
    dperf_campaign *campaign;
} recorder;

/* As on the first layout with so many ranks; a smaller run fills the nodes of the program's first. */
static char *nodes_for(const void *context, uint32_t ranks)
{
    const recorder *const self = context;
    const dperf_layout *chosen = NULL;
    DPERF_EACH (layout, self->comparison->layouts) {
        if (layout->program == self->program && (!chosen || (chosen->ranks != ranks && layout->ranks == ranks))) {
            chosen = layout;
        }
    }
    if (!chosen) {
        return NULL;
    }
    dperf_scenario scenario = dperf_layout_scenario(self->comparison, chosen);
    scenario.nodes = chosen->ranks == ranks ? scenario.nodes : 0;
    return dperf_scenario_nodes(&scenario, ranks);
}

static void list_counts(const recorder *self)
{
    for (uint32_t last = 0;;) {
        uint32_t next = UINT32_MAX;
        DPERF_EACH (layout, self->comparison->layouts) {
            next =
                layout->program == self->program && layout->ranks > last && layout->ranks < next ? layout->ranks : next;
        }
        if (next == UINT32_MAX) {
            self->campaign->shares_sources = last > MOST_RECORDED_APART;
            return;
        }
        DPERF_PUSH(self->campaign->counts, next);
        last = next;
    }
}

/* A note beside the trace says how it was reached. Which runs a count is extrapolated from depends on the other counts,
 * so such a trace serves again only among the same. */
static bool reach(const recorder *self, uint32_t ranks, bool *is_from_fewer, dperf_error *error)
{
    static const char on_its_ranks[] = "recorded on its own ranks\n";
    dperf_bytes among = {0};
    dperf_bytes_printf(&among, "extrapolated, for a comparison of these counts:\n");
    DPERF_EACH (count, self->campaign->counts) {
        dperf_bytes_printf(&among, "%u\n", *count);
    }
    char *const trace = dperf_compared_trace(self->program, ranks);
    char *const path = dperf_format("%s/ranks-%u.txt", self->program->recordings, ranks);
    dperf_bytes note = {0};
    const bool is_noted =
        access(trace, R_OK) == 0 && dperf_read_file(path, LARGEST_NOTE, &note, error) && note.count > 0;
    *is_from_fewer = is_noted && strcmp(note.items, among.items) == 0;
    bool has_trace = *is_from_fewer || (is_noted && strcmp(note.items, on_its_ranks) == 0);
    if (!has_trace) {
        dperf_reach how = DPERF_REACHED_BY_RUNNING;
        has_trace = dperf_campaign_reach(self->campaign, ranks, trace, &how, error) == DPERF_EXIT_OK;
        *is_from_fewer = how == DPERF_REACHED_FROM_FEWER_RANKS;
        const char *const text = *is_from_fewer ? among.items : on_its_ranks;
        has_trace = has_trace && dperf_write_file(path, text, strlen(text), error);
    }
    if (!has_trace) {
        unlink(trace);
    }
    free(note.items);
    free(path);
    free(trace);
    free(among.items);
    return has_trace;
}

static int record_program(const recorder *self, const dperf_goal *goal)
{
    dperf_runs *const runs = &self->campaign->runs;
    *runs = (dperf_runs){goal, nodes_for, self};
    dperf_runs_resume(runs, self->program->recordings);
    if (runs->made.count > 0) {
        dperf_note("using the runs of %s that are in %s", self->program->name, self->program->recordings);
    } else if (self->comparison->programs.count > 1) {
        dperf_note("recording %s", self->program->name);
    }
    list_counts(self);
    for (size_t i = 0; i < self->campaign->counts.count && !runs->fatal_status; i++) {
        const uint32_t ranks = self->campaign->counts.items[i];
        dperf_error error;
        bool is_from_fewer = false;
        const bool has_trace = reach(self, ranks, &is_from_fewer, &error);
        DPERF_EACH (layout, self->comparison->layouts) {
            if (layout->program == self->program && layout->ranks == ranks) {
                layout->is_from_fewer_ranks = is_from_fewer;
                layout->unrecorded = has_trace ? NULL : dperf_copy_string(error.message);
            }
        }
    }
    runs->nodes = NULL;
    runs->nodes_context = NULL;
    if (runs->fatal_status) {
        dperf_report_failure(&runs->fatal_error);
    }
    return runs->fatal_status;
}

int dperf_record_entrants(const dperf_arguments *arguments, dperf_entrants *entrants, dperf_comparison *comparison)
{
    /* A trace of one thread predicts any number. */
    setenv("OMP_NUM_THREADS", "1", 1);
    dperf_strings no_inputs = {0};
    DPERF_EACH (option, arguments->options) {
        const bool is_own = strcmp(option->name, "platform") == 0 || strcmp(option->name, "workload") == 0 ||
                            strcmp(option->name, "output") == 0;
        if (is_own) {
            dperf_strings_add(&no_inputs, dperf_base_name(option->value));
        }
    }
    int status = DPERF_EXIT_OK;
    for (size_t i = 0; i < entrants->of.count && status == DPERF_EXIT_OK; i++) {
        dperf_entrant *const entrant = &entrants->of.items[i];
        const recorder self = {comparison, &comparison->programs.items[i], &entrant->campaign};
        dperf_error error;
        const int home = enter(entrant->folder, &error);
        status = home >= 0 && dperf_prepare_recordings(self.program->recordings, entrant->goal.request.program,
                                                       &no_inputs, &error)
                     ? record_program(&self, &entrant->goal)
                     : dperf_report_failure(&error);
        status = home >= 0 ? come_back(home, status) : status;
    }
    dperf_strings_free(&no_inputs);
    return status;
}
