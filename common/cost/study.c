/* Setting up and releasing a study and its walkers. */
#include "common/cost/walker.h"

static dperf_value value_of(const dperf_study *study, const dperf_constant *constant)
{
    dperf_value value = {.integer = constant->integer, .object = constant->global};
    value.is_known = value.is_constant = constant->type != DPERF_AS_OTHER;
    value.integer += constant->global ? (int64_t)study->addresses[constant->global - 1] : 0;
    return value;
}

dperf_study *dperf_study_new(const dperf_model_code *code, const dperf_costs *costs, dperf_answers *answers)
{
    dperf_study *const study = dperf_alloc(1, sizeof *study);
    study->code = code;
    study->costs = *costs;
    study->answers = answers;
    study->ranks = 1;
    study->effort = 1;
    study->most_steps = UINT64_MAX;
    study->functions = dperf_find_flow(code);
    study->addresses = dperf_alloc(code->globals.count + 1, sizeof *study->addresses);
    study->addresses[0] = DPERF_FIRST_ADDRESS;
    for (size_t i = 0; i < code->globals.count; i++) {
        study->addresses[i + 1] =
            study->addresses[i] + (code->globals.items[i].size / DPERF_LINE_BYTES + 1) * DPERF_LINE_BYTES;
    }
    study->constants = dperf_alloc(code->constants.count + 1, sizeof *study->constants);
    for (size_t i = 0; i < code->constants.count; i++) {
        study->constants[i] = value_of(study, &code->constants.items[i]);
    }
    DPERF_PUSH(study->findings.nodes, (dperf_node){0});
    return study;
}

void dperf_study_free(dperf_study *study)
{
    for (size_t i = 0; i < DPERF_COUNT(study->levels); i++) {
        free(study->levels[i].tallies.items);
        free(study->levels[i].streams.items);
        free(study->levels[i].typical.items);
    }
    if (study->formulas) {
        dperf_formulas_free(study->formulas);
    }
    dperf_findings_free(&study->findings);
    dperf_flow_free(study->code, study->functions);
    dperf_map_free(&study->chains);
    free(study->chain_list.items);
    free(study->constants);
    free(study->addresses);
    free(study);
}

void dperf_walker_start(dperf_walker *walker, dperf_study *study, uint32_t rank, dperf_error *error)
{
    *walker = (dperf_walker){.study = study, .rank = rank, .weight = 1, .error = error};
}

void dperf_walker_free(dperf_walker *walker)
{
    dperf_memory_free(&walker->memory);
    free(walker->cache.recent.items);
    free(walker->cache.touched.items);
}
