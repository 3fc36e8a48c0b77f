#include "instrumenter/driver/instrument.h"

#include "common/base/files.h"
#include "common/base/process.h"
#include "instrumenter/c/identities.h"
#include "instrumenter/c/rewrite.h"
#include "instrumenter/lower/embedded_code.h"
#include "instrumenter/lower/lower.h"
#include "instrumenter/placement/placement.h"

#include <string.h>
#include <unistd.h>

/* `is_flat` is for text in which nothing is left to expand. */
static dperf_strings clang_flags(const dperf_compile_job *job, bool is_flat)
{
    dperf_strings flags = {0};
    dperf_command_line_select(job->line, 1U << DPERF_WORD_CLANG_FLAG, &flags);
    dperf_add_words(&flags, (const char *[]){"-Wno-everything", "-fbracket-depth=2048", "-x",
                                             dperf_job_is_cxx(job) ? "c++" : "c", is_flat ? "-undef" : NULL, NULL});
    return flags;
}

static bool run_clang(const dperf_compile_job *job, bool is_flat, const dperf_strings *folders,
                      const char *const *words, dperf_error *error)
{
    dperf_strings command = {0};
    dperf_strings flags = clang_flags(job, is_flat);
    dperf_strings_add(&command, DPERF_CLANG);
    dperf_add_words(&command, (const char *const *)flags.items);
    DPERF_EACH (folder, *folders) {
        dperf_add_words(&command, (const char *[]){"-idirafter", *folder, NULL});
    }
    dperf_add_words(&command, words);
    const bool succeeded = dperf_run_quietly(&command, job->scratch, error) ||
                           dperf_fail(error, "Clang cannot read it (%s)", error->message);
    dperf_strings_free(&flags);
    dperf_strings_free(&command);
    return succeeded;
}

static bool preprocess(const dperf_compile_job *job, const char *option, dperf_bytes *text, dperf_error *error)
{
    const char *const output = dperf_job_file(job, "preprocessed");
    const char *const words[] = {
        "-E",  "-x", dperf_job_is_cxx(job) ? "c++" : "c", job->line->words.items[job->source], "-o", output, option,
        "-dI", NULL};
    return dperf_job_run_compiler(job, words, error) && dperf_read_file(output, DPERF_LARGEST_TEXT, text, error);
}

static bool flatten(const dperf_compile_job *job, dperf_flat_text *flat, dperf_error *error)
{
    dperf_bytes text = {0};
    bool done = preprocess(job, "-dD", &text, error);
    if (done) {
        dperf_flat_split(flat, text.items);
        text.count = 0;
        done = dperf_job_save(job, "skeleton", &flat->skeleton, error) &&
               run_clang(job, false, &flat->folders,
                         (const char *[]){"-E", "-I.", dperf_job_file(job, "skeleton"), "-o",
                                          dperf_job_file(job, "headers"), NULL},
                         error) &&
               dperf_read_file(dperf_job_file(job, "headers"), DPERF_LARGEST_TEXT, &text, error) &&
               dperf_flat_join(flat, text.items, error);
    }
    free(text.items);
    return done;
}

static bool summarise(const dperf_compile_job *job, const dperf_flat_text *flat, const dperf_survey *survey,
                      dperf_file_summary *summary, dperf_error *error)
{
    dperf_bytes marked = {0};
    dperf_identify(flat, survey, summary);
    dperf_write_marked(flat, survey, summary, dperf_job_is_cxx(job), &marked);
    const char *const words[] = {"-O1",
                                 "-Xclang",
                                 "-disable-llvm-passes",
                                 "-gline-tables-only",
                                 "-fdebug-compilation-dir=.",
                                 "-fno-stack-protector",
                                 "-c",
                                 "-emit-llvm",
                                 dperf_job_file(job, "marked"),
                                 "-o",
                                 dperf_job_file(job, "bitcode"),
                                 NULL};
    const bool done = dperf_job_save(job, "marked", &marked, error) &&
                      run_clang(job, true, &(dperf_strings){0}, words, error) &&
                      dperf_lower(dperf_job_file(job, "bitcode"), flat, summary, error);
    free(marked.items);
    return done;
}

/* The rewritten text and its summary, which lasts until the process ends. */
static bool rewrite(const dperf_compile_job *job, dperf_bytes *text, dperf_file_summary *summary, dperf_error *error)
{
    dperf_flat_text flat = {0};
    dperf_survey survey = {0};
    dperf_strings flags = clang_flags(job, true);
    *summary = (dperf_file_summary){.source = job->line->words.items[job->source], .problem = ""};
    const bool done = flatten(job, &flat, error) && dperf_survey_text(&flat, &flags, &survey, error) &&
                      summarise(job, &flat, &survey, summary, error);
    if (done) {
        dperf_bytes rewritten = {0};
        dperf_write_rewritten(&flat, &survey, summary, dperf_job_is_cxx(job), &rewritten);
        dperf_flat_restore(&flat, rewritten.items, text);
        free(rewritten.items);
    }
    dperf_strings_free(&flags);
    return done;
}

static bool save_rewritten(const dperf_compile_job *job, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_bytes encoded = {0};
    dperf_file_summary summary;
    if (!rewrite(job, &text, &summary, error)) {
        return false;
    }
    dperf_file_summary_encode(&summary, &encoded);
    return dperf_job_save(job, "rewritten", &text, error) && dperf_job_save(job, "summary", &encoded, error);
}

void dperf_prepare(const dperf_compile_job *job)
{
    /* A crash of Clang then costs only this file's loops, and its memory goes with the process. */
    const pid_t child = fork();
    if (child == 0) {
        dperf_error error;
        if (!save_rewritten(job, &error)) {
            dperf_write_file(dperf_job_file(job, "problem"), error.message, strlen(error.message), &(dperf_error){""});
        }
        _exit(0);
    }
    if (child > 0) {
        dperf_wait(child);
    }
}

static bool is_for_smpi(const dperf_bytes *text)
{
    return strstr(text->items, "smpi_helpers.h") != NULL;
}

/* smpicc makes a shared object of a program, whose functions must be inlined as an executable's are. Its line tables
 * tell the runtime which allocation is being made. */
static void choose_smpi_flags(const dperf_compile_job *job, const dperf_bytes *text, const char *flags[2])
{
    flags[0] = is_for_smpi(text) ? "-fno-semantic-interposition" : NULL;
    flags[1] = is_for_smpi(text) && !dperf_job_has_flag(job, "-g") ? "-g1" : NULL;
}

/* Empty for a source that Clang could not read. */
static dperf_bytes embedded_code(const dperf_compile_job *job)
{
    dperf_bytes section = {0};
    dperf_embedded_code code = {.is_clang = strstr(job->compiler->items[0], "clang") != NULL};
    DPERF_EACH (word, job->line->words) {
        if ((*word)[0] == '-' && (*word)[1] && strchr("Ofm", (*word)[1]) && !strchr(*word, '/')) {
            dperf_strings_add(&code.flags, *word);
        }
    }
    if (dperf_read_file(dperf_job_file(job, "bitcode"), DPERF_LARGEST_TEXT, &code.bitcode, &(dperf_error){""})) {
        dperf_embedded_code_put(&code, &section);
    }
    dperf_embedded_code_free(&code);
    return section;
}

static bool include_section(const dperf_compile_job *job, const char *name, const dperf_bytes *content,
                            dperf_bytes *assembly)
{
    dperf_bytes_printf(assembly, "\t.section %s,\"aR\",@progbits\n\t.incbin \"", name);
    for (const char *letter = dperf_job_file(job, name); *letter; letter++) {
        dperf_bytes_printf(assembly, "\\%03o", (unsigned char)*letter);
    }
    dperf_bytes_printf(assembly, "\"\n");
    return dperf_job_save(job, name, content, &(dperf_error){""});
}

/* Not under SMPI, whose code is compiled with other flags than the user's own command has. */
static bool compile_in_place(const dperf_compile_job *job, const dperf_bytes *text, const dperf_bytes *summary,
                             const char *object)
{
    dperf_bytes code = embedded_code(job);
    dperf_bytes sections = {0};
    const bool done = !is_for_smpi(text) && include_section(job, DPERF_SUMMARY_SECTION, summary, &sections) &&
                      include_section(job, DPERF_CODE_SECTION, &code, &sections) &&
                      dperf_compile_in_place(job, sections.items, object);
    free(code.items);
    free(sections.items);
    return done;
}

static bool compile_text(const dperf_compile_job *job, dperf_bytes *text, const dperf_bytes *summary,
                         const char *object, dperf_error *error)
{
    const size_t code_size = text->count;
    const char *flags[2];
    choose_smpi_flags(job, text, flags);
    dperf_bytes code = embedded_code(job);
    bool done = false;
    for (int retain = 1; retain >= 0 && !done; retain--) {
        text->count = code_size;
        dperf_write_section(DPERF_SUMMARY_SECTION, summary, retain, text);
        dperf_write_section(DPERF_CODE_SECTION, &code, retain, text);
        done = dperf_job_save(job, "final", text, error) &&
               dperf_job_run_compiler(
                   job,
                   (const char *[]){"-c", "-x", dperf_job_is_cxx(job) ? "c++-cpp-output" : "cpp-output",
                                    dperf_job_file(job, "final"), "-o", object, flags[0], flags[1], NULL},
                   error);
    }
    free(code.items);
    return done;
}

bool dperf_compile(const dperf_compile_job *job, const char *object)
{
    dperf_bytes text = {0};
    dperf_bytes summary = {0};
    dperf_error problem = {"the rewriter failed on it"};
    dperf_error error;
    bool done = false;
    if (dperf_read_file(dperf_job_file(job, "problem"), sizeof problem.message, &text, &error)) {
        dperf_fail(&problem, "%s", text.items);
    } else if (dperf_read_file(dperf_job_file(job, "summary"), DPERF_LARGEST_TEXT, &summary, &error) &&
               dperf_read_file(dperf_job_file(job, "rewritten"), DPERF_LARGEST_TEXT, &text, &error)) {
        done = compile_in_place(job, &text, &summary, object) || compile_text(job, &text, &summary, object, &error) ||
               dperf_fail(&problem, "the compiler refused it once rewritten (%s)", error.message);
    }
    if (!done) {
        text.count = summary.count = 0;
        dperf_file_summary_encode(
            &(dperf_file_summary){.source = job->line->words.items[job->source], .problem = problem.message}, &summary);
        done = preprocess(job, NULL, &text, &error) && compile_text(job, &text, &summary, object, &error);
    }
    free(text.items);
    free(summary.items);
    return done;
}

bool dperf_show(const dperf_compile_job *job, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_file_summary summary;
    if (!rewrite(job, &text, &summary, error)) {
        return dperf_fail(error, "%s cannot be rewritten: %s", summary.source, error->message);
    }
    fwrite(text.items, 1, text.count, stdout);
    free(text.items);
    return true;
}
