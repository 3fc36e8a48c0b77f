#include "predictor/studies/workload.h"

#include "common/base/paths.h"
#include "common/base/text_file.h"
#include "predictor/platform/values.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

enum {
    MOST_BYTES = 1 << 17,
    MOST_BRACKETS = 4096, /* libyaml's time grows with the square of the nesting */
    MOST_PROGRAMS = 100
};

typedef enum {
    NAME,
    WEIGHT,
    FOLDER,
    COMMAND,
    ONE_OPTION, /* the rest become options of the same names */
    LISTED_OPTION,
    NAMED_OPTION
} key_kind;

static const struct {
    const char *name;
    key_kind kind;
} keys[] = {{"name", NAME},          {"weight", WEIGHT},      {"folder", FOLDER},          {"command", COMMAND},
            {"to", NAMED_OPTION},    {"from", NAMED_OPTION},  {"template", LISTED_OPTION}, {"only-ranks", ONE_OPTION},
            {"mode", ONE_OPTION},    {"mpi", ONE_OPTION},     {"launcher", ONE_OPTION},    {"record-up-to", ONE_OPTION},
            {"hint", LISTED_OPTION}, {"hints", LISTED_OPTION}};

typedef struct {
    const char *path;
    yaml_document_t document;
    dperf_error *error;
} reader;

/* Puts the file and the node's line before the error's message. */
static bool blame(const reader *self, const yaml_node_t *node)
{
    return dperf_fail(self->error, "%s:%zu: %s", self->path, node ? node->start_mark.line + 1 : 1,
                      self->error->message);
}

static bool refuse(const reader *self, const yaml_node_t *node, const char *cause)
{
    dperf_fail(self->error, "%s", cause);
    return blame(self, node);
}

static const yaml_node_t *node_of(reader *self, int index)
{
    return yaml_document_get_node(&self->document, index);
}

/* Empty unless the node is one value. */
static const char *text_of(const yaml_node_t *node)
{
    const char *const text = node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
    return *text && strlen(text) == node->data.scalar.length ? text : "";
}

/* One value, or each of a list. */
static bool read_values(reader *self, const char *key, const yaml_node_t *node, dperf_strings *values)
{
    const bool is_list = node->type == YAML_SEQUENCE_NODE;
    const ptrdiff_t count = is_list ? node->data.sequence.items.top - node->data.sequence.items.start : 1;
    for (ptrdiff_t i = 0; i < count; i++) {
        const yaml_node_t *const item = is_list ? node_of(self, node->data.sequence.items.start[i]) : node;
        if (!*text_of(item)) {
            dperf_fail(self->error, "%s needs a value or a list of values; put one that starts with a brace in quotes",
                       key);
            return blame(self, item);
        }
        dperf_strings_add(values, text_of(item));
    }
    return count > 0 || refuse(self, node, "this list is empty");
}

/* At blanks, but for those in quotes. wordexp would refuse the braces of a formula. */
static bool split_command(const reader *self, const yaml_node_t *node, dperf_strings *words)
{
    static const char blanks[] = " \t\n";
    const char *at = text_of(node);
    for (at += strspn(at, blanks); *at; at += strspn(at, blanks)) {
        dperf_bytes word = {0};
        dperf_bytes_add(&word, "", 0);
        char quote = 0;
        for (; *at && (quote || (!strchr(blanks, *at) && !strchr("|&;<>$`\\", *at))); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? 0 : *at);
            } else {
                dperf_bytes_add(&word, at, 1);
            }
        }
        dperf_strings_add(words, word.items);
        free(word.items);
        if (quote) {
            return refuse(self, node, "a quote in the command is not closed");
        }
        if (!strchr(blanks, *at)) {
            dperf_fail(self->error,
                       "no shell runs the command, so its '%c' would do nothing; put it in quotes, or use a script",
                       *at);
            return blame(self, node);
        }
    }
    return words->count > 0 || refuse(self, node, "the command is empty");
}

static void add_option(dperf_workload_entry *entry, const char *key, const char *value)
{
    dperf_strings_add(&entry->options, key);
    dperf_strings_add(&entry->options, value);
}

/* `steps: [100, 200]` becomes steps=100,200. */
static bool read_named_values(reader *self, const char *key, const yaml_node_t *node, dperf_workload_entry *entry)
{
    bool valid = true;
    const yaml_node_pair_t *const first = node->data.mapping.pairs.start;
    for (const yaml_node_pair_t *pair = first; valid && pair != node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *const name = node_of(self, pair->key);
        for (const yaml_node_pair_t *earlier = first; earlier != pair; earlier++) {
            if (strcmp(text_of(node_of(self, earlier->key)), text_of(name)) == 0) {
                dperf_fail(self->error, "%s is given twice", text_of(name));
                return blame(self, name);
            }
        }
        dperf_strings values = {0};
        dperf_bytes text = {0};
        valid = read_values(self, text_of(name), node_of(self, pair->value), &values);
        dperf_bytes_printf(&text, "%s", text_of(name));
        DPERF_EACH (value, values) {
            dperf_bytes_printf(&text, "%c%s", value == values.items ? '=' : ',', *value);
        }
        add_option(entry, key, text.items);
        free(text.items);
        dperf_strings_free(&values);
    }
    return valid;
}

/* From the workload file's own. */
static bool find_folder(const reader *self, const yaml_node_t *node, const char *folder, dperf_workload_entry *entry)
{
    const int length = *folder == '/' ? 0 : (int)(dperf_base_name(self->path) - self->path);
    char *const path = dperf_format("%.*s%s/.", length, self->path, folder);
    entry->folder = realpath(path, NULL);
    const bool found =
        entry->folder || dperf_fail(self->error, "cannot use the folder %s: %s", folder, strerror(errno));
    free(path);
    return found || blame(self, node);
}

static bool read_value(reader *self, size_t which, const yaml_node_t *node, dperf_workload_entry *entry)
{
    const char *const key = keys[which].name;
    const key_kind kind = keys[which].kind;
    if (kind == NAMED_OPTION) {
        return node->type == YAML_MAPPING_NODE
                   ? read_named_values(self, key, node, entry)
                   : refuse(self, node, "to and from take names with values, as in 'to: {steps: 100000}'");
    }
    if (kind == COMMAND) {
        return node->type == YAML_SCALAR_NODE ? split_command(self, node, &entry->command)
                                              : read_values(self, key, node, &entry->command);
    }
    if (kind == LISTED_OPTION) {
        dperf_strings values = {0};
        const bool valid = read_values(self, key, node, &values);
        DPERF_EACH (value, values) {
            add_option(entry, key, *value);
        }
        dperf_strings_free(&values);
        return valid;
    }
    const char *const text = text_of(node);
    if (!*text) {
        dperf_fail(self->error, "%s needs one value", key);
        return blame(self, node);
    }
    switch (kind) {
    case NAME:
        entry->name = dperf_copy_string(text);
        return true;
    case WEIGHT:
        return (dperf_parse_value(DPERF_VALUE_NUMBER, text, &entry->weight) ||
                dperf_fail_value(self->error, key, DPERF_VALUE_NUMBER, text) || blame(self, node)) &&
               ((entry->weight >= 1e-9 && entry->weight <= 1e9) ||
                refuse(self, node, "a weight must lie between 1e-9 and 1e9"));
    case FOLDER:
        return find_folder(self, node, text, entry);
    default:
        add_option(entry, key, text);
        return true;
    }
}

static bool find_key(const reader *self, const yaml_node_t *node, size_t *which)
{
    dperf_strings names = {0};
    for (*which = 0; *which < DPERF_COUNT(keys) && strcmp(text_of(node), keys[*which].name) != 0; ++*which) {
        dperf_strings_add(&names, keys[*which].name);
    }
    const bool found = *which < DPERF_COUNT(keys) || dperf_fail_unknown(self->error, "key", text_of(node), &names) ||
                       blame(self, node);
    dperf_strings_free(&names);
    return found;
}

static bool read_entry(reader *self, const yaml_node_t *node, dperf_workload_entry *entry)
{
    *entry = (dperf_workload_entry){.line = node->start_mark.line + 1, .weight = 1};
    if (node->type != YAML_MAPPING_NODE) {
        return refuse(self, node, "a program is a list of keys and values, such as 'command: ./app 100'");
    }
    bool is_given[DPERF_COUNT(keys)] = {false};
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair != node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *const key = node_of(self, pair->key);
        size_t which = 0;
        if (!find_key(self, key, &which)) {
            return false;
        }
        if (is_given[which]) {
            dperf_fail(self->error, "%s is given twice; each program starts with a dash", keys[which].name);
            return blame(self, key);
        }
        is_given[which] = true;
        if (!read_value(self, which, node_of(self, pair->value), entry)) {
            return false;
        }
    }
    return (entry->command.count > 0 || refuse(self, node, "this program has no command")) &&
           (entry->folder || find_folder(self, node, ".", entry));
}

static bool read_programs(reader *self, dperf_workload *workload)
{
    const yaml_node_t *const root = yaml_document_get_root_node(&self->document);
    const bool has_keys =
        root && root->type == YAML_MAPPING_NODE && root->data.mapping.pairs.start != root->data.mapping.pairs.top;
    const yaml_node_pair_t *const pair = has_keys ? root->data.mapping.pairs.start : NULL;
    const bool is_named = pair && strcmp(text_of(node_of(self, pair->key)), "programs") == 0;
    const bool has_more = is_named && pair + 1 != root->data.mapping.pairs.top;
    const yaml_node_t *const list = is_named && !has_more ? node_of(self, pair->value) : NULL;
    if (!list || list->type != YAML_SEQUENCE_NODE) {
        return refuse(self, has_more ? node_of(self, pair[1].key) : root,
                      "a workload has the one key 'programs', and under it a list of programs");
    }
    const ptrdiff_t count = list->data.sequence.items.top - list->data.sequence.items.start;
    bool valid = (count > 0 && count <= MOST_PROGRAMS) ||
                 dperf_fail(self->error, "a workload has 1 to %d programs", MOST_PROGRAMS) || blame(self, list);
    for (ptrdiff_t i = 0; valid && i < count; i++) {
        DPERF_PUSH(*workload, {0});
        valid =
            read_entry(self, node_of(self, list->data.sequence.items.start[i]), &workload->items[workload->count - 1]);
    }
    return valid;
}

static bool load(reader *self, yaml_parser_t *parser)
{
    if (yaml_parser_load(parser, &self->document)) {
        return true;
    }
    const int next = parser->buffer.pointer != parser->buffer.last ? *parser->buffer.pointer : 0;
    const char *const cause = next == '\t'  ? "it is indented with a tab, where it needs spaces"
                              : next == '`' ? "a line or a value starts with a backtick"
                                            : parser->problem;
    return dperf_fail(self->error, "%s:%zu: this is not valid YAML: %s", self->path, parser->problem_mark.line + 1,
                      cause ? cause : "it cannot be read");
}

static bool parse(reader *self, const dperf_bytes *text, dperf_workload *workload)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text->items, text->count);
    bool valid = load(self, &parser) && read_programs(self, workload);
    yaml_document_delete(&self->document);
    valid = valid && load(self, &parser);
    const yaml_node_t *const second = valid ? yaml_document_get_root_node(&self->document) : NULL;
    valid = valid && (!second || refuse(self, second, "a workload is one document, and here a second one starts"));
    yaml_document_delete(&self->document);
    yaml_parser_delete(&parser);
    return valid;
}

bool dperf_read_workload(const char *path, dperf_workload *workload, dperf_error *error)
{
    *workload = (dperf_workload){0};
    dperf_bytes text = {0};
    bool valid = dperf_read_text(path, MOST_BYTES, &text, error);
    dperf_bytes_add(&text, "", 0);
    size_t brackets = 0;
    DPERF_EACH (letter, text) {
        brackets += *letter == '[' || *letter == '{';
    }
    valid = valid &&
            (brackets <= MOST_BRACKETS || dperf_fail(error, "%s has more than %d brackets", path, MOST_BRACKETS)) &&
            parse(&(reader){.path = path, .error = error}, &text, workload);
    free(text.items);
    return valid;
}

void dperf_workload_free(dperf_workload *workload)
{
    DPERF_EACH (entry, *workload) {
        free(entry->name);
        free(entry->folder);
        dperf_strings_free(&entry->command);
        dperf_strings_free(&entry->options);
    }
    free(workload->items);
}
