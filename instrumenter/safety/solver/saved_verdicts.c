/* A program has one file for each set of hints. It starts with a hash of all that the verdicts depend on, this command
 * among it, so its form needs no version. */
#include "instrumenter/safety/solver/saved_verdicts.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/measuring.h"
#include "common/base/paths.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static const double LEAST_SAVED_SECONDS = 0.1;

static uint64_t with_identity(uint64_t hash, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return dperf_hash_bytes(hash, facts, sizeof facts);
}

static uint64_t hash_of_program(const dperf_program *program)
{
    uint64_t hash = with_identity(0, "/proc/self/exe");
    DPERF_EACH (file, program->files) {
        hash = file->summary_count ? dperf_hash_bytes(hash, file->elf.data, file->elf.size)
                                   : with_identity(hash, file->path);
    }
    return hash;
}

static char *path_for(const dperf_program *program, const dperf_hints *hints)
{
    char *const real = realpath(program->files.items[0].path, NULL);
    uint64_t name = dperf_hash_string(real ? real : "");
    DPERF_EACH (hint, *hints) {
        char *const text = dperf_hint_text(hint);
        name = dperf_hash_mix(name, dperf_hash_string(text));
        free(text);
    }
    char *const folder = dperf_cache_folder();
    char *const path = folder ? dperf_format("%s/verdicts-%016" PRIx64, folder, name) : NULL;
    free(folder);
    free(real);
    return path;
}

/* One function both writes and reads, so that the two cannot differ. */
typedef struct {
    const dperf_program *program;
    dperf_bytes *output; /* NULL while reading */
    dperf_input input;
} archive;

static uint64_t pass_number(archive *file, uint64_t number)
{
    if (file->output) {
        dperf_put_unsigned(file->output, number);
    }
    return file->output ? number : dperf_get_unsigned(&file->input);
}

#define PASS(field) ((field) = (__typeof__(field))pass_number(file, (uint64_t)(field)))
#define PASS_COUNT(array)                                                                                              \
    if (PASS((array).count) && !file->output) {                                                                        \
        (array).items = (__typeof__((array).items))dperf_alloc((array).count + 1, sizeof *(array).items);              \
    }

static char *pass_text(archive *file, char *text)
{
    if (!pass_number(file, text != NULL)) {
        return NULL;
    }
    if (file->output) {
        dperf_put_string(file->output, text);
    }
    return file->output ? text : dperf_copy_string(dperf_get_string(&file->input));
}

static void pass_texts(archive *file, dperf_strings *texts)
{
    PASS_COUNT(*texts)
    DPERF_EACH (text, *texts) {
        *text = pass_text(file, *text);
    }
}

static void pass_place(archive *file, dperf_place *place)
{
    if (file->output) {
        dperf_put_string(file->output, place->file);
    } else {
        place->file = dperf_get_string(&file->input);
    }
    PASS(place->line);
}

/* A loop or a condition goes by its summary and its position there. */
static const void *pass_site(archive *file, const void *site, bool is_loop)
{
    const size_t size = is_loop ? sizeof(dperf_source_loop) : sizeof(dperf_source_condition);
    const dperf_file_summary *const all = file->program->summaries.items;
    size_t summary = 0;
    const char *first = NULL;
    for (; file->output; summary++) {
        first = is_loop ? (const char *)all[summary].loops.items : (const char *)all[summary].conditions.items;
        if ((uintptr_t)site - (uintptr_t)first <
            size * (is_loop ? all[summary].loops.count : all[summary].conditions.count)) {
            break;
        }
    }
    PASS(summary);
    first = is_loop ? (const char *)all[summary].loops.items : (const char *)all[summary].conditions.items;
    return first + pass_number(file, (uintptr_t)site - (uintptr_t)first);
}

static void pass_verdicts(archive *file, dperf_verdicts *verdicts)
{
    PASS_COUNT(verdicts->loops)
    DPERF_EACH (verdict, verdicts->loops) {
        verdict->loop = pass_site(file, verdict->loop, true);
        PASS(verdict->shortened), PASS(verdict->irregular), PASS(verdict->follows_advice), PASS(verdict->varies);
        PASS(verdict->calls_mathematics), PASS(verdict->reason);
        verdict->explanation = pass_text(file, verdict->explanation);
        verdict->hint = pass_text(file, verdict->hint);
        PASS_COUNT(verdict->chain)
        DPERF_EACH (link, verdict->chain) {
            pass_place(file, &link->place);
            link->what = pass_text(file, link->what);
        }
    }
    PASS_COUNT(verdicts->forced)
    DPERF_EACH (forced, verdicts->forced) {
        forced->condition = pass_site(file, forced->condition, false);
        PASS(forced->value), PASS(forced->by_hint);
        PASS_COUNT(forced->iterations)
        DPERF_EACH (count, forced->iterations) {
            PASS(*count);
        }
    }
    PASS_COUNT(verdicts->allocating_lines)
    DPERF_EACH (line, verdicts->allocating_lines) {
        pass_place(file, &line->place);
        PASS(line->context), PASS(line->is_inert), PASS(line->inside);
    }
    pass_texts(file, &verdicts->hints);
    pass_texts(file, &verdicts->advice);
    pass_texts(file, &verdicts->problems);
    pass_texts(file, &verdicts->unplaced);
}

/* The file's first word checks the rest and the program at once. The second tells whether it has the advice. */
static bool recall(const dperf_program *program, const char *path, bool wants_advice, dperf_verdicts *verdicts)
{
    dperf_bytes content = {0};
    uint64_t check = 0;
    if (dperf_read_file(path, INT32_MAX, &content, &(dperf_error){""}) && content.count > sizeof check) {
        memcpy(&check, content.items, sizeof check);
        const size_t size = content.count - sizeof check;
        archive file = {program, NULL, dperf_input_over(content.items + sizeof check, size)};
        if (check == dperf_hash_bytes(hash_of_program(program), file.input.at, size) &&
            pass_number(&file, 0) >= wants_advice) {
            *verdicts = (dperf_verdicts){.saved = content.items};
            pass_verdicts(&file, verdicts);
            return true;
        }
    }
    free(content.items);
    return false;
}

static void save(const dperf_program *program, const char *path, bool has_advice, dperf_verdicts *verdicts)
{
    dperf_bytes content = {0};
    uint64_t check = 0;
    dperf_bytes_add(&content, &check, sizeof check);
    archive file = {program, &content, {0}};
    pass_number(&file, has_advice);
    pass_verdicts(&file, verdicts);
    check = dperf_hash_bytes(hash_of_program(program), content.items + sizeof check, content.count - sizeof check);
    memcpy(content.items, &check, sizeof check);
    dperf_write_file(path, content.items, content.count, &(dperf_error){""});
    free(content.items);
}

bool dperf_decide_once(const dperf_program *program, dperf_hints *hints, bool wants_advice, dperf_verdicts *verdicts,
                       dperf_error *error)
{
    char *const path = path_for(program, hints);
    const double start = dperf_steady_seconds();
    const bool is_known = path && recall(program, path, wants_advice, verdicts);
    const bool decided = is_known || dperf_decide(program, hints, wants_advice, verdicts, error);
    if (path && decided && !is_known && dperf_steady_seconds() - start > LEAST_SAVED_SECONDS) {
        save(program, path, wants_advice, verdicts);
    }
    free(path);
    return decided;
}
