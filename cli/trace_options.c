#include "cli/trace_options.h"

#include <string.h>

const dperf_option dperf_trace_options[] = {
    {"dialect", 0, "NAME", "of a time-independent trace: msg, old-smpi or smpi (default: by its content)"},
    {"compute-unit", 0, "UNIT", "of a time-independent trace: ns or flops (default: by its content)"},
    {0}};

/* Leaves `choice` at 0 when the option is absent. */
static bool choose(const dperf_arguments *arguments, const char *option, const char *const *names, size_t count,
                   size_t *choice)
{
    const char *const value = dperf_option_value(arguments, option);
    for (size_t i = 1; value && i < count; i++) {
        *choice = strcmp(value, names[i]) == 0 ? i : *choice;
    }
    return !value || *choice;
}

dperf_trace *dperf_open_given_trace(const dperf_arguments *arguments, const char *path, dperf_error *error)
{
    static const char *const units[] = {[DPERF_UNIT_NANOSECONDS] = "ns", [DPERF_UNIT_FLOPS] = "flops"};
    size_t dialect = 0;
    size_t unit = 0;
    if (!choose(arguments, "dialect", dperf_dialect_names, DPERF_DIALECT_COUNT, &dialect)) {
        dperf_fail(error, "--dialect is msg, old-smpi or smpi");
    } else if (!choose(arguments, "compute-unit", units, DPERF_COUNT(units), &unit)) {
        dperf_fail(error, "--compute-unit is ns or flops");
    } else {
        return dperf_trace_open_as(path, &(dperf_read_options){(dperf_dialect)dialect, (dperf_compute_unit)unit},
                                   error);
    }
    return NULL;
}
