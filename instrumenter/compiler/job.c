#include "instrumenter/compiler/job.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/base/process.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool dperf_job_is_cxx(const dperf_compile_job *job)
{
    return job->line->roles.items[job->source] == DPERF_WORD_CXX_SOURCE;
}

bool dperf_job_is_fortran(const dperf_compile_job *job)
{
    return job->line->roles.items[job->source] == DPERF_WORD_FORTRAN_SOURCE;
}

bool dperf_job_is_for_smpi(const dperf_compile_job *job)
{
    return strstr(dperf_base_name(job->compiler->items[0]), "smpi") != NULL;
}

const char *dperf_job_language(const dperf_compile_job *job)
{
    if (!dperf_job_is_fortran(job)) {
        return dperf_job_is_cxx(job) ? "c++" : "c";
    }
    char *const *const words = job->line->words.items;
    const char *named = "none";
    for (size_t i = 0; i < job->source; i++) {
        const bool names = job->line->roles.items[i] == DPERF_WORD_LINK && strncmp(words[i], "-x", 2) == 0;
        named = !names ? named : words[i][2] ? words[i] + 2 : words[i + 1];
    }
    return strcmp(named, "none") == 0 ? dperf_fortran_language(words[job->source]) : named;
}

char *dperf_job_object(const dperf_compile_job *job)
{
    const char *const name = dperf_base_name(job->line->words.items[job->source]);
    const int stem = (int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
    return job->line->output ? dperf_copy_string(job->line->output) : dperf_format("%.*s.o", stem, name);
}

const char *dperf_job_file(const dperf_compile_job *job, const char *name)
{
    static char *recent[8];
    static size_t next;
    next = (next + 1) % DPERF_COUNT(recent);
    free(recent[next]);
    return recent[next] = dperf_format("%s/%zu-%s", job->scratch, job->source, name);
}

static bool has_prefix(const dperf_strings *words, const char *prefix)
{
    DPERF_EACH (word, *words) {
        if (strncmp(*word, prefix, strlen(prefix)) == 0) {
            return true;
        }
    }
    return false;
}

bool dperf_job_has_flag(const dperf_compile_job *job, const char *prefix)
{
    return has_prefix(&job->line->words, prefix) || has_prefix(job->compiler, prefix);
}

bool dperf_job_save(const dperf_compile_job *job, const char *name, const dperf_bytes *text, dperf_error *error)
{
    return dperf_write_file(dperf_job_file(job, name), text->items, text->count, error);
}

void dperf_add_words(dperf_strings *command, const char *const *words)
{
    for (; *words; words++) {
        dperf_strings_add(command, *words);
    }
}

bool dperf_run_quietly(const dperf_strings *command, const char *scratch, dperf_error *error)
{
    char *const log = dperf_format("%s/" DPERF_MESSAGES_FILE, scratch);
    const pid_t child = dperf_spawn(command->items, "/dev/null", log, error);
    const bool succeeded = child >= 0 && dperf_wait(child) == 0;
    dperf_bytes messages = {0};
    if (child >= 0 && !succeeded && dperf_read_file(log, DPERF_LARGEST_TEXT, &messages, error)) {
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

bool dperf_job_run_compiler(const dperf_compile_job *job, const char *const *words, dperf_error *error)
{
    dperf_strings command = {0};
    dperf_add_words(&command, (const char *const *)job->compiler->items);
    dperf_command_line_select(job->line, 1U << DPERF_WORD_FLAG | 1U << DPERF_WORD_CLANG_FLAG, &command);
    dperf_strings_add(&command, "-w");
    dperf_add_words(&command, words);
    const bool succeeded = dperf_run_quietly(&command, job->scratch, error);
    dperf_strings_free(&command);
    return succeeded;
}

bool dperf_job_include_section(const dperf_compile_job *job, const char *name, const dperf_bytes *content,
                               dperf_bytes *assembly)
{
    dperf_bytes_printf(assembly, "\t.section %s,\"aR\",@progbits\n\t.incbin \"", name);
    for (const char *letter = dperf_job_file(job, name); *letter; letter++) {
        dperf_bytes_printf(assembly, "\\%03o", (unsigned char)*letter);
    }
    dperf_bytes_printf(assembly, "\"\n");
    return dperf_job_save(job, name, content, &(dperf_error){""});
}

void dperf_job_tell_problem(const dperf_compile_job *job, const char *problem)
{
    fprintf(stderr, "%s: %s is compiled as it is, and its loops will run in full: %s\n", program_invocation_short_name,
            job->line->words.items[job->source], problem);
}

void dperf_work_apart(const dperf_compile_job *job, bool (*work)(const dperf_compile_job *job, dperf_error *error))
{
    const pid_t child = fork();
    if (child == 0) {
        dperf_error error = {""};
        const size_t length = work(job, &error) ? 0 : strlen(error.message);
        dperf_write_file(dperf_job_file(job, "problem"), error.message, length, &(dperf_error){""});
        _exit(0);
    }
    if (child > 0) {
        dperf_wait(child);
    }
}

bool dperf_work_went_well(const dperf_compile_job *job, dperf_error *problem)
{
    dperf_bytes text = {0};
    const bool has_ended =
        dperf_read_file(dperf_job_file(job, "problem"), sizeof problem->message, &text, &(dperf_error){""});
    const bool went_well = (has_ended && text.count == 0) ||
                           dperf_fail(problem, "%s", has_ended ? text.items : "the rewriter failed on it");
    free(text.items);
    return went_well;
}
