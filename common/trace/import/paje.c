/* What the two forms of Paje share, and the reader of pj_dump's rows. */
#include "common/trace/import/paje.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    STATE_COLUMNS = 8,
    LINK_COLUMNS = 9 /* old releases leave out the tenth, the key */
};

uint32_t dperf_paje_intern(dperf_paje_names *names, const char *name)
{
    const uint32_t index = dperf_map_intern(&names->index, dperf_hash_string(name), (uint32_t)names->names.count);
    if (index == names->names.count) {
        dperf_strings_add(&names->names, name);
    }
    return index;
}

uint64_t dperf_paje_time(dperf_paje *paje, const char *seconds)
{
    long double amount = 0;
    if (!dperf_parse_amount(seconds, &amount) || amount * 1e9L > DPERF_MAX_IMPORTED) {
        dperf_lines_fail(&paje->lines, "'%.40s' is not a time in seconds, from 0 to 9 years", seconds);
        return 0;
    }
    const uint64_t time = (uint64_t)llroundl(amount * 1e9L);
    paje->end = time > paje->end ? time : paje->end;
    return time;
}

int32_t dperf_paje_tag(const char *key)
{
    const char *const first = strchr(key, '_');
    const char *const second = first ? strchr(first + 1, '_') : NULL;
    char *end = NULL;
    const long tag = second ? strtol(second + 1, &end, 10) : 0;
    return end && *end == '_' && tag >= 0 && tag <= INT32_MAX ? (int32_t)tag : 0;
}

/* What parts the columns of a row that is one of pj_dump's; otherwise 0. */
static char separator_of(const char *line)
{
    static const char *const kinds[] = {"Container", "State", "Link", "Event", "Variable"};
    line += *line == '"';
    for (size_t i = 0; i < DPERF_COUNT(kinds); i++) {
        if (strncasecmp(line, kinds[i], strlen(kinds[i])) == 0) {
            const char *const rest = line + strlen(kinds[i]);
            const char mark = rest[strspn(rest, "\" ")];
            return (char)(strchr(",;\t", mark) ? mark : '\0');
        }
    }
    return '\0';
}

bool dperf_is_paje(const char *line)
{
    return (*line == '%' && strstr(line, "EventDef")) || separator_of(line);
}

/* Cuts a row into its columns, without their quotes and the blanks around them. */
static void split_row(dperf_words *columns, char *line, char separator)
{
    columns->count = 0;
    for (bool more = true; more; line++) {
        char *to = line;
        char *const column = to;
        for (bool quoted = false; *line && (quoted || *line != separator); line++) {
            quoted ^= *line == '"';
            *to = *line;
            to += *line != '"';
        }
        more = *line;
        DPERF_PUSH(*columns, dperf_trim(column, to));
    }
}

static void read_state_row(dperf_paje *paje, char *const *columns)
{
    long double depth = 0;
    if (!dperf_parse_amount(columns[6], &depth) || depth >= DPERF_MAX_PAJE_DEPTH) {
        dperf_lines_fail(&paje->lines, "a state's depth is a number below %d", DPERF_MAX_PAJE_DEPTH);
        return;
    }
    const dperf_paje_state state = {dperf_paje_intern(&paje->containers, columns[1]),
                                    dperf_paje_intern(&paje->values, columns[7]),
                                    (uint32_t)depth,
                                    (uint32_t)paje->states.count,
                                    dperf_paje_time(paje, columns[3]),
                                    dperf_paje_time(paje, columns[4])};
    if (state.end < state.begin) {
        dperf_lines_fail(&paje->lines, "this state ends before it begins");
    }
    DPERF_PUSH(paje->states, state);
}

static void read_row(dperf_paje *paje, char *line)
{
    const char separator = separator_of(line);
    if (!separator) {
        dperf_lines_fail(&paje->lines, "a row starts with Container, State, Link, Event or Variable");
        return;
    }
    split_row(&paje->lines.words, line, separator);
    char *const *const columns = paje->lines.words.items;
    const size_t count = paje->lines.words.count;
    const char letter = (char)toupper((unsigned char)*columns[0]);
    if (count < (letter == 'S' ? STATE_COLUMNS : letter == 'L' ? LINK_COLUMNS : 0)) {
        dperf_lines_fail(&paje->lines, "this row has too few columns");
    } else if (letter == 'S') {
        read_state_row(paje, columns);
    } else if (letter == 'L') {
        const uint32_t from = dperf_paje_intern(&paje->containers, columns[7]);
        DPERF_PUSH(paje->links, {.from = from,
                                 .to = dperf_paje_intern(&paje->containers, columns[8]),
                                 .tag = count > LINK_COLUMNS ? dperf_paje_tag(columns[LINK_COLUMNS]) : 0,
                                 .begin = dperf_paje_time(paje, columns[3]),
                                 .end = dperf_paje_time(paje, columns[4])});
    } else {
        paje->dropped += letter != 'C';
    }
}

/* Spreadsheets leave rows of empty columns. */
static bool is_empty(const char *line)
{
    return *line == '#' || !line[strspn(line, ",; \t")];
}

bool dperf_paje_load(dperf_paje *paje, const dperf_source *source, dperf_error *error)
{
    *paje = (dperf_paje){0};
    dperf_lines_open(&paje->lines, source->path, source->name, error);
    for (char *line; (line = dperf_lines_next(&paje->lines));) {
        if (*line == '%') {
            dperf_paje_read_events(paje, line);
        } else if (!is_empty(line)) {
            read_row(paje, line);
        }
    }
    if (!paje->states.count && !paje->links.count) {
        dperf_lines_fail(&paje->lines, "the trace has no states and no links");
    }
    return dperf_lines_close(&paje->lines);
}

void dperf_paje_free(dperf_paje *paje)
{
    dperf_strings_free(&paje->containers.names);
    dperf_strings_free(&paje->values.names);
    dperf_map_free(&paje->containers.index);
    dperf_map_free(&paje->values.index);
    free(paje->states.items);
    free(paje->links.items);
}
