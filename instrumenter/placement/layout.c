#include "instrumenter/placement/layout.h"

#include "common/base/hash.h"
#include "instrumenter/safety/program/dominators.h"

#include <inttypes.h>
#include <string.h>

#define PRINT(...) dperf_bytes_printf(&ours->preamble, __VA_ARGS__)

uint32_t dperf_anchor_offset(const dperf_assembly *plain, const dperf_code_section *section,
                             dperf_section_anchor anchor)
{
    const uint32_t size = anchor.follows ? plain->sections.items[anchor.section].size : 0;
    return (size + section->alignment - 1) / section->alignment * section->alignment;
}

/* The linker gathers the sections of each of these kinds before all other code. */
static const char *kind_of(const dperf_assembly *assembly, uint32_t section)
{
    static const char *const kinds[] = {".unlikely", ".exit", ".startup", ".hot"};
    const dperf_assembly_line *const line = &assembly->lines.items[assembly->sections.items[section].line];
    const char *const rest = strstr(line->text, ".text") + strlen(".text");
    for (size_t i = 0; i < DPERF_COUNT(kinds); i++) {
        if (strncmp(rest, kinds[i], strlen(kinds[i])) == 0) {
            return kinds[i];
        }
    }
    return NULL;
}

/* The link must keep one stand-in wherever it would keep one copy of the plain section, whichever files have inlined
 * that function in our build. */
static void add_stand_in(const dperf_assembly *plain, uint32_t index, dperf_assembly *ours)
{
    const dperf_code_section *const section = &plain->sections.items[index];
    const char *const kind = kind_of(plain, index);
    PRINT("\t.section .text%s.dperf_%" PRIx64, kind ? kind : "", section->name);
    if (section->is_shared) {
        PRINT(",\"axGR\",@progbits,dperf_%" PRIx64 ",comdat\n", section->name);
    } else {
        PRINT(",\"axR\",@progbits\n");
    }
    PRINT("\t.balign %" PRIu32 "\n\t.skip %" PRIu32 ", 0xcc\n", section->alignment,
          section->size % DPERF_CODE_LINE_BYTES);
}

/* The table of procedures lies before all code, so each library function that only one build calls would move it. */
static void import_alike(const dperf_assembly *plain, dperf_assembly *ours)
{
    dperf_map of_plain = {0};
    dperf_map of_ours = {0};
    DPERF_EACH (callee, plain->callees) {
        dperf_map_put(&of_plain, callee->hash, 0);
    }
    DPERF_EACH (callee, ours->callees) {
        dperf_map_put(&of_ours, callee->hash, 0);
        callee->is_indirect = !callee->is_defined && !dperf_map_find(&of_plain, callee->hash);
    }
    PRINT("\t.section .text.dperf_imports,\"ax\",@progbits\n.Ldperf_imports:\n");
    DPERF_EACH (callee, plain->callees) {
        if (!callee->is_defined && !dperf_map_find(&of_ours, callee->hash)) {
            PRINT("\tcall %.*s@PLT\n", callee->length, callee->name);
        }
    }
    PRINT("\t.skip (.Ldperf_imports - .) & %d, 0xcc\n", DPERF_CODE_LINE_BYTES - 1);
    dperf_map_free(&of_plain);
    dperf_map_free(&of_ours);
}

void dperf_copy_layout(const dperf_assembly *plain, dperf_assembly *ours, const dperf_section_anchor *anchors)
{
    dperf_indexes *const anchored = dperf_alloc(plain->sections.count, sizeof *anchored);
    for (uint32_t i = 0; i < ours->sections.count; i++) {
        ours->sections.items[i].end_place = 0;
        if (anchors[i].section != DPERF_NONE) {
            DPERF_PUSH(anchored[anchors[i].section], i);
        }
    }
    for (uint32_t i = 0; i < plain->sections.count; i++) {
        const dperf_code_section *const section = &plain->sections.items[i];
        bool has_size = false;
        DPERF_EACH (own, anchored[i]) {
            if (!anchors[*own].follows) {
                dperf_assembly_enter(ours, *own, &ours->preamble);
                has_size = !section->is_shared;
                ours->sections.items[*own].end_place = has_size ? section->size % DPERF_CODE_LINE_BYTES : 0;
            }
        }
        if (!has_size) {
            add_stand_in(plain, i, ours);
        }
        DPERF_EACH (own, anchored[i]) {
            if (anchors[*own].follows) {
                ours->sections.items[*own].kind = kind_of(ours, *own) ? NULL : kind_of(plain, i);
                dperf_assembly_enter(ours, *own, &ours->preamble);
            }
        }
    }
    dperf_free_lists(anchored, (uint32_t)plain->sections.count);
    import_alike(plain, ours);
    PRINT("\t.text\n");
}
