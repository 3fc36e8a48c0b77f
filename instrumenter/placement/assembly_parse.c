#include "instrumenter/placement/assembly.h"

#include "common/base/hash.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_LOOP = 64 /* instructions; a longer one spans so many lines of code that one more matters little */
};

/* How far a section of code has been read. */
typedef struct {
    uint32_t gap_line;
    uint32_t settled_line; /* no loop can start before it */
} section_state;

typedef struct {
    uint64_t mnemonic; /* a hash, or 0 for no instruction */
    uint32_t source_line;
    uint32_t gap_line;
    bool is_users;
} line_facts;

typedef struct {
    dperf_assembly *assembly;
    DPERF_ARRAY(section_state) sections;
    DPERF_ARRAY(line_facts) facts;
    dperf_map section_by_name;
    dperf_map labels;
    dperf_map callees;
    dperf_map functions; /* that are defined */
    uint32_t section;    /* DPERF_NONE outside code */
    uint32_t source_line;
    uint64_t function;
    bool is_in_debug;
    bool is_in_users_text;
} parser;

typedef struct {
    const char *text;
    size_t length;
} word;

static word word_at(const char *text)
{
    text += strspn(text, " \t");
    return (word){text, strcspn(text, " \t,\n")};
}

static word word_after(word previous)
{
    return word_at(previous.text + previous.length);
}

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with(word token, const char *prefix)
{
    return token.length >= strlen(prefix) && begins(token.text, prefix);
}

static bool is_one_of(word token, const char *const *names)
{
    while (*names && !(token.length == strlen(*names) && starts_with(token, *names))) {
        names++;
    }
    return *names != NULL;
}

static bool is_alignment(word token)
{
    return is_one_of(token, (const char *[]){".p2align", ".align", ".balign", NULL});
}

static bool is_data(word token)
{
    return is_alignment(token) ||
           is_one_of(token, (const char *[]){".byte", ".value", ".short", ".long", ".quad", ".string", ".ascii",
                                             ".asciz", ".uleb128", ".sleb128", ".zero", NULL});
}

static uint64_t hash_of(word token)
{
    return dperf_hash_bytes(0, token.text, token.length) | 1;
}

static void enter_section(parser *state, word name, uint32_t line)
{
    state->is_in_debug =
        is_one_of(name, (const char *[]){".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str",
                                         ".debug_str_offsets", ".debug_addr", ".debug_aranges", ".debug_ranges",
                                         ".debug_rnglists", ".debug_loc", ".debug_loclists", ".debug_names", NULL});
    state->section = DPERF_NONE;
    if (is_one_of(name, (const char *[]){".text", NULL}) || starts_with(name, ".text.")) {
        const uint32_t fresh = (uint32_t)state->sections.count;
        state->section = dperf_map_intern(&state->section_by_name, hash_of(name), fresh);
        if (state->section == fresh) {
            const bool is_shared = memmem(name.text, strcspn(name.text, "\n"), ",comdat", strlen(",comdat"));
            DPERF_PUSH(state->assembly->sections,
                       (dperf_code_section){hash_of(name), line, 0, 1, is_shared, DPERF_NONE, NULL});
            DPERF_PUSH(state->sections, (section_state){line, line});
        }
        state->sections.items[state->section].settled_line = line;
        state->assembly->lines.items[line].enters = state->section;
    }
}

static void set_bit(dperf_machine_loop *loop, uint64_t hash)
{
    loop->signature[hash / 64 % DPERF_SIGNATURE_WORDS] |= UINT64_C(1) << hash % 64;
}

static void add_loop(parser *state, uint32_t head, uint32_t last)
{
    dperf_assembly *const assembly = state->assembly;
    dperf_machine_loop loop = {.section = state->section,
                               .function = state->function,
                               .head = head,
                               .last = last,
                               .source_line = state->source_line,
                               .gap_line = state->facts.items[head].gap_line,
                               .gap_place = DPERF_NONE,
                               .head_padding = DPERF_NONE};
    for (const line_facts *each = &state->facts.items[head]; each <= &state->facts.items[last]; each++) {
        if (each->mnemonic && ++loop.instructions > LONGEST_LOOP) {
            return;
        }
        if (each->mnemonic) {
            set_bit(&loop, dperf_hash_mix(each->mnemonic, 0));
            set_bit(&loop, dperf_hash_mix(0, each->source_line));
            set_bit(&loop, dperf_hash_mix(each->mnemonic, (uint64_t)each->source_line + 1));
        }
    }
    section_state *const section = &state->sections.items[state->section];
    for (uint32_t line = head; line > loop.gap_line && !loop.follows_alignment; line--) {
        if (is_alignment(word_at(assembly->lines.items[line].text))) {
            loop.follows_alignment = line <= section->settled_line || state->facts.items[line].is_users;
            assembly->lines.items[line].aligns =
                loop.follows_alignment ? assembly->lines.items[line].aligns : (uint32_t)assembly->loops.count;
        }
    }
    section->settled_line = last;
    DPERF_PUSH(assembly->loops, loop);
}

/* The linker rewrites the calls that find thread-local variables, so those stay as they are. */
static void note_call(parser *state, word target, uint32_t line)
{
    target.length = strcspn(target.text, "@ \t\n");
    if (!(isalpha((unsigned char)*target.text) || *target.text == '_') || starts_with(target, "__tls_get_addr")) {
        return;
    }
    dperf_assembly *const assembly = state->assembly;
    const uint32_t fresh = (uint32_t)assembly->callees.count;
    assembly->lines.items[line].calls = dperf_map_intern(&state->callees, hash_of(target), fresh);
    if (assembly->lines.items[line].calls == fresh) {
        DPERF_PUSH(assembly->callees, (dperf_callee){target.text, (int)target.length, hash_of(target), false, false});
    }
}

static void note_alignment(parser *state, word directive)
{
    const uint32_t number = (uint32_t)strtoul(word_after(directive).text, NULL, 0);
    const uint32_t bytes = starts_with(directive, ".p2") ? 1U << number % 32 : number;
    uint32_t *const known = &state->assembly->sections.items[state->section].alignment;
    *known = bytes > *known ? bytes : *known;
}

/* A jump back without a condition mostly returns from a rare path, and is no loop. */
static void read_instruction(parser *state, word mnemonic, uint32_t line)
{
    section_state *const section = &state->sections.items[state->section];
    state->facts.items[line].mnemonic = hash_of(mnemonic);
    if (is_one_of(mnemonic, (const char *[]){"call", "callq", "jmp", NULL})) {
        note_call(state, word_after(mnemonic), line);
    }
    const bool returns = is_one_of(mnemonic, (const char *[]){"ret", "retq", NULL});
    if (returns || is_one_of(mnemonic, (const char *[]){"jmp", "jmpq", NULL})) {
        section->gap_line = line;
        section->settled_line = returns ? line : section->settled_line;
    } else if (starts_with(mnemonic, "j")) {
        const uint32_t *const head = dperf_map_find(&state->labels, hash_of(word_after(mnemonic)));
        if (head && *head > section->settled_line) {
            add_loop(state, *head, line);
        }
    }
}

static void read_label(parser *state, word name, uint32_t line)
{
    if (starts_with(name, ".L")) {
        dperf_map_put(&state->labels, hash_of(name), line);
    } else {
        state->function = hash_of(name);
        dperf_map_put(&state->functions, state->function, 0);
        state->sections.items[state->section].settled_line = line;
    }
}

/* Returns whether the line is there only for the debugger. */
static bool read_line(parser *state, const char *text, uint32_t line)
{
    const word first = word_at(text);
    const word second = word_after(first);
    const bool is_label = first.length > 1 && *first.text != '#' && first.text[first.length - 1] == ':';
    const bool is_line_table =
        is_one_of(first, (const char *[]){".loc", ".file", NULL}) && isdigit((unsigned char)*second.text);
    if (is_line_table && starts_with(first, ".loc")) {
        state->source_line = (uint32_t)strtoul(word_after(second).text, NULL, 10);
    }
    /* Assembly that the user wrote is left as it is. */
    if (starts_with(first, "#APP") || begins(first.text, "# Start of file scope inline assembly")) {
        state->is_in_users_text = true;
    } else if (starts_with(first, "#NO_APP") || begins(first.text, "# End of file scope inline assembly")) {
        state->is_in_users_text = false;
    }
    if (is_line_table || state->is_in_users_text) {
        return is_line_table;
    }
    if (is_one_of(first, (const char *[]){".section", ".text", ".data", ".bss", NULL})) {
        enter_section(state, starts_with(first, ".section") ? second : first, line);
        return state->is_in_debug;
    }
    if (state->section != DPERF_NONE && is_label) {
        read_label(state, (word){first.text, first.length - 1}, line);
    } else if (state->section != DPERF_NONE && isalpha((unsigned char)*first.text)) {
        read_instruction(state, first, line);
    } else if (state->section != DPERF_NONE && is_alignment(first)) {
        note_alignment(state, first);
    } else if (is_one_of(first, (const char *[]){".set", NULL})) {
        dperf_map_put(&state->functions, hash_of(second), 0);
    }
    return state->is_in_debug && (is_label || is_data(first));
}

void dperf_assembly_parse(dperf_assembly *assembly)
{
    parser state = {.assembly = assembly, .section = DPERF_NONE};
    /* Clang's comments can hold NUL bytes. */
    for (size_t start = 0; start < assembly->text.count;) {
        const char *const text = assembly->text.items + start;
        const char *const end = memchr(text, '\n', assembly->text.count - start);
        const uint32_t line = (uint32_t)assembly->lines.count;
        const size_t length = end ? (size_t)(end - text) : assembly->text.count - start;
        const uint32_t gap_line = state.section == DPERF_NONE ? 0 : state.sections.items[state.section].gap_line;
        DPERF_PUSH(assembly->lines,
                   (dperf_assembly_line){text, (uint32_t)length, false, DPERF_NONE, DPERF_NONE, DPERF_NONE});
        DPERF_PUSH(state.facts, (line_facts){0, state.source_line, gap_line, state.is_in_users_text});
        const bool is_debug = read_line(&state, text, line);
        assembly->lines.items[line].is_debug = is_debug;
        start += length + 1;
    }
    DPERF_EACH (callee, assembly->callees) {
        callee->is_defined = dperf_map_find(&state.functions, callee->hash);
    }
    dperf_map_free(&state.callees);
    dperf_map_free(&state.functions);
    free(state.sections.items);
    free(state.facts.items);
    dperf_map_free(&state.section_by_name);
    dperf_map_free(&state.labels);
}

void dperf_assembly_free(dperf_assembly *assembly)
{
    free(assembly->text.items);
    free(assembly->lines.items);
    free(assembly->sections.items);
    free(assembly->loops.items);
    free(assembly->callees.items);
    free(assembly->preamble.items);
    *assembly = (dperf_assembly){0};
}
