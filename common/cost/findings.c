#include "common/base/paths.h"
#include "common/cost/walker.h"

#include <string.h>

static void free_list(dperf_answer_list *list)
{
    DPERF_EACH (answer, *list) {
        free(answer->name);
    }
    free(list->items);
    *list = (dperf_answer_list){0};
}

void dperf_answers_free(dperf_answers *answers)
{
    free_list(&answers->parameters);
    free_list(&answers->iterations);
    free_list(&answers->functions);
}

const dperf_answer *dperf_answer_for(dperf_answer_list *list, const char *name, uint32_t line)
{
    const dperf_answer *found = NULL;
    DPERF_EACH (answer, *list) {
        if (answer->line != line) {
            continue;
        }
        const size_t length = strlen(name);
        const size_t tail = strlen(answer->name);
        if (tail <= length && strcmp(name + length - tail, answer->name) == 0 &&
            (tail == length || name[length - tail - 1] == '/')) {
            answer->was_used = true;
            found = answer;
        }
    }
    return found;
}

void dperf_findings_free(dperf_cost_findings *findings)
{
    free(findings->nodes.items);
    free(findings->doubts.items);
    dperf_map_free(&findings->node_by_key);
    dperf_map_free(&findings->doubt_by_key);
    free_list(&findings->parameters);
    *findings = (dperf_cost_findings){0};
}

void dperf_note_doubt(dperf_walker *walker, dperf_doubt_kind kind, uint32_t place, uint32_t origin, const char *name)
{
    dperf_cost_findings *const findings = &walker->study->findings;
    const uint32_t node = walker->loop ? walker->loop->node : 0;
    const uint32_t fresh = (uint32_t)findings->doubts.count;
    const uint64_t key = dperf_hash_mix(dperf_hash_mix(place, node), kind);
    if (dperf_map_intern(&findings->doubt_by_key, key, fresh) == fresh) {
        DPERF_PUSH(findings->doubts, (dperf_doubt){kind, place, origin, node, name});
    }
}

uint32_t dperf_node_at(dperf_walker *walker, uint64_t key, uint32_t place, bool *is_new)
{
    dperf_cost_findings *const findings = &walker->study->findings;
    const uint32_t parent = walker->loop ? walker->loop->node : 0;
    const uint32_t fresh = (uint32_t)findings->nodes.count;
    const uint32_t node = dperf_map_intern(&findings->node_by_key, dperf_hash_mix(key, parent), fresh);
    if (node == fresh) {
        DPERF_PUSH(findings->nodes, (dperf_node){.rank = UINT32_MAX});
    }
    *is_new = walker->rank < findings->nodes.items[node].rank;
    if (*is_new) {
        findings->nodes.items[node] = (dperf_node){parent, place, walker->rank, .lanes = 1};
    }
    return node;
}

dperf_cost_formula dperf_sum_over_loops(const dperf_walker *walker, dperf_cost_formula formula)
{
    for (const dperf_loop_run *run = walker->loop; run && formula; run = run->outer) {
        formula = dperf_formula_sum(walker->study->formulas, formula, run->depth, run->formula);
    }
    return formula;
}

void dperf_tally_add(dperf_cost_tally *sum, const dperf_cost_tally *part, double weight)
{
    sum->entries += weight * part->entries;
    sum->iterations += weight * part->iterations;
    sum->ns += weight * part->ns;
    sum->flops += weight * part->flops;
    sum->loads += weight * part->loads;
    sum->stores += weight * part->stores;
    sum->bytes += weight * part->bytes;
}

void dperf_note_parameter(dperf_cost_findings *findings, const char *name, double value, bool is_read)
{
    DPERF_EACH (parameter, findings->parameters) {
        if (strcmp(parameter->name, name) == 0) {
            parameter->value = value;
            return;
        }
    }
    DPERF_PUSH(findings->parameters, (dperf_answer){dperf_copy_string(name), 0, value, is_read});
}

dperf_cause dperf_cause_of(const dperf_model_code *code, uint32_t origin)
{
    if (!origin) {
        return (dperf_cause){dperf_copy_string("the program's data"), NULL};
    }
    const dperf_instruction *const source = &code->instructions.items[origin - 1];
    const dperf_cost_place *const place = &code->places.items[source->place];
    const char *const file = dperf_base_name(code->bytes.items + place->file);
    if (source->action == DPERF_DO_NAME) {
        const char *const name = code->bytes.items + source->number;
        return (dperf_cause){dperf_format("%s, which is read at %s:%u", name, file, place->line),
                             dperf_format("--param %s=VALUE", name)};
    }
    const uint32_t callee = code->operands.items[source->first_operand];
    const uint32_t global =
        callee & DPERF_CONSTANT_BIT ? code->constants.items[callee & ~DPERF_CONSTANT_BIT].global : 0;
    return (dperf_cause){dperf_format("what %s gives at %s:%u",
                                      global ? code->bytes.items + code->globals.items[global - 1].name : "a call",
                                      file, place->line),
                         NULL};
}

void dperf_cause_free(dperf_cause *cause)
{
    free(cause->text);
    free(cause->option);
}
