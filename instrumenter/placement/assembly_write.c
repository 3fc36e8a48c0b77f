#include "instrumenter/placement/assembly.h"

#include "common/base/elf_file.h"
#include "common/base/hash.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHORT_JUMP_BYTES = 2
};

#define PRINT(...) dperf_bytes_printf(output, __VA_ARGS__)

static void write_line(const dperf_assembly *assembly, const dperf_assembly_line *line, dperf_bytes *output)
{
    const char *const kind = line->enters == DPERF_NONE ? NULL : assembly->sections.items[line->enters].kind;
    if (line->calls != DPERF_NONE && assembly->callees.items[line->calls].is_indirect) {
        PRINT("\t%s *.Ldperf_callee%" PRIu32 "(%%rip)\n", line->text[strspn(line->text, " \t")] == 'j' ? "jmp" : "call",
              line->calls);
    } else if (kind) {
        const char *const rest = strstr(line->text, ".text") + strlen(".text");
        PRINT("\t.section .text%s%.*s\n", kind, (int)(line->text + line->length - rest), rest);
    } else {
        dperf_bytes_add(output, line->text, line->length);
        dperf_bytes_add(output, "\n", 1);
    }
}

void dperf_assembly_enter(const dperf_assembly *assembly, uint32_t section, dperf_bytes *output)
{
    write_line(assembly, &assembly->lines.items[assembly->sections.items[section].line], output);
}

static void write_callees(const dperf_assembly *assembly, dperf_bytes *output)
{
    for (size_t i = 0; i < assembly->callees.count; i++) {
        const dperf_callee *const callee = &assembly->callees.items[i];
        if (callee->is_indirect) {
            PRINT("\t.section .data.rel.ro.dperf,\"aw\",@progbits\n\t.p2align 3\n.Ldperf_callee%zu:\n\t.quad %.*s\n", i,
                  callee->length, callee->name);
        }
    }
}

/* An alignment would also align the whole section, and so move it in the link. `name` keeps labels apart. */
static void pad_to(uint32_t place, uint32_t section, char kind, size_t name, dperf_bytes *output)
{
    if (place != DPERF_NONE) {
        PRINT(".Ldperf_%c%zu:\n\t.skip (%" PRIu32 " - (.Ldperf_%c%zu - .Ldperf_start%" PRIu32 ")) & %d, 0xcc\n", kind,
              name, place, kind, name, section, DPERF_CODE_LINE_BYTES - 1);
    }
}

static void pad_head(const dperf_machine_loop *loop, size_t index, dperf_bytes *output)
{
    PRINT(".Ldperf_lead%zu:\n", index);
    if (loop->head_padding != DPERF_NONE && loop->head_padding > DPERF_LONGEST_NOPS) {
        PRINT("\tjmp .Ldperf_head%zu\n\t.skip %" PRIu32 ", 0xcc\n.Ldperf_head%zu:\n", index,
              loop->head_padding - SHORT_JUMP_BYTES, index);
    } else if (loop->head_padding != DPERF_NONE && loop->head_padding > 0) {
        PRINT("\t.nops %" PRIu32 "\n", loop->head_padding);
    }
}

static void write_offsets(const dperf_assembly *assembly, dperf_bytes *output)
{
    PRINT("\t.section " DPERF_OFFSETS_SECTION ",\"\",@progbits\n");
    for (size_t i = 0; i < assembly->sections.count; i++) {
        PRINT("\t.long .Ldperf_end%zu - .Ldperf_start%zu\n", i, i);
    }
    for (size_t i = 0; i < assembly->loops.count; i++) {
        const dperf_machine_loop *const loop = &assembly->loops.items[i];
        PRINT("\t.long .Ldperf_gap%" PRIu32 " - .Ldperf_start%" PRIu32 ", .Ldperf_lead%zu - .Ldperf_start%" PRIu32 "\n",
              loop->gap_line, loop->section, i, loop->section);
    }
}

void dperf_assembly_write(const dperf_assembly *assembly, dperf_assembly_form form, dperf_bytes *output)
{
    /* Of the loops that share a gap, only one places it. */
    dperf_map loop_of_gap = {0};
    for (uint32_t i = 0; i < assembly->loops.count; i++) {
        const dperf_machine_loop *const loop = &assembly->loops.items[i];
        if (dperf_map_intern(&loop_of_gap, loop->gap_line + 1, i) != i && loop->gap_place != DPERF_NONE) {
            dperf_map_put(&loop_of_gap, loop->gap_line + 1, i);
        }
    }
    dperf_bytes_add(output, assembly->preamble.items, assembly->preamble.count);
    size_t next_section = 0;
    size_t next_loop = 0;
    for (uint32_t i = 0; i < assembly->lines.count; i++) {
        const dperf_assembly_line *const line = &assembly->lines.items[i];
        if (next_loop < assembly->loops.count && assembly->loops.items[next_loop].head == i) {
            pad_head(&assembly->loops.items[next_loop], next_loop, output);
            next_loop++;
        }
        const bool is_replaced =
            line->aligns != DPERF_NONE && assembly->loops.items[line->aligns].head_padding != DPERF_NONE;
        if (!is_replaced && (form == DPERF_WITH_DEBUG || !line->is_debug)) {
            write_line(assembly, line, output);
        }
        if (next_section < assembly->sections.count && assembly->sections.items[next_section].line == i) {
            PRINT(".Ldperf_start%zu:\n", next_section++);
        }
        const uint32_t *const index = dperf_map_find(&loop_of_gap, i + 1);
        if (index) {
            pad_to(assembly->loops.items[*index].gap_place, assembly->loops.items[*index].section, 'g', i, output);
            PRINT(".Ldperf_gap%" PRIu32 ":\n", i);
        }
    }
    for (uint32_t i = 0; i < assembly->sections.count; i++) {
        dperf_assembly_enter(assembly, i, output);
        pad_to(assembly->sections.items[i].end_place, i, 'e', i, output);
        PRINT(".Ldperf_end%" PRIu32 ":\n", i);
    }
    write_callees(assembly, output);
    if (form == DPERF_FOR_MEASURING) {
        write_offsets(assembly, output);
    }
    dperf_map_free(&loop_of_gap);
}

static uint32_t take_offset(dperf_input *input)
{
    uint32_t offset = 0;
    const void *const stored = dperf_get_bytes(input, sizeof offset);
    if (stored) {
        memcpy(&offset, stored, sizeof offset);
    }
    return offset;
}

bool dperf_assembly_read_offsets(dperf_assembly *assembly, const char *object)
{
    dperf_elf elf;
    if (!dperf_elf_open(&elf, object)) {
        return false;
    }
    dperf_input input = dperf_elf_content(&elf, dperf_elf_section(&elf, DPERF_OFFSETS_SECTION));
    DPERF_EACH (section, assembly->sections) {
        section->size = take_offset(&input);
    }
    DPERF_EACH (loop, assembly->loops) {
        loop->gap = take_offset(&input);
        loop->lead = take_offset(&input);
    }
    dperf_elf_close(&elf);
    return !input.failed;
}
