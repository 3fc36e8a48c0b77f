#include "instrumenter/placement/placement.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"
#include "instrumenter/placement/layout.h"
#include "instrumenter/safety/program/dominators.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Padding can lengthen jumps, which moves loops again. */
    MOST_ROUNDS = 3,
    USUAL_ALIGNMENT = 16,
    /* Past this many pairs of loops, only those that end on the same source line are compared. */
    MOST_COMPARISONS = 4000000
};

static const double least_likeness = 0.5;

typedef struct {
    uint32_t loop;
    uint32_t place;
    bool owns_gap; /* no other loop that is placed lies between its gap and it */
} target;

typedef DPERF_ARRAY(target) targets;

/* These make no machine code yet, name further files after the compiler's output, or count on the bytes after a return.
 */
const char *dperf_hindering_flag(const dperf_compile_job *job)
{
    static const char *const prefixes[] = {"-flto",           "-gsplit-dwarf", "--coverage",    "-coverage",
                                           "-ftest-coverage", "-fprofile",     "-fstack-usage", "-Wa,-a",
                                           "-fcallgraph",     "-fsplit-stack", "-fxray",        "-fpatchable"};
    for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
        if (dperf_job_has_flag(job, prefixes[i])) {
            return prefixes[i];
        }
    }
    return NULL;
}

static bool is_x86(void)
{
#ifdef __x86_64__
    return true;
#else
    return false;
#endif
}

/* They speak to the assembler, or name further files after the output. */
static bool needs_own_command(const dperf_compile_job *job)
{
    static const char *const prefixes[] = {
        "-Wa,",  "-Xassembler", "-save-temps",         "-fdump", "-fsave-", "-ftime-", "-MJ", "-v",
        "-dump", "--serialize", "-fdiagnostics-format"};
    bool needs =
        !is_x86() || dperf_hindering_flag(job) || dperf_job_is_for_smpi(job) || dperf_job_has_flag(job, "-Wp,-M");
    for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
        needs |= dperf_job_has_flag(job, prefixes[i]);
    }
    return needs;
}

/* The compiler must see such an output: it refuses one that is an input, and writes through a link or to a device. */
static bool has_odd_output(const dperf_compile_job *job)
{
    const dperf_command_line *const line = job->line;
    char *const path =
        line->compiles_only ? dperf_job_object(job) : dperf_copy_string(line->output ? line->output : "a.out");
    struct stat output;
    const bool exists = lstat(path, &output) == 0;
    free(path);
    bool is_odd = exists && !S_ISREG(output.st_mode);
    for (size_t i = 0; exists && i < line->words.count; i++) {
        struct stat input;
        is_odd |= line->roles.items[i] != DPERF_WORD_OUTPUT && stat(line->words.items[i], &input) == 0 &&
                  input.st_dev == output.st_dev && input.st_ino == output.st_ino;
    }
    return is_odd;
}

bool dperf_has_plain_text_commands(const dperf_compile_job *job)
{
    const dperf_command_line *const line = job->line;
    /* In a link, a compiler has its own ways to name and join its further outputs. */
    bool has_side_outputs = false;
    for (size_t i = 0; i < line->words.count; i++) {
        const char *const word = line->words.items[i];
        has_side_outputs |= line->roles.items[i] == DPERF_WORD_FIRST_ONLY && strcmp(word, "-c") != 0 &&
                            strncmp(word, "-Werror", strlen("-Werror")) != 0;
    }
    const bool is_plain_link = line->source_count + line->binary_count == line->input_count && !has_side_outputs;
    return !has_odd_output(job) && !needs_own_command(job) &&
           (line->compiles_only ? line->input_count == 1 : is_plain_link);
}

dperf_strings dperf_plain_text_command(const dperf_compile_job *job)
{
    const dperf_command_line *const line = job->line;
    dperf_strings command = {0};
    char *const object = dperf_job_object(job);
    dperf_add_words(&command, (const char *const *)job->compiler->items);
    for (size_t i = 0; i < line->words.count; i++) {
        const char *const word = line->words.items[i];
        const dperf_word_role role = line->roles.items[i];
        const bool names_language =
            role == DPERF_WORD_LINK && i < job->source &&
            (strncmp(word, "-x", 2) == 0 || (i > 0 && strcmp(line->words.items[i - 1], "-x") == 0));
        if (i == job->source || names_language || role == DPERF_WORD_FLAG || role == DPERF_WORD_CLANG_FLAG ||
            (role == DPERF_WORD_FIRST_ONLY && strcmp(word, "-c") != 0)) {
            dperf_strings_add(&command, word);
        }
    }
    dperf_add_words(&command, (const char *[]){"-S", "-g1", "-o", dperf_job_file(job, "plain.s"), NULL});
    const bool lists_headers = dperf_job_has_flag(job, "-MD") || dperf_job_has_flag(job, "-MMD");
    if (lists_headers && !dperf_job_has_flag(job, "-MT") && !dperf_job_has_flag(job, "-MQ")) {
        dperf_add_words(&command, (const char *[]){"-MQ", object, NULL});
    }
    if (lists_headers && !dperf_job_has_flag(job, "-MF")) {
        const char *const ending = strrchr(dperf_base_name(object), '.');
        dperf_strings_addf(&command, "-MF%.*s.d", (int)(ending ? (size_t)(ending - object) : strlen(object)), object);
    }
    free(object);
    return command;
}

/* The traces of such flags, where a wrapper added them. */
static bool has_hindering_text(const dperf_bytes *text)
{
    static const char *const marks[] = {
        ".gcda", ".dwo", ".gnu.lto_", "__morestack", "xray_instr_map", "__patchable_function", ".intel_syntax"};
    bool found = false;
    for (size_t i = 0; i < DPERF_COUNT(marks); i++) {
        found |= memmem(text->items, text->count, marks[i], strlen(marks[i])) != NULL;
    }
    return found;
}

/* A wrapper may add -g, which shows in what it makes of an empty file. */
static bool wants_debug(const dperf_compile_job *job)
{
    if (dperf_job_has_flag(job, "-g")) {
        return true;
    }
    static int known = -1; /* a command has one compiler */
    if (known >= 0) {
        return known;
    }
    dperf_error ignored;
    dperf_bytes text = {0};
    dperf_strings probe = {0};
    dperf_add_words(&probe, (const char *const *)job->compiler->items);
    dperf_add_words(&probe, (const char *[]){"-S", "-x", "cpp-output", dperf_job_file(job, "empty"), "-o",
                                             dperf_job_file(job, "empty.s"), NULL});
    dperf_bytes_printf(&text, "int dperf_probe;\n");
    const bool has_debug = dperf_job_save(job, "empty", &text, &ignored) &&
                           dperf_run_quietly(&probe, job->scratch, &ignored) &&
                           dperf_read_file(dperf_job_file(job, "empty.s"), DPERF_LARGEST_TEXT, &text, &ignored) &&
                           strstr(text.items, ".debug_info");
    dperf_strings_free(&probe);
    free(text.items);
    known = has_debug;
    return has_debug;
}

/* Line tables change no code, and tell loops of the same shape apart. The file `name` may be there already. */
static bool write_text(const dperf_compile_job *job, const char *const *source, const char *name, bool adds_lines,
                       dperf_error *error)
{
    dperf_strings words = {0};
    dperf_add_words(&words, source);
    /* One pass of gcc takes cubic time in the hooks of a function with hundreds of loops. This spares only such a one.
     */
    if (strcmp(name, "ours.s") == 0) {
        dperf_add_words(&words, (const char *[]){"--param", "max-gcse-memory=4096", NULL});
    }
    const char *const path = dperf_job_file(job, name);
    dperf_add_words(&words, (const char *[]){"-S", "-o", path, adds_lines ? "-g1" : NULL, NULL});
    const bool done = access(path, F_OK) == 0 || dperf_job_run_compiler(job, (const char *const *)words.items, error);
    dperf_strings_free(&words);
    return done;
}

static bool read_text(const dperf_compile_job *job, const char *name, dperf_assembly *assembly, dperf_error *reason)
{
    const bool done = dperf_read_file(dperf_job_file(job, name), DPERF_LARGEST_TEXT, &assembly->text, reason) &&
                      (!has_hindering_text(&assembly->text) ||
                       dperf_fail(reason, "the compiler's wrapper adds flags that prevent it"));
    dperf_assembly_parse(assembly);
    return done;
}

static bool assemble(const dperf_compile_job *job, const dperf_assembly *assembly, dperf_assembly_form form,
                     const char *appendix, const char *object)
{
    dperf_error ignored;
    dperf_bytes text = {0};
    dperf_assembly_write(assembly, form, &text);
    dperf_bytes_add(&text, appendix, strlen(appendix));
    const char *const words[] = {"-c", "-x", "assembler", dperf_job_file(job, "placed.s"), "-o", object, NULL};
    const bool done = dperf_job_save(job, "placed.s", &text, &ignored) && dperf_job_run_compiler(job, words, &ignored);
    free(text.items);
    return done;
}

static bool measure(const dperf_compile_job *job, dperf_assembly *assembly)
{
    const char *const object = dperf_job_file(job, "measured.o");
    return assemble(job, assembly, DPERF_FOR_MEASURING, "", object) && dperf_assembly_read_offsets(assembly, object);
}

/* From 0 to about 1. The same function and length only settle ties. */
static double likeness(const dperf_machine_loop *a, const dperf_machine_loop *b)
{
    int both = 0;
    int either = 0;
    for (size_t i = 0; i < DPERF_SIGNATURE_WORDS; i++) {
        both += __builtin_popcountll(a->signature[i] & b->signature[i]);
        either += __builtin_popcountll(a->signature[i] | b->signature[i]);
    }
    return (double)both / either + (a->function == b->function ? 0.05 : 0) -
           0.002 * abs((int)a->instructions - (int)b->instructions);
}

/* The plain build's loops, in one list or in one for each source line. */
typedef struct {
    const dperf_assembly *plain;
    bool goes_by_line;
    dperf_map lists_by_line;
    dperf_indexes *lists;
    uint32_t list_count;
} twin_finder;

static twin_finder twin_finder_new(const dperf_assembly *plain, const dperf_assembly *ours)
{
    twin_finder finder = {plain,
                          plain->loops.count * ours->loops.count > MOST_COMPARISONS,
                          {0},
                          dperf_alloc(plain->loops.count, sizeof *finder.lists),
                          (uint32_t)plain->loops.count};
    for (uint32_t i = 0; i < plain->loops.count; i++) {
        const uint32_t list =
            dperf_map_intern(&finder.lists_by_line, finder.goes_by_line ? plain->loops.items[i].source_line : 0, i);
        DPERF_PUSH(finder.lists[list], i);
    }
    return finder;
}

/* The most alike, if it beats `*most`. `section` may be DPERF_NONE, for any. */
static const dperf_machine_loop *plain_twin(const twin_finder *finder, uint32_t section, const dperf_machine_loop *loop,
                                            double *most)
{
    const dperf_machine_loop *best = NULL;
    const uint32_t *const list = dperf_map_find(&finder->lists_by_line, finder->goes_by_line ? loop->source_line : 0);
    for (size_t i = 0; list && i < finder->lists[*list].count; i++) {
        const dperf_machine_loop *const other = &finder->plain->loops.items[finder->lists[*list].items[i]];
        const double score = section == DPERF_NONE || other->section == section ? likeness(loop, other) : 0;
        best = score > *most ? other : best;
        *most = score > *most ? score : *most;
    }
    return best;
}

/* A function that only the plain build has inlined goes after the section that has its loops there. */
static dperf_section_anchor *choose_anchors(const twin_finder *finder, const dperf_assembly *ours)
{
    dperf_section_anchor *const anchors = dperf_alloc(ours->sections.count, sizeof *anchors);
    double *const scores = dperf_alloc(ours->sections.count, sizeof *scores);
    dperf_map by_name = {0};
    for (uint32_t i = 0; i < finder->plain->sections.count; i++) {
        dperf_map_put(&by_name, finder->plain->sections.items[i].name, i);
    }
    for (uint32_t i = 0; i < ours->sections.count; i++) {
        const uint32_t *const same = dperf_map_find(&by_name, ours->sections.items[i].name);
        anchors[i] = (dperf_section_anchor){same ? *same : DPERF_NONE, false};
        scores[i] = least_likeness;
    }
    DPERF_EACH (loop, ours->loops) {
        dperf_section_anchor *const anchor = &anchors[loop->section];
        const bool is_free = anchor->follows || anchor->section == DPERF_NONE;
        const dperf_machine_loop *const twin =
            is_free ? plain_twin(finder, DPERF_NONE, loop, &scores[loop->section]) : NULL;
        *anchor = twin ? (dperf_section_anchor){twin->section, true} : *anchor;
    }
    dperf_map_free(&by_name);
    free(scores);
    return anchors;
}

static targets choose_targets(const twin_finder *finder, const dperf_section_anchor *anchors, dperf_assembly *ours)
{
    targets chosen = {0};
    uint32_t *const placed_until = dperf_alloc(ours->sections.count, sizeof *placed_until);
    for (uint32_t i = 0; i < ours->loops.count; i++) {
        dperf_machine_loop *const loop = &ours->loops.items[i];
        const dperf_section_anchor anchor = anchors[loop->section];
        const dperf_machine_loop *const twin =
            anchor.section == DPERF_NONE ? NULL : plain_twin(finder, anchor.section, loop, &(double){least_likeness});
        if (twin) {
            const uint32_t place =
                twin->lead - dperf_anchor_offset(finder->plain, &ours->sections.items[loop->section], anchor);
            DPERF_PUSH(chosen,
                       (target){i, place % DPERF_CODE_LINE_BYTES, loop->gap_line >= placed_until[loop->section]});
            placed_until[loop->section] = loop->last;
            loop->head_padding = 0;
        }
    }
    free(placed_until);
    return chosen;
}

/* Returns whether all were in place as measured. Where aligned code follows a gap, that moves by whole alignments, and
 * the rest goes before the head. */
static bool move_into_place(dperf_assembly *ours, const targets *chosen)
{
    bool were_in_place = true;
    uint32_t *const shift = dperf_alloc(ours->sections.count, sizeof *shift); /* of the last loop in each */
    DPERF_EACH (each, *chosen) {
        dperf_machine_loop *const loop = &ours->loops.items[each->loop];
        const uint32_t lead = loop->lead + (each->owns_gap ? 0 : shift[loop->section]);
        const uint32_t missing = (each->place - lead) % DPERF_CODE_LINE_BYTES;
        shift[loop->section] = (each->place - loop->lead - loop->head_padding) % DPERF_CODE_LINE_BYTES;
        were_in_place &= shift[loop->section] == 0;
        loop->head_padding = !each->owns_gap ? missing : loop->follows_alignment ? missing % USUAL_ALIGNMENT : 0;
        loop->gap_place =
            each->owns_gap ? (loop->gap + missing - loop->head_padding) % DPERF_CODE_LINE_BYTES : DPERF_NONE;
    }
    free(shift);
    return were_in_place;
}

static bool place_loops(const dperf_compile_job *job, const dperf_assembly *plain, dperf_assembly *ours)
{
    twin_finder finder = twin_finder_new(plain, ours);
    dperf_section_anchor *const anchors = choose_anchors(&finder, ours);
    const targets chosen = choose_targets(&finder, anchors, ours);
    dperf_copy_layout(plain, ours, anchors);
    free(anchors);
    dperf_free_lists(finder.lists, finder.list_count);
    dperf_map_free(&finder.lists_by_line);
    bool works = true;
    for (int round = 0; works && chosen.count > 0 && round < MOST_ROUNDS; round++) {
        works = measure(job, ours);
        if (works && move_into_place(ours, &chosen)) {
            break;
        }
    }
    free(chosen.items);
    return works;
}

bool dperf_compile_rewritten(const dperf_compile_job *job, const dperf_strings *rewritten, dperf_error *error)
{
    return write_text(job, (const char *const *)rewritten->items, "ours.s", !wants_debug(job), error);
}

bool dperf_compile_in_place(const dperf_compile_job *job, const dperf_strings *rewritten, const char *appendix,
                            const char *object, dperf_error *reason)
{
    if (!is_x86()) {
        return dperf_fail(reason, "they are placed only on x86-64");
    }
    if (dperf_hindering_flag(job)) {
        return dperf_fail(reason, "it was built with %s", dperf_hindering_flag(job));
    }
    const char *const source[] = {"-x", dperf_job_language(job), job->line->words.items[job->source], NULL};
    const bool has_debug = wants_debug(job);
    dperf_assembly plain = {0};
    dperf_assembly ours = {0};
    bool done = write_text(job, source, "plain.s", true, reason) && read_text(job, "plain.s", &plain, reason);
    if (done && !rewritten && !has_debug) {
        done = assemble(job, &plain, DPERF_WITHOUT_DEBUG, appendix, object) ||
               dperf_fail(reason, "the assembler refused the summary");
    } else if (done) {
        done =
            write_text(job, rewritten ? (const char *const *)rewritten->items : source, "ours.s", !has_debug, reason) &&
            read_text(job, "ours.s", &ours, reason) &&
            ((measure(job, &plain) && place_loops(job, &plain, &ours) &&
              assemble(job, &ours, has_debug ? DPERF_WITH_DEBUG : DPERF_WITHOUT_DEBUG, appendix, object)) ||
             dperf_fail(reason, "the assembler refused the padding"));
    }
    dperf_assembly_free(&plain);
    dperf_assembly_free(&ours);
    return done;
}
