#include "predictor/estimate/estimate.h"

#include "common/cost/blocks.h"
#include "predictor/estimate/world.h"

#include <string.h>

enum {
    MOST_GUESSED_WORDS = 10
};

static const double typical_size = DPERF_TYPICAL_SIZE;
/* About two minutes. */
static const uint64_t most_steps = UINT64_C(4000000000);

static void store_rank(dperf_world *world, dperf_world_rank *rank, const dperf_source_question *question)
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

static bool attempt(const dperf_source_question *question, char *const *words, uint32_t count, uint64_t steps,
                    dperf_source_estimate *estimate, dperf_error *error)
{
    dperf_study *const study = dperf_study_new(question->code, &question->costs, question->answers);
    dperf_world world = {study, .builder = dperf_builder_new(false, error), .words = words, .word_count = count};
    world.builder.run.uses_mpi = uses_mpi(question->code);
    world.builder.run.ranks = study->ranks = world.builder.run.uses_mpi ? question->ranks : 1;
    world.builder.run.mode = DPERF_MODE_MODEL;
    study->formulas = dperf_formulas_new();
    study->most_steps = steps;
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

/* Gives a typical value to each parameter that an estimate asks for. Returns whether there was any. */
static bool suppose_parameters(const dperf_source_estimate *estimate, dperf_answer_list *parameters)
{
    const size_t count = parameters->count;
    DPERF_EACH (parameter, estimate->parameters) {
        char *const option = dperf_format("--param %s=VALUE", parameter->name);
        DPERF_EACH (unresolved, estimate->unresolved) {
            if (strcmp(unresolved->option, option) == 0 && !dperf_answer_for(parameters, parameter->name, 0)) {
                DPERF_PUSH(*parameters, (dperf_answer){dperf_copy_string(parameter->name), .value = typical_size});
            }
        }
        free(option);
    }
    return parameters->count > count;
}

/* Its lines become the estimate's, with the estimate's own figures. */
static void take_formulas(dperf_source_estimate *estimate, dperf_source_estimate *typical)
{
    DPERF_EACH (line, typical->counted) {
        line->tally = (dperf_cost_tally){0};
        line->own_ns = 0;
        DPERF_EACH (own, estimate->counted) {
            if (own->file == line->file && own->line == line->line && own->column == line->column &&
                own->call == line->call) {
                line->tally = own->tally;
                line->own_ns = own->own_ns;
            }
        }
    }
    const dperf_counted_list replaced = estimate->counted;
    estimate->counted = typical->counted;
    typical->counted = replaced;
    estimate->has_typical_formulas = true;
}

/* A loop that is counted once says little about the cost of an iteration, and hides the loops that depend on its index.
 * So where sizes are not known, the formulas come from a walk with typical ones. */
static void improve_formulas(const dperf_source_question *question, char *const *words, uint32_t count,
                             dperf_source_estimate *estimate)
{
    dperf_answers answers = *question->answers;
    dperf_source_question supposed = *question;
    supposed.answers = &answers;
    answers.parameters = (dperf_answer_list){0};
    DPERF_EACH (given, question->answers->parameters) {
        DPERF_PUSH(answers.parameters, (dperf_answer){dperf_copy_string(given->name), .value = given->value});
    }
    for (bool has_more = suppose_parameters(estimate, &answers.parameters); has_more;) {
        dperf_source_estimate typical = {0};
        has_more = attempt(&supposed, words, count, most_steps / 50, &typical, &(dperf_error){""});
        if (has_more) {
            take_formulas(estimate, &typical);
            has_more = suppose_parameters(&typical, &answers.parameters);
        }
        dperf_source_estimate_free(&typical);
    }
    dperf_answers_free(&(dperf_answers){.parameters = answers.parameters});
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
    bool done = attempt(question, words.items, (uint32_t)words.count, most_steps, estimate, error);
    uint32_t count = (uint32_t)words.count;
    /* A program that insists on arguments gets some that are not known, so that its parameters can be named. */
    const dperf_answer_list *const parameters = &question->answers->parameters;
    bool is_good = question->arguments || (done && uses_all(parameters) && has_loops(estimate));
    while (!is_good && words.count < MOST_GUESSED_WORDS) {
        DPERF_PUSH(words, NULL);
        dperf_source_estimate other = {0};
        dperf_error complaint = {""};
        is_good = attempt(question, words.items, (uint32_t)words.count, most_steps / 10, &other, &complaint) &&
                  uses_all(parameters) && has_loops(&other);
        dperf_source_estimate_free(is_good ? estimate : &other);
        *estimate = is_good ? other : *estimate;
        done = done || is_good;
        count = is_good ? (uint32_t)words.count : count;
        *error = strstr(complaint.message, "--param") && !is_good && !done ? complaint : *error;
    }
    if (done) {
        improve_formulas(question, words.items, count, estimate);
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
