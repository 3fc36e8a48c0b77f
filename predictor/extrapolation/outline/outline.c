#include "predictor/extrapolation/outline/outline.h"

size_t dperf_statement_amounts(const dperf_statement *statement, const dperf_amount **amounts)
{
    const dperf_call_rule *const call = statement->call;
    if (!call) {
        amounts[0] = &statement->rounds;
        return 1;
    }
    amounts[0] = &call->send.bytes;
    amounts[1] = &call->receive.bytes;
    amounts[2] = &call->send_sizes.item;
    amounts[3] = &call->receive_sizes.item;
    return DPERF_AMOUNTS_OF_STATEMENT;
}

void dperf_statement_free(dperf_statement *statement)
{
    const dperf_amount *amounts[DPERF_AMOUNTS_OF_STATEMENT];
    for (size_t i = dperf_statement_amounts(statement, amounts); i-- > 0;) {
        if (amounts[i]->history) {
            dperf_history_free(amounts[i]->history);
            free(amounts[i]->history);
        }
    }
    free(statement->call);
    dperf_statements_free(&statement->body);
}

void dperf_statements_free(dperf_statements *statements)
{
    DPERF_EACH (statement, *statements) {
        dperf_statement_free(statement);
    }
    free(statements->items);
    *statements = (dperf_statements){0};
}

static void visit_all(const dperf_statements *statements, uint32_t depth, dperf_statement_visitor *visit, void *context)
{
    DPERF_EACH (statement, *statements) {
        visit(context, statement, depth);
        visit_all(&statement->body, depth + 1, visit, context);
    }
}

void dperf_outline_visit(const dperf_outline *outline, dperf_statement_visitor *visit, void *context)
{
    visit_all(&outline->body, 0, visit, context);
}

static void aim_statement(void *target, const dperf_statement *statement, uint32_t depth)
{
    (void)depth;
    const dperf_amount *amounts[DPERF_AMOUNTS_OF_STATEMENT];
    for (size_t i = dperf_statement_amounts(statement, amounts); i-- > 0;) {
        if (amounts[i]->history) {
            dperf_history_aim(amounts[i]->history, target);
        }
    }
}

void dperf_outline_aim(const dperf_outline *outline, const dperf_setting *setting)
{
    dperf_history_target target = {.study = outline->study, .setting = setting, .runs = outline->runs};
    dperf_outline_visit(outline, aim_statement, &target);
}

double dperf_loop_progress(const dperf_situation *situation, uint32_t depth)
{
    double progress = 0;
    for (uint32_t level = depth; level-- > 0;) {
        progress = (progress + (double)situation->of[DPERF_VAR_INDEX + level]) /
                   (double)situation->of[DPERF_VAR_ROUNDS + level];
    }
    return progress;
}
