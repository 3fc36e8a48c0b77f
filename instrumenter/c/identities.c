#include "instrumenter/c/identities.h"

#include "common/base/files.h"
#include "common/base/hash.h"

#include <ctype.h>
#include <string.h>

enum {
    LARGEST_SOURCE = 1 << 28
};

typedef struct {
    const dperf_flat_text *flat;
    dperf_map repeats; /* how often each hash has been given out */
    uint32_t file;     /* whose original text is at hand */
    dperf_bytes original;
    dperf_indexes line_starts;
} identifier;

static dperf_place place_at(const dperf_flat_text *flat, uint32_t offset)
{
    const dperf_flat_line *const line = dperf_flat_line_at(flat, offset);
    return (dperf_place){flat->files.items[line->file].path, line->line};
}

static uint32_t times_seen(identifier *state, uint64_t hash)
{
    const uint32_t times = dperf_map_intern(&state->repeats, hash, 0);
    dperf_map_put(&state->repeats, hash, times + 1);
    return times;
}

/* From the place and the code, without the line markers, which spell a file's name as each source reached it. */
static uint64_t id_of(identifier *state, dperf_place place, uint32_t begin, uint32_t end)
{
    const char *const text = state->flat->text.items;
    uint64_t hash = dperf_hash_mix(dperf_hash_string(place.file), place.line);
    for (uint32_t at = begin; at < end; at++) {
        if (text[at] == '#' && text[at - 1] == '\n') {
            at += (uint32_t)strcspn(text + at, "\n");
        } else if (!isspace((unsigned char)text[at])) {
            hash = hash * 131 + (unsigned char)text[at];
        }
    }
    return dperf_hash_mix(hash, times_seen(state, hash)) | 1;
}

static void read_original(identifier *state, uint32_t file)
{
    dperf_error ignored;
    state->file = file;
    state->original.count = state->line_starts.count = 0;
    if (dperf_read_file(state->flat->files.items[file].path, LARGEST_SOURCE, &state->original, &ignored)) {
        for (const char *line = state->original.items; line; line = strchr(line, '\n')) {
            line += state->line_starts.count > 0;
            DPERF_PUSH(state->line_starts, (uint32_t)(line - state->original.items));
        }
    }
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The preprocessor keeps lines but not columns, so the keyword is looked up in the original. A loop from a macro gets
 * the start of its line. */
static uint32_t column_of(identifier *state, uint32_t offset)
{
    const dperf_flat_line *const at = dperf_flat_line_at(state->flat, offset);
    if (state->file != at->file) {
        read_original(state, at->file);
    }
    if (at->line == 0 || at->line > state->line_starts.count) {
        return 1;
    }
    const char *const keyword = state->flat->text.items + offset;
    const size_t length = strspn(keyword, "fordwhile");
    const char *const line = state->original.items + state->line_starts.items[at->line - 1];
    uint32_t earlier = times_seen(state, dperf_hash_mix(dperf_hash_mix(at->file, at->line), length));
    for (const char *word = line; *word && *word != '\n'; word++) {
        if (strncmp(word, keyword, length) == 0 && !is_word_letter(word[length]) &&
            (word == line || !is_word_letter(word[-1])) && earlier-- == 0) {
            return (uint32_t)(word - line) + 1;
        }
    }
    return (uint32_t)strspn(line, " \t") + 1;
}

void dperf_identify(const dperf_flat_text *flat, const dperf_survey *survey, dperf_file_summary *summary)
{
    identifier state = {.flat = flat, .file = DPERF_NONE};
    summary->has_odd_members = survey->has_odd_members;
    static const char *const roles[] = {"pragma omp section",  "pragma omp task",        "pragma omp flush",
                                        "pragma omp critical", "pragma omp atomic read", "omp_set_lock"};
    for (size_t i = 0; flat->has_openmp && i < DPERF_COUNT(roles); i++) {
        DPERF_EACH (piece, flat->pieces) {
            summary->has_thread_roles |= strstr(*piece, roles[i]) != NULL;
        }
    }
    DPERF_EACH (site, survey->loops) {
        dperf_source_loop loop = {.place = place_at(flat, site->keyword), .refusal = site->refusal};
        loop.id = id_of(&state, loop.place, site->keyword, site->end);
        loop.parent = site->parent == DPERF_NONE ? 0 : summary->loops.items[site->parent].id;
        loop.column = site->is_call ? 1 : column_of(&state, site->keyword);
        loop.traits = (site->has_inside ? DPERF_LOOP_HAS_INSIDE : 0U) | (site->is_parallel ? DPERF_LOOP_THREADED : 0U) |
                      (site->is_of_team ? DPERF_LOOP_OF_TEAM : 0U) |
                      (site->header.hides_work ? DPERF_LOOP_HIDES_WORK : 0U) |
                      (site->is_indivisible ? DPERF_LOOP_INDIVISIBLE : 0U);
        DPERF_PUSH(summary->loops, loop);
    }
    DPERF_EACH (site, survey->conditions) {
        dperf_source_condition condition = {
            .place = place_at(flat, site->begin), .forcible = site->forcible, .exits_when = site->exits_when};
        condition.id = dperf_hash_mix(id_of(&state, condition.place, site->begin, site->end), site->forcible) | 1;
        condition.exits_loop = site->exits_loop == DPERF_NONE ? 0 : summary->loops.items[site->exits_loop].id;
        DPERF_PUSH(summary->conditions, condition);
    }
    DPERF_EACH (pragma, survey->pragmas) {
        const dperf_place place = place_at(flat, pragma->place);
        const int verb = (int)strcspn(pragma->words, " ");
        DPERF_PUSH(summary->hints,
                   dperf_format("%.*s %s:%u%s", verb, pragma->words, place.file, place.line, pragma->words + verb));
    }
    dperf_map_free(&state.repeats);
    free(state.original.items);
    free(state.line_starts.items);
}
