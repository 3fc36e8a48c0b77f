#include "predictor/extrapolation/setting.h"

#include "common/base/bytes.h"

#include <math.h>

/* A value follows others when a power law of them gives it this closely; rounding to whole numbers must not hide that.
 */
static const double FOLLOWING = 0.02;
static const double TARGET_SLACK = 0.05;

bool dperf_differ_only_in(const dperf_setting *one, const dperf_setting *other, size_t which)
{
    bool is_same = true;
    for (size_t i = 0; i < DPERF_MOST_SETTINGS; i++) {
        is_same &= i == which || one->values[i] == other->values[i];
    }
    return is_same;
}

double dperf_setting_distance(const dperf_design *design, const dperf_setting *one, const dperf_setting *other)
{
    double distance = 0;
    for (uint32_t i = 0; i < design->free_count; i++) {
        distance = hypot(distance, log(one->values[design->free[i]] / other->values[design->free[i]]));
    }
    return distance;
}

char *dperf_setting_text(const dperf_design *design, const dperf_setting *setting)
{
    dperf_bytes text = {0};
    for (size_t i = 0; i < design->names.count; i++) {
        if (design->varies[i]) {
            dperf_bytes_printf(&text, "%s%s=%.15g", text.count ? ", " : "", design->names.items[i], setting->values[i]);
        }
    }
    return text.items ? text.items : dperf_copy_string("");
}

/* The logarithms of one value in each recording, and after them in the target. */
typedef struct {
    double at[DPERF_MOST_RECORDINGS + 1];
} column;

static double product(const column *one, const column *other, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += one->at[i] * other->at[i];
    }
    return sum;
}

/* Takes out what `base` explains over the recordings. The target's row goes along. */
static void take_out(column *from, const column *base, size_t count)
{
    const double share = product(from, base, count) / product(base, base, count);
    for (size_t i = 0; i <= count; i++) {
        from->at[i] -= share * base->at[i];
    }
}

static size_t distinct_values(const dperf_setting *recorded, size_t count, size_t which)
{
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (recorded[first].values[which] != recorded[i].values[which]) {
            first++;
        }
        distinct += first == i;
    }
    return distinct;
}

static bool check_values(dperf_design *design, const dperf_setting *recorded, size_t count, const dperf_setting *target,
                         size_t which, dperf_error *error)
{
    const char *const name = design->names.items[which];
    const size_t distinct = distinct_values(recorded, count, which);
    bool is_new = true;
    bool is_positive = target->values[which] > 0;
    for (size_t i = 0; i < count; i++) {
        is_new &= recorded[i].values[which] != target->values[which];
        is_positive &= recorded[i].values[which] > 0;
    }
    design->varies[which] = distinct > 1;
    if (is_new && distinct < DPERF_LEAST_RECORDINGS) {
        return dperf_fail(error,
                          "the traces have %zu value%s of %s, and extrapolating it takes at least %d: two to fit and "
                          "one to check the fit",
                          distinct, distinct == 1 ? "" : "s", name, DPERF_LEAST_RECORDINGS);
    }
    return is_positive || distinct == 1 || dperf_fail(error, "%s varies, so all its values must be above 0", name);
}

static bool refuse_departure(const dperf_design *design, size_t which, double expected, dperf_error *error)
{
    dperf_bytes others = {0};
    for (uint32_t i = 0; i < design->free_count; i++) {
        dperf_bytes_printf(&others, "%s%s", i ? " and " : "", design->names.items[design->free[i]]);
    }
    const char *const name = design->names.items[which];
    dperf_fail(error,
               "%s varies together with %s in these traces, so their effects cannot be told apart. Keep to that line "
               "with --to %s=%.6g, or add traces in which %s alone changes",
               name, others.items, name, expected, name);
    free(others.items);
    return false;
}

bool dperf_design_check(dperf_design *design, const dperf_setting *recorded, size_t count, const dperf_setting *target,
                        dperf_error *error)
{
    column bases[1 + DPERF_MOST_FREE_SETTINGS];
    for (size_t i = 0; i <= count; i++) {
        bases[0].at[i] = 1;
    }
    for (size_t which = 0; which < design->names.count; which++) {
        if (!check_values(design, recorded, count, target, which, error)) {
            return false;
        }
        if (!design->varies[which]) {
            continue;
        }
        column rest = {0};
        for (size_t i = 0; i <= count; i++) {
            rest.at[i] = log((i < count ? &recorded[i] : target)->values[which]);
        }
        for (uint32_t base = 0; base <= design->free_count; base++) {
            take_out(&rest, &bases[base], count);
        }
        if (design->free_count > 0 && sqrt(product(&rest, &rest, count) / (double)count) < FOLLOWING) {
            if (fabs(rest.at[count]) > TARGET_SLACK) {
                return refuse_departure(design, which, target->values[which] / exp(rest.at[count]), error);
            }
        } else if (design->free_count == DPERF_MOST_FREE_SETTINGS) {
            return dperf_fail(error, "at most %d values may vary independently between the traces, and %s is one more",
                              DPERF_MOST_FREE_SETTINGS, design->names.items[which]);
        } else {
            design->free[design->free_count++] = (uint32_t)which;
            bases[design->free_count] = rest;
        }
    }
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (dperf_setting_distance(design, &recorded[first], &recorded[i]) > 0) {
            first++;
        }
        distinct += first == i;
    }
    const size_t needed = DPERF_LEAST_RECORDINGS + (design->free_count > 1 ? design->free_count - 1 : 0);
    return distinct >= needed ||
           dperf_fail(error, "the traces are of %zu different runs, and it takes %zu to fit and check %u value%s",
                      distinct, needed, design->free_count ? design->free_count : 1, design->free_count > 1 ? "s" : "");
}
