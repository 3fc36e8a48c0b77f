/* Gives each rank its own copy of the program and of the program's own libraries, and so its own global variables.
 *
 * SMPI can do that too, but binds a copy's calls straight to itself, past the recorder; leaves C++'s unique symbols and
 * the libraries common to all ranks; and takes five of the kernel's memory mappings for each copy, where two do. */
#ifndef DPERF_RUNTIME_SMPI_IMAGES_H
#define DPERF_RUNTIME_SMPI_IMAGES_H

#include "common/base/elf_file.h"
#include "runtime/recorder/hosting.h"

enum {
    DPERF_MAPPINGS_PER_IMAGE = 2
};

/* A file of which each rank has a copy. Offsets are from where a copy is loaded. */
typedef struct {
    char *path; /* the real one */
    dperf_elf elf;
    uintptr_t data_start;
    uintptr_t end;
    bool is_fortran_runtime;
} dperf_image;

/* `folder` must be on the library search path. */
bool dperf_images_prepare(const char *program, const char *folder, dperf_error *error);

/* The program is the first. */
uint32_t dperf_image_count(void);
const dperf_image *dperf_image_at(uint32_t index);
/* Libraries of the program's own that are too large to be copied. */
const dperf_strings *dperf_common_libraries(void);

/* Loads the current rank's copies, which runs their constructors. */
bool dperf_images_load(dperf_error *error);
/* Runs its main program, and returns the status. */
int dperf_images_run(int argc, char **argv);

/* In the current rank's copy of gfortran's library, or NULL if it has none. */
dperf_function dperf_fortran_function(const char *name);

/* What rank 0 sees under that name, or NULL. */
void *dperf_program_symbol(const char *name);

/* Where the current rank has a copy, or 0 until all are loaded. */
uintptr_t dperf_image_base(uint32_t index);
/* The image that holds an address of the current rank, or dperf_image_count(). */
uint32_t dperf_image_of(uintptr_t address);
/* Whether an address is in the current rank's copies, even while they are being loaded. */
bool dperf_is_in_copy(void *address);

#endif
