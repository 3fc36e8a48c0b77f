#include "runtime/smpi/images.h"

#include "common/base/paths.h"
#include "common/protocol/hooks.h"
#include "runtime/recorder/inside.h"
#include "runtime/smpi/image_file.h"
#include "runtime/smpi/ranks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_COPIED_LIBRARY = 8 << 20, /* of those that do not use MPI */
    ALIAS_BYTES = 5                   /* with its NUL: no longer than any name that it replaces */
};

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
#define RADIX (sizeof digits - 1)

typedef struct {
    dperf_image image;
    char *name; /* by which the other files ask for it */
    dperf_image_file copy;
    int descriptor; /* of the real file */
    uintptr_t first_base;
} source;

static DPERF_ARRAY(source) sources;
static dperf_strings common_libraries;
static char *alias_folder;
static uintptr_t main_offset;
static uintptr_t fortran_main_offset; /* smpif90 turns the main program into a subroutine */
static void *first_handle;
static DPERF_RANK_LOCAL uintptr_t *bases;

static bool add_source(const char *path, dperf_error *error)
{
    source added = {.image.path = realpath(path, NULL), .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (!added.image.path || added.descriptor < 0 || !dperf_elf_open(&added.image.elf, path) ||
        !dperf_image_file_read(&added.image.elf, &added.copy)) {
        free(added.image.path);
        return dperf_fail(error, "%s is damaged, or is no shared object of this machine", path);
    }
    added.name = dperf_copy_string(dperf_base_name(path));
    added.image.data_start = added.copy.data_start;
    added.image.end = added.copy.end;
    added.image.is_fortran_runtime = added.copy.fortran == DPERF_IS_FORTRAN_RUNTIME;
    DPERF_PUSH(sources, added);
    return sources.count <= RADIX ||
           dperf_fail(error, "under SMPI a program may have at most %zu shared libraries of its own", RADIX - 1);
}

static void note_mpi_import(void *uses_mpi, const char *name, bool defined)
{
    *(bool *)uses_mpi |=
        !defined && (strncmp(name, "MPI_", 4) == 0 || strncmp(name, "PMPI_", 5) == 0 || strncmp(name, "mpi_", 4) == 0);
}

static bool is_loaded(const char *path)
{
    void *const handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return handle && dlclose(handle) == 0;
}

/* The system's libraries are taken to keep no state that a program depends on; libc_state.c has the exceptions. */
static bool needs_copies(const char *path)
{
    dperf_elf elf;
    if (is_loaded(path) || !dperf_elf_open(&elf, path)) {
        return false;
    }
    bool is_needed = dperf_elf_section(&elf, DPERF_LOOP_SECTION) != NULL;
    dperf_elf_dynamic_symbols(&elf, note_mpi_import, &is_needed);
    const bool is_small = elf.size <= LARGEST_COPIED_LIBRARY;
    dperf_elf_close(&elf);
    if (is_needed || strncmp(path, "/lib", 4) == 0 || strncmp(path, "/usr/lib", 8) == 0) {
        return is_needed;
    }
    if (!is_small) {
        dperf_strings_add(&common_libraries, path);
    }
    return is_small;
}

static bool link_as(const char *name, const char *target, dperf_error *error)
{
    char *const path = dperf_format("%s/%s", alias_folder, name);
    unlink(path);
    const bool linked = !target || symlink(target, path) == 0 ||
                        dperf_fail(error, "cannot make the link %s: %s", path, strerror(errno));
    free(path);
    return linked;
}

/* A copy is not where its file is, so it finds by a link what it would have found by $ORIGIN. */
static bool add_library(const char *path, dperf_error *error)
{
    if (needs_copies(path)) {
        return add_source(path, error);
    }
    char *const real = realpath(path, NULL);
    const bool linked = is_loaded(path) || link_as(dperf_base_name(path), real, error);
    free(real);
    return linked;
}

/* SimGrid may have loaded the library too, for any program. */
static bool add_fortran_runtime(const dperf_strings *libraries, dperf_error *error)
{
    bool is_used = false;
    DPERF_EACH (file, sources) {
        if (file->image.is_fortran_runtime) {
            return true;
        }
        is_used |= file->copy.fortran == DPERF_USES_FORTRAN_RUNTIME;
    }
    DPERF_EACH (library, *libraries) {
        if (is_used && strncmp(dperf_base_name(*library), "libgfortran", 11) == 0) {
            return add_source(*library, error);
        }
    }
    return true;
}

static bool find_main(dperf_error *error)
{
    const dperf_image *const program = &sources.items[0].image;
    main_offset = dperf_image_file_symbol(&program->elf, "main");
    fortran_main_offset = dperf_image_file_symbol(&program->elf, "user_main_");
    return main_offset || fortran_main_offset || dperf_fail(error, "%s shows no main program", program->path);
}

bool dperf_images_prepare(const char *program, const char *folder, dperf_error *error)
{
    alias_folder = dperf_copy_string(folder);
    dperf_strings libraries = {0};
    dperf_elf_libraries(program, &libraries);
    bool done = add_source(program, error);
    DPERF_EACH (library, libraries) {
        done = done && add_library(*library, error);
    }
    done = done && add_fortran_runtime(&libraries, error) && find_main(error);
    dperf_strings_free(&libraries);
    return done;
}

uint32_t dperf_image_count(void)
{
    return (uint32_t)sources.count;
}

const dperf_image *dperf_image_at(uint32_t index)
{
    return &sources.items[index].image;
}

const dperf_strings *dperf_common_libraries(void)
{
    return &common_libraries;
}

/* The dynamic linker loads a name only once, so each copy has its own. */
static void write_alias(size_t index, char *alias)
{
    const uint32_t rank = dperf_current_rank;
    const char made[ALIAS_BYTES] = {digits[index], digits[rank / RADIX / RADIX % RADIX], digits[rank / RADIX % RADIX],
                                    digits[rank % RADIX]};
    memcpy(alias, made, sizeof made);
}

static void rename_libraries(source *file)
{
    DPERF_EACH (needed, file->copy.libraries) {
        for (size_t index = 1; index < sources.count; index++) {
            if (strcmp(dperf_base_name(needed->name), sources.items[index].name) == 0 &&
                strlen(needed->name) >= ALIAS_BYTES - 1) {
                write_alias(index, file->copy.content.items + needed->offset);
            }
        }
    }
}

/* Returns the descriptor of the copy, or -1. */
static int offer_copy(size_t index, dperf_error *error)
{
    source *const file = &sources.items[index];
    rename_libraries(file);
    const int descriptor = memfd_create(file->name, MFD_CLOEXEC);
    const dperf_bytes *const content = &file->copy.content;
    char alias[ALIAS_BYTES];
    char target[32];
    write_alias(index, alias);
    snprintf(target, sizeof target, "/proc/self/fd/%d", descriptor);
    const bool written =
        (descriptor >= 0 && write(descriptor, content->items, content->count) == (ssize_t)content->count) ||
        dperf_fail(error, "cannot copy %s: %s", file->image.path, strerror(errno));
    if (written && link_as(alias, target, error)) {
        return descriptor;
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return -1;
}

/* The loader lists a rank's libraries after its program. */
static uintptr_t find_base(const struct link_map *program, const char *alias)
{
    while (program && strcmp(dperf_base_name(program->l_name), alias) != 0) {
        program = program->l_next;
    }
    return program ? program->l_addr : 0;
}

static bool settle_copy(size_t index, const struct link_map *program, uintptr_t *base, dperf_error *error)
{
    source *const file = &sources.items[index];
    char alias[ALIAS_BYTES];
    write_alias(index, alias);
    *base = find_base(program, alias);
    if (!*base) {
        return dperf_fail(error, "cannot give each rank a copy of %s; link it statically", file->image.path);
    }
    file->first_base = dperf_current_rank == 0 ? *base : file->first_base;
    return (dperf_image_file_compact(&file->copy, file->descriptor, *base) ||
            dperf_fail(error, "cannot map %s: %s", file->image.path, strerror(errno))) &&
           link_as(alias, dperf_current_rank == 0 ? file->image.path : NULL, error);
}

static const struct link_map *open_program(dperf_error *error)
{
    char alias[ALIAS_BYTES];
    write_alias(0, alias);
    char *const path = dperf_format("%s/%s", alias_folder, alias);
    void *const handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    first_handle = first_handle ? first_handle : handle;
    const struct link_map *loaded = NULL;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&loaded) != 0) {
        const char *const cause = dlerror();
        const char *const after_alias = strstr(cause, alias);
        dperf_fail(error, "cannot load %s%s%s", sources.items[0].image.path, after_alias ? "" : ": ",
                   after_alias ? after_alias + strlen(alias) : cause);
    }
    return loaded;
}

bool dperf_images_load(dperf_error *error)
{
    int descriptors[RADIX];
    size_t offered = 0;
    while (offered < sources.count && (descriptors[offered] = offer_copy(offered, error)) >= 0) {
        offered++;
    }
    const struct link_map *const program = offered == sources.count ? open_program(error) : NULL;
    uintptr_t *const found = dperf_alloc(sources.count, sizeof *found);
    bool loaded = program != NULL;
    for (size_t index = 0; index < offered; index++) {
        loaded = loaded && settle_copy(index, program, &found[index], error);
        close(descriptors[index]);
    }
    bases = found;
    return loaded;
}

static dperf_function function_at(size_t index, uintptr_t offset)
{
    return offset ? (dperf_function)(bases[index] + offset) : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

int dperf_images_run(int argc, char **argv)
{
    if (fortran_main_offset) {
        function_at(0, fortran_main_offset)();
        return 0;
    }
    return ((int (*)(int, char **, char **))function_at(0, main_offset))(argc, argv, environ);
}

dperf_function dperf_fortran_function(const char *name)
{
    for (size_t index = 0; bases && index < sources.count; index++) {
        if (sources.items[index].image.is_fortran_runtime) {
            return function_at(index, dperf_image_file_symbol(&sources.items[index].image.elf, name));
        }
    }
    return NULL;
}

void *dperf_program_symbol(const char *name)
{
    return dlsym(first_handle, name);
}

uintptr_t dperf_image_base(uint32_t index)
{
    return bases ? bases[index] : 0;
}

uint32_t dperf_image_of(uintptr_t address)
{
    uint32_t index = 0;
    while (index < sources.count && (!bases || address - bases[index] >= sources.items[index].image.end)) {
        index++;
    }
    return index;
}

bool dperf_is_in_copy(void *address)
{
    Dl_info owner;
    if (bases || !dladdr(address, &owner)) {
        return dperf_image_of((uintptr_t)address) < sources.count;
    }
    return strncmp(owner.dli_fname, alias_folder, strlen(alias_folder)) == 0 &&
           strlen(dperf_base_name(owner.dli_fname)) == ALIAS_BYTES - 1;
}

uintptr_t dperf_original_address(uintptr_t address)
{
    const uint32_t index = dperf_image_of(address);
    return index < sources.count ? address - bases[index] + sources.items[index].first_base : address;
}
