#include "predictor/platform/values.h"

#include "predictor/platform/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_COUNT = 1 << 20,
    LONGEST_NAME = 64,
    MOST_SLIPS = 2
};

typedef struct {
    const char *name; /* NULL ends a table */
    double factor;
} unit;

static const unit clocks[] = {{"GHz", 1e9}, {"MHz", 1e6}, {"Hz", 1}, {0}};
static const unit sizes[] = {{"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10}, {"KiB", 0x1p10}, {"M", 0x1p20},
                             {"MB", 0x1p20}, {"MiB", 0x1p20}, {"GB", 0x1p30}, {"GiB", 0x1p30}, {0}};
/* As data sheets spell what SimGrid calls Bps, bps and us. */
static const char *const spellings[][2] = {
    {"B/s", "Bps"}, {"bit/s", "bps"}, {"b/s", "bps"}, {"\xc2\xb5s", "us"}, {"\xce\xbcs", "us"}};

static bool parse_with_unit(const unit *units, const char *text, double *value)
{
    while (units->name && strcasecmp(units->name, text) != 0) {
        units++;
    }
    *value *= units->factor;
    return units->name;
}

static bool parse_respelt(dperf_quantity quantity, const char *text, double *value)
{
    size_t kept = strlen(text);
    const char *ending = "";
    for (size_t i = 0; !*ending && i < DPERF_COUNT(spellings); i++) {
        const size_t length = strlen(spellings[i][0]);
        if (kept > length && strcmp(text + kept - length, spellings[i][0]) == 0) {
            kept -= length;
            ending = spellings[i][1];
        }
    }
    char *const respelt = dperf_format("%.*s%s", (int)kept, text, ending);
    const bool valid = dperf_parse_quantity(quantity, respelt, value);
    free(respelt);
    return valid;
}

bool dperf_parse_value(dperf_value_kind kind, const char *text, double *value)
{
    if (kind == DPERF_VALUE_TEXT || kind == DPERF_VALUE_YES_NO) {
        *value = strcmp(text, "yes") == 0;
        return kind == DPERF_VALUE_TEXT || *value != 0 || strcmp(text, "no") == 0;
    }
    char *rest = NULL;
    *value = strtod(text, &rest);
    if (rest == text || !isfinite(*value) || *value < 0 || strcspn(text, "xX") < (size_t)(rest - text)) {
        return false;
    }
    rest += strspn(rest, " ");
    switch (kind) {
    case DPERF_VALUE_COUNT:
        return !*rest && !strchr(text, '.') && *value >= 1 && *value <= MOST_COUNT && *value == floor(*value);
    case DPERF_VALUE_CLOCK:
        return parse_with_unit(clocks, rest, value) && *value >= 1e8 && *value <= 2e10;
    case DPERF_VALUE_SIZE:
        return (!*rest && *value == 0) || (parse_with_unit(sizes, rest, value) && *value <= 0x1p40);
    case DPERF_VALUE_RATE:
        return *rest && parse_respelt(DPERF_BANDWIDTH, text, value) && *value > 0;
    case DPERF_VALUE_TIME:
        return *rest && parse_respelt(DPERF_LATENCY, text, value) && *value > 0;
    default:
        return !*rest && (kind == DPERF_VALUE_NUMBER || *value <= 1);
    }
}

static const char *fault_in(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == ',') {
            return "; write numbers with a decimal point, and without a comma";
        }
        if (!isascii((unsigned char)*at)) {
            return "; it has a character outside ASCII";
        }
    }
    return "";
}

bool dperf_fail_value(dperf_error *error, const char *name, dperf_value_kind kind, const char *text)
{
    static const char *const forms[] = {[DPERF_VALUE_TEXT] = "a text",
                                        [DPERF_VALUE_YES_NO] = "yes or no",
                                        [DPERF_VALUE_COUNT] = "a whole number from 1 to 1048576",
                                        [DPERF_VALUE_NUMBER] = "a plain number from 0 up",
                                        [DPERF_VALUE_FRACTION] = "a number from 0 to 1, such as 0.05",
                                        [DPERF_VALUE_CLOCK] = "a clock from 100MHz to 20GHz, such as 2.4GHz",
                                        [DPERF_VALUE_SIZE] = "a size with its unit, such as 512KiB or 32MiB",
                                        [DPERF_VALUE_RATE] = "a bandwidth with its unit, such as 200GB/s or 100Gbit/s",
                                        [DPERF_VALUE_TIME] = "a time above 0 with its unit, such as 1.5us or 90ns"};
    return dperf_fail(error, "%s must be %s, not '%.200s'%s", name, forms[kind], text, fault_in(text));
}

/* Letters to add, drop or change, in either case. */
static size_t edit_distance(const char *one, const char *other)
{
    const size_t length = strlen(other);
    if (length >= LONGEST_NAME || strlen(one) >= LONGEST_NAME) {
        return LONGEST_NAME;
    }
    size_t row[LONGEST_NAME];
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t changed = diagonal + (tolower((unsigned char)*one) != other[i - 1]);
            const size_t shifted = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = changed < shifted ? changed : shifted;
        }
    }
    return row[length];
}

bool dperf_fail_unknown(dperf_error *error, const char *what, const char *name, const dperf_strings *known)
{
    const char *nearest = NULL;
    size_t least = MOST_SLIPS + 1;
    DPERF_EACH (candidate, *known) {
        const size_t distance = edit_distance(name, *candidate);
        nearest = distance < least ? *candidate : nearest;
        least = distance < least ? distance : least;
    }
    if (nearest) {
        return dperf_fail(error, "unknown %s '%s'; the nearest is %s", what, name, nearest);
    }
    dperf_fail(error, "unknown %s '%.200s'; dperf knows", what, name);
    DPERF_EACH (candidate, *known) {
        dperf_fail(error, "%s%s %s", error->message, candidate == known->items ? "" : ",", *candidate);
    }
    return false;
}
