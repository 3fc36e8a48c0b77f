#include "predictor/platform/units.h"

#include "common/base/memory.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name; /* NULL ends a table */
    double factor;
} multiple;

static const multiple no_prefix[] = {{"", 1}, {0}};
static const multiple prefixes[] = {{"", 1},        {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                                    {"T", 1e12},    {"P", 1e15},    {"E", 1e18},    {"Ki", 0x1p10}, {"Mi", 0x1p20},
                                    {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"kilo", 1e3},  {"mega", 1e6},
                                    {"giga", 1e9},  {"tera", 1e12}, {"peta", 1e15}, {"exa", 1e18},  {0}};

/* The first unit of each is the base unit. */
static const multiple bandwidth_units[] = {{"Bps", 1}, {"bps", 0.125}, {0}};
static const multiple speed_units[] = {{"f", 1}, {"flops", 1}, {0}};
static const multiple time_units[] = {{"s", 1},  {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9},  {"ps", 1e-12},
                                      {"m", 60}, {"h", 3600},  {"d", 86400}, {"w", 604800}, {0}};

static const struct {
    const multiple *prefixes;
    const multiple *units;
    const char *usual;
} quantities[DPERF_QUANTITY_COUNT] = {
    [DPERF_BANDWIDTH] = {prefixes, bandwidth_units, "kbps, Mbps, Gbps (bits) or Bps, kBps, MBps, GBps, GiBps (bytes)"},
    [DPERF_LATENCY] = {no_prefix, time_units, "s, ms, us, ns or ps"},
    [DPERF_SPEED] = {prefixes, speed_units, "f, kf, Mf, Gf or Tf (flop/s)"},
};

/* 0 for an unknown unit. */
static double unit_factor(dperf_quantity quantity, const char *text, size_t length)
{
    for (const multiple *prefix = quantities[quantity].prefixes; prefix->name; prefix++) {
        const size_t skipped = strlen(prefix->name);
        for (const multiple *unit = quantities[quantity].units; unit->name; unit++) {
            if (length == skipped + strlen(unit->name) && strncmp(text, prefix->name, skipped) == 0 &&
                strncmp(text + skipped, unit->name, length - skipped) == 0) {
                return prefix->factor * unit->factor;
            }
        }
    }
    return length ? 0 : 1;
}

bool dperf_parse_quantity(dperf_quantity quantity, const char *text, double *value)
{
    char *unit = NULL;
    const double number = strtod(text, &unit);
    if (unit == text || strcspn(text, "xX") < (size_t)(unit - text)) { /* strtod would read 0x10 as 16 */
        return false;
    }
    unit += strspn(unit, " ");
    const size_t length = strcspn(unit, " ");
    const double factor = unit_factor(quantity, unit, length);
    *value = number * factor;
    return factor > 0 && isfinite(*value) && !unit[length + strspn(unit + length, " ")];
}

char *dperf_format_quantity(dperf_quantity quantity, double value)
{
    return dperf_format("%.17g%s", value, quantities[quantity].units[0].name);
}

const char *dperf_quantity_units(dperf_quantity quantity)
{
    return quantities[quantity].usual;
}
