/* A Fortran source is rewritten inside gfortran, by the plugin in instrumenter/fortran. */
#include "instrumenter/driver/instrument.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "instrumenter/lower/lower.h"
#include "instrumenter/placement/placement.h"

#include <unistd.h>

static bool save_summary(const dperf_compile_job *job, dperf_error *error)
{
    dperf_bytes sites = {0};
    dperf_bytes encoded = {0};
    dperf_file_summary summary;
    if (!dperf_read_file(dperf_job_file(job, "sites"), DPERF_LARGEST_TEXT, &sites, error)) {
        return false;
    }
    dperf_input input = dperf_input_over(sites.items, sites.count);
    if (!dperf_file_summary_decode(&input, &summary, error) ||
        !dperf_lower(dperf_job_file(job, "marked"), NULL, &summary, error)) {
        return false;
    }
    summary.source = job->line->words.items[job->source];
    dperf_file_summary_encode(&summary, &encoded);
    return dperf_job_save(job, "summary", &encoded, error);
}

static bool rewrite(const dperf_compile_job *job, const dperf_strings *words, dperf_bytes *summary,
                    dperf_error *problem)
{
    if (!dperf_compile_rewritten(job, words, problem)) {
        return dperf_fail(problem, "the compiler cannot do it with dperf's plugin (%s)", problem->message);
    }
    dperf_work_apart(job, save_summary);
    return dperf_work_went_well(job, problem) &&
           dperf_read_file(dperf_job_file(job, "summary"), DPERF_LARGEST_TEXT, summary, &(dperf_error){""});
}

/* The compiler's assembly as it is, with a summary. */
static bool assemble(const dperf_compile_job *job, const char *name, const dperf_bytes *summary, const char *object)
{
    dperf_bytes text = {0};
    dperf_error ignored;
    const bool done =
        dperf_read_file(dperf_job_file(job, name), DPERF_LARGEST_TEXT, &text, &ignored) &&
        dperf_job_include_section(job, DPERF_SUMMARY_SECTION, summary, &text) &&
        dperf_job_save(job, "final.s", &text, &ignored) &&
        dperf_job_run_compiler(
            job, (const char *[]){"-c", "-x", "assembler", dperf_job_file(job, "final.s"), "-o", object, NULL},
            &ignored);
    free(text.items);
    return done;
}

static bool compile_as_it_is(const dperf_compile_job *job, const char *problem, const char *object)
{
    const char *const source = job->line->words.items[job->source];
    const bool has_text = !dperf_hindering_flag(job);
    const char *const words[] = {has_text ? "-S" : "-c",
                                 "-x",
                                 dperf_job_language(job),
                                 source,
                                 "-o",
                                 has_text ? dperf_job_file(job, "plain.s") : object,
                                 NULL};
    dperf_bytes summary = {0};
    dperf_job_tell_problem(job, problem);
    dperf_file_summary_encode(&(dperf_file_summary){.source = source, .problem = problem}, &summary);
    const bool done = dperf_job_run_compiler(job, words, &(dperf_error){""}) &&
                      (!has_text || assemble(job, "plain.s", &summary, object));
    free(summary.items);
    return done;
}

bool dperf_compile_fortran(const dperf_compile_job *job, const char *object)
{
    const char *const source = job->line->words.items[job->source];
    char *const plugin = dperf_installed_path(DPERF_FORTRAN_PLUGIN);
    dperf_strings words = {0};
    dperf_add_words(&words, (const char *[]){"-x", dperf_job_language(job), source, NULL});
    dperf_strings_addf(&words, "-fplugin=%s", plugin);
    dperf_strings_addf(&words, "-fplugin-arg-dperf_fortran-files=%s", dperf_job_file(job, ""));
    const bool is_for_smpi = dperf_job_is_for_smpi(job);
    if (is_for_smpi) {
        /* Or smpif90 would compile an edited copy under a random name. SMPI runs a plain main program as well. */
        setenv("SMPI_PRETEND_CC", "1", 1);
        /* The handlers that print a backtrace would replace those that save the ranks' traces. */
        dperf_add_words(&words, (const char *[]){"-fno-semantic-interposition", "-fno-backtrace", NULL});
    }
    dperf_bytes summary = {0};
    dperf_bytes sections = {0};
    dperf_error problem = {"dperf was built without gcc's headers for plugins"};
    if (dperf_hindering_flag(job)) {
        dperf_fail(&problem, "Fortran is not rewritten under %s", dperf_hindering_flag(job));
    }
    bool done = !dperf_hindering_flag(job) && access(plugin, R_OK) == 0 && rewrite(job, &words, &summary, &problem) &&
                dperf_job_include_section(job, DPERF_SUMMARY_SECTION, &summary, &sections);
    if (done && is_for_smpi) {
        done = assemble(job, "ours.s", &summary, object);
    } else if (done && !dperf_compile_in_place(job, &words, sections.items, object, &problem)) {
        dperf_file_summary_encode(&(dperf_file_summary){.source = source, .unplaced = problem.message}, &summary);
        done = assemble(job, "ours.s", &summary, object);
    }
    done = done || compile_as_it_is(job, problem.message, object);
    if (is_for_smpi) {
        unsetenv("SMPI_PRETEND_CC");
    }
    dperf_strings_free(&words);
    free(summary.items);
    free(sections.items);
    free(plugin);
    return done;
}
