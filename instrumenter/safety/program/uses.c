#include "instrumenter/safety/program/uses.h"

#include "instrumenter/safety/program/control.h"

#include <fnmatch.h>

enum {
    LONGEST_ARITHMETIC = 6
};

static bool uses(const dperf_code *code, const dperf_summary_value *user, uint32_t value)
{
    bool found = false;
    for (uint32_t i = 0; i < user->operand_count && !found; i++) {
        found = dperf_summary_operand(code, user, i) == value;
    }
    return found;
}

bool dperf_is_only_loaded(const dperf_code *code, uint32_t value)
{
    DPERF_EACH (user, code->values) {
        if (user->op != DPERF_OP_LOAD && uses(code, user, value)) {
            return false;
        }
    }
    return true;
}

static bool takes_seed(const dperf_program *program, const dperf_code *code, const dperf_summary_value *call)
{
    static const char *const patterns[] = {"srand",
                                           "srandom",
                                           "srand48",
                                           "printf",
                                           "_ZNSt23mersenne_twister_engineI*EC[12]Em",
                                           "_ZNSt23mersenne_twister_engineI*E4seedEm",
                                           "_ZNSt26linear_congruential_engineI*EC[12]Em",
                                           "_ZNSt26linear_congruential_engineI*E4seedEm"};
    const uint32_t callee = dperf_direct_callee(code, call);
    bool found = false;
    for (size_t i = 0; callee != DPERF_NONE && i < DPERF_COUNT(patterns) && !found; i++) {
        found = fnmatch(patterns[i], program->globals.items[callee].symbol->name, 0) == 0;
    }
    return found;
}

static bool leads_to_seeds(const dperf_program *program, const dperf_code *code, uint32_t value, uint32_t steps_left)
{
    for (uint32_t i = 0; i < code->values.count; i++) {
        const dperf_summary_value *const user = &code->values.items[i];
        if (!uses(code, user, value) || (user->op == DPERF_OP_CALL && takes_seed(program, code, user))) {
            continue;
        }
        const bool is_arithmetic = user->op == DPERF_OP_COMPUTE || user->op == DPERF_OP_DIVIDE;
        if (!is_arithmetic || steps_left == 0 || !leads_to_seeds(program, code, i, steps_left - 1)) {
            return false;
        }
    }
    return true;
}

bool dperf_is_only_seed(const dperf_program *program, const dperf_code *code, uint32_t value)
{
    return leads_to_seeds(program, code, value, LONGEST_ARITHMETIC);
}
