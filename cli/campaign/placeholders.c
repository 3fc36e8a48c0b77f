#include "cli/campaign/placeholders.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_FORMULA = 200 /* which also bounds its nesting */
};

/* Whatever cannot be read has the value NAN. */
typedef struct {
    const char *at;
    const dperf_bindings *bindings;
} reader;

size_t dperf_name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length > 0 && isdigit((unsigned char)text[length]))) {
        length++;
    }
    return length;
}

/* `bindings->count` for a word that is none of the names. */
static size_t name_at(const dperf_bindings *bindings, const char *text)
{
    const size_t length = dperf_name_length(text);
    size_t which = 0;
    while (which < bindings->count &&
           (strncmp(bindings->names[which], text, length) != 0 || bindings->names[which][length])) {
        which++;
    }
    return which;
}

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
    const size_t which = name_at(self->bindings, self->at);
    if (which < self->bindings->count) {
        self->at += dperf_name_length(self->at);
        return self->bindings->values[which];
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

/* The names that stand between two braces; none if that is no formula, but some other text with such a word in it. */
static uint32_t names_in(const dperf_bindings *bindings, const char *open, const char *close)
{
    uint32_t names = 0;
    for (const char *at = open + 1; at < close; at += dperf_name_length(at) ? dperf_name_length(at) : 1) {
        if (!isalnum((unsigned char)*at) && !strchr("_.+-*/^() ", *at)) {
            return 0;
        }
        const size_t which = name_at(bindings, at);
        names |= which < bindings->count ? 1U << which : 0;
    }
    return names;
}

static void note_parameter(dperf_placeholders_seen *seen, const char *formula, size_t size, double value)
{
    const uint64_t key = dperf_hash_bytes(0, formula, size);
    if (!dperf_map_find(&seen->formulas, key)) {
        dperf_map_put(&seen->formulas, key, 1);
        dperf_strings_addf(&seen->parameters, "formula%zu=%.0f", seen->parameters.count + 1, value);
    }
}

static bool fill_formula(const char *open, const char *close, const dperf_bindings *bindings, dperf_bytes *filled,
                         dperf_placeholders_seen *seen, dperf_error *error)
{
    const size_t size = (size_t)(close - open + 1);
    const uint32_t names = names_in(bindings, open, close);
    bool is_real = names > 1 && memchr(open, '.', size);
    for (size_t which = 0; which < bindings->count; which++) {
        is_real |= names >> which & 1 && bindings->is_real[which];
    }
    reader self = {open + 1, bindings};
    const double exact = size <= LONGEST_FORMULA ? read_sum(&self) : NAN;
    const double value = (is_real ? exact : rint(exact)) + 0.0;
    if (!take(&self, "}") || !(fabs(value) < 1e15)) {
        return dperf_fail(
            error,
            "%.*s gives no number for %.0f ranks; a formula has up to %d characters of ranks, the names of --to, "
            "numbers, + - * / ^ ( ), sqrt, cbrt, log2, floor and ceil",
            (int)size, open, bindings->values[0], LONGEST_FORMULA);
    }
    dperf_bytes_printf(filled, "%.15g", value);
    seen->used |= names;
    if (names == 1) {
        note_parameter(seen, open, size, value);
    }
    return true;
}

bool dperf_fill_placeholders(const char *text, size_t size, const dperf_bindings *bindings, dperf_bytes *filled,
                             dperf_placeholders_seen *seen, dperf_error *error)
{
    bool is_valid = true;
    dperf_bytes_add(filled, "", 0);
    for (const char *at = text; is_valid && at < text + size; at++) {
        const char *const end = *at == '{' && (at == text || at[-1] != '$') ? at + 1 + strcspn(at + 1, "{}") : at;
        if (*end == '}' && names_in(bindings, at, end)) {
            is_valid = fill_formula(at, end, bindings, filled, seen, error);
            at = end;
        } else {
            dperf_bytes_add(filled, at, 1);
        }
    }
    return is_valid;
}

void dperf_placeholders_seen_free(dperf_placeholders_seen *seen)
{
    dperf_strings_free(&seen->parameters);
    dperf_map_free(&seen->formulas);
}
