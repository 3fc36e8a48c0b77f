/* The runtime names no MPI library, so it can never bring in another than the program's. Its references to MPI are
 * weak: the loader binds them if the program links an MPI, and this file does if one is loaded later. */
#include "runtime/mpi/wrapper.h"
#include "runtime/recorder/host.h"
#include "runtime/recorder/status.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static uintptr_t dynamic_entry(ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

/* On most architectures the loader has added the base already. */
static const void *dynamic_table(ElfW(Sxword) tag)
{
    const char *const base = (const char *)&__ehdr_start;
    const uintptr_t value = dynamic_entry(tag);
    return base + (value < (uintptr_t)base ? value : value - (uintptr_t)base);
}

/* Every kind of relocation that can name one of MPI's symbols stores its address plus the addend. */
static void relocate(ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *const symbols = dynamic_table(DT_SYMTAB);
    const char *const names = dynamic_table(DT_STRTAB);
    const ElfW(Rela) *const table = dynamic_table(table_tag);
    for (size_t i = 0; i < dynamic_entry(size_tag) / sizeof *table; i++) {
        const ElfW(Sym) *const symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        const bool is_open = symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
                             strcasestr(names + symbol->st_name, "mpi");
        const char *address = is_open ? dlsym(RTLD_DEFAULT, names + symbol->st_name) : NULL;
        if (address) {
            address += table[i].r_addend;
            memcpy((char *)&__ehdr_start + table[i].r_offset, &address, sizeof address);
        }
    }
}

/* Handles of one family would crash another. */
static void check_family(void *library, const char *path)
{
#ifdef OPEN_MPI
    const bool fits = dlsym(library, "ompi_mpi_comm_world");
#elif defined MPICH && !defined MPI_ABI_VERSION
    const bool fits = !dlsym(library, "ompi_mpi_comm_world") && !strstr(path, "libmpi_abi");
#else
    const bool fits = !dlsym(library, "ompi_mpi_comm_world") || strstr(path, "libmpi_abi");
#endif
    const char *const run_folder = getenv(DPERF_ENV_RUN);
    if (!fits && run_folder) {
        dperf_status_refuse(run_folder,
                            "the program loads %s, which dperf's runtime for " DPERF_MPI_NAME
                            " does not fit; name the program's MPI with --mpi",
                            path);
        _exit(EXIT_FAILURE);
    }
}

void dperf_bind_mpi(void)
{
    static atomic_bool is_bound;
    dperf_strings paths = {0};
    if (!is_bound) {
        dperf_host_list_mpis(&paths, false);
    }
    /* An interpreter loads it for one module alone, where no search of ours would find it. */
    void *const library = paths.count > 0 ? dlopen(paths.items[0], RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    if (library) {
        check_family(library, paths.items[0]);
        relocate(DT_RELA, DT_RELASZ);
        relocate(DT_JMPREL, DT_PLTRELSZ);
        is_bound = true;
    }
    dperf_strings_free(&paths);
}

typedef void *lookup_function(void *handle, const char *name);

static lookup_function *real_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static _Atomic(lookup_function *) known;
    for (size_t i = 0; !known && i < DPERF_COUNT(versions); i++) {
        lookup_function *found;
        *(void **)&found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
        known = found;
    }
    return known;
}

static bool is_ours(const void *address)
{
    Dl_info owner;
    return dladdr(address, &owner) && owner.dli_fbase == &__ehdr_start;
}

/* A tool that looks past itself for MPI's own function must get that, or the two of us would call each other. */
static __attribute__((noinline)) void *wrapper_for(void *handle, const char *name, const void *caller)
{
    lookup_function *const lookup = real_dlsym();
    const void *const asked = is_ours(caller) ? NULL : lookup(handle, name);
    if (!asked) {
        return NULL;
    }
    dperf_bind_mpi();
    const bool is_next = lookup(RTLD_NEXT, name) == asked;
    void *const first = lookup(RTLD_DEFAULT, name);
    return is_next && is_ours(first) ? first : NULL;
}

/* Bindings such as Julia's and ctypes ask the library itself for each function, which would pass the wrappers by. The
 * real dlsym looks at who called it, so it must be reached by a jump: the build compiles this file with -O2. */
DPERF_INTERPOSER void *dlsym(void *restrict handle, const char *restrict name)
{
    const bool names_mpi = strncasecmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) == 0;
    void *const wrapper = handle != RTLD_NEXT && handle != RTLD_DEFAULT && names_mpi
                              ? wrapper_for(handle, name, __builtin_return_address(0))
                              : NULL;
    return wrapper ? wrapper : real_dlsym()(handle, name);
}
