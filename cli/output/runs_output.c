#include "cli/output/runs_output.h"

void dperf_print_runs(const dperf_runs *runs)
{
    const char *label = "Runs:";
    DPERF_EACH (run, runs->made) {
        if (!(*run)->failure) {
            char *const text = dperf_bindings_text(&(*run)->bindings);
            printf("%-16s%s: %.1f s\n", label, text, (*run)->seconds);
            label = "";
            free(text);
        }
    }
}

json_t *dperf_runs_json(const dperf_runs *runs)
{
    json_t *const list = json_array();
    DPERF_EACH (run, runs->made) {
        const dperf_bindings *const bindings = &(*run)->bindings;
        if ((*run)->failure) {
            continue;
        }
        json_t *const values = json_object();
        for (size_t which = 1; which < bindings->count; which++) {
            const double value = bindings->values[which];
            json_object_set_new(values, bindings->names[which],
                                bindings->is_real[which] ? json_real(value) : json_integer((json_int_t)value));
        }
        json_array_append_new(list, json_pack("{s:I,s:o,s:f}", "ranks", (json_int_t)bindings->values[0], "values",
                                              values, "seconds", (*run)->seconds));
    }
    return list;
}
