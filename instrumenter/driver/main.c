/* dperf-cc, dperf-c++ and dperf-fc. The user's sources are compiled as they are first, so that messages, dependency
 * files and the exit status are the compiler's own. Only then is the output made from the rewritten sources. */
#include "common/base/files.h"
#include "common/base/interruption.h"
#include "common/base/paths.h"
#include "common/base/process.h"
#include "instrumenter/driver/instrument.h"
#include "instrumenter/placement/placement.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The build defines NAME, COMPILER_VARIABLE, DEFAULT_COMPILER and SERIAL_COMPILER, for where there is no MPI. */
#define RUNNING_VARIABLE "DPERF_COMPILER_IS_RUNNING"

static int complain(const char *message)
{
    fprintf(stderr, "%s: %s\n", NAME, message);
    return 1;
}

static int print_help(void)
{
    printf("Usage: %s [--show-rewritten] COMPILER_ARGUMENTS\n\n"
           "Compiles and links as %s does, and makes the program's loops fit to be shortened\n"
           "under 'dperf record' and 'dperf predict'. Started in any other way, it runs in full.\n\n"
           "Options:\n"
           "  --show-rewritten  print the rewritten sources instead of compiling them\n"
           "  --help            show this help\n"
           "All other arguments go to the compiler untouched.\n\n"
           "Environment:\n"
           "  %-16s  the compiler underneath (default: %s)\n\n"
           "'dperf loops PROGRAM' tells which loops can be shortened, and why others cannot.\n",
           NAME, DEFAULT_COMPILER, COMPILER_VARIABLE, DEFAULT_COMPILER);
    return 0;
}

static dperf_strings find_compiler(void)
{
    dperf_strings compiler = {0};
    const char *const chosen = getenv(COMPILER_VARIABLE);
    char *const words = dperf_copy_string(chosen ? chosen : "");
    char *const whole = dperf_find_program(words);
    char *rest = NULL;
    for (const char *word = whole ? words : strtok_r(words, " \t", &rest); word;
         word = whole ? NULL : strtok_r(NULL, " \t", &rest)) {
        dperf_strings_add(&compiler, word);
    }
    char *const wrapper = dperf_find_program(DEFAULT_COMPILER);
    if (compiler.count == 0) {
        dperf_strings_add(&compiler, wrapper ? DEFAULT_COMPILER : SERIAL_COMPILER);
    }
    free(wrapper);
    free(whole);
    free(words);
    return compiler;
}

static bool is_source(const dperf_command_line *line, size_t word)
{
    return line->roles.items[word] == DPERF_WORD_C_SOURCE || line->roles.items[word] == DPERF_WORD_CXX_SOURCE ||
           line->roles.items[word] == DPERF_WORD_FORTRAN_SOURCE;
}

static bool has_our_pragmas(const dperf_command_line *line)
{
    bool found = false;
    for (size_t i = 0; i < line->words.count && !found; i++) {
        dperf_bytes text = {0};
        dperf_error ignored;
        found = is_source(line, i) && line->roles.items[i] != DPERF_WORD_FORTRAN_SOURCE &&
                dperf_read_file(line->words.items[i], SIZE_MAX, &text, &ignored) && strstr(text.items, "pragma dperf");
        free(text.items);
    }
    return found;
}

static dperf_strings copy_of(const dperf_strings *words)
{
    dperf_strings copy = {0};
    DPERF_EACH (word, *words) {
        dperf_strings_add(&copy, *word);
    }
    return copy;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Until it is made again, the compiler's own output would pass for an instrumented one. */
static bool remake_objects(dperf_compile_job job, bool were_made)
{
    bool done = true;
    for (job.source = 0; job.source < job.line->words.count && done; job.source++) {
        char *const object = dperf_job_object(&job);
        if (is_source(job.line, job.source) && (!were_made || is_regular_file(object))) {
            dperf_note_temporary(object);
            done = dperf_compile(&job, object);
            dperf_forget_temporary(object);
        }
        free(object);
    }
    return done;
}

static void repeat_messages(const char *scratch)
{
    char *const path = dperf_format("%s/" DPERF_MESSAGES_FILE, scratch);
    dperf_bytes text = {0};
    if (dperf_read_file(path, DPERF_LARGEST_TEXT, &text, &(dperf_error){""})) {
        fwrite(text.items, 1, text.count, stderr);
    }
    free(text.items);
    free(path);
}

static bool remake_program(dperf_compile_job job, bool was_made)
{
    const char *const program = job.line->output ? job.line->output : "a.out";
    if (was_made && !is_regular_file(program)) {
        return true;
    }
    dperf_note_temporary(program);
    dperf_strings link = copy_of(job.compiler);
    bool done = true;
    for (job.source = 0; job.source < job.line->words.count && done; job.source++) {
        if (is_source(job.line, job.source)) {
            dperf_strings_add(&link, "-xnone");
            dperf_strings_addf(&link, "%s/%zu.o", job.scratch, job.source);
            done = dperf_compile(&job, link.items[link.count - 1]);
        } else if (job.line->roles.items[job.source] != DPERF_WORD_FIRST_ONLY) {
            dperf_strings_add(&link, job.line->words.items[job.source]);
        }
    }
    dperf_error ignored;
    dperf_strings_add(&link, "-w");
    done = done && dperf_run_quietly(&link, job.scratch, &ignored);
    if (done && !was_made) {
        repeat_messages(job.scratch);
    }
    dperf_strings_free(&link);
    dperf_forget_temporary(program);
    return done;
}

/* Gives its status. Meanwhile it rewrites one source, or all. */
static int run_plain(dperf_compile_job job, const dperf_strings *command, bool prepares_all)
{
    dperf_error error;
    const pid_t plain = dperf_spawn(command->items, NULL, NULL, &error);
    if (plain < 0) {
        return complain(error.message);
    }
    for (const size_t end = prepares_all ? job.line->words.count : job.source + 1; job.source < end; job.source++) {
        if (is_source(job.line, job.source)) {
            dperf_prepare(&job);
        }
    }
    return dperf_wait(plain);
}

/* As a compiler does, it goes on after a source with errors. */
static int compile_to_text(dperf_compile_job job)
{
    const bool has_pragmas = has_our_pragmas(job.line);
    int status = 0;
    for (; job.source < job.line->words.count; job.source++) {
        if (is_source(job.line, job.source)) {
            dperf_strings command = dperf_plain_text_command(&job);
            dperf_add_words(&command, (const char *[]){has_pragmas ? "-Wno-unknown-pragmas" : NULL, NULL});
            const int own = run_plain(job, &command, false);
            status = status ? status : own;
            dperf_strings_free(&command);
        }
    }
    return status;
}

static int build(dperf_compile_job job, const dperf_strings *command)
{
    while (!is_source(job.line, job.source)) {
        job.source++;
    }
    const bool as_given = !dperf_has_plain_text_commands(&job);
    int status = as_given ? run_plain(job, command, true) : compile_to_text(job);
    if (status != 0 || (job.line->compiles_only ? remake_objects : remake_program)(job, as_given)) {
        return status;
    }
    /* A link that has not been tried as it was given may have errors of its own to tell. */
    dperf_error error;
    if (!as_given && !job.line->compiles_only) {
        const pid_t plain = dperf_spawn(command->items, NULL, NULL, &error);
        status = plain < 0 ? complain(error.message) : dperf_wait(plain);
    } else if (!dperf_run_quietly(command, job.scratch, &error)) {
        status = complain(error.message);
    }
    if (status == 0) {
        complain("warning: the rewritten code cannot be built, so this output is the compiler's own and is not "
                 "instrumented");
    }
    return status;
}

static int show(dperf_compile_job job)
{
    dperf_error error;
    for (job.source = 0; job.source < job.line->words.count; job.source++) {
        if (is_source(job.line, job.source) && !dperf_show(&job, &error)) {
            return complain(error.message);
        }
    }
    return job.line->source_count ? 0 : 1 + complain("--show-rewritten needs a source file");
}

int main(int argc, char **argv)
{
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        return print_help();
    }
    if (getenv(RUNNING_VARIABLE)) {
        fprintf(stderr, "%s: the compiler underneath calls %s again; name the real one in %s\n", NAME, NAME,
                COMPILER_VARIABLE);
        return 1;
    }
    setenv(RUNNING_VARIABLE, "1", 1);
    const dperf_strings compiler = find_compiler();
    dperf_strings command = copy_of(&compiler);
    bool shows = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--show-rewritten") == 0) {
            shows = true;
        } else {
            dperf_strings_add(&command, argv[i]);
        }
    }
    const dperf_command_line line =
        dperf_command_line_parse(command.items + compiler.count, strcmp(SERIAL_COMPILER, "c++") == 0);
    if (has_our_pragmas(&line)) {
        dperf_strings_add(&command, "-Wno-unknown-pragmas");
    }
    if (!shows && (line.source_count == 0 || line.makes_no_object)) {
        execvp(command.items[0], command.items);
        fprintf(stderr, "%s: cannot run %s: %s; name the compiler in %s\n", NAME, command.items[0], strerror(errno),
                COMPILER_VARIABLE);
        return 1;
    }
    dperf_clean_up_on_signals();
    dperf_error error;
    char *const scratch = dperf_make_scratch(NULL, &error);
    if (!scratch) {
        return complain(error.message);
    }
    const dperf_compile_job job = {&compiler, &line, 0, scratch};
    const int status = shows ? show(job) : build(job, &command);
    dperf_remove_scratch(scratch);
    return status;
}
