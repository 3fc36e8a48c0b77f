#include "runtime/smpi/image_file.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t page_floor(uintptr_t offset)
{
    return offset & -(uintptr_t)sysconf(_SC_PAGESIZE);
}

static uintptr_t page_ceiling(uintptr_t offset)
{
    return -page_floor(-offset);
}

static uintptr_t larger(uintptr_t one, uintptr_t other)
{
    return one > other ? one : other;
}

static bool read_segments(const dperf_elf *elf, dperf_image_file *file)
{
    const Elf64_Ehdr *const header = (const void *)elf->data;
    dperf_input table = dperf_input_over(elf->data, elf->size);
    dperf_get_bytes(&table, header->e_phoff);
    size_t stored_bytes = 0;
    file->has_plain_code = true;
    for (size_t i = 0; i < header->e_phnum; i++) {
        const void *const stored = dperf_get_bytes(&table, sizeof(Elf64_Phdr));
        Elf64_Phdr segment;
        if (!stored || (memcpy(&segment, stored, sizeof segment), segment.p_type != PT_LOAD)) {
            continue;
        }
        if (segment.p_offset > elf->size || segment.p_filesz > elf->size - segment.p_offset) {
            return false;
        }
        stored_bytes = larger(stored_bytes, segment.p_offset + segment.p_filesz);
        file->end = larger(file->end, page_ceiling(segment.p_vaddr + segment.p_memsz));
        if (segment.p_flags & PF_W) {
            file->data_start = file->data_start ? file->data_start : page_floor(segment.p_vaddr);
        } else {
            file->has_plain_code &= segment.p_vaddr == segment.p_offset && !file->data_start;
        }
        file->stored_end = page_ceiling(segment.p_vaddr + segment.p_filesz);
    }
    dperf_bytes_add(&file->content, elf->data, stored_bytes);
    return !table.failed && header->e_type == ET_DYN && file->data_start > 0;
}

static const char *dynamic_string(const dperf_elf *elf, uint64_t offset)
{
    dperf_input strings = dperf_elf_content(elf, dperf_elf_section(elf, ".dynstr"));
    dperf_get_bytes(&strings, offset);
    return dperf_get_string(&strings);
}

static size_t offset_in(const dperf_elf *elf, const void *place)
{
    return (size_t)((const uint8_t *)place - elf->data);
}

static void read_dynamic_entries(const dperf_elf *elf, dperf_image_file *file)
{
    dperf_input entries = dperf_elf_content(elf, dperf_elf_section(elf, ".dynamic"));
    for (const void *stored; (stored = dperf_get_bytes(&entries, sizeof(Elf64_Dyn)));) {
        Elf64_Dyn entry;
        memcpy(&entry, stored, sizeof entry);
        const char *const name = entry.d_tag == DT_NEEDED ? dynamic_string(elf, entry.d_un.d_val) : "";
        if (*name && offset_in(elf, name) + strlen(name) < file->content.count) {
            DPERF_PUSH(file->libraries, (dperf_needed_library){name, offset_in(elf, name)});
        }
        file->has_plain_code &= entry.d_tag != DT_TEXTREL;
    }
}

/* A copy is loaded after libc and SimGrid, whose symbols of the same name would win over its own. A unique symbol, such
 * as a static member of a C++ template, would be one for all copies. */
static void keep_definitions_own(const dperf_elf *elf, dperf_image_file *file)
{
    dperf_input symbols = dperf_elf_content(elf, dperf_elf_section(elf, ".dynsym"));
    for (const void *stored; (stored = dperf_get_bytes(&symbols, sizeof(Elf64_Sym)));) {
        Elf64_Sym symbol;
        memcpy(&symbol, stored, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF || offset_in(elf, stored) + sizeof symbol > file->content.count) {
            continue;
        }
        if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
            symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
        }
        if (dlsym(RTLD_DEFAULT, dynamic_string(elf, symbol.st_name))) {
            symbol.st_other = STV_HIDDEN;
        }
        memcpy(file->content.items + offset_in(elf, stored), &symbol, sizeof symbol);
    }
}

static bool read_at(const dperf_bytes *content, size_t offset, void *entry, size_t bytes)
{
    return offset <= content->count && bytes <= content->count - offset &&
           memcpy(entry, content->items + offset, bytes);
}

/* The loader tells versions of symbols apart by their hashes. With another hash, the copies' calls pass by the library
 * of gfortran that SimGrid has loaded, and reach the rank's own. */
static bool rehash_fortran_version(const dperf_elf *elf, dperf_image_file *file, uint32_t name, size_t hash_offset)
{
    const bool is_fortran = strncmp(dynamic_string(elf, name), "GFORTRAN_", 9) == 0;
    if (is_fortran) {
        file->content.items[hash_offset] ^= 1;
    }
    return is_fortran;
}

static void rehash_needed_versions(const dperf_elf *elf, dperf_image_file *file)
{
    const Elf64_Shdr *const section = dperf_elf_section(elf, ".gnu.version_r");
    Elf64_Verneed library = {.vn_next = 1};
    for (size_t at = section ? section->sh_offset : SIZE_MAX;
         library.vn_next && read_at(&file->content, at, &library, sizeof library); at += library.vn_next) {
        Elf64_Vernaux version = {.vna_next = 1};
        for (size_t place = at + library.vn_aux;
             version.vna_next && read_at(&file->content, place, &version, sizeof version); place += version.vna_next) {
            if (rehash_fortran_version(elf, file, version.vna_name, place + offsetof(Elf64_Vernaux, vna_hash))) {
                file->fortran = DPERF_USES_FORTRAN_RUNTIME;
            }
        }
    }
}

static void rehash_defined_versions(const dperf_elf *elf, dperf_image_file *file)
{
    const Elf64_Shdr *const section = dperf_elf_section(elf, ".gnu.version_d");
    Elf64_Verdef version = {.vd_next = 1};
    for (size_t at = section ? section->sh_offset : SIZE_MAX;
         version.vd_next && read_at(&file->content, at, &version, sizeof version); at += version.vd_next) {
        Elf64_Verdaux name;
        if (read_at(&file->content, at + version.vd_aux, &name, sizeof name) &&
            rehash_fortran_version(elf, file, name.vda_name, at + offsetof(Elf64_Verdef, vd_hash))) {
            file->fortran = DPERF_IS_FORTRAN_RUNTIME;
        }
    }
}

bool dperf_image_file_read(const dperf_elf *elf, dperf_image_file *file)
{
    *file = (dperf_image_file){0};
    if (!read_segments(elf, file) || !dperf_elf_section(elf, ".dynsym")) {
        return false;
    }
    read_dynamic_entries(elf, file);
    rehash_needed_versions(elf, file);
    rehash_defined_versions(elf, file);
    if (file->fortran != DPERF_IS_FORTRAN_RUNTIME) {
        keep_definitions_own(elf, file);
    }
    return true;
}

uintptr_t dperf_image_file_symbol(const dperf_elf *elf, const char *name)
{
    dperf_input symbols = dperf_elf_content(elf, dperf_elf_section(elf, ".dynsym"));
    for (const void *stored; (stored = dperf_get_bytes(&symbols, sizeof(Elf64_Sym)));) {
        Elf64_Sym symbol;
        memcpy(&symbol, stored, sizeof symbol);
        if (symbol.st_shndx != SHN_UNDEF && strcmp(dynamic_string(elf, symbol.st_name), name) == 0) {
            return symbol.st_value;
        }
    }
    return 0;
}

/* Memory that is mapped in place joins the zeroed data after it in one mapping. */
static bool make_anonymous(char *start, size_t bytes)
{
    if (mprotect(start, bytes, PROT_READ) != 0) {
        return false;
    }
    void *const kept = memcpy(dperf_alloc(bytes, 1), start, bytes);
    const bool made =
        mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    if (made) {
        memcpy(start, kept, bytes);
    }
    free(kept);
    return made;
}

bool dperf_image_file_compact(const dperf_image_file *file, int real_file, uintptr_t base)
{
    char *const start = (char *)base; /* NOLINT(performance-no-int-to-ptr) */
    if (!file->has_plain_code) {
        return true;
    }
    return make_anonymous(start + file->data_start, file->stored_end - file->data_start) &&
           mmap(start, file->data_start, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, real_file, 0) != MAP_FAILED;
}
