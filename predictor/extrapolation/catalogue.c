#include "predictor/extrapolation/catalogue.h"

#include "common/base/paths.h"

enum {
    DEEPEST_STACK = 64
};

dperf_catalogue dperf_catalogue_new(void)
{
    return (dperf_catalogue){.lines = dperf_sites_new(DEEPEST_STACK)};
}

void dperf_catalogue_free(dperf_catalogue *catalogue)
{
    free(catalogue->sites.items);
    dperf_rank_info_free(&catalogue->common);
    dperf_sites_free(&catalogue->lines);
    dperf_map_free(&catalogue->frames);
    dperf_map_free(&catalogue->regions);
    dperf_map_free(&catalogue->blocks);
    for (dperf_likeness by = 0; by < DPERF_LIKENESS_COUNT; by++) {
        dperf_map_free(&catalogue->likes[by]);
    }
}

static uint32_t common_frame(dperf_catalogue *catalogue, const dperf_rank_info *rank, uint32_t frame, uint32_t depth)
{
    if (frame == 0 || frame > rank->sites.count || depth == DEEPEST_STACK) {
        return 0;
    }
    dperf_site site = rank->sites.items[frame - 1];
    site.caller = common_frame(catalogue, rank, site.caller < frame ? site.caller : 0, depth + 1);
    const uint64_t module = site.build ? site.build : dperf_hash_string(site.module);
    const uint32_t fresh = (uint32_t)catalogue->common.sites.count + 1;
    const uint32_t common =
        dperf_map_intern(&catalogue->frames, dperf_hash_mix(dperf_hash_mix(module, site.offset), site.caller), fresh);
    if (common == fresh) {
        site.module = dperf_copy_string(site.module);
        DPERF_PUSH(catalogue->common.sites, site);
    }
    return common;
}

static uint32_t common_region(dperf_catalogue *catalogue, const dperf_rank_info *rank, const dperf_event *event)
{
    if (dperf_calls[event->call].kind != DPERF_KIND_MARK || !event->created || event->created > rank->regions.count) {
        return 0;
    }
    const char *const name = rank->regions.items[event->created - 1];
    const uint32_t fresh = (uint32_t)catalogue->common.regions.count + 1;
    const uint32_t common = dperf_map_intern(&catalogue->regions, dperf_hash_string(name), fresh);
    if (common == fresh) {
        dperf_strings_add(&catalogue->common.regions, name);
    }
    return common;
}

uint32_t dperf_catalogue_site(dperf_catalogue *catalogue, const dperf_rank_info *rank, const dperf_event *event)
{
    dperf_known_site site = {.call = event->call,
                             .frame = common_frame(catalogue, rank, event->site, 0),
                             .region = common_region(catalogue, rank, event)};
    site.place = dperf_sites_place(&catalogue->lines, &catalogue->common, site.frame);
    const uint32_t where[DPERF_LIKENESS_COUNT] = {[DPERF_BY_LINE] = site.place, [DPERF_BY_ADDRESS] = site.frame};
    const uint32_t fresh = (uint32_t)catalogue->sites.count;
    for (dperf_likeness by = 0; by < DPERF_LIKENESS_COUNT; by++) {
        const uint64_t key = dperf_hash_mix((uint64_t)site.region << 32 | site.call, where[by]);
        site.first_like[by] = dperf_map_intern(&catalogue->likes[by], key, fresh);
    }
    if (site.first_like[DPERF_BY_ADDRESS] == fresh) {
        DPERF_PUSH(catalogue->sites, site);
    }
    return site.first_like[DPERF_BY_ADDRESS];
}

uint32_t dperf_catalogue_block(dperf_catalogue *catalogue, const dperf_block *block)
{
    const uint32_t fresh = (uint32_t)catalogue->common.block_table.blocks.count;
    const uint32_t common = dperf_map_intern(&catalogue->blocks, block->loop_id, fresh);
    if (common == fresh) {
        DPERF_PUSH(catalogue->common.block_table.blocks,
                   {.loop_id = block->loop_id,
                    .file = dperf_copy_string(block->file),
                    .line = block->line,
                    .shortened = block->shortened,
                    .reason = block->reason ? dperf_copy_string(block->reason) : NULL});
    }
    return common;
}

char *dperf_known_site_name(const dperf_catalogue *catalogue, uint32_t site)
{
    const dperf_known_site *const known = &catalogue->sites.items[site];
    return dperf_call_at_place(&catalogue->lines, known->call, known->place);
}

char *dperf_known_block_name(const dperf_catalogue *catalogue, uint32_t block)
{
    const dperf_block *const known = &catalogue->common.block_table.blocks.items[block];
    return dperf_format("the loop at %s:%u", dperf_base_name(known->file), known->line);
}
