#include "predictor/extrapolation/findings.h"

#include <math.h>
#include <string.h>

static const double LEAST_SHARE = 0.01;

typedef struct {
    const dperf_trace_study *study;
    dperf_extrapolation *result;
} lister;

/* Takes the text. */
static void begin(lister *self, dperf_finding_kind kind, char *where, uint32_t depth, double share)
{
    DPERF_PUSH(self->result->findings,
               {.kind = kind, .number = self->result->findings.count, .where = where, .depth = depth, .share = share});
}

/* Takes the formula. */
static void add(lister *self, const char *subject, char *formula)
{
    dperf_finding *const finding = &self->result->findings.items[self->result->findings.count - 1];
    dperf_strings_add(&finding->subjects, subject);
    dperf_strings_add(&finding->formulas, formula);
    free(formula);
}

static void add_formula(lister *self, const char *subject, const dperf_expression *formula)
{
    if (formula) {
        add(self, subject, dperf_expression_text(formula, &self->study->design));
    }
}

static void add_amount(lister *self, const char *subject, const dperf_amount *amount)
{
    add_formula(self, subject, amount->formula);
    if (amount->history) {
        char *const mean = dperf_curve_text(&amount->history->curve, &self->study->design, 1);
        add(self, subject, dperf_format("about %s", mean));
        free(mean);
    }
}

static bool gives(const dperf_expression *formula, int64_t number)
{
    return formula->operation == DPERF_OP_IF ? gives(formula->b, number) || gives(formula->c, number)
                                             : formula->number == number;
}

static void add_partner(lister *self, const char *subject, const dperf_partner_rule *rule)
{
    if (!rule->special || !(rule->rank || gives(rule->special, DPERF_ANY_RANK))) {
        return;
    }
    char *const rank = rule->rank ? dperf_expression_text(rule->rank, &self->study->design) : NULL;
    add(self, subject,
        dperf_format("%s%s%s", rank ? rank : "", gives(rule->special, DPERF_ANY_RANK) ? (rank ? " or any" : "any") : "",
                     gives(rule->special, DPERF_NO_RANK) ? " or none" : ""));
    free(rank);
}

static void list_call(lister *self, const dperf_call_rule *call)
{
    add_partner(self, "to", &call->send.partner);
    add_partner(self, "from", &call->receive.partner);
    add_partner(self, "root", &call->root);
    if (call->send.bytes.formula == NULL || call->send.bytes.formula->uses || call->send.bytes.formula->number) {
        add_amount(self, "bytes", &call->send.bytes);
    }
    add_amount(self, "bytes received", &call->receive.bytes);
    add_amount(self, "blocks sent", &call->send_sizes.item);
    add_amount(self, "blocks received", &call->receive_sizes.item);
    add_formula(self, "members", call->member_count);
    add_partner(self, "member", &call->member);
}

static void list_statement(void *context, const dperf_statement *statement, uint32_t depth)
{
    lister *const self = context;
    begin(self, DPERF_FINDING_CALL,
          statement->call ? dperf_known_site_name(&self->study->catalogue, statement->site)
                          : dperf_format("loop over i%u", depth + 1),
          depth, 0);
    add_formula(self, "if", statement->condition);
    if (statement->call) {
        list_call(self, statement->call);
    } else {
        add_amount(self, "count", &statement->rounds);
    }
}

static void list_blocks(lister *self, const dperf_compute_model *model)
{
    const dperf_design *const design = &self->study->design;
    double *const ns = dperf_alloc(model->blocks.count + 1, sizeof *ns);
    double longest = 0;
    for (size_t i = 0; i < model->blocks.count; i++) {
        const dperf_block_model *const block = &model->blocks.items[i];
        const dperf_curve *const factors[] = {&block->calls, &block->mean_iterations, &block->cost};
        ns[i] = 1;
        for (size_t j = 0; j < DPERF_COUNT(factors); j++) {
            ns[i] *= dperf_curve_at(factors[j], design, &self->study->target);
        }
        longest = fmax(longest, ns[i]);
    }
    for (uint32_t i = 0; i < model->blocks.count; i++) {
        const dperf_block_model *const block = &model->blocks.items[i];
        if (ns[i] > LEAST_SHARE * longest) {
            begin(self, DPERF_FINDING_BLOCK, dperf_known_block_name(&self->study->catalogue, i), 0, 0);
            add(self, "calls", dperf_curve_text(&block->calls, design, 1));
            add(self, "iterations",
                block->iterations.formula ? dperf_expression_text(block->iterations.formula, design)
                                          : dperf_curve_text(&block->mean_iterations, design, 1));
            add(self, "ns each", dperf_curve_text(&block->cost, design, 1));
        }
    }
    free(ns);
}

static void list_gap(lister *self, const dperf_compute_model *model, const dperf_gap *gap, double share)
{
    const dperf_design *const design = &self->study->design;
    begin(self, DPERF_FINDING_COMPUTE, dperf_gap_text(model, gap), 0, share);
    char *const cost = dperf_curve_text(&gap->times.curve, design, 1);
    if (gap->work.formula) {
        char *const work = dperf_expression_text(gap->work.formula, design);
        const bool needs_brackets = gap->work.formula->a && gap->work.formula->operation != DPERF_OP_MULTIPLY &&
                                    !dperf_is_share(gap->work.formula->operation);
        add(self, "ns",
            dperf_format("%s%s%s * (%s)", needs_brackets ? "(" : "", work, needs_brackets ? ")" : "", cost));
        free(work);
        free(cost);
    } else if (gap->work.at_aim > 0) {
        add(self, "ns", dperf_format("iterations * (%s)", cost));
        free(cost);
    } else {
        add(self, "ns", cost);
    }
}

void dperf_list_findings(const dperf_compute_model *model, const double *gap_shares, dperf_extrapolation *result)
{
    lister self = {model->outline->study, result};
    dperf_outline_visit(model->outline, list_statement, &self);
    list_blocks(&self, model);
    for (size_t gap = 0; gap < model->gaps.count; gap++) {
        if (gap_shares[gap] >= LEAST_SHARE) {
            list_gap(&self, model, &model->gaps.items[gap], gap_shares[gap]);
        }
    }
}

void dperf_add_finding(dperf_extrapolation *result, dperf_finding_kind kind, char *where, const char *subject,
                       char *formula)
{
    lister self = {.result = result};
    begin(&self, kind, where, 0, 0);
    add(&self, subject, formula);
}
