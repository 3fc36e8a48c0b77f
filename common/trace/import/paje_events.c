/* The events of a Paje trace, whose header says which fields each has. */
#include "common/trace/import/paje.h"

#include <string.h>

typedef enum {
    DEFINE_TYPE,
    DEFINE_VALUE,
    CREATE,
    DESTROY,
    PUSH,
    SET,
    POP,
    RESET,
    START_LINK,
    END_LINK,
    OTHER
} event_kind;

typedef enum {
    TIME,
    ALIAS,
    NAME,
    TYPE,
    CONTAINER,
    VALUE,
    END_POINT,
    KEY,
    SIZE,
    FIELD_KINDS
} field_kind;

typedef struct {
    event_kind kind;
    size_t field_count;
    size_t place[FIELD_KINDS]; /* among a line's words, or 0 */
} definition;

/* The open states of one type in one container, as indexes in the states. */
typedef DPERF_ARRAY(uint32_t) state_stack;

typedef struct {
    dperf_paje *paje;
    DPERF_ARRAY(definition) definitions;
    dperf_map definition_of_id;
    dperf_paje_names types;
    dperf_map value_of_alias; /* with its type */
    DPERF_ARRAY(state_stack) stacks;
    dperf_map stack_of_key;
    dperf_map half_links;            /* by key, where either end is known */
    DPERF_ARRAY(uint64_t) destroyed; /* for each container, 1 + when, or 0 */
    const definition *event;         /* of the current line */
} event_reader;

static const uint64_t still_open = UINT64_MAX;
static const uint32_t not_known = UINT32_MAX;

static event_kind kind_of(const char *name)
{
    static const char *const names[OTHER] = {
        "PajeDefineStateType", "PajeDefineEntityValue", "PajeCreateContainer", "PajeDestroyContainer", "PajePushState",
        "PajeSetState",        "PajePopState",          "PajeResetState",      "PajeStartLink",        "PajeEndLink"};
    event_kind kind = 0;
    while (kind < OTHER && strcmp(name, names[kind]) != 0) {
        kind++;
    }
    return strncmp(name, "PajeDefine", strlen("PajeDefine")) == 0 && kind == OTHER ? DEFINE_TYPE : kind;
}

static void define_field(definition *event, const char *name)
{
    static const struct {
        const char *name;
        field_kind kind;
    } fields[] = {{"Time", TIME},
                  {"Alias", ALIAS},
                  {"Name", NAME},
                  {"Type", TYPE},
                  {"EntityType", TYPE},
                  {"Container", CONTAINER},
                  {"Value", VALUE},
                  {"StartContainer", END_POINT},
                  {"SourceContainer", END_POINT},
                  {"EndContainer", END_POINT},
                  {"DestContainer", END_POINT},
                  {"Key", KEY},
                  {"Size", SIZE}};
    event->field_count++;
    for (size_t i = 0; i < DPERF_COUNT(fields); i++) {
        if (strcasecmp(name, fields[i].name) == 0) {
            event->place[fields[i].kind] = event->field_count;
        }
    }
}

static void read_definition(event_reader *reader, char *const *words, size_t count)
{
    if (count >= 3 && strcmp(words[0], "EventDef") == 0) {
        dperf_map_put(&reader->definition_of_id, dperf_hash_string(words[2]), (uint32_t)reader->definitions.count);
        DPERF_PUSH(reader->definitions, {.kind = kind_of(words[1])});
    } else if (count >= 2 && reader->definitions.count) {
        define_field(&reader->definitions.items[reader->definitions.count - 1], words[0]);
    }
}

static const char *optional_field(const event_reader *reader, field_kind kind)
{
    const dperf_words *const words = &reader->paje->lines.words;
    const size_t place = reader->event->place[kind];
    return place && place < words->count ? words->items[place] : NULL;
}

static const char *field(const event_reader *reader, field_kind kind)
{
    const char *const text = optional_field(reader, kind);
    if (!text) {
        dperf_lines_fail(&reader->paje->lines, "this event, or its %%EventDef, lacks a field that Paje requires");
    }
    return text ? text : "0";
}

/* Two things may have one name if their aliases differ. */
static void declare(const event_reader *reader, dperf_paje_names *names)
{
    const char *const name = field(reader, NAME);
    const char *const alias = optional_field(reader, ALIAS);
    dperf_map_intern(&names->index, dperf_hash_string(name), (uint32_t)names->names.count);
    dperf_map_put(&names->index, dperf_hash_string(alias ? alias : name), (uint32_t)names->names.count);
    dperf_strings_add(&names->names, name);
}

static uint32_t container_in(event_reader *reader, field_kind kind)
{
    const uint32_t container = dperf_paje_intern(&reader->paje->containers, field(reader, kind));
    while (reader->destroyed.count <= container) {
        DPERF_PUSH(reader->destroyed, 0);
    }
    return container;
}

static uint64_t key_in_type(event_reader *reader, const char *text)
{
    return dperf_hash_mix(dperf_paje_intern(&reader->types, field(reader, TYPE)), dperf_hash_string(text));
}

static void change_state(event_reader *reader, event_kind kind)
{
    dperf_paje *const paje = reader->paje;
    const uint64_t time = dperf_paje_time(paje, field(reader, TIME));
    const uint32_t container = container_in(reader, CONTAINER);
    const uint32_t index = dperf_map_intern(&reader->stack_of_key, dperf_hash_mix(key_in_type(reader, ""), container),
                                            (uint32_t)reader->stacks.count);
    if (index == reader->stacks.count) {
        DPERF_PUSH(reader->stacks, {0});
    }
    state_stack *const stack = &reader->stacks.items[index];
    if (kind == POP && !stack->count) {
        dperf_lines_fail(&paje->lines, "this pops a state where none is open");
    }
    for (size_t left = kind == PUSH ? 0 : kind == POP ? 1 : SIZE_MAX; left && stack->count; left--) {
        dperf_paje_state *const ended = &paje->states.items[stack->items[--stack->count]];
        ended->end = time;
        if (time < ended->begin) {
            dperf_lines_fail(&paje->lines, "this ends a state before it began; sort the events by time");
        }
    }
    if (stack->count == DPERF_MAX_PAJE_DEPTH) {
        dperf_lines_fail(&paje->lines, "states are nested past the limit of %d", DPERF_MAX_PAJE_DEPTH);
    } else if (kind == PUSH || kind == SET) {
        const uint32_t *const aliased =
            dperf_map_find(&reader->value_of_alias, key_in_type(reader, field(reader, VALUE)));
        const uint32_t value = aliased ? *aliased : dperf_paje_intern(&paje->values, field(reader, VALUE));
        const uint32_t order = (uint32_t)paje->states.count;
        DPERF_PUSH(paje->states, {container, value, (uint32_t)stack->count, order, time, still_open});
        DPERF_PUSH(*stack, order);
    }
}

static void add_link_end(event_reader *reader, bool is_start)
{
    dperf_paje *const paje = reader->paje;
    const uint64_t key = key_in_type(reader, field(reader, KEY));
    const uint32_t index = dperf_map_intern(&reader->half_links, key, (uint32_t)paje->links.count);
    if (index == paje->links.count) {
        DPERF_PUSH(paje->links, {.from = not_known, .to = not_known, .tag = dperf_paje_tag(field(reader, KEY))});
    } else {
        dperf_map_remove(&reader->half_links, key);
    }
    dperf_paje_link *const link = &paje->links.items[index];
    *(is_start ? &link->from : &link->to) = container_in(reader, END_POINT);
    *(is_start ? &link->begin : &link->end) = dperf_paje_time(paje, field(reader, TIME));
    long double bytes = 0;
    if (optional_field(reader, SIZE) && dperf_parse_amount(field(reader, SIZE), &bytes) &&
        bytes <= DPERF_MAX_BLOCK_BYTES) {
        link->bytes = (uint64_t)bytes;
        paje->has_sizes = true;
    }
}

static void read_event(event_reader *reader)
{
    dperf_paje *const paje = reader->paje;
    const event_kind kind = reader->event->kind;
    if (kind == DEFINE_TYPE || kind == CREATE) {
        declare(reader, kind == CREATE ? &paje->containers : &reader->types);
    } else if (kind == DEFINE_VALUE) {
        const char *const alias = optional_field(reader, ALIAS);
        dperf_map_put(&reader->value_of_alias, key_in_type(reader, alias ? alias : field(reader, NAME)),
                      dperf_paje_intern(&paje->values, field(reader, NAME)));
    } else if (kind == DESTROY) {
        const uint32_t container = container_in(reader, NAME);
        reader->destroyed.items[container] = 1 + dperf_paje_time(paje, field(reader, TIME));
    } else if (kind == START_LINK || kind == END_LINK) {
        add_link_end(reader, kind == START_LINK);
    } else if (kind == OTHER) {
        paje->dropped++;
    } else {
        change_state(reader, kind);
    }
}

static void read_line(event_reader *reader, char *line)
{
    dperf_lines *const lines = &reader->paje->lines;
    const bool defines = *line == '%';
    dperf_lines_split(lines, line + defines);
    if (defines) {
        read_definition(reader, lines->words.items, lines->words.count);
    } else if (lines->words.count) {
        const uint32_t *const index =
            dperf_map_find(&reader->definition_of_id, dperf_hash_string(lines->words.items[0]));
        if (!index) {
            dperf_lines_fail(lines, "no %%EventDef has the number '%.40s'", lines->words.items[0]);
            return;
        }
        reader->event = &reader->definitions.items[*index];
        read_event(reader);
    }
}

/* Open states end with their container, and links with one end are dropped. */
static void close_all(const event_reader *reader)
{
    dperf_paje *const paje = reader->paje;
    DPERF_EACH (state, paje->states) {
        if (state->end == still_open) {
            const uint64_t destroyed = reader->destroyed.items[state->container];
            state->end = destroyed > state->begin ? destroyed - 1 : paje->end;
        }
    }
    size_t kept = 0;
    DPERF_EACH (link, paje->links) {
        paje->links.items[kept] = *link;
        kept += link->from != not_known && link->to != not_known;
    }
    paje->open_links = paje->links.count - kept;
    paje->links.count = kept;
}

void dperf_paje_read_events(dperf_paje *paje, char *line)
{
    event_reader reader = {.paje = paje};
    for (; line; line = dperf_lines_next(&paje->lines)) {
        read_line(&reader, line);
    }
    close_all(&reader);
    DPERF_EACH (stack, reader.stacks) {
        free(stack->items);
    }
    free(reader.stacks.items);
    free(reader.definitions.items);
    free(reader.destroyed.items);
    dperf_strings_free(&reader.types.names);
    dperf_map_free(&reader.types.index);
    dperf_map_free(&reader.definition_of_id);
    dperf_map_free(&reader.value_of_alias);
    dperf_map_free(&reader.stack_of_key);
    dperf_map_free(&reader.half_links);
}
