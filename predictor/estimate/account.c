/* Turns what a walk found into the user's terms: a line for each loop and call, and one for each thing not resolved. */
#include "common/base/paths.h"
#include "common/cost/walker.h"
#include "predictor/estimate/estimate.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    TIME_DIGITS = 3,
    COUNT_DIGITS = 10
};

static const double least_term_share = 0.002;
static const double minor_share = 0.1; /* of the time, in a loop that may end early */
/* How many iterations the interval allows a loop of which nothing is known, and how few one that may leave early. */
static const double unknown_iterations = 1000;
/* The same for work that may or may not be done, or is not seen. */
static const double conflict_factor = 5;
static const double unseen_work_factor = 2;

/* A node with all that is under it. */
typedef struct {
    dperf_cost_tally tally;
    dperf_cost_formula count;
    dperf_cost_formula seconds;
    dperf_cost_formula bytes;
    bool is_exact;
    uint32_t depth;
    uint32_t first_child; /* or 0, like the next */
    uint32_t sibling;
} sum;

/* A formula holds where every branch goes as it did the first time. Otherwise it is scaled to what was counted. */
static dperf_cost_formula fitted(dperf_cost_formulas *formulas, dperf_cost_formula formula, double counted,
                                 bool *is_exact)
{
    const double value = formula ? dperf_formula_value(formulas, formula) : 0;
    *is_exact = formula && fabs(value - counted) <= 1e-9 * counted;
    return *is_exact   ? formula
           : value > 0 ? dperf_formula_add(formulas, dperf_formula_number(formulas, 0), counted / value, formula)
                       : dperf_formula_number(formulas, counted);
}

/* As a plain number where the formula would grow too large. */
static dperf_cost_formula plus(dperf_cost_formulas *formulas, dperf_cost_formula a, dperf_cost_formula b)
{
    const dperf_cost_formula both = dperf_formula_add(formulas, a, 1, b);
    return both ? both
                : dperf_formula_number(formulas, dperf_formula_value(formulas, a) + dperf_formula_value(formulas, b));
}

static sum *sum_nodes(const dperf_study *study)
{
    dperf_cost_formulas *const formulas = study->formulas;
    const dperf_node *const nodes = study->findings.nodes.items;
    const size_t count = study->findings.nodes.count;
    sum *const sums = dperf_alloc(count, sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        const dperf_cost_tally *const tally = &nodes[i].tally;
        bool ignored;
        sums[i].tally = *tally;
        sums[i].depth = i ? sums[nodes[i].parent].depth + 1 : 0;
        sums[i].count = fitted(formulas, nodes[i].count, tally->iterations, &sums[i].is_exact);
        sums[i].seconds = fitted(formulas, sums[i].count, tally->ns * 1e-9, &ignored);
        sums[i].bytes = fitted(formulas, nodes[i].bytes ? nodes[i].bytes : sums[i].count, tally->bytes, &ignored);
    }
    for (size_t i = count; i-- > 1;) {
        sum *const parent = &sums[nodes[i].parent];
        sums[i].sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
        if (!nodes[i].call && nodes[i].rank == nodes[nodes[i].parent].rank) {
            dperf_cost_tally inside = sums[i].tally;
            inside.entries = inside.iterations = 0;
            dperf_tally_add(&parent->tally, &inside, 1);
            parent->seconds = plus(formulas, parent->seconds, sums[i].seconds);
        }
    }
    return sums;
}

/* Each node is followed by those under it. Gives 0 after the last. */
static uint32_t next_node(const sum *sums, const dperf_node *nodes, uint32_t index)
{
    if (sums[index].first_child) {
        return sums[index].first_child;
    }
    while (index && !sums[index].sibling) {
        index = nodes[index].parent;
    }
    return sums[index].sibling;
}

static bool is_under_its_like(const dperf_node *nodes, uint32_t index)
{
    uint32_t above = nodes[index].parent;
    while (above && nodes[above].place != nodes[index].place) {
        above = nodes[above].parent;
    }
    return above != 0;
}

/* The nodes of one place in the source become one line. */
static void list_counted(const dperf_study *study, const sum *sums, dperf_source_estimate *estimate)
{
    dperf_cost_formulas *const formulas = study->formulas;
    const dperf_node *const nodes = study->findings.nodes.items;
    DPERF_ARRAY(sum) lines = {0};
    dperf_map by_place = {0};
    for (uint32_t i = next_node(sums, nodes, 0); i; i = next_node(sums, nodes, i)) {
        const dperf_cost_place *const place = &study->code->places.items[nodes[i].place];
        if (nodes[i].tally.entries <= 0) {
            continue;
        }
        const uint32_t index = dperf_map_intern(&by_place, dperf_hash_mix(nodes[i].place, (uintptr_t)nodes[i].call),
                                                (uint32_t)lines.count);
        if (index == lines.count) {
            DPERF_PUSH(lines, sums[i]);
            DPERF_PUSH(estimate->counted,
                       (dperf_counted){study->code->bytes.items + place->file, place->line, place->column,
                                       nodes[i].call, sums[i].depth - 1, nodes[i].rank, .own_ns = nodes[i].tally.ns,
                                       .bound = dperf_operation_names[nodes[i].bound], .lanes = nodes[i].lanes});
        } else if (nodes[i].rank == estimate->counted.items[index].rank) {
            sum *const line = &lines.items[index];
            const bool is_counted = is_under_its_like(nodes, i);
            dperf_tally_add(&line->tally,
                            is_counted ? &(dperf_cost_tally){.entries = sums[i].tally.entries,
                                                             .iterations = sums[i].tally.iterations}
                                       : &sums[i].tally,
                            1);
            line->count = plus(formulas, line->count, sums[i].count);
            line->bytes = plus(formulas, line->bytes, sums[i].bytes);
            line->seconds = is_counted ? line->seconds : plus(formulas, line->seconds, sums[i].seconds);
            line->is_exact = line->is_exact && sums[i].is_exact;
            estimate->counted.items[index].own_ns += nodes[i].tally.ns;
        }
    }
    for (size_t i = 0; i < lines.count; i++) {
        dperf_counted *const counted = &estimate->counted.items[i];
        const sum *const line = &lines.items[i];
        const int digits = line->is_exact ? COUNT_DIGITS : TIME_DIGITS + 1;
        counted->tally = line->tally;
        counted->is_exact = line->is_exact;
        counted->count = dperf_formula_text(formulas, line->count, digits);
        *(counted->call ? &counted->bytes : &counted->seconds) =
            counted->call ? dperf_formula_text(formulas, line->bytes, digits)
                          : dperf_formula_text(formulas, dperf_formula_prune(formulas, line->seconds, least_term_share),
                                               TIME_DIGITS);
    }
    free(lines.items);
    dperf_map_free(&by_place);
}

/* Where the value has a name, that is the better option. */
static const struct {
    const char *kind;
    const char *subject;
    const char *assumption;
    const char *option; /* before and after the place */
    const char *ending;
} doubts[DPERF_DOUBT_COUNT] = {
    [DPERF_DOUBT_ITERATIONS] = {"iterations", "how often this loop runs", "it is counted once", "--hint 'iterations ",
                                " N'"},
    [DPERF_DOUBT_EARLY_EXIT] = {"iterations", "when this loop ends", "it is taken to reach its bound",
                                "--hint 'iterations ", " N'"},
    [DPERF_DOUBT_BRANCH] = {"branch", "this branch", "each side is taken half of the time", "--taken ", "=SHARE"},
    [DPERF_DOUBT_HEAVY_BRANCH] = {"branch", "this branch around loops", "each side is taken half of the time",
                                  "--taken ", "=SHARE"},
    [DPERF_DOUBT_CHOSEN_BRANCH] = {"branch", "this branch around messages or loops",
                                   "the side with more work is always taken", "--hint 'assume ", " true|false'"},
    [DPERF_DOUBT_FUNCTION] = {"function", NULL, "it is taken to cost nothing", NULL, NULL},
    [DPERF_DOUBT_RECURSION] = {"function", NULL, "only its first calls are counted", NULL, NULL},
    [DPERF_DOUBT_SIZE] = {"size", "the size here", "it is taken as 0", NULL, NULL},
    [DPERF_DOUBT_ADDRESS] = {"size", "which memory this loop touches", "it is taken to be in the cache", NULL, NULL}};

static dperf_unresolved describe_conflict(const char *file, uint32_t line)
{
    return (dperf_unresolved){
        "size",
        file,
        line,
        .is_minor = true,
        .option = dperf_copy_string("--mode model"),
        .message =
            dperf_format("%s:%u: this loop steps by whole pages, so its lines evict each other from the caches and it "
                         "may take several times longer; `dperf predict` with the option --mode model times it",
                         file, line)};
}

static dperf_unresolved describe(const dperf_model_code *code, const dperf_doubt *doubt)
{
    const dperf_cost_place *const place = &code->places.items[doubt->place];
    if (doubt->kind == DPERF_DOUBT_CONFLICT) {
        return describe_conflict(code->bytes.items + place->file, place->line);
    }
    dperf_unresolved result = {doubts[doubt->kind].kind, code->bytes.items + place->file, place->line,
                               .is_minor = doubt->kind == DPERF_DOUBT_BRANCH || doubt->kind == DPERF_DOUBT_ADDRESS ||
                                           doubt->kind == DPERF_DOUBT_EARLY_EXIT};
    dperf_cause cause = dperf_cause_of(code, doubt->origin);
    const bool is_function = doubt->kind == DPERF_DOUBT_FUNCTION;
    const bool needs_run = doubt->kind == DPERF_DOUBT_RECURSION || doubt->kind == DPERF_DOUBT_ADDRESS;
    result.option = is_function    ? dperf_format("--cost '%s=TIME'", doubt->name)
                    : cause.option ? dperf_copy_string(cause.option)
                    : doubts[doubt->kind].option
                        ? dperf_format("%s%s:%u%s", doubts[doubt->kind].option, dperf_base_name(result.file),
                                       result.line, doubts[doubt->kind].ending)
                        : dperf_copy_string(needs_run ? "--mode model" : "--param VARIABLE=VALUE");
    char *const fact = is_function ? dperf_format("%s has no source", doubt->name)
                       : doubt->kind == DPERF_DOUBT_RECURSION
                           ? dperf_format("the recursion of %s depends on data or is too long to follow", doubt->name)
                           : dperf_format("%s depends on %s", doubts[doubt->kind].subject, cause.text);
    result.message =
        dperf_format("%s:%u: %s, so %s; give %s%s", result.file, result.line, fact, doubts[doubt->kind].assumption,
                     is_function ? "its source or "
                     : needs_run ? "`dperf predict` the option "
                                 : "",
                     result.option);
    free(fact);
    dperf_cause_free(&cause);
    return result;
}

static void list_unresolved(const dperf_study *study, const sum *sums, dperf_source_estimate *estimate)
{
    dperf_map seen = {0};
    double less = 0;
    double more = 0;
    const double total = fmax(1, sums[0].tally.ns);
    DPERF_EACH (doubt, study->findings.doubts) {
        const dperf_cost_tally *const tally = &sums[doubt->node].tally;
        const double share = fmin(1, tally->ns / total);
        if (doubt->node && tally->entries <= 0) {
            continue;
        }
        if (doubt->kind == DPERF_DOUBT_ITERATIONS || doubt->kind == DPERF_DOUBT_RECURSION) {
            more += share * unknown_iterations;
        } else if (doubt->kind == DPERF_DOUBT_EARLY_EXIT) {
            less = fmax(less, share * (1 - tally->entries / fmax(tally->entries, tally->iterations)));
        } else if (doubt->kind == DPERF_DOUBT_CONFLICT) {
            more = fmax(more, share * (conflict_factor - 1));
        } else if (doubt->kind != DPERF_DOUBT_BRANCH) {
            more = fmax(more, share * (unseen_work_factor - 1));
            less = fmax(less, doubt->kind == DPERF_DOUBT_HEAVY_BRANCH || doubt->kind == DPERF_DOUBT_CHOSEN_BRANCH
                                  ? share * (1 - 1 / unseen_work_factor)
                                  : 0);
        }
        const uint64_t key = doubt->kind == DPERF_DOUBT_FUNCTION
                                 ? dperf_hash_string(doubt->name)
                                 : dperf_hash_mix(dperf_hash_mix(study->code->places.items[doubt->place].file,
                                                                 study->code->places.items[doubt->place].line),
                                                  doubt->kind);
        const uint32_t index = dperf_map_intern(&seen, key, (uint32_t)estimate->unresolved.count);
        if (index == estimate->unresolved.count) {
            DPERF_PUSH(estimate->unresolved, describe(study->code, doubt));
        }
        estimate->unresolved.items[index].is_minor &= doubt->kind != DPERF_DOUBT_EARLY_EXIT || share < minor_share;
    }
    estimate->low_factor = 1 - less;
    estimate->high_factor = 1 + more;
    dperf_map_free(&seen);
}

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool mentions(const char *formula, const char *name)
{
    for (const char *at = formula; at && (at = strstr(at, name)); at++) {
        if ((at == formula || !is_of_name(at[-1])) && !is_of_name(at[strlen(name)])) {
            return true;
        }
    }
    return false;
}

void dperf_give_account(dperf_study *study, dperf_source_estimate *estimate)
{
    sum *const sums = sum_nodes(study);
    list_counted(study, sums, estimate);
    list_unresolved(study, sums, estimate);
    estimate->total = sums[0].tally;
    DPERF_EACH (parameter, study->findings.parameters) {
        bool is_used = parameter->was_used;
        DPERF_EACH (counted, estimate->counted) {
            is_used = is_used || mentions(counted->count, parameter->name) || mentions(counted->bytes, parameter->name);
        }
        if (is_used) {
            DPERF_PUSH(estimate->parameters,
                       (dperf_answer){dperf_copy_string(parameter->name), .value = parameter->value});
        }
    }
    free(sums);
}
