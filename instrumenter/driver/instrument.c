#include "instrumenter/driver/instrument.h"

#include "common/base/files.h"
#include "common/protocol/hooks.h"
#include "instrumenter/c/dialect.h"
#include "instrumenter/c/identities.h"
#include "instrumenter/c/rewrite.h"
#include "instrumenter/lower/embedded_code.h"
#include "instrumenter/lower/lower.h"
#include "instrumenter/placement/placement.h"

#include <string.h>

/* Before the text is joined, Clang expands the system headers. After that, nothing is left to expand. */
static dperf_strings clang_flags(const dperf_compile_job *job, const dperf_flat_text *flat)
{
    dperf_strings flags = {0};
    for (size_t i = 0; i < job->line->words.count; i++) {
        const char *const word = job->line->words.items[i];
        if (job->line->roles.items[i] == DPERF_WORD_CLANG_FLAG && strncmp(word + strspn(word, "-"), "std=", 4) != 0) {
            dperf_strings_add(&flags, word);
        }
    }
    char *const edition = dperf_edition_flag(flat, dperf_job_is_cxx(job));
    dperf_add_words(&flags, (const char *[]){edition, "-Wno-everything", "-fbracket-depth=2048", "-x",
                                             dperf_job_language(job), NULL});
    free(edition);
    if (flat->text.count > 0) {
        dperf_strings_add(&flags, "-undef");
        dperf_add_dialect_flags(&flags);
        return flags;
    }
    DPERF_EACH (folder, flat->folders) {
        dperf_add_words(&flags, (const char *[]){"-idirafter", *folder, NULL});
    }
    return flags;
}

/* Saves a text, and gives Clang's words for it. The caller frees them either way. */
static bool save_for_clang(const dperf_compile_job *job, const dperf_flat_text *flat, const dperf_bytes *text,
                           const char *const *flags, dperf_strings *words, dperf_error *error)
{
    dperf_bytes translated = {0};
    dperf_bytes_add(&translated, text->items, text->count);
    dperf_translate_dialect(translated.items);
    *words = clang_flags(job, flat);
    dperf_add_words(words, flags);
    dperf_strings_add(words, dperf_job_file(job, "for-clang"));
    const bool saved = dperf_job_save(job, "for-clang", &translated, error);
    free(translated.items);
    return saved;
}

static bool preprocess(const dperf_compile_job *job, const char *option, dperf_bytes *text, dperf_error *error)
{
    const char *const output = dperf_job_file(job, "preprocessed");
    const char *const words[] = {
        "-E", "-x", dperf_job_language(job), job->line->words.items[job->source], "-o", output, option, "-dI", NULL};
    return dperf_job_run_compiler(job, words, error) && dperf_read_file(output, DPERF_LARGEST_TEXT, text, error);
}

/* CMake's precompiled header calls itself a system header, which makes one of each header that it includes. So the
 * preprocessor gets a copy of any such forced header without that claim. */
static void disown_system_claims(const dperf_compile_job *job, dperf_command_line *line)
{
    for (size_t i = 1; i < line->words.count; i++) {
        const char *const option =
            line->words.items[i > 1 && strcmp(line->words.items[i - 1], "-Xclang") == 0 ? i - 2 : i - 1];
        dperf_bytes text = {0};
        if (strcmp(option, "-include") == 0 && strstr(line->words.items[i], "cmake_pch") &&
            dperf_read_file(line->words.items[i], DPERF_LARGEST_TEXT, &text, &(dperf_error){""})) {
            for (char *claim = text.items; (claim = strstr(claim, " system_header"));) {
                memset(claim, ' ', strlen(" system_header"));
            }
            if (dperf_job_save(job, "forced.h", &text, &(dperf_error){""})) {
                free(line->words.items[i]);
                line->words.items[i] = dperf_copy_string(dperf_job_file(job, "forced.h"));
            }
        }
        free(text.items);
    }
}

static bool flatten(const dperf_compile_job *job, dperf_flat_text *flat, dperf_error *error)
{
    dperf_bytes text = {0};
    dperf_command_line line = {.roles = job->line->roles};
    dperf_add_words(&line.words, (const char *const *)job->line->words.items);
    disown_system_claims(job, &line);
    bool done = preprocess(&(dperf_compile_job){job->compiler, &line, job->source, job->scratch}, "-dD", &text, error);
    dperf_strings_free(&line.words);
    if (done) {
        dperf_flat_split(flat, text.items);
        text.count = 0;
        dperf_strings words = clang_flags(job, flat);
        dperf_add_words(&words, (const char *[]){"-E", "-dD", "-I.", dperf_job_file(job, "skeleton"), NULL});
        done = dperf_job_save(job, "skeleton", &flat->skeleton, error) &&
               dperf_clang_preprocess(&words, dperf_job_file(job, "headers"), error) &&
               dperf_read_file(dperf_job_file(job, "headers"), DPERF_LARGEST_TEXT, &text, error) &&
               dperf_flat_join(flat, text.items, error);
        dperf_strings_free(&words);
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
    const char *const flags[] = {"-O1",
                                 "-Xclang",
                                 "-disable-llvm-passes",
                                 "-gline-tables-only",
                                 "-fdebug-compilation-dir=.",
                                 "-fno-stack-protector",
                                 "-fno-discard-value-names",
                                 NULL};
    dperf_strings words;
    const bool done = save_for_clang(job, flat, &marked, flags, &words, error) &&
                      dperf_clang_compile(&words, dperf_job_file(job, "bitcode"), error) &&
                      dperf_lower(dperf_job_file(job, "bitcode"), flat, summary, error);
    dperf_strings_free(&words);
    free(marked.items);
    return done;
}

/* The rewritten text and its summary, which lasts until the process ends. */
static bool rewrite(const dperf_compile_job *job, dperf_bytes *text, dperf_file_summary *summary, dperf_error *error)
{
    dperf_flat_text flat = {.optimises_at_link = dperf_job_has_flag(job, "-flto"),
                            .reorders_nests = dperf_job_has_flag(job, "-O3") || dperf_job_has_flag(job, "-Ofast") ||
                                              dperf_job_has_flag(job, "-floop-")};
    dperf_survey survey = {0};
    *summary = (dperf_file_summary){.source = job->line->words.items[job->source], .problem = ""};
    if (!flatten(job, &flat, error)) {
        return false;
    }
    dperf_strings flags;
    const bool done = save_for_clang(job, &flat, &flat.text, (const char *[]){NULL}, &flags, error) &&
                      dperf_survey_text(&flat, &flags, &survey, error) &&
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
    if (!dperf_job_is_fortran(job)) {
        dperf_work_apart(job, save_rewritten);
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

/* Not under SMPI, whose code has no plain build to resemble. Any other failure goes into the summary. */
static bool compile_in_place(const dperf_compile_job *job, const dperf_bytes *text, dperf_bytes *summary,
                             const char *object)
{
    if (is_for_smpi(text)) {
        return false;
    }
    dperf_error reason = {"its working files cannot be written"};
    const bool has_hooks = strstr(text->items, DPERF_LOOP_SECTION) || strstr(text->items, DPERF_CONDITION_SECTION);
    const char *const source[] = {"-x", dperf_job_is_cxx(job) ? "c++-cpp-output" : "cpp-output",
                                  dperf_job_file(job, "rewritten"), NULL};
    dperf_strings ours = {0};
    dperf_add_words(&ours, source);
    dperf_bytes code = embedded_code(job);
    dperf_bytes sections = {0};
    const bool done = dperf_job_include_section(job, DPERF_SUMMARY_SECTION, summary, &sections) &&
                      dperf_job_include_section(job, DPERF_CODE_SECTION, &code, &sections) &&
                      dperf_compile_in_place(job, has_hooks ? &ours : NULL, sections.items, object, &reason);
    if (!done) {
        dperf_file_summary_encode(&(dperf_file_summary){.source = job->line->words.items[job->source],
                                                        .problem = "",
                                                        .unplaced = reason.message},
                                  summary);
    }
    dperf_strings_free(&ours);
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
    if (dperf_job_is_fortran(job)) {
        return dperf_compile_fortran(job, object);
    }
    dperf_bytes text = {0};
    dperf_bytes summary = {0};
    dperf_error problem = {"the rewriter failed on it"};
    dperf_error error;
    bool done = false;
    if (dperf_work_went_well(job, &problem) &&
        dperf_read_file(dperf_job_file(job, "summary"), DPERF_LARGEST_TEXT, &summary, &error) &&
        dperf_read_file(dperf_job_file(job, "rewritten"), DPERF_LARGEST_TEXT, &text, &error)) {
        done = compile_in_place(job, &text, &summary, object) || compile_text(job, &text, &summary, object, &error) ||
               dperf_fail(&problem, "the compiler refused it once rewritten (%s)", error.message);
    }
    if (!done) {
        dperf_job_tell_problem(job, problem.message);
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
    if (dperf_job_is_fortran(job)) {
        return dperf_fail(error, "Fortran is rewritten inside the compiler, so there is no text to show");
    }
    if (!rewrite(job, &text, &summary, error)) {
        return dperf_fail(error, "%s cannot be rewritten: %s", summary.source, error->message);
    }
    fwrite(text.items, 1, text.count, stdout);
    free(text.items);
    return true;
}
