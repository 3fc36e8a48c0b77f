/* The little of a 64-bit ELF file that recording needs, without a library that a cluster may lack. */
#ifndef DPERF_COMMON_BASE_ELF_FILE_H
#define DPERF_COMMON_BASE_ELF_FILE_H

#include "common/base/bytes.h"

#include <elf.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} dperf_elf;

/* False when the file cannot be read or is no 64-bit ELF file. */
bool dperf_elf_open(dperf_elf *elf, const char *path);
void dperf_elf_close(dperf_elf *elf);

/* The section of that name, or NULL. */
const Elf64_Shdr *dperf_elf_section(const dperf_elf *elf, const char *name);
/* Its bytes; none for NULL or for a section that lies outside the file. */
dperf_input dperf_elf_content(const dperf_elf *elf, const Elf64_Shdr *section);

/* Calls `visit` for each named symbol that the dynamic linker sees. */
typedef void dperf_symbol_visitor(void *context, const char *name, bool defined);
void dperf_elf_dynamic_symbols(const dperf_elf *elf, dperf_symbol_visitor *visit, void *context);

/* Adds the paths of the shared libraries that the dynamic linker would load for a program, which is not run. */
void dperf_elf_libraries(const char *program, dperf_strings *paths);

/* The table of sections comes last, so a file that lost its end seems to have none. */
static inline bool dperf_elf_is_cut_short(const dperf_elf *elf)
{
    return ((const Elf64_Ehdr *)elf->data)->e_shoff > elf->size;
}

#endif
