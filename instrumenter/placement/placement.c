#include "instrumenter/placement/placement.h"

#include "common/base/elf_file.h"
#include "common/base/files.h"
#include "common/base/hash.h"
#include "instrumenter/placement/assembly.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Padding can lengthen jumps, which moves loops again. */
    MOST_ROUNDS = 3,
    USUAL_ALIGNMENT = 16,
    MOST_COMPARISONS = 100000000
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
static bool has_hindering_flag(const dperf_compile_job *job)
{
    static const char *const prefixes[] = {"-flto",           "-gsplit-dwarf", "--coverage",    "-coverage",
                                           "-ftest-coverage", "-fprofile",     "-fstack-usage", "-Wa,-a",
                                           "-fcallgraph",     "-fsplit-stack", "-fxray",        "-fpatchable"};
    bool found = false;
    for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
        found |= dperf_job_has_flag(job, prefixes[i]);
    }
    return found;
}

/* The traces of such flags, where a wrapper added them. */
static bool has_hindering_text(const dperf_bytes *text)
{
    static const char *const marks[] = {".gcda",       ".dwo",           ".gnu.lto_",
                                        "__morestack", "xray_instr_map", "__patchable_function"};
    bool found = false;
    for (size_t i = 0; i < DPERF_COUNT(marks); i++) {
        found |= memmem(text->items, text->count, marks[i], strlen(marks[i])) != NULL;
    }
    return found;
}

/* By what the user's own command made, since a wrapper may add -g. */
static bool wants_debug(const dperf_compile_job *job, const char *object)
{
    dperf_elf elf;
    const char *const output = job->line->compiles_only ? object : job->line->output ? job->line->output : "a.out";
    if (!dperf_elf_open(&elf, output)) {
        return true;
    }
    const bool has_debug = dperf_elf_section(&elf, ".debug_info") || dperf_elf_section(&elf, ".zdebug_info");
    dperf_elf_close(&elf);
    return has_debug;
}

/* Line tables change no code, and tell loops of the same shape apart. */
static bool compile_to_text(const dperf_compile_job *job, const char *source, const char *language, bool has_debug,
                            dperf_assembly *assembly)
{
    dperf_error ignored;
    const char *const path = dperf_job_file(job, "text.s");
    const char *const words[] = {"-S", "-x", language, source, "-o", path, has_debug ? NULL : "-g1", NULL};
    const bool done = dperf_job_run_compiler(job, words, &ignored) &&
                      dperf_read_file(path, DPERF_LARGEST_TEXT, &assembly->text, &ignored) &&
                      !has_hindering_text(&assembly->text);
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

static const dperf_machine_loop *plain_twin(const dperf_assembly *plain, uint64_t section,
                                            const dperf_machine_loop *loop)
{
    const dperf_machine_loop *best = NULL;
    double most = least_likeness;
    DPERF_EACH (other, plain->loops) {
        const double score = plain->sections.items[other->section].name == section ? likeness(loop, other) : 0;
        best = score > most ? other : best;
        most = score > most ? score : most;
    }
    return best;
}

static targets choose_targets(const dperf_assembly *plain, dperf_assembly *ours)
{
    targets chosen = {0};
    uint32_t *const placed_until = dperf_alloc(ours->sections.count, sizeof *placed_until);
    for (uint32_t i = 0; i < ours->loops.count; i++) {
        dperf_machine_loop *const loop = &ours->loops.items[i];
        const dperf_machine_loop *const twin = plain_twin(plain, ours->sections.items[loop->section].name, loop);
        if (twin) {
            DPERF_PUSH(chosen,
                       (target){i, twin->lead % DPERF_CODE_LINE_BYTES, loop->gap_line >= placed_until[loop->section]});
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

/* A section that only the plain build has is made of padding, unless it belongs to a function that other files share.
 */
static void keep_sizes(const dperf_assembly *plain, dperf_assembly *ours, dperf_bytes *appendix)
{
    dperf_map own = {0};
    for (uint32_t i = 0; i < ours->sections.count; i++) {
        ours->sections.items[i].end_place = 0;
        dperf_map_put(&own, ours->sections.items[i].name, i);
    }
    DPERF_EACH (section, plain->sections) {
        const uint32_t *const index = dperf_map_find(&own, section->name);
        const dperf_assembly_line *const directive = &plain->lines.items[section->line];
        const uint32_t place = section->size % DPERF_CODE_LINE_BYTES;
        if (index) {
            ours->sections.items[*index].end_place = place;
        } else if (!memmem(directive->text, directive->length, "comdat", strlen("comdat"))) {
            dperf_bytes_printf(appendix, "%.*s\n\t.skip %" PRIu32 ", 0xcc\n", (int)directive->length, directive->text,
                               place);
        }
    }
    dperf_map_free(&own);
}

static bool place_loops(const dperf_compile_job *job, const dperf_assembly *plain, dperf_assembly *ours)
{
    const bool is_affordable = plain->loops.count * ours->loops.count < MOST_COMPARISONS;
    const targets chosen = is_affordable ? choose_targets(plain, ours) : (targets){0};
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

bool dperf_compile_in_place(const dperf_compile_job *job, const char *appendix, const char *object)
{
#ifdef __x86_64__
    const bool is_possible = !has_hindering_flag(job);
#else
    const bool is_possible = false;
#endif
    const bool is_cxx = dperf_job_is_cxx(job);
    const bool has_debug = wants_debug(job, object);
    dperf_assembly plain = {0};
    dperf_assembly ours = {0};
    dperf_bytes ending = {0};
    bool done = is_possible &&
                compile_to_text(job, job->line->words.items[job->source], is_cxx ? "c++" : "c", has_debug, &plain) &&
                measure(job, &plain) &&
                compile_to_text(job, dperf_job_file(job, "rewritten"), is_cxx ? "c++-cpp-output" : "cpp-output",
                                has_debug, &ours) &&
                place_loops(job, &plain, &ours);
    if (done) {
        keep_sizes(&plain, &ours, &ending);
        dperf_bytes_add(&ending, appendix, strlen(appendix));
        done = assemble(job, &ours, has_debug ? DPERF_WITH_DEBUG : DPERF_WITHOUT_DEBUG, ending.items, object);
    }
    free(ending.items);
    dperf_assembly_free(&plain);
    dperf_assembly_free(&ours);
    return done;
}
