#include "instrumenter/instrument.h"

#include "instrumenter/embedded_code.h"
#include "instrumenter/identities.h"
#include "instrumenter/lower.h"
#include "instrumenter/rewrite.h"
#include "support/files.h"
#include "support/process.h"

#include <string.h>
#include <unistd.h>

enum {
    LARGEST_TEXT = 1 << 30
};

static bool is_cxx(const dperf_job *job)
{
    return job->line->roles.items[job->source] == DPERF_WORD_CXX_SOURCE;
}

/* The path of one of a job's working files. It holds until the eighth call after. */
static const char *file_of(const dperf_job *job, const char *name)
{
    static char *recent[8];
    static size_t next;
    next = (next + 1) % DPERF_COUNT(recent);
    free(recent[next]);
    return recent[next] = dperf_format("%s/%zu-%s", job->scratch, job->source, name);
}

static void add_all(dperf_strings *command, const char *const *words)
{
    for (; *words; words++) {
        dperf_strings_add(command, *words);
    }
}

bool dperf_run_quietly(const dperf_strings *command, const char *scratch, dperf_error *error)
{
    char *const log = dperf_format("%s/messages", scratch);
    const pid_t child = dperf_spawn(command->items, "/dev/null", log, error);
    const bool succeeded = child >= 0 && dperf_wait(child) == 0;
    dperf_bytes messages = {0};
    if (child >= 0 && !succeeded && dperf_read_file(log, LARGEST_TEXT, &messages, error)) {
        const char *start = strstr(messages.items, "error") ? strstr(messages.items, "error") : messages.items;
        while (start > messages.items && start[-1] != '\n') {
            start--;
        }
        dperf_fail(error, "%.*s", (int)strcspn(start, "\n"), *start ? start : "the compiler failed without a message");
    }
    free(messages.items);
    free(log);
    return succeeded;
}

/* Runs the user's compiler with their flags, and `words`. */
static bool run_compiler(const dperf_job *job, const char *const *words, dperf_error *error)
{
    dperf_strings command = {0};
    add_all(&command, (const char *const *)job->compiler->items);
    dperf_command_line_select(job->line, 1U << DPERF_WORD_FLAG | 1U << DPERF_WORD_CLANG_FLAG, &command);
    dperf_strings_add(&command, "-w");
    add_all(&command, words);
    const bool succeeded = dperf_run_quietly(&command, job->scratch, error);
    dperf_strings_free(&command);
    return succeeded;
}

/* `is_flat` is for text in which nothing is left to expand. */
static dperf_strings clang_flags(const dperf_job *job, bool is_flat)
{
    dperf_strings flags = {0};
    dperf_command_line_select(job->line, 1U << DPERF_WORD_CLANG_FLAG, &flags);
    add_all(&flags, (const char *[]){"-Wno-everything", "-fbracket-depth=2048", "-x", is_cxx(job) ? "c++" : "c",
                                     is_flat ? "-undef" : NULL, NULL});
    return flags;
}

static bool run_clang(const dperf_job *job, bool is_flat, const dperf_strings *folders, const char *const *words,
                      dperf_error *error)
{
    dperf_strings command = {0};
    dperf_strings flags = clang_flags(job, is_flat);
    dperf_strings_add(&command, DPERF_CLANG);
    add_all(&command, (const char *const *)flags.items);
    DPERF_EACH (folder, *folders) {
        add_all(&command, (const char *[]){"-idirafter", *folder, NULL});
    }
    add_all(&command, words);
    const bool succeeded = dperf_run_quietly(&command, job->scratch, error) ||
                           dperf_fail(error, "Clang cannot read it (%s)", error->message);
    dperf_strings_free(&flags);
    dperf_strings_free(&command);
    return succeeded;
}

static bool save(const dperf_job *job, const char *name, const dperf_bytes *text, dperf_error *error)
{
    return dperf_write_file(file_of(job, name), text->items, text->count, error);
}

static bool preprocess(const dperf_job *job, const char *option, dperf_bytes *text, dperf_error *error)
{
    const char *const output = file_of(job, "preprocessed");
    const char *const words[] = {
        "-E", "-x", is_cxx(job) ? "c++" : "c", job->line->words.items[job->source], "-o", output, option, "-dI", NULL};
    return run_compiler(job, words, error) && dperf_read_file(output, LARGEST_TEXT, text, error);
}

static bool flatten(const dperf_job *job, dperf_flat_text *flat, dperf_error *error)
{
    dperf_bytes text = {0};
    bool done = preprocess(job, "-dD", &text, error);
    if (done) {
        dperf_flat_split(flat, text.items);
        text.count = 0;
        done = save(job, "skeleton", &flat->skeleton, error) &&
               run_clang(job, false, &flat->folders,
                         (const char *[]){"-E", "-I.", file_of(job, "skeleton"), "-o", file_of(job, "headers"), NULL},
                         error) &&
               dperf_read_file(file_of(job, "headers"), LARGEST_TEXT, &text, error) &&
               dperf_flat_join(flat, text.items, error);
    }
    free(text.items);
    return done;
}

static bool summarise(const dperf_job *job, const dperf_flat_text *flat, const dperf_survey *survey,
                      dperf_file_summary *summary, dperf_error *error)
{
    dperf_bytes marked = {0};
    dperf_identify(flat, survey, summary);
    dperf_write_marked(flat, survey, summary, is_cxx(job), &marked);
    const char *const words[] = {"-O1",
                                 "-Xclang",
                                 "-disable-llvm-passes",
                                 "-gline-tables-only",
                                 "-fdebug-compilation-dir=.",
                                 "-fno-stack-protector",
                                 "-c",
                                 "-emit-llvm",
                                 file_of(job, "marked"),
                                 "-o",
                                 file_of(job, "bitcode"),
                                 NULL};
    const bool done = save(job, "marked", &marked, error) && run_clang(job, true, &(dperf_strings){0}, words, error) &&
                      dperf_lower(file_of(job, "bitcode"), flat, summary, error);
    free(marked.items);
    return done;
}

/* The rewritten text and its summary, which lasts until the process ends. */
static bool rewrite(const dperf_job *job, dperf_bytes *text, dperf_file_summary *summary, dperf_error *error)
{
    dperf_flat_text flat = {0};
    dperf_survey survey = {0};
    dperf_strings flags = clang_flags(job, true);
    *summary = (dperf_file_summary){.source = job->line->words.items[job->source], .problem = ""};
    const bool done = flatten(job, &flat, error) && dperf_survey_text(&flat, &flags, &survey, error) &&
                      summarise(job, &flat, &survey, summary, error);
    if (done) {
        dperf_bytes rewritten = {0};
        dperf_write_rewritten(&flat, &survey, summary, is_cxx(job), &rewritten);
        dperf_flat_restore(&flat, rewritten.items, text);
        free(rewritten.items);
    }
    dperf_strings_free(&flags);
    return done;
}

static bool save_rewritten(const dperf_job *job, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_bytes encoded = {0};
    dperf_file_summary summary;
    if (!rewrite(job, &text, &summary, error)) {
        return false;
    }
    dperf_file_summary_encode(&summary, &encoded);
    return save(job, "rewritten", &text, error) && save(job, "summary", &encoded, error);
}

void dperf_prepare(const dperf_job *job)
{
    /* A crash of Clang then costs only this file's loops, and its memory goes with the process. */
    const pid_t child = fork();
    if (child == 0) {
        dperf_error error;
        if (!save_rewritten(job, &error)) {
            dperf_write_file(file_of(job, "problem"), error.message, strlen(error.message), &(dperf_error){""});
        }
        _exit(0);
    }
    if (child > 0) {
        dperf_wait(child);
    }
}

static bool has_flag(const dperf_job *job, const char *prefix)
{
    DPERF_EACH (word, job->line->words) {
        if (strncmp(*word, prefix, strlen(prefix)) == 0) {
            return true;
        }
    }
    return false;
}

/* smpicc makes a shared object of a program, whose functions must be inlined as an executable's are. Its line tables
 * tell the runtime which allocation is being made. */
static void choose_smpi_flags(const dperf_job *job, const dperf_bytes *text, const char *flags[2])
{
    const bool is_for_smpi = strstr(text->items, "smpi_helpers.h") != NULL;
    flags[0] = is_for_smpi ? "-fno-semantic-interposition" : NULL;
    flags[1] = is_for_smpi && !has_flag(job, "-g") ? "-g1" : NULL;
}

/* Empty for a source that Clang could not read. */
static dperf_bytes embedded_code(const dperf_job *job)
{
    dperf_bytes section = {0};
    dperf_embedded_code code = {.is_clang = strstr(job->compiler->items[0], "clang") != NULL};
    DPERF_EACH (word, job->line->words) {
        if ((*word)[0] == '-' && (*word)[1] && strchr("Ofm", (*word)[1]) && !strchr(*word, '/')) {
            dperf_strings_add(&code.flags, *word);
        }
    }
    if (dperf_read_file(file_of(job, "bitcode"), LARGEST_TEXT, &code.bitcode, &(dperf_error){""})) {
        dperf_embedded_code_put(&code, &section);
    }
    dperf_embedded_code_free(&code);
    return section;
}

static bool compile_text(const dperf_job *job, dperf_bytes *text, const dperf_bytes *summary, const char *object,
                         dperf_error *error)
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
        done = save(job, "final", text, error) &&
               run_compiler(job,
                            (const char *[]){"-c", "-x", is_cxx(job) ? "c++-cpp-output" : "cpp-output",
                                             file_of(job, "final"), "-o", object, flags[0], flags[1], NULL},
                            error);
    }
    free(code.items);
    return done;
}

bool dperf_compile(const dperf_job *job, const char *object)
{
    dperf_bytes text = {0};
    dperf_bytes summary = {0};
    dperf_error problem = {"the rewriter failed on it"};
    dperf_error error;
    bool done = false;
    if (dperf_read_file(file_of(job, "problem"), sizeof problem.message, &text, &error)) {
        dperf_fail(&problem, "%s", text.items);
    } else if (dperf_read_file(file_of(job, "summary"), LARGEST_TEXT, &summary, &error) &&
               dperf_read_file(file_of(job, "rewritten"), LARGEST_TEXT, &text, &error)) {
        done = compile_text(job, &text, &summary, object, &error) ||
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

bool dperf_show(const dperf_job *job, dperf_error *error)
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
