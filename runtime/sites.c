#include "runtime/sites.h"

#include "support/hash.h"

#include <link.h>

typedef struct {
    uintptr_t address;
    dperf_site site;
} search;

static dperf_map known;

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
            wanted->site = (dperf_site){resolved ? resolved : dperf_copy_string(name), offset};
            return 1;
        }
    }
    return 0;
}

/* Code that no file holds, such as a JIT compiler's, has no site. */
static uint32_t add_site(uintptr_t address, dperf_rank_info *info)
{
    search wanted = {.address = address};
    if (!dl_iterate_phdr(search_module, &wanted)) {
        return 0;
    }
    DPERF_PUSH(info->sites, wanted.site);
    return (uint32_t)info->sites.count;
}

uint32_t dperf_site_of(const void *return_address, dperf_rank_info *info)
{
    const uintptr_t address = (uintptr_t)return_address;
    const uint32_t *const site = dperf_map_find(&known, address);
    return site ? *site : dperf_map_intern(&known, address, add_site(address, info));
}
