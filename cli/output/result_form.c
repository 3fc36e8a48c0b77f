#include "cli/output/result_form.h"

#include <string.h>

dperf_result_form dperf_chosen_form(const dperf_arguments *arguments)
{
    static const char *const names[DPERF_RESULT_FORMS] = {NULL, "json", "csv", "svg"};
    const char *const path = dperf_option_value(arguments, "output");
    const char *const dot = path ? strrchr(path, '.') : NULL;
    dperf_result_form by_ending = DPERF_RESULT_TABLE;
    dperf_result_form by_option = DPERF_RESULT_TABLE;
    for (dperf_result_form form = DPERF_RESULT_JSON; form < DPERF_RESULT_FORMS; form++) {
        if (dperf_option_value(arguments, names[form])) {
            by_option = by_option ? DPERF_RESULT_FORMS : form;
        }
        by_ending = dot && strcmp(dot + 1, names[form]) == 0 ? form : by_ending;
    }
    return by_option ? by_option : by_ending;
}
