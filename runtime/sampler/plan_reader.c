#include "runtime/sampler/plan_reader.h"

#include "common/base/files.h"
#include "common/protocol/plan.h"

#include <string.h>

static bool decode(dperf_input input, dperf_plan *plan)
{
    plan->epsilon = dperf_get_double(&input);
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_strings_add(&plan->files, dperf_get_string(&input));
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_planned_loop loop = {.block.loop_id = dperf_get_unsigned(&input)};
        loop.flags = dperf_get_index(&input, UINT32_MAX);
        loop.block.file = dperf_copy_string(dperf_get_string(&input));
        loop.block.line = dperf_get_index(&input, UINT32_MAX);
        loop.block.reason = dperf_copy_string(dperf_get_string(&input));
        loop.block.shortened = (loop.flags & DPERF_PLAN_SHORTEN) != 0;
        dperf_map_put(&plan->by_id, loop.block.loop_id, (uint32_t)plan->loops.count);
        DPERF_PUSH(plan->loops, loop);
    }
    for (uint32_t left = dperf_get_count(&input); left > 0; left--) {
        dperf_map_put(&plan->by_id, dperf_get_unsigned(&input), (uint32_t)plan->forcings.count);
        dperf_forcing forced = {.value = dperf_get_unsigned(&input)};
        forced.by_hint = dperf_get_unsigned(&input);
        for (uint32_t uses = dperf_get_count(&input); uses > 0; uses--) {
            DPERF_PUSH(forced.iterations, dperf_get_unsigned(&input));
        }
        forced.counted_place = dperf_copy_string(dperf_get_string(&input));
        DPERF_PUSH(plan->forcings, forced);
    }
    return !input.failed;
}

bool dperf_plan_read(const char *run_folder, dperf_plan *plan)
{
    char *const path = dperf_format("%s/" DPERF_PLAN_FILE, run_folder);
    dperf_bytes content = {0};
    dperf_error ignored;
    const bool has_plan = dperf_read_file(path, SIZE_MAX, &content, &ignored) &&
                          decode(dperf_input_over(content.items, content.count), plan);
    free(content.items);
    free(path);
    return has_plan;
}

bool dperf_plan_covers(const dperf_plan *plan, const char *path)
{
    DPERF_EACH (analysed, plan->files) {
        if (strcmp(path, *analysed) == 0) {
            return true;
        }
    }
    return false;
}

/* Where a section of a loaded file is in memory, and how many records it holds. */
static void *records_in(const dperf_elf *elf, const char *name, uintptr_t base, size_t size, size_t *count)
{
    const Elf64_Shdr *const section = dperf_elf_section(elf, name);
    *count = section ? section->sh_size / size : 0;
    return section ? (void *)(base + section->sh_addr) : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

void dperf_plan_attach(const dperf_plan *plan, const dperf_elf *elf, uintptr_t base, dperf_loop_uses *uses,
                       const volatile int *checks_are_armed, void (*attach)(struct dperf_loop *record, uint32_t index))
{
    size_t count = 0;
    struct dperf_loop *const loops = records_in(elf, DPERF_LOOP_SECTION, base, sizeof *loops, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *const index = dperf_map_find(&plan->by_id, loops[i].id);
        if (index) {
            attach(&loops[i], *index);
        }
    }
    struct dperf_condition *const conditions =
        records_in(elf, DPERF_CONDITION_SECTION, base, sizeof *conditions, &count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *const index = dperf_map_find(&plan->by_id, conditions[i].id);
        if (index) {
            dperf_force(&conditions[i], &plan->forcings.items[*index], &uses[*index], checks_are_armed);
        }
    }
}
