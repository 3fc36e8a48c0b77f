/* What must change in a shared object for many copies of it to live in one process. */
#ifndef DPERF_RUNTIME_SMPI_IMAGE_FILE_H
#define DPERF_RUNTIME_SMPI_IMAGE_FILE_H

#include "common/base/elf_file.h"

typedef struct {
    const char *name; /* as the real file has it */
    size_t offset;    /* in the content */
} dperf_needed_library;

typedef enum {
    DPERF_HAS_NO_FORTRAN,
    DPERF_USES_FORTRAN_RUNTIME,
    DPERF_IS_FORTRAN_RUNTIME
} dperf_fortran_part;

typedef struct {
    dperf_bytes content; /* the part of the file that is loaded */
    DPERF_ARRAY(dperf_needed_library) libraries;
    uintptr_t data_start; /* offsets in memory, at the ends of pages; all before this one is read-only */
    uintptr_t stored_end; /* of the data that the file holds */
    uintptr_t end;
    bool has_plain_code; /* the read-only part lies in memory just as it does in the file */
    dperf_fortran_part fortran;
} dperf_image_file;

/* Makes the content of the copies, whose definitions are their own, as those of an executable are. It borrows from
 * `elf`. False for a file that cannot be loaded. */
bool dperf_image_file_read(const dperf_elf *elf, dperf_image_file *file);

/* The offset of what a file exports under that name, or 0. */
uintptr_t dperf_image_file_symbol(const dperf_elf *elf, const char *name);

/* Turns the mappings of a loaded copy into two: the code of the real file, which all ranks share, and plain memory. */
bool dperf_image_file_compact(const dperf_image_file *file, int real_file, uintptr_t base);

#endif
