#include "runtime/session/plan.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"
#include "common/protocol/plan.h"
#include "instrumenter/safety/solver/saved_verdicts.h"
#include "runtime/session/lowering.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool dperf_analyse(const char *program, const dperf_hints *hints, bool wants_advice, dperf_analysis *analysis,
                   dperf_error *error)
{
    *analysis = (dperf_analysis){0};
    dperf_hints_copy(&analysis->hints, hints);
    char *const path = access(program, F_OK) == 0 ? dperf_copy_string(program) : dperf_find_program(program);
    char *const hidden = path ? dperf_unwrap_libtool(path) : NULL;
    const bool decided =
        path ? dperf_program_load(&analysis->program, hidden ? hidden : path, error) &&
                   dperf_decide_once(&analysis->program, &analysis->hints, wants_advice, &analysis->verdicts, error)
             : dperf_fail(error, "cannot find %s; give the path of a program that dperf-cc built", program);
    free(hidden);
    free(path);
    return decided;
}

void dperf_analysis_free(dperf_analysis *analysis)
{
    dperf_verdicts_free(&analysis->verdicts);
    dperf_hints_free(&analysis->hints);
    dperf_program_free(&analysis->program);
}

static void put_files(dperf_bytes *plan, const dperf_program *program)
{
    dperf_put_unsigned(plan, program->files.count);
    DPERF_EACH (file, program->files) {
        char *const path = file->summary_count ? realpath(file->path, NULL) : NULL;
        dperf_put_string(plan, path);
        free(path);
    }
}

static uint32_t flags_of(const dperf_verdict *verdict, bool holds_shortened)
{
    const uint32_t traits = verdict->loop->traits;
    return (verdict->shortened ? DPERF_PLAN_SHORTEN : 0U) | (verdict->irregular ? DPERF_PLAN_IRREGULAR : 0U) |
           (verdict->varies ? DPERF_PLAN_VARIES : 0U) | (verdict->calls_mathematics ? DPERF_PLAN_MINDS_NANS : 0U) |
           (traits & DPERF_LOOP_HAS_INSIDE ? DPERF_PLAN_HAS_INSIDE : 0U) |
           ((traits & DPERF_LOOP_HAS_INSIDE) && holds_shortened ? DPERF_PLAN_SHORTEN_INSIDE : 0U) |
           (traits & DPERF_LOOP_THREADED ? DPERF_PLAN_THREADED : 0U) |
           (traits & DPERF_LOOP_OF_TEAM ? DPERF_PLAN_OF_TEAM : 0U) |
           (traits & DPERF_LOOP_INDIVISIBLE ? DPERF_PLAN_INDIVISIBLE : 0U);
}

/* Loops that may not be shortened are in the plan too, to be timed. Returns how many may. */
static size_t put_loops(dperf_bytes *plan, const dperf_verdicts *verdicts)
{
    dperf_map parents = {0};
    dperf_map around_shortened = {0};
    size_t count = 0;
    size_t shortened = 0;
    for (uint32_t i = 0; i < verdicts->loops.count; i++) {
        dperf_map_put(&parents, verdicts->loops.items[i].loop->id, i);
        count += verdicts->loops.items[i].loop->refusal == DPERF_REASON_NONE;
        shortened += verdicts->loops.items[i].shortened;
    }
    DPERF_EACH (verdict, verdicts->loops) {
        const uint32_t *outer = verdict->shortened ? dperf_map_find(&parents, verdict->loop->parent) : NULL;
        for (; outer && !dperf_map_find(&around_shortened, *outer);
             outer = dperf_map_find(&parents, verdicts->loops.items[*outer].loop->parent)) {
            dperf_map_put(&around_shortened, *outer, 0);
        }
    }
    dperf_put_unsigned(plan, count);
    for (uint32_t i = 0; i < verdicts->loops.count; i++) {
        const dperf_verdict *const verdict = &verdicts->loops.items[i];
        const dperf_source_loop *const loop = verdict->loop;
        if (loop->refusal == DPERF_REASON_NONE) {
            dperf_put_unsigned(plan, loop->id);
            dperf_put_unsigned(plan, flags_of(verdict, dperf_map_find(&around_shortened, i)));
            dperf_put_string(plan, loop->place.file);
            dperf_put_unsigned(plan, loop->place.line);
            dperf_put_string(plan, verdict->shortened ? "" : verdict->explanation);
        }
    }
    dperf_map_free(&parents);
    dperf_map_free(&around_shortened);
    return shortened;
}

static char *place_of_loop(const dperf_verdicts *verdicts, uint64_t id)
{
    DPERF_EACH (verdict, verdicts->loops) {
        if (verdict->loop->id == id) {
            return dperf_format("%s:%" PRIu32, dperf_base_name(verdict->loop->place.file), verdict->loop->place.line);
        }
    }
    return NULL;
}

/* With `only_counts`, those that end a loop by a hint, to be left to the program. */
static void put_conditions(dperf_bytes *plan, const dperf_verdicts *verdicts, bool only_counts)
{
    size_t count = 0;
    DPERF_EACH (forced, verdicts->forced) {
        count += !only_counts || forced->iterations.count > 0;
    }
    dperf_put_unsigned(plan, count);
    DPERF_EACH (forced, verdicts->forced) {
        if (only_counts && forced->iterations.count == 0) {
            continue;
        }
        dperf_put_unsigned(plan, forced->condition->id);
        dperf_put_unsigned(plan, forced->value);
        dperf_put_unsigned(plan, forced->by_hint);
        dperf_put_unsigned(plan, forced->iterations.count);
        DPERF_EACH (iterations, forced->iterations) {
            dperf_put_unsigned(plan, *iterations);
        }
        char *const place = only_counts ? place_of_loop(verdicts, forced->condition->exits_loop) : NULL;
        dperf_put_string(plan, place);
        free(place);
    }
}

/* Frees the plan. */
static bool save_plan(dperf_bytes *plan, const char *run_folder, dperf_error *error)
{
    char *const path = dperf_format("%s/" DPERF_PLAN_FILE, run_folder);
    const bool written = dperf_write_file(path, plan->items, plan->count, error);
    free(path);
    free(plan->items);
    return written;
}

static bool write_plan(const dperf_record_request *request, const dperf_analysis *analysis, const char *run_folder,
                       dperf_run_info *run, dperf_error *error)
{
    dperf_bytes plan = {0};
    dperf_put_double(&plan, run->epsilon);
    put_files(&plan, &analysis->program);
    if (put_loops(&plan, &analysis->verdicts) == 0) {
        request->note("no loop can be shortened, so the program runs in full; 'dperf loops %s' tells why",
                      analysis->program.files.items[0].path);
    }
    put_conditions(&plan, &analysis->verdicts, false);
    DPERF_EACH (hint, analysis->verdicts.hints) {
        dperf_strings_add(&run->hints, *hint);
    }
    DPERF_EACH (problem, analysis->verdicts.problems) {
        dperf_strings_add(&run->notes, *problem);
    }
    if (analysis->verdicts.unplaced.count > 0) {
        dperf_strings_addf(&run->warnings,
                           "%s. A short loop can then be 30%% off, unless both builds have -falign-loops=64",
                           analysis->verdicts.unplaced.items[0]);
    }
    return save_plan(&plan, run_folder, error);
}

static bool write_allocations(const dperf_verdicts *verdicts, const char *run_folder, dperf_error *error)
{
    dperf_bytes lines = {0};
    DPERF_EACH (line, verdicts->allocating_lines) {
        dperf_put_unsigned(&lines, DPERF_OUTERMOST_CONTEXT + line->context);
        dperf_put_string(&lines, line->place.file);
        dperf_put_unsigned(&lines, line->place.line);
        dperf_put_unsigned(&lines, line->is_inert);
        dperf_put_unsigned(&lines,
                           line->inside == DPERF_NONE ? DPERF_NO_CONTEXT : DPERF_OUTERMOST_CONTEXT + line->inside);
    }
    char *const path = dperf_format("%s/" DPERF_ALLOCATIONS_FILE, run_folder);
    const bool written = lines.count == 0 || dperf_write_file(path, lines.items, lines.count, error);
    free(path);
    free(lines.items);
    return written;
}

bool dperf_plan_run(const dperf_record_request *request, const char *program, const char *run_folder,
                    dperf_run_info *run, bool *may_differ, dperf_error *error)
{
    dperf_analysis analysis;
    const bool planned = dperf_analyse(program, &request->hints, false, &analysis, error) &&
                         write_plan(request, &analysis, run_folder, run, error) &&
                         write_allocations(&analysis.verdicts, run_folder, error) &&
                         (run->mode != DPERF_MODE_MODEL || dperf_prepare_model(&analysis.program, run_folder, error));
    *may_differ = analysis.verdicts.forced.count > 0;
    DPERF_EACH (verdict, analysis.verdicts.loops) {
        *may_differ |= verdict->shortened;
    }
    dperf_analysis_free(&analysis);
    return planned;
}

bool dperf_plan_counting(const dperf_record_request *request, const char *program, const char *run_folder,
                         dperf_error *error)
{
    dperf_analysis analysis;
    bool planned = dperf_analyse(program, &request->hints, false, &analysis, error);
    bool has_counts = false;
    DPERF_EACH (forced, analysis.verdicts.forced) {
        has_counts |= forced->iterations.count > 0;
    }
    if (planned && has_counts) {
        dperf_bytes plan = {0};
        dperf_put_double(&plan, 1); /* any epsilon serves, as no loop is sampled */
        put_files(&plan, &analysis.program);
        dperf_put_unsigned(&plan, 0);
        put_conditions(&plan, &analysis.verdicts, true);
        planned = save_plan(&plan, run_folder, error);
    }
    dperf_analysis_free(&analysis);
    return planned;
}

void dperf_plan_tell_of_skipping(const dperf_record_request *request, const char *run_folder)
{
    char *const skipped = dperf_format("%s/" DPERF_SKIPPED_FILE, run_folder);
    if (access(skipped, F_OK) == 0 && !request->log) {
        request->note(
            "loops were shortened, so the program's own results are wrong, and its checks of them were made to pass");
    }
    free(skipped);
}
