#include "cli/record_plan.h"

const dperf_option dperf_plan_options[] = {{0}};

bool dperf_is_instrumented(const char *program)
{
    (void)program;
    return false;
}

int dperf_plan_run(const dperf_arguments *arguments, const char *program, const char *run_folder, dperf_strings *notes)
{
    (void)arguments;
    (void)program;
    (void)run_folder;
    (void)notes;
    return DPERF_EXIT_FAILURE;
}

void dperf_plan_clean_up(const char *run_folder)
{
    (void)run_folder;
}
