#include "common/base/elf_file.h"

#include "common/base/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool dperf_elf_open(dperf_elf *elf, const char *path)
{
    *elf = (dperf_elf){0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct stat status;
    const bool has_header = fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(Elf64_Ehdr);
    void *const data =
        has_header ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (data == MAP_FAILED) {
        return false;
    }
    *elf = (dperf_elf){.data = data, .size = (size_t)status.st_size};
    if (memcmp(data, ELFMAG, SELFMAG) != 0 || elf->data[EI_CLASS] != ELFCLASS64) {
        dperf_elf_close(elf);
        return false;
    }
    return true;
}

void dperf_elf_close(dperf_elf *elf)
{
    if (elf->data) {
        munmap((void *)elf->data, elf->size);
    }
    *elf = (dperf_elf){0};
}

static const Elf64_Shdr *section_at(const dperf_elf *elf, size_t index)
{
    const Elf64_Ehdr *const header = (const void *)elf->data;
    if (index >= header->e_shnum || header->e_shoff > elf->size || header->e_shoff % 8 != 0 ||
        (index + 1) * sizeof(Elf64_Shdr) > elf->size - header->e_shoff) {
        return NULL;
    }
    return (const Elf64_Shdr *)(elf->data + header->e_shoff) + index;
}

dperf_input dperf_elf_content(const dperf_elf *elf, const Elf64_Shdr *section)
{
    if (!section || section->sh_type == SHT_NOBITS || section->sh_offset > elf->size ||
        section->sh_size > elf->size - section->sh_offset) {
        return dperf_input_over(NULL, 0);
    }
    return dperf_input_over(elf->data + section->sh_offset, section->sh_size);
}

static const char *string_at(const dperf_elf *elf, size_t table_index, uint32_t offset)
{
    dperf_input table = dperf_elf_content(elf, section_at(elf, table_index));
    dperf_get_bytes(&table, offset);
    return dperf_get_string(&table);
}

const Elf64_Shdr *dperf_elf_section(const dperf_elf *elf, const char *name)
{
    const Elf64_Ehdr *const header = (const void *)elf->data;
    const Elf64_Shdr *section;
    for (size_t i = 0; (section = section_at(elf, i)); i++) {
        if (strcmp(string_at(elf, header->e_shstrndx, section->sh_name), name) == 0) {
            return section;
        }
    }
    return NULL;
}

void dperf_elf_dynamic_symbols(const dperf_elf *elf, dperf_symbol_visitor *visit, void *context)
{
    const Elf64_Shdr *const section = dperf_elf_section(elf, ".dynsym");
    dperf_input symbols = dperf_elf_content(elf, section);
    const void *stored;
    while (section && (stored = dperf_get_bytes(&symbols, sizeof(Elf64_Sym)))) {
        Elf64_Sym symbol;
        memcpy(&symbol, stored, sizeof symbol);
        const char *const name = string_at(elf, section->sh_link, symbol.st_name);
        if (*name) {
            visit(context, name, symbol.st_shndx != SHN_UNDEF);
        }
    }
}

void dperf_elf_libraries(const char *program, dperf_strings *paths)
{
    dperf_elf elf;
    if (!dperf_elf_open(&elf, program)) {
        return;
    }
    /* What smpicc builds is a shared object, which names no loader. */
    dperf_elf own = {0};
    const bool borrows_loader = !dperf_elf_section(&elf, ".interp") && dperf_elf_section(&elf, ".dynamic") &&
                                dperf_elf_open(&own, "/proc/self/exe");
    const dperf_elf *const named = borrows_loader ? &own : &elf;
    dperf_input interpreter = dperf_elf_content(named, dperf_elf_section(named, ".interp"));
    char *const loader = (char *)dperf_get_string(&interpreter);
    /* Resolved, since the loader takes $ORIGIN from the name that it is given. */
    char *const resolved = realpath(program, NULL);
    dperf_bytes listing = {0};
    dperf_error ignored;
    if (*loader && resolved && dperf_capture((char *[]){loader, "--list", resolved, NULL}, &listing, &ignored) >= 0) {
        /* Lines are "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)" for a library that was linked by its path. */
        char *rest = NULL;
        for (char *line = strtok_r(listing.items, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
            const char *const arrow = strstr(line, " => ");
            const char *const path = arrow ? arrow + 4 : line + strspn(line, "\t ");
            const char *const address = strstr(path, " (0x");
            if (address && memchr(path, '/', (size_t)(address - path))) {
                dperf_strings_addf(paths, "%.*s", (int)(address - path), path);
            }
        }
    }
    free(listing.items);
    free(resolved);
    dperf_elf_close(&own);
    dperf_elf_close(&elf);
}
