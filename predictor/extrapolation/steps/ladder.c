#include "predictor/extrapolation/steps/ladder.h"

#include <math.h>

/* The recordings that differ from `top` only in being shorter, and it, each value once and the shortest first. */
static size_t list_rungs(const dperf_trace_study *study, size_t which, const dperf_recording *top,
                         const dperf_recording **rungs)
{
    size_t count = 0;
    for (double below = -INFINITY; below < top->setting.values[which]; below = rungs[count++]->setting.values[which]) {
        rungs[count] = top;
        DPERF_EACH (other, study->recordings) {
            const double value = other->setting.values[which];
            if (value > below && value < rungs[count]->setting.values[which] &&
                dperf_differ_only_in(&other->setting, &top->setting, which)) {
                rungs[count] = other;
            }
        }
    }
    return count;
}

static bool try_value(const dperf_trace_study *study, size_t which, dperf_found_ladder *found)
{
    const dperf_recording *rungs[DPERF_MOST_RECORDINGS];
    *found =
        (dperf_found_ladder){{study->design.names.items[which], .target = study->target.values[which]}, .which = which};
    DPERF_EACH (top, study->recordings) {
        const double value = top->setting.values[which];
        const double best = found->longest ? found->longest->setting.values[which] : 0;
        const bool is_better =
            value > best || (value == best && dperf_differ_only_in(&top->setting, &study->target, which));
        if (value < found->ladder.target && is_better && list_rungs(study, which, top, rungs) > 1) {
            found->longest = top;
        }
    }
    dperf_ladder *const ladder = &found->ladder;
    ladder->count = found->longest ? list_rungs(study, which, found->longest, rungs) : 0;
    for (size_t i = 0; i < ladder->count; i++) {
        ladder->values[i] = rungs[i]->setting.values[which];
        ladder->courses[i] = dperf_alloc(1, sizeof(dperf_course));
        *ladder->courses[i] = dperf_course_load(rungs[i]->trace);
    }
    const size_t last = ladder->count - 1;
    return ladder->count > 1 && dperf_goes_on(ladder->courses[last - 1], ladder->courses[last],
                                              ladder->values[last] / ladder->values[last - 1]);
}

bool dperf_find_ladder(const dperf_trace_study *study, dperf_found_ladder *found)
{
    *found = (dperf_found_ladder){0};
    for (size_t which = 1; which < study->design.names.count; which++) {
        if (study->design.varies[which] && try_value(study, which, found)) {
            return true;
        }
        dperf_found_ladder_free(found);
    }
    return false;
}

void dperf_found_ladder_free(dperf_found_ladder *found)
{
    for (size_t i = 0; i < found->ladder.count; i++) {
        dperf_course_free(found->ladder.courses[i]);
        free(found->ladder.courses[i]);
    }
    *found = (dperf_found_ladder){0};
}

void dperf_hold_out_longest(const dperf_found_ladder *found, dperf_extrapolation *result)
{
    dperf_ladder shorter = found->ladder;
    shorter.target = shorter.values[--shorter.count];
    dperf_lengthening lengthening = {0};
    if (shorter.count > 1 && dperf_lengthen(&shorter, 1, &lengthening, &(dperf_error){{0}})) {
        dperf_course course = dperf_course_load(found->longest->trace); /* the ladder's has other sizes by now */
        const dperf_load recorded = dperf_load_of(&course, dperf_whole_course(&course));
        const dperf_load predicted = dperf_script_load(&lengthening.script);
        dperf_course_free(&course);
        result->held_out = dperf_copy_string(found->longest->path);
        result->held_out_call_error = fabs(predicted.calls / recorded.calls - 1);
        result->held_out_byte_error = fabs(predicted.bytes - recorded.bytes) / fmax(1, recorded.bytes);
        result->held_out_compute_error = predicted.ns / fmax(1, recorded.ns) - 1;
        result->has_same_calls = predicted.calls == recorded.calls;
    }
    dperf_lengthening_free(&lengthening);
}

bool dperf_judge_ladder(const dperf_strings *traces, const char *target, double most_typical,
                        dperf_ladder_verdict *verdict, dperf_error *error)
{
    dperf_strings targets = {0};
    dperf_strings_add(&targets, target);
    dperf_trace_study study;
    dperf_found_ladder found = {0};
    dperf_lengthening lengthening = {0};
    const bool is_open = dperf_trace_study_open(&study, traces, &targets, error);
    *verdict = (dperf_ladder_verdict){.is_length = is_open && dperf_find_ladder(&study, &found)};
    if (verdict->is_length && dperf_lengthen(&found.ladder, 1, &lengthening, &(dperf_error){{0}})) {
        const dperf_step_clock *const clock = &lengthening.clock;
        const double ticks = clock->ticks[found.ladder.count - 1];
        verdict->steps = ticks / (clock->is_exact ? clock->pace.level : 1);
        verdict->share = ticks / dperf_ticks_at(clock, found.ladder.target);
        verdict->drift = lengthening.drift;
        verdict->typical = dperf_typical_value(&lengthening, most_typical);
    }
    dperf_lengthening_free(&lengthening);
    dperf_found_ladder_free(&found);
    dperf_trace_study_free(&study);
    dperf_strings_free(&targets);
    return is_open;
}
