#include "predictor/extrapolation/outline/learner.h"

#include "predictor/extrapolation/formulas/cases.h"

enum {
    FIRST_EXAMPLES = 4000,
    MOST_ATTEMPTS = 7,
    COUNTEREXAMPLES = (DPERF_MOST_EXAMPLES - FIRST_EXAMPLES) / MOST_ATTEMPTS,
    EVERY_LEVEL = (1 << DPERF_MOST_LEVELS) - 1,
    RANK_LEVEL = 1 << DPERF_MOST_LEVELS /* stands for the rank, in a set of levels */
};

static const double BRIEF_BITS = 80;
static const double LONG_BITS = 400;
static const double WORST_MISFIT = 0.2;
static const dperf_variables OF_RANK =
    DPERF_VARIABLES(DPERF_VAR_RANK, 1 + DPERF_MOST_AXES) | DPERF_VARIABLE(DPERF_VAR_COMM_RANK);

bool dperf_learner_use_grid(dperf_learner *learner, const dperf_grid *grid)
{
    const dperf_trace_study *const study = learner->study;
    learner->grid = *grid;
    dperf_shape shapes[DPERF_MOST_RECORDINGS + 1];
    bool is_one_shape = dperf_grid_shape(grid, &study->target, &shapes[DPERF_MOST_RECORDINGS]);
    if (!is_one_shape) {
        return false;
    }
    for (size_t run = 0; run < study->recordings.count; run++) {
        const dperf_setting *const setting = &study->recordings.items[run].setting;
        if (!dperf_grid_shape(grid, setting, &shapes[run])) {
            return false;
        }
        is_one_shape &= dperf_shapes_equal(&shapes[run], &shapes[DPERF_MOST_RECORDINGS]);
        learner->situations[run] = dperf_run_situation(setting, &shapes[run]);
    }
    learner->settled = is_one_shape ? DPERF_VARIABLES(DPERF_VAR_EXTENT, DPERF_VAR_OPEN - DPERF_VAR_EXTENT) : 0;
    for (uint32_t i = 0; i < study->design.names.count; i++) {
        learner->settled |= study->design.varies[i] ? 0 : DPERF_VARIABLE(i);
    }
    return true;
}

bool dperf_learner_is_spent(const dperf_learner *learner)
{
    return learner->effort > learner->most_effort;
}

void dperf_learner_note(dperf_learner *learner, uint32_t site, const char *what)
{
    if (!learner->obstacle.what || learner->calls_learnt > learner->obstacle.progress) {
        learner->obstacle = (dperf_obstacle){site, what, learner->calls_learnt};
    }
}

dperf_stretches dperf_whole_runs(const dperf_learner *learner)
{
    dperf_stretches runs = {0};
    for (uint32_t run = 0; run < learner->study->recordings.count; run++) {
        const dperf_recording *const recording = &learner->study->recordings.items[run];
        for (uint32_t rank = 0; dperf_has_run(learner->runs, run) && rank < dperf_setting_ranks(&recording->setting);
             rank++) {
            DPERF_PUSH(runs, {.run = run,
                              .rank = rank,
                              .begin = (uint32_t)recording->rank_starts[rank],
                              .end = (uint32_t)recording->rank_starts[rank + 1]});
        }
    }
    return runs;
}

static dperf_example example_of(const dperf_learner *learner, const dperf_sample *sample)
{
    const dperf_stretch *stretch = sample->stretch;
    dperf_example example = {learner->situations[stretch->run], sample->value, stretch->run};
    int64_t *const of = example.situation.of;
    dperf_situate_rank(&example.situation, stretch->rank);
    if (stretch->begin < stretch->end) {
        const dperf_recorded_step *const step = &dperf_stretch_steps(learner, stretch)[stretch->begin];
        of[DPERF_VAR_COMM_RANK] = step->comm_rank;
        of[DPERF_VAR_COMM_SIZE] = step->comm_size;
        of[DPERF_VAR_SENDER] = step->sender;
        of[DPERF_VAR_OPEN] = step->open_requests;
    }
    of[DPERF_VAR_PEER] = sample->peer;
    of[DPERF_VAR_INDEX + learner->depth] = sample->item;
    of[DPERF_VAR_ROUNDS + learner->depth] = sample->items;
    for (uint32_t level = learner->depth; level-- > 0; stretch = stretch->outer) {
        of[DPERF_VAR_INDEX + level] = stretch->index;
        of[DPERF_VAR_ROUNDS + level] = stretch->rounds;
    }
    return example;
}

static uint64_t key_of(const dperf_learner *learner, const dperf_sample *sample, uint32_t levels)
{
    const dperf_stretch *stretch = sample->stretch;
    uint64_t key = dperf_hash_mix(stretch->run, (uint64_t)(levels & RANK_LEVEL ? stretch->rank : 0) << 32 |
                                                    (levels >> learner->depth & 1 ? sample->item : 0));
    for (uint32_t level = learner->depth; level-- > 0; stretch = stretch->outer) {
        key = levels >> level & 1 ? dperf_hash_mix(key, stretch->index) : key;
    }
    return key;
}

uint64_t dperf_round_key(const dperf_learner *learner, const dperf_sample *sample)
{
    return key_of(learner, sample, EVERY_LEVEL);
}

typedef DPERF_ARRAY(const dperf_sample *) selection;

/* Whether the levels alone decide the value. If so, one sample is kept of those that they do not tell apart. */
static bool narrow(const dperf_learner *learner, selection *kept, uint32_t levels)
{
    selection firsts = {0};
    dperf_map numbers = {0};
    bool decides = true;
    for (size_t i = 0; decides && i < kept->count; i++) {
        const uint32_t number =
            dperf_map_intern(&numbers, key_of(learner, kept->items[i], levels), (uint32_t)firsts.count);
        if (number == firsts.count) {
            DPERF_PUSH(firsts, kept->items[i]);
        }
        decides = firsts.items[number]->value == kept->items[i]->value;
    }
    dperf_map_free(&numbers);
    free(decides ? kept->items : firsts.items);
    *kept = decides ? firsts : *kept;
    return decides;
}

static selection select_all(const dperf_samples *samples)
{
    selection all = {0};
    DPERF_RESERVE(all, samples->count);
    DPERF_EACH (sample, *samples) {
        all.items[all.count++] = sample;
    }
    return all;
}

bool dperf_ranks_agree(const dperf_learner *learner, const dperf_samples *samples)
{
    selection kept = select_all(samples);
    const bool agree = narrow(learner, &kept, EVERY_LEVEL);
    free(kept.items);
    return agree;
}

/* Returns the variables that are seen not to matter. Without them, fewer formulas can fit by chance. */
static dperf_variables drop_idle(const dperf_learner *learner, selection *kept, uint32_t level_count)
{
    dperf_variables idle = 0;
    uint32_t levels = EVERY_LEVEL | RANK_LEVEL;
    for (uint32_t level = 0; level <= level_count; level++) {
        const uint32_t rest = levels & ~(level < level_count ? 1U << level : RANK_LEVEL);
        const size_t before = kept->count;
        if (narrow(learner, kept, rest) && kept->count < before) {
            levels = rest;
            idle |= level < level_count ? DPERF_VARIABLE(DPERF_VAR_INDEX + level) : OF_RANK;
        }
    }
    return idle;
}

static dperf_inquiry inquiry_for(const dperf_learner *learner, const dperf_lesson *lesson, uint32_t level_count)
{
    const dperf_trace_study *const study = learner->study;
    dperf_variables known = lesson->known | DPERF_VARIABLES(DPERF_VAR_EXTENT, 2 * DPERF_MOST_AXES + 1) |
                            DPERF_VARIABLES(DPERF_VAR_INDEX, level_count) |
                            DPERF_VARIABLES(DPERF_VAR_ROUNDS, level_count);
    for (uint32_t i = 0; i < study->design.names.count; i++) {
        known |= study->design.is_whole[i] ? DPERF_VARIABLE(i) : 0;
    }
    /* A count that changes with a parameter can match a value that never changed only by chance: 20, 40 and 60 steps
     * over 9 ranks give 2, 4 and 6, as a tenth of them does. */
    for (uint32_t i = 0; lesson->role == DPERF_ROLE_COUNT && i < study->design.names.count; i++) {
        known &= study->design.varies[i] ? known : ~DPERF_VARIABLE(i);
    }
    known &= lesson->role == DPERF_ROLE_COUNT && !study->design.varies[0]
                 ? ~(DPERF_VARIABLES(DPERF_VAR_EXTENT, DPERF_MOST_AXES) | DPERF_VARIABLE(DPERF_VAR_COMM_SIZE))
                 : known;
    return (dperf_inquiry){.pool = learner->pool,
                           .role = lesson->role,
                           .axis = lesson->axis,
                           .known = known,
                           .settled = learner->settled,
                           .most_searched_bits = learner->is_thorough ? LONG_BITS : BRIEF_BITS,
                           .grid_axes = learner->grid.axes,
                           .totals = study->totals.items,
                           .total_count = study->totals.count};
}

typedef DPERF_ARRAY(dperf_example) example_list;

/* Adds up to `most`, from all over the selection. */
static void add_examples(const dperf_learner *learner, const selection *from, size_t most, example_list *examples)
{
    const size_t count = from->count < most ? from->count : most;
    for (size_t i = 0; i < count; i++) {
        const size_t begin = i * from->count / count;
        const size_t length = (i + 1) * from->count / count - begin;
        DPERF_PUSH(*examples, example_of(learner, from->items[begin + dperf_hash_mix(0, i) % length]));
    }
}

static void list_misses(dperf_learner *learner, const dperf_expression *formula, const dperf_samples *samples,
                        selection *misses)
{
    misses->count = 0;
    DPERF_EACH (sample, *samples) {
        const dperf_example example = example_of(learner, sample);
        if (dperf_expression_value(formula, &example.situation) != sample->value) {
            DPERF_PUSH(*misses, sample);
        }
    }
    learner->effort += 2 * samples->count;
}

dperf_formula dperf_learn(dperf_learner *learner, const dperf_lesson *lesson, const dperf_samples *samples)
{
    size_t same = 1;
    while (same < samples->count && samples->items[same].value == samples->items[0].value) {
        same++;
    }
    if (same == samples->count) {
        return (dperf_formula){dperf_number(learner->pool, samples->items[0].value), 0};
    }
    const uint32_t level_count = learner->depth + (samples->items[0].items > 0);
    dperf_inquiry inquiry = inquiry_for(learner, lesson, level_count);
    selection chosen = select_all(samples);
    inquiry.known &= ~drop_idle(learner, &chosen, level_count);
    learner->effort += 2 * samples->count;
    example_list examples = {0};
    dperf_formula found = {0};
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS && chosen.count > 0 && !dperf_learner_is_spent(learner);
         attempt++) {
        add_examples(learner, &chosen, attempt ? COUNTEREXAMPLES : FIRST_EXAMPLES, &examples);
        found = dperf_search_cases(&inquiry, examples.items, examples.count, lesson->most_bits, &learner->effort);
        if (!found.expression) {
            break;
        }
        list_misses(learner, found.expression, samples, &chosen);
    }
    free(examples.items);
    free(chosen.items);
    return chosen.count == 0 ? found : (dperf_formula){0};
}

dperf_history *dperf_learn_history(const dperf_learner *learner, const dperf_samples *samples)
{
    if (!learner->is_thorough) {
        return NULL;
    }
    dperf_history *const history = dperf_alloc(1, sizeof *history);
    bool is_regular = true;
    DPERF_EACH (sample, *samples) {
        const dperf_example example = example_of(learner, sample);
        const uint32_t width = sample->items ? sample->items : 1;
        dperf_history_add(
            history, example.run, sample->stretch->rank, width,
            (dperf_past_value){(double)sample->value, dperf_loop_progress(&example.situation, learner->depth)});
        const dperf_tracks *const tracks = &history->runs[example.run];
        is_regular &= tracks->items[tracks->count - 1].width == width;
    }
    if (is_regular) {
        dperf_history_aim(history,
                          &(dperf_history_target){learner->study, &learner->study->target, .runs = learner->runs});
    }
    if (!is_regular || history->curve.misfit > WORST_MISFIT) {
        dperf_history_free(history);
        free(history);
        return NULL;
    }
    return history;
}
