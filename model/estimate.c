#include "model/estimate.h"

#include "model/blocks.h"
#include "model/mpi/world.h"

#include <string.h>

enum {
    MOST_GUESSED_WORDS = 10
};

/* About two minutes. */
static const uint64_t most_steps = UINT64_C(4000000000);

static void store_rank(dperf_world *world, dperf_rank_state *rank, const dperf_source_question *question)
{
    dperf_rank_info *const info = &rank->trace.info;
    info->cpu_model = question->cpu_model ? dperf_copy_string(question->cpu_model) : NULL;
    info->core_flops = question->costs.of[DPERF_CORE_FLOPS];
    info->host_ranks = 1;
    info->complete = true;
    DPERF_PUSH(info->block_table.blocks, (dperf_block){.file = dperf_copy_string(""),
                                                       .shortened = 1,
                                                       .calls = 1,
                                                       .iterations = 1,
                                                       .bytes = rank->walker.memory_bytes,
                                                       .weighed = 1});
    DPERF_PUSH(info->block_table.estimates, (dperf_estimate){0, 1});
    dperf_list_charges(&question->costs, rank->walker.ns, &info->block_table);
    dperf_builder_store_rank(&world->builder, &rank->trace);
}

static bool uses_mpi(const dperf_model_code *code)
{
    return dperf_model_code_find(code, DPERF_MPI_CONSTANT_PREFIX "WORLD") != DPERF_NO_INDEX;
}

static bool attempt(const dperf_source_question *question, char *const *words, uint32_t count,
                    dperf_source_estimate *estimate, dperf_error *error)
{
    dperf_study *const study = dperf_study_new(question->code, &question->costs, question->answers);
    dperf_world world = {study, .builder = dperf_builder_new(false, error), .words = words, .word_count = count};
    world.builder.run.uses_mpi = uses_mpi(question->code);
    world.builder.run.ranks = study->ranks = world.builder.run.uses_mpi ? question->ranks : 1;
    world.builder.run.mode = DPERF_MODE_MODEL;
    study->formulas = dperf_formulas_new();
    study->most_steps = most_steps;
    world.builder.failed = !dperf_world_run(&world, error);
    if (!world.builder.failed) {
        for (uint32_t rank = 0; rank < study->ranks; rank++) {
            store_rank(&world, &world.ranks[rank], question);
        }
        dperf_give_account(study, estimate);
    }
    dperf_world_free(&world);
    estimate->trace = dperf_builder_finish(&world.builder, "the estimate");
    dperf_study_free(study);
    return estimate->trace != NULL;
}

static bool uses_all(const dperf_answer_list *answers)
{
    bool all = true;
    DPERF_EACH (answer, *answers) {
        all = all && answer->was_used;
    }
    return all;
}

static bool has_loops(const dperf_source_estimate *estimate)
{
    bool found = false;
    DPERF_EACH (counted, estimate->counted) {
        found = found || !counted->call;
    }
    return found;
}

bool dperf_estimate_source(const dperf_source_question *question, dperf_source_estimate *estimate, dperf_error *error)
{
    *estimate = (dperf_source_estimate){0};
    const uint32_t main = dperf_model_code_find(question->code, "main");
    if (main == DPERF_NO_INDEX || !question->code->globals.items[main].instruction_count) {
        return dperf_fail(error, "none of the sources has a function main; give all the program's sources");
    }
    static char name[] = "program";
    DPERF_ARRAY(char *) words = {0};
    DPERF_PUSH(words, name);
    for (char *const *word = question->arguments; word && *word; word++) {
        DPERF_PUSH(words, *word);
    }
    bool done = attempt(question, words.items, (uint32_t)words.count, estimate, error);
    /* A program that insists on arguments gets some that are not known, so that its parameters can be named. */
    const dperf_answer_list *const parameters = &question->answers->parameters;
    bool is_good = question->arguments || (done && uses_all(parameters) && has_loops(estimate));
    while (!is_good && words.count < MOST_GUESSED_WORDS) {
        DPERF_PUSH(words, NULL);
        dperf_source_estimate other = {0};
        dperf_error complaint = {""};
        is_good = attempt(question, words.items, (uint32_t)words.count, &other, &complaint) && uses_all(parameters) &&
                  has_loops(&other);
        dperf_source_estimate_free(is_good ? estimate : &other);
        *estimate = is_good ? other : *estimate;
        done = done || is_good;
        *error = strstr(complaint.message, "--param") && !is_good && !done ? complaint : *error;
    }
    free(words.items);
    return done;
}

void dperf_source_estimate_free(dperf_source_estimate *estimate)
{
    if (estimate->trace) {
        dperf_trace_close(estimate->trace);
    }
    DPERF_EACH (counted, estimate->counted) {
        free(counted->count);
        free(counted->seconds);
        free(counted->bytes);
    }
    DPERF_EACH (unresolved, estimate->unresolved) {
        free(unresolved->message);
        free(unresolved->option);
    }
    free(estimate->counted.items);
    free(estimate->unresolved.items);
    dperf_answers_free(&(dperf_answers){.parameters = estimate->parameters});
    *estimate = (dperf_source_estimate){0};
}
