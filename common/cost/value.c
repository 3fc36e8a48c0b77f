#include "common/cost/value.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_STEPS_IN_CYCLE = 16 /* of a remainder, for it to count as running along */
};

dperf_cost_formula dperf_formula_of(dperf_cost_formulas *formulas, const dperf_value *value)
{
    return value->formula || !value->is_known ? value->formula : dperf_formula_number(formulas, (double)value->integer);
}

dperf_value dperf_derived(const dperf_value *a, const dperf_value *b)
{
    const uint8_t varies = a->varies | b->varies;
    return (dperf_value){.origin = !a->is_known && a->origin ? a->origin
                                   : b->is_known             ? 0
                                                             : b->origin,
                         .varies = varies,
                         .irregular = varies,
                         .is_constant = a->is_constant && b->is_constant};
}

void dperf_leave_levels(dperf_value *value, uint32_t level)
{
    const uint8_t kept = (uint8_t)((1U << level) - 1);
    for (uint32_t i = level; value->varies >> i; i++) {
        value->slope[i] = 0;
    }
    value->varies &= kept;
    value->bent &= kept;
    value->irregular &= kept;
}

dperf_value dperf_either(const dperf_value *a, const dperf_value *b)
{
    dperf_value result = a->object || !b->object ? *a : *b;
    if (!a->is_known || !b->is_known || a->integer != b->integer) {
        result.origin = dperf_derived(a, b).origin;
        result.is_known = result.is_constant = false;
        result.formula = 0;
    }
    result.irregular |= (uint8_t)(a->irregular | b->irregular | (a->varies ^ b->varies));
    result.varies = a->varies | b->varies;
    return result;
}

static void set_slope(dperf_value *value, uint32_t level, double slope)
{
    const bool fits = fabs(slope) < INT32_MAX;
    value->slope[level] = fits ? (int32_t)slope : 0;
    value->irregular |= (uint8_t)(!fits << level);
}

/* Whether a formula is worth having: one of the two has one, and the other can be a number in it. */
static bool wants_formula(const dperf_value *a, const dperf_value *b)
{
    return (a->formula || b->formula) && (a->formula || (a->is_known && !a->varies)) &&
           (b->formula || (b->is_known && !b->varies));
}

dperf_value dperf_add_scaled(dperf_cost_formulas *formulas, const dperf_value *a, int64_t factor, const dperf_value *b)
{
    dperf_value sum = dperf_derived(a, b);
    sum.integer = (int64_t)((uint64_t)a->integer + (uint64_t)factor * (uint64_t)b->integer);
    sum.is_known = a->is_known && b->is_known;
    sum.object = factor == 1 && !a->object ? b->object : factor == -1 && b->object ? 0 : a->object;
    sum.roams = a->roams || b->roams;
    sum.irregular = a->irregular | b->irregular;
    sum.bent = a->bent | b->bent;
    EACH_LEVEL (level, a->varies | b->varies) {
        set_slope(&sum, level, a->slope[level] + (double)factor * b->slope[level]);
        if (!sum.slope[level] && !((sum.irregular | sum.bent) >> level & 1)) {
            sum.varies &= (uint8_t)~(1U << level);
        }
    }
    if (formulas && wants_formula(a, b)) {
        sum.formula =
            dperf_formula_add(formulas, dperf_formula_of(formulas, a), (double)factor, dperf_formula_of(formulas, b));
    }
    return sum;
}

static dperf_value multiply(dperf_cost_formulas *formulas, const dperf_value *a, const dperf_value *b)
{
    dperf_value product = dperf_derived(a, b);
    product.integer = (int64_t)((uint64_t)a->integer * (uint64_t)b->integer);
    product.is_known = a->is_known && b->is_known;
    product.irregular = a->irregular | b->irregular | (a->is_known ? 0 : b->varies) | (b->is_known ? 0 : a->varies);
    product.bent = a->bent | b->bent | (a->varies & b->varies);
    EACH_LEVEL (level, product.varies) {
        set_slope(&product, level, a->slope[level] * (double)b->integer + b->slope[level] * (double)a->integer);
    }
    if (formulas && wants_formula(a, b)) {
        product.formula =
            dperf_formula_multiply(formulas, dperf_formula_of(formulas, a), dperf_formula_of(formulas, b));
    }
    return product;
}

static uint64_t without_sign(int64_t integer, uint32_t bits)
{
    return bits >= 64 ? (uint64_t)integer : (uint64_t)integer & ((UINT64_C(1) << bits) - 1);
}

/* Gives a quotient or a remainder its slopes. */
static void divide_slopes(dperf_value *result, const dperf_value *a, const dperf_value *divisor, bool is_remainder)
{
    const double size = (double)divisor->integer;
    if (!divisor->is_known || size <= 0) {
        return;
    }
    result->irregular = a->irregular | divisor->varies;
    result->bent = a->bent;
    EACH_LEVEL (level, a->varies) {
        const double slope = a->slope[level];
        const uint8_t bit = (uint8_t)(1U << level);
        if (is_remainder && ((result->irregular & bit) || fabs(slope) * LEAST_STEPS_IN_CYCLE > size)) {
            result->irregular |= bit;
            set_slope(result, level, ceil(size / 3));
        } else if (a->varies & bit) {
            result->bent |= is_remainder || fmod(slope, size) != 0 ? bit : 0;
            set_slope(result, level, is_remainder ? slope : copysign(ceil(fabs(slope) / size), slope));
        }
    }
}

static dperf_value divide(dperf_cost_formulas *formulas, const dperf_instruction *instruction, const dperf_value *a,
                          const dperf_value *b, bool is_remainder)
{
    dperf_value result = dperf_derived(a, b);
    result.is_known = a->is_known && b->is_known && b->integer != 0;
    if (result.is_known && ((instruction->detail & DPERF_UNSIGNED) || a->integer == INT64_MIN)) {
        const uint64_t above = without_sign(a->integer, instruction->bits);
        const uint64_t below = without_sign(b->integer, instruction->bits);
        result.integer = (int64_t)(is_remainder ? above % below : above / below);
    } else if (result.is_known) {
        result.integer = is_remainder ? a->integer % b->integer : a->integer / b->integer;
    }
    divide_slopes(&result, a, b, is_remainder);
    if (formulas && wants_formula(a, b) && a->integer >= 0) {
        result.formula = dperf_formula_divide(formulas, is_remainder ? "mod" : "floor", dperf_formula_of(formulas, a),
                                              dperf_formula_of(formulas, b));
    }
    return result;
}

static dperf_value shift(dperf_cost_formulas *formulas, const dperf_instruction *instruction, const dperf_value *a,
                         const dperf_value *b)
{
    if (!b->is_known || b->integer < 0 || b->integer > 63) {
        return dperf_derived(a, b);
    }
    dperf_value power = dperf_derived(b, b);
    power.integer = (int64_t)(UINT64_C(1) << b->integer);
    power.is_known = true;
    if (formulas && b->formula && !dperf_formula_has_index(formulas, b->formula) && power.integer > 0) {
        char *const exponent = dperf_formula_text(formulas, b->formula, 6);
        char *const name = dperf_format("pow(2, %s)", exponent);
        power.formula = dperf_formula_symbol(formulas, name, (double)power.integer);
        free(name);
        free(exponent);
    }
    if (instruction->action == DPERF_DO_SHIFT_LEFT) {
        return multiply(formulas, a, &power);
    }
    dperf_value result = divide(formulas, instruction, a, &power, false);
    result.is_known = a->is_known;
    result.integer = instruction->detail & DPERF_UNSIGNED
                         ? (int64_t)(without_sign(a->integer, instruction->bits) >> b->integer)
                         : a->integer >> b->integer;
    return result;
}

static dperf_value combine_bits(const dperf_instruction *instruction, const dperf_value *a, const dperf_value *b)
{
    const uint8_t action = instruction->action;
    const int64_t ones = dperf_fit(-1, instruction->bits);
    dperf_value result = dperf_derived(a, b);
    result.integer = action == DPERF_DO_AND  ? a->integer & b->integer
                     : action == DPERF_DO_OR ? a->integer | b->integer
                                             : a->integer ^ b->integer;
    result.is_known = a->is_known && b->is_known;
    for (int turn = 0; turn < 2; turn++) {
        const dperf_value *const fixed = turn ? a : b;
        const dperf_value *const other = turn ? b : a;
        if (!fixed->is_known) {
            continue;
        }
        result.is_known |=
            action == DPERF_DO_AND ? fixed->integer == 0 : action == DPERF_DO_OR && fixed->integer == ones;
        result.chance = action == DPERF_DO_XOR && other->chance > 0 ? 1 - other->chance : other->chance;
        if (action == DPERF_DO_AND && !fixed->varies && fixed->integer < 0) { /* rounds down, as to align a pointer */
            dperf_value rounded = *other;
            rounded.integer = result.integer;
            rounded.formula = result.integer == other->integer ? other->formula : 0;
            rounded.bent |= rounded.varies;
            return rounded;
        }
        if (action == DPERF_DO_AND && !fixed->varies && fixed->integer < INT32_MAX) {
            const dperf_value cycle = dperf_known(fixed->integer + 1);
            divide_slopes(&result, other, &cycle, true);
        }
    }
    return result;
}

static dperf_value compare(const dperf_instruction *instruction, const dperf_value *a, const dperf_value *b)
{
    dperf_value result = dperf_derived(a, b);
    const uint32_t bits = (uint32_t)instruction->number;
    uint8_t outcome = DPERF_IF_EQUAL;
    if (instruction->action == DPERF_DO_REAL_COMPARE) {
        outcome = a->real < b->real ? DPERF_IF_LESS : a->real > b->real ? DPERF_IF_GREATER : outcome;
    } else if (a->integer != b->integer) {
        const bool is_less = instruction->detail & DPERF_UNSIGNED
                                 ? without_sign(a->integer, bits) < without_sign(b->integer, bits)
                                 : a->integer < b->integer;
        outcome = is_less ? DPERF_IF_LESS : DPERF_IF_GREATER;
    }
    result.integer = (instruction->detail & outcome) != 0;
    result.is_known = a->is_known && b->is_known;
    return result;
}

dperf_value dperf_select(const dperf_value *condition, const dperf_value *if_true, const dperf_value *if_false)
{
    dperf_value result =
        condition->is_known ? *(condition->integer ? if_true : if_false) : dperf_either(if_true, if_false);
    if (condition->is_known) {
        result.bent |= condition->varies;
    } else if (!result.is_known) {
        result.irregular |= condition->varies;
        result.origin = condition->origin;
        result.chance = condition->chance;
    }
    result.varies |= result.bent | result.irregular;
    result.is_constant = result.is_constant && condition->is_constant;
    return result;
}

static dperf_value compute_real(const dperf_instruction *instruction, const dperf_value *a, const dperf_value *b)
{
    dperf_value result = dperf_derived(a, b);
    result.is_known = a->is_known && b->is_known;
    if (!result.is_known) {
        return result;
    }
    switch (instruction->action) {
    case DPERF_DO_REAL_ADD:
        result.real = a->real + b->real;
        break;
    case DPERF_DO_REAL_SUBTRACT:
        result.real = a->real - b->real;
        break;
    case DPERF_DO_REAL_MULTIPLY:
        result.real = a->real * b->real;
        break;
    case DPERF_DO_REAL_DIVIDE:
        result.real = a->real / b->real;
        break;
    case DPERF_DO_REAL_NEGATE:
        result.real = -a->real;
        break;
    case DPERF_DO_TO_REAL:
        result.real =
            instruction->detail ? (double)without_sign(a->integer, (uint32_t)instruction->number) : (double)a->integer;
        result.formula = a->formula;
        break;
    case DPERF_DO_TO_INTEGER:
        result.is_known = fabs(a->real) < 0x1p63;
        result.integer = result.is_known ? (int64_t)a->real : 0;
        result.formula = (double)result.integer == a->real ? a->formula : 0;
        return result;
    default:
        result.real = a->real;
        result.formula = a->formula;
    }
    result.real = instruction->bits == 32 ? (double)(float)result.real : result.real;
    return result;
}

static dperf_value compute_integer(dperf_cost_formulas *formulas, const dperf_instruction *instruction,
                                   const dperf_value *a, const dperf_value *b)
{
    switch (instruction->action) {
    case DPERF_DO_ADD:
    case DPERF_DO_SUBTRACT:
        return dperf_add_scaled(formulas, a, instruction->action == DPERF_DO_ADD ? 1 : -1, b);
    case DPERF_DO_MULTIPLY:
        return multiply(formulas, a, b);
    case DPERF_DO_DIVIDE:
    case DPERF_DO_REMAINDER:
        return divide(formulas, instruction, a, b, instruction->action == DPERF_DO_REMAINDER);
    case DPERF_DO_SHIFT_LEFT:
    case DPERF_DO_SHIFT_RIGHT:
        return shift(formulas, instruction, a, b);
    case DPERF_DO_RESIZE: {
        dperf_value result = *a;
        result.integer = instruction->detail        ? (int64_t)without_sign(a->integer, (uint32_t)instruction->number)
                         : instruction->number == 1 ? -a->integer
                                                    : a->integer;
        return result;
    }
    default:
        return combine_bits(instruction, a, b);
    }
}

dperf_value dperf_compute(dperf_cost_formulas *formulas, const dperf_instruction *instruction,
                          const dperf_value *const *operands)
{
    const dperf_value *const a = operands[0];
    const dperf_value *const b = operands[instruction->operand_count > 1];
    if (instruction->type == DPERF_AS_OTHER) {
        return dperf_derived(a, b);
    }
    if (instruction->action == DPERF_DO_COMPARE || instruction->action == DPERF_DO_REAL_COMPARE) {
        return compare(instruction, a, b);
    }
    if (instruction->action == DPERF_DO_SELECT) {
        return dperf_select(a, b, operands[2]);
    }
    if (instruction->action >= DPERF_DO_REAL_ADD) {
        return compute_real(instruction, a, b);
    }
    dperf_value result = compute_integer(formulas, instruction, a, b);
    const int64_t fitted = dperf_fit(result.integer, instruction->bits);
    result.formula = fitted == result.integer ? result.formula : 0;
    result.integer = fitted;
    return result;
}
