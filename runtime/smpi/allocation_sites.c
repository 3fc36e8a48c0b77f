#include "runtime/smpi/allocation_sites.h"

#include "common/base/debug_info.h"
#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/paths.h"
#include "common/protocol/plan.h"
#include "runtime/smpi/images.h"

#include <execinfo.h>

enum {
    DEEPEST_STACK = 128
};

/* A line that leads to allocations, in one calling context. */
typedef struct {
    uint32_t callee;
    bool is_foldable;
} call_line;

static struct {
    DPERF_ARRAY(call_line) lines;
    dperf_map by_place;
    DPERF_ARRAY(dperf_allocation_site *) sites; /* NULL for a stack that is not foldable */
    dperf_map by_stack;
    DPERF_ARRAY(dperf_debug_info *) modules;
    dperf_map by_path;
} known;

static uint64_t place_key(uint64_t context, const char *file, uint64_t line)
{
    return dperf_hash_mix(dperf_hash_mix(dperf_hash_string(dperf_base_name(file)), line), context);
}

void dperf_allocation_sites_prepare(const char *run_folder)
{
    char *const path = dperf_format("%s/" DPERF_ALLOCATIONS_FILE, run_folder);
    dperf_bytes content = {0};
    dperf_error ignored;
    dperf_read_file(path, SIZE_MAX, &content, &ignored);
    dperf_input input = dperf_input_over(content.items, content.count);
    while (input.at < input.end && !input.failed) {
        const uint64_t context = dperf_get_unsigned(&input);
        const char *const file = dperf_get_string(&input);
        dperf_map_put(&known.by_place, place_key(context, file, dperf_get_unsigned(&input)),
                      (uint32_t)known.lines.count);
        call_line line = {.is_foldable = dperf_get_unsigned(&input) != 0};
        line.callee = dperf_get_index(&input, UINT32_MAX);
        DPERF_PUSH(known.lines, line);
    }
    known.lines.count = input.failed ? 0 : known.lines.count;
    free(content.items);
    free(path);
}

bool dperf_may_fold_for(const void *caller)
{
    const uint32_t image = known.lines.count > 0 ? dperf_image_of((uintptr_t)caller) : dperf_image_count();
    return image < dperf_image_count() && !dperf_image_at(image)->is_fortran_runtime;
}

/* Follows the calls from the outermost until one leads to foldable allocations alone. */
static dperf_allocation_site *follow(const dperf_source_frames *calls)
{
    uint32_t context = DPERF_OUTERMOST_CONTEXT;
    uint64_t id = 0;
    DPERF_EACH (call, *calls) {
        const uint32_t *const index = dperf_map_find(&known.by_place, place_key(context, call->file, call->line));
        if (!index) {
            break;
        }
        id = place_key(id, call->file, call->line);
        if (known.lines.items[*index].is_foldable) {
            dperf_allocation_site *const site = dperf_alloc(1, sizeof *site);
            site->block = (dperf_block){
                .loop_id = id, .file = dperf_copy_string(call->file), .line = call->line, .shortened = true};
            return site;
        }
        context = known.lines.items[*index].callee;
    }
    return NULL;
}

/* Adds the call that returns to `offset`, after those that it was inlined into. False where the file does not tell. */
static bool add_calls(const char *path, uintptr_t offset, dperf_source_frames *calls)
{
    const uint32_t index = dperf_map_intern(&known.by_path, dperf_hash_string(path), (uint32_t)known.modules.count);
    if (index == known.modules.count) {
        DPERF_PUSH(known.modules, dperf_debug_info_open(path, 0, &(dperf_error){{0}}));
    }
    dperf_source_frames frames = {0};
    if (known.modules.items[index]) {
        dperf_debug_info_frames(known.modules.items[index], offset, &frames);
    }
    const bool is_told = frames.count > 0;
    for (; frames.count > 0 && frames.items[frames.count - 1].file; frames.count--) {
        DPERF_PUSH(*calls, frames.items[frames.count - 1]);
    }
    free(frames.items);
    return is_told && frames.count == 0;
}

static dperf_allocation_site *identify(void *const *frames, int count)
{
    dperf_source_frames calls = {0};
    bool is_known = count < DEEPEST_STACK;
    while (is_known && count-- > 0) {
        const uintptr_t address = (uintptr_t)frames[count];
        const uint32_t image = dperf_image_of(address);
        is_known = image == dperf_image_count() ||
                   add_calls(dperf_image_at(image)->path, address - dperf_image_base(image), &calls);
    }
    dperf_allocation_site *const site = follow(&calls);
    free(calls.items);
    return site;
}

const dperf_allocation_site *dperf_foldable_site(void)
{
    void *frames[DEEPEST_STACK];
    const int count = backtrace(frames, DEEPEST_STACK);
    uint64_t stack = 0;
    for (int i = 0; i < count; i++) {
        stack = dperf_hash_mix(stack, dperf_original_address((uintptr_t)frames[i]));
    }
    const uint32_t fresh = (uint32_t)known.sites.count;
    const uint32_t index = dperf_map_intern(&known.by_stack, stack, fresh);
    if (index == fresh) {
        DPERF_PUSH(known.sites, identify(frames, count));
    }
    return known.sites.items[index];
}
