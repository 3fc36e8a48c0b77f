/* Mathematical functions. Those that are not measured themselves cost as the nearest that is. */
#include "common/cost/library.h"

#include <math.h>

DPERF_MODEL(real_function)
{
    const dperf_value *const a = &call->arguments[0];
    dperf_value b = call->arguments[row->of_two != NULL];
    b.real = row->detail ? (double)b.integer : b.real;
    dperf_value result = dperf_derived(a, &b);
    result.is_known = a->is_known && b.is_known && call->instruction->type != DPERF_AS_OTHER;
    const double real = !result.is_known ? 0 : row->of_two ? row->of_two(a->real, b.real) : row->of_one(a->real);
    if (call->instruction->type == DPERF_AS_INTEGER) {
        result.integer = fabs(real) < 0x1p63 ? (int64_t)real : 0;
    } else {
        result.real = call->instruction->bits == 32 ? (double)(float)real : real;
    }
    return result;
}

/* The detail has the outcome for which the first of two is taken. */
DPERF_MODEL(extreme)
{
    const dperf_instruction test = {DPERF_DO_COMPARE,     DPERF_AS_INTEGER,   1,
                                    (uint8_t)row->detail, .operand_count = 2, .number = call->instruction->bits};
    const dperf_value condition =
        dperf_compute(NULL, &test, (const dperf_value *[]){call->arguments, call->arguments + 1});
    return dperf_select(&condition, call->arguments, call->arguments + 1);
}

DPERF_MODEL(magnitude)
{
    const dperf_value *const a = call->arguments;
    const dperf_value zero = dperf_known(0);
    dperf_value result = dperf_add_scaled(walker->study->formulas, &zero, a->integer < 0 ? -1 : 1, a);
    result.bent |= result.varies;
    return result;
}

DPERF_MODEL(counts_bits)
{
    const uint32_t width = call->instruction->bits;
    const uint64_t bits = (uint64_t)call->arguments->integer & (UINT64_MAX >> (64 - width));
    dperf_value result = dperf_derived(call->arguments, call->arguments);
    result.is_known = call->arguments->is_known;
    result.integer = row->detail == 'p'   ? __builtin_popcountll(bits)
                     : bits == 0          ? (int)width
                     : row->detail == 't' ? __builtin_ctzll(bits)
                                          : __builtin_clzll(bits) - (int)(64 - width);
    return result;
}

/* As in `new T[n]`, which is taken not to overflow. */
DPERF_MODEL(checked)
{
    const dperf_instruction plain = {(uint8_t)row->detail, DPERF_AS_INTEGER, 64, .operand_count = 2};
    return dperf_make_pair(
        walker,
        dperf_compute(walker->study->formulas, &plain, (const dperf_value *[]){call->arguments, call->arguments + 1}),
        dperf_known(0));
}

DPERF_MODEL(opaque)
{
    return dperf_derived(&call->arguments[0], &call->arguments[call->count > 1]);
}

#define FORMS(name) #name " " #name "[fl] llvm." #name ".*"
#define PRICED(name, count) .kind = DPERF_LIBRARY_PURE, .operation = DPERF_COST_##name, .times = count
#define OF_ONE(name, cost, count) {FORMS(name), real_function, PRICED(cost, count), .of_one = name}
#define OF_TWO(name, cost, count) {FORMS(name), real_function, PRICED(cost, count), .of_two = name}

const dperf_library_function dperf_math_library[] = {
    OF_ONE(sqrt, ROOT, 1),
    OF_ONE(fabs, ADD, 0),
    OF_ONE(floor, ADD, 4),
    OF_ONE(ceil, ADD, 4),
    OF_ONE(trunc, ADD, 4),
    OF_ONE(rint, ADD, 4),
    OF_ONE(round, CALL, 2),
    OF_ONE(exp, EXP, 1),
    OF_ONE(exp2, EXP, 1),
    OF_ONE(expm1, EXP, 2),
    OF_ONE(log, LOG, 1),
    OF_ONE(log2, LOG, 1),
    OF_ONE(log10, LOG, 2),
    OF_ONE(log1p, LOG, 2),
    OF_ONE(sin, SIN, 1),
    OF_ONE(cos, SIN, 1),
    OF_ONE(tan, SIN, 1.5),
    OF_ONE(asin, SIN, 1),
    OF_ONE(acos, SIN, 1),
    OF_ONE(atan, SIN, 1),
    OF_ONE(sinh, EXP, 3),
    OF_ONE(cosh, EXP, 2),
    OF_ONE(tanh, EXP, 3),
    OF_ONE(erf, EXP, 3),
    OF_ONE(erfc, EXP, 3),
    OF_ONE(cbrt, POW, 1),
    OF_ONE(tgamma, POW, 4),
    OF_ONE(lgamma, POW, 2),
    OF_TWO(pow, POW, 1),
    OF_TWO(atan2, SIN, 2),
    OF_TWO(hypot, ROOT_LATENCY, 1),
    OF_TWO(fmod, POW, 1),
    OF_TWO(copysign, ADD, 0),
    {"fmin fminf llvm.minnum.*", real_function, PRICED(CALL, 1), .of_two = fmin},
    {"fmax fmaxf llvm.maxnum.*", real_function, PRICED(CALL, 1), .of_two = fmax},
    {"llvm.powi.*", real_function, PRICED(MULTIPLY, 2), .detail = 1, .of_two = pow},
    {"lround llround lroundf llvm.lround.* llvm.llround.*", real_function, PRICED(CALL, 2), .of_one = round},
    {"lrint llrint nearbyint llvm.lrint.* llvm.nearbyint.*", real_function, PRICED(CALL, 1), .of_one = rint},
    {"llvm.smin.*", extreme, DPERF_LIBRARY_PURE, .detail = DPERF_IF_LESS},
    {"llvm.smax.*", extreme, DPERF_LIBRARY_PURE, .detail = DPERF_IF_GREATER},
    {"llvm.umin.*", extreme, DPERF_LIBRARY_PURE, .detail = DPERF_IF_LESS | DPERF_UNSIGNED},
    {"llvm.umax.*", extreme, DPERF_LIBRARY_PURE, .detail = DPERF_IF_GREATER | DPERF_UNSIGNED},
    {"abs labs llabs llvm.abs.*", magnitude, .kind = DPERF_LIBRARY_PURE},
    {"llvm.ctpop.*", counts_bits, DPERF_LIBRARY_PURE, .detail = 'p'},
    {"llvm.cttz.*", counts_bits, DPERF_LIBRARY_PURE, .detail = 't'},
    {"llvm.ctlz.*", counts_bits, DPERF_LIBRARY_PURE, .detail = 'l'},
    {"llvm.?mul.with.overflow.*", checked, DPERF_LIBRARY_PURE, .detail = DPERF_DO_MULTIPLY},
    {"llvm.?add.with.overflow.*", checked, DPERF_LIBRARY_PURE, .detail = DPERF_DO_ADD},
    {"__mul[sd]c3 ldexp scalbn __isnan __isinf __finite", opaque, PRICED(CALL, 2)},
    {"__div[sd]c3 cabs cabsf", opaque, PRICED(DIVIDE_LATENCY, 2)},
    {"cexp cexpf clog cpow csqrt carg", opaque, PRICED(SIN, 3)},
    {0}};
