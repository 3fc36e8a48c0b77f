#include "cli/scale_arguments.h"

#include "common/base/bytes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define RANKS "ranks"

enum {
    LONGEST_FORMULA = 200 /* which also bounds its nesting */
};

/* Whatever cannot be read has the value NAN. */
typedef struct {
    const char *at;
    double ranks;
} reader;

static bool take(reader *self, const char *token)
{
    self->at += strspn(self->at, " ");
    const bool is_next = strncmp(self->at, token, strlen(token)) == 0;
    self->at += is_next ? strlen(token) : 0;
    return is_next;
}

static double read_sum(reader *self);

static double read_operand(reader *self)
{
    static const struct {
        const char *opening;
        double (*apply)(double);
    } functions[] = {{"(", NULL},     {"sqrt(", sqrt},   {"cbrt(", cbrt},
                     {"log2(", log2}, {"floor(", floor}, {"ceil(", ceil}};
    for (size_t i = 0; i < DPERF_COUNT(functions); i++) {
        if (take(self, functions[i].opening)) {
            const double inside = read_sum(self);
            return !take(self, ")") ? NAN : functions[i].apply ? functions[i].apply(inside) : inside;
        }
    }
    if (take(self, RANKS)) {
        return self->ranks;
    }
    char *end = NULL;
    const double number = isdigit((unsigned char)*self->at) || *self->at == '.' ? strtod(self->at, &end) : NAN;
    self->at = end ? end : self->at;
    return number;
}

static double read_power(reader *self)
{
    if (take(self, "-")) {
        return -read_power(self);
    }
    const double base = read_operand(self);
    const double exponent = take(self, "^") ? read_power(self) : 1;
    return isnan(base + exponent) ? NAN : pow(base, exponent);
}

static double read_product(reader *self)
{
    for (double product = read_power(self);;) {
        if (take(self, "*")) {
            product *= read_power(self);
        } else if (take(self, "/")) {
            product /= read_power(self);
        } else {
            return product;
        }
    }
}

static double read_sum(reader *self)
{
    for (double sum = read_product(self);;) {
        if (take(self, "+")) {
            sum += read_product(self);
        } else if (take(self, "-")) {
            sum -= read_product(self);
        } else {
            return sum;
        }
    }
}

/* Adds the value of the formula between `open` and `close` to the word. */
static bool fill_formula(const char *open, const char *close, uint32_t ranks, dperf_bytes *word,
                         dperf_filled_command *filled, dperf_error *error)
{
    reader self = {open + 1, ranks};
    const double value = close - open <= LONGEST_FORMULA ? rint(read_sum(&self)) : NAN;
    if (!take(&self, "}") || !(fabs(value) < 1e15)) {
        return dperf_fail(error,
                          "%.*s gives no number for %u ranks; a formula has up to %d characters of " RANKS
                          ", numbers, + - * / ^ ( ), sqrt, cbrt, log2, floor and ceil",
                          (int)(close - open + 1), open, ranks, LONGEST_FORMULA);
    }
    dperf_bytes_printf(word, "%.0f", value + 0.0);
    dperf_strings_addf(&filled->parameters, "formula%zu=%.0f", filled->parameters.count + 1, value + 0.0);
    return true;
}

bool dperf_fill_command(char *const *command, uint32_t ranks, dperf_filled_command *filled, dperf_error *error)
{
    *filled = (dperf_filled_command){0};
    bool is_valid = true;
    for (; is_valid && *command; command++) {
        dperf_bytes word = {0};
        for (const char *at = *command; is_valid && *at; at++) {
            const char *const end = *at == '{' ? at + 1 + strcspn(at + 1, "{}") : at;
            if (*end == '}' && memmem(at, (size_t)(end - at), RANKS, strlen(RANKS))) {
                is_valid = fill_formula(at, end, ranks, &word, filled, error);
                at = end;
            } else {
                dperf_bytes_add(&word, at, 1);
            }
        }
        dperf_strings_add(&filled->words, word.items ? word.items : "");
        free(word.items);
    }
    return is_valid;
}

void dperf_filled_command_free(dperf_filled_command *filled)
{
    dperf_strings_free(&filled->words);
    dperf_strings_free(&filled->parameters);
}
