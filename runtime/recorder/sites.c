#include "runtime/recorder/sites.h"

#include "common/base/hash.h"
#include "common/protocol/protocol.h"
#include "runtime/recorder/hosting.h"
#include "runtime/recorder/inside.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>

enum {
    OWN_FRAMES = 16 /* at most so many of the runtime and of MPI's bindings lie above the program's */
};

typedef struct {
    uintptr_t address;
    dperf_site site;
} search;

static DPERF_RANK_LOCAL dperf_map known;

static uint64_t hash_build_id(const struct dl_phdr_info *module)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment != module->dlpi_phdr + module->dlpi_phnum; segment++) {
        const char *const notes = (const char *)(module->dlpi_addr + segment->p_vaddr); // NOLINT(*-no-int-to-ptr)
        const size_t padding = segment->p_align == 8 ? 7 : 3;
        ElfW(Nhdr) note;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof note <= segment->p_memsz;) {
            memcpy(&note, notes + at, sizeof note);
            const size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
                content + note.n_descsz <= segment->p_memsz) {
                return dperf_hash_bytes(0, notes + content, note.n_descsz);
            }
            at = (content + note.n_descsz + padding) & ~padding;
        }
    }
    return 0;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    search *const wanted = context;
    const uintptr_t offset = wanted->address - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            const char *const name = *module->dlpi_name ? module->dlpi_name : "/proc/self/exe";
            char *const resolved = realpath(name, NULL);
            wanted->site =
                (dperf_site){resolved ? resolved : dperf_copy_string(name), offset, hash_build_id(module), 0};
            return 1;
        }
    }
    return 0;
}

/* Code that no file holds, such as a JIT compiler's, has no site. */
static uint32_t add_site(uintptr_t address, uint32_t caller, dperf_rank_info *info)
{
    search wanted = {.address = dperf_original_address(address)};
    if (!dl_iterate_phdr(search_module, &wanted)) {
        return 0;
    }
    wanted.site.caller = caller;
    DPERF_PUSH(info->sites, wanted.site);
    return (uint32_t)info->sites.count;
}

static uint32_t find_site(const void *return_address, uint32_t caller, dperf_rank_info *info)
{
    const uintptr_t address = (uintptr_t)return_address;
    const uint64_t key = caller ? dperf_hash_mix(address, caller) : address;
    const uint32_t *const site = dperf_map_find(&known, key);
    return site ? *site : dperf_map_intern(&known, key, add_site(address, caller, info));
}

static int stack_depth(void)
{
    static int depth;
    if (depth == 0) {
        const char *const text = getenv(DPERF_ENV_STACK_DEPTH);
        const long asked = text ? strtol(text, NULL, 10) : 1;
        depth = asked > 1 && asked <= DPERF_MAX_STACK_DEPTH ? (int)asked : 1;
    }
    return depth;
}

/* The site that called the function in which `return_address` lies, or 0 if that is not on this thread's stack. */
static uint32_t find_caller(const void *return_address, dperf_rank_info *info)
{
    void *frames[OWN_FRAMES + DPERF_MAX_STACK_DEPTH];
    const int count = backtrace(frames, OWN_FRAMES + stack_depth());
    int first = 0;
    while (first < count && frames[first] != return_address) {
        first++;
    }
    uint32_t caller = 0;
    for (int i = first + stack_depth() - 1; i > first; i--) {
        caller = i < count ? find_site(frames[i], caller, info) : 0;
    }
    return caller;
}

uint32_t dperf_site_of(const void *return_address, dperf_rank_info *info)
{
    return find_site(return_address, stack_depth() > 1 ? find_caller(return_address, info) : 0, info);
}
