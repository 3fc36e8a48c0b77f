#include "predictor/report/profile/sites.h"

#include "common/base/bytes.h"
#include "common/base/paths.h"

#include <inttypes.h>
#include <string.h>

dperf_sites dperf_sites_new(uint32_t depth)
{
    dperf_sites sites = {.depth = depth};
    DPERF_PUSH(sites.places,
               {dperf_copy_string("unknown"), dperf_copy_string(""), 0, dperf_copy_string(""), dperf_copy_string("")});
    return sites;
}

static void free_place(dperf_code_place *place)
{
    free(place->label);
    free(place->file);
    free(place->function);
    free(place->callers);
}

void dperf_sites_free(dperf_sites *sites)
{
    DPERF_EACH (place, sites->places) {
        free_place(place);
    }
    DPERF_EACH (module, sites->modules) {
        dperf_debug_info_close(*module);
    }
    free(sites->list.items);
    free(sites->places.items);
    free(sites->modules.items);
    dperf_strings_free(&sites->warnings);
    dperf_map_free(&sites->module_of_file);
    dperf_map_free(&sites->place_of_stack);
    dperf_map_free(&sites->place_of_frames);
    dperf_map_free(&sites->site_of_call);
}

/* A caller is recorded before the sites that it leads to. Nothing else is followed, so a damaged list cannot loop. */
static const dperf_site *caller_of(const dperf_rank_info *rank, const dperf_site *site)
{
    return site->caller > 0 && site->caller <= site - rank->sites.items ? &rank->sites.items[site->caller - 1] : NULL;
}

uint32_t dperf_recorded_depth(const dperf_trace *trace)
{
    uint32_t most = 1;
    for (uint32_t rank = 0; rank < dperf_trace_run(trace)->ranks; rank++) {
        const dperf_rank_info *const info = dperf_trace_rank(trace, rank);
        DPERF_EACH (site, info->sites) {
            uint32_t depth = 0;
            for (const dperf_site *frame = site; frame && depth <= most; frame = caller_of(info, frame)) {
                depth++;
            }
            most = depth > most ? depth : most;
        }
    }
    return most;
}

static dperf_debug_info *module_of(dperf_sites *sites, const dperf_site *site)
{
    const uint64_t key = dperf_hash_mix(dperf_hash_string(site->module), site->build);
    const uint32_t index = dperf_map_intern(&sites->module_of_file, key, (uint32_t)sites->modules.count);
    if (index == sites->modules.count) {
        dperf_error error;
        DPERF_PUSH(sites->modules, dperf_debug_info_open(site->module, site->build, &error));
        if (!sites->modules.items[index]) {
            dperf_strings_addf(&sites->warnings, "%s, so its call sites are shown as addresses", error.message);
        }
    }
    return sites->modules.items[index];
}

/* A place while it is put together, from the innermost frame out. */
typedef struct {
    dperf_code_place place;
    dperf_bytes callers;
    uint32_t frames;
    uint64_t identity;
    bool has_main; /* the frames beyond it are the C library's */
} draft;

#ifdef DPERF_HAS_DEMANGLER
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);
#else
#define __cxa_demangle(symbol, buffer, size, status) NULL
#endif

/* As the source has it, without its parameters. */
static char *function_name(const char *symbol)
{
    const char *const in_module = strncmp(symbol, "__", 2) == 0 ? strstr(symbol, "_MOD_") : NULL;
    char *const name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    char *end = name ? strrchr(name, ')') : NULL;
    for (int depth = 1; end && depth > 0 && end > name; depth += (*end == ')') - (*end == '(')) {
        end--;
    }
    if (end) {
        *end = '\0';
    }
    return name ? name : dperf_copy_string(in_module ? in_module + strlen("_MOD_") : symbol);
}

static void add_frame(draft *made, const dperf_site *site, const dperf_source_frame *frame)
{
    const char *const file = frame->file ? frame->file : site->module;
    char *const function = function_name(frame->function ? frame->function : "");
    char *const label = frame->file ? dperf_format("%s:%" PRIu32, dperf_base_name(file), frame->line)
                        : *function
                            ? dperf_format("%s (%s+0x%" PRIx64 ")", function, dperf_base_name(file), site->offset)
                            : dperf_format("%s+0x%" PRIx64, dperf_base_name(file), site->offset);
    made->identity = dperf_hash_mix(dperf_hash_mix(made->identity, dperf_hash_string(file)), dperf_hash_string(label));
    made->has_main = strcmp(function, "main") == 0;
    if (made->frames++ == 0) {
        made->place = (dperf_code_place){label, dperf_copy_string(file), frame->line, function, NULL};
    } else {
        dperf_bytes_printf(&made->callers, "%s%s%s%s", made->callers.count ? " < " : "", frame->file ? function : "",
                           frame->file && *function ? " " : "", label);
        free(function);
        free(label);
    }
}

static uint32_t resolve(dperf_sites *sites, const dperf_rank_info *rank, const dperf_site *site)
{
    draft made = {0};
    dperf_source_frames frames = {0};
    for (; site && made.frames < sites->depth && !made.has_main; site = caller_of(rank, site)) {
        dperf_debug_info *const module = module_of(sites, site);
        frames.count = 0;
        if (module) {
            dperf_debug_info_frames(module, site->offset, &frames);
        } else {
            DPERF_PUSH(frames, {0});
        }
        if (module && made.frames == 0 && !frames.items[0].file && !sites->lacks_lines) {
            sites->lacks_lines = true;
            dperf_strings_addf(&sites->warnings, "%s has call sites without a line; compile it with -g to see them",
                               site->module);
        }
        for (size_t i = 0; i < frames.count && made.frames < sites->depth; i++) {
            add_frame(&made, site, &frames.items[i]);
        }
    }
    free(frames.items);
    made.place.callers = made.callers.items ? made.callers.items : dperf_copy_string("");
    const uint32_t index = dperf_map_intern(&sites->place_of_frames, made.identity, (uint32_t)sites->places.count);
    if (index == sites->places.count) {
        DPERF_PUSH(sites->places, made.place);
    } else {
        free_place(&made.place);
    }
    return index;
}

uint32_t dperf_sites_place(dperf_sites *sites, const dperf_rank_info *rank, uint32_t site)
{
    if (site == 0 || sites->depth == 0) {
        return 0;
    }
    const dperf_site *const innermost = &rank->sites.items[site - 1];
    uint64_t stack = 0;
    uint32_t depth = 0;
    for (const dperf_site *frame = innermost; frame && depth++ < sites->depth; frame = caller_of(rank, frame)) {
        stack = dperf_hash_mix(dperf_hash_mix(stack ^ frame->build, dperf_hash_string(frame->module)), frame->offset);
    }
    const uint32_t *const known = dperf_map_find(&sites->place_of_stack, stack);
    return known ? *known : dperf_map_intern(&sites->place_of_stack, stack, resolve(sites, rank, innermost));
}

uint32_t dperf_sites_find(dperf_sites *sites, dperf_call call, uint32_t place)
{
    const uint32_t index =
        dperf_map_intern(&sites->site_of_call, (uint64_t)place << 32 | call, (uint32_t)sites->list.count);
    if (index == sites->list.count) {
        DPERF_PUSH(sites->list, {call, place});
    }
    return index;
}

char *dperf_call_at_place(const dperf_sites *sites, dperf_call call, uint32_t place)
{
    return place ? dperf_format("%s at %s", dperf_call_name(call), sites->places.items[place].label)
                 : dperf_copy_string(dperf_call_name(call));
}

char *dperf_site_name(const dperf_sites *sites, uint32_t site)
{
    const char *const callers = dperf_site_place(sites, site)->callers;
    char *const call = dperf_call_at_place(sites, sites->list.items[site].call, sites->list.items[site].place);
    char *const name = dperf_format("%s%s%s", call, *callers ? " < " : "", callers);
    free(call);
    return name;
}
