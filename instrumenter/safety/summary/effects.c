#include "instrumenter/safety/summary/effects.h"

#include "common/base/memory.h"

#include <fnmatch.h>
#include <string.h>

enum {
    CHEAP = 2,
    DIVISION = 16,
    MATH = 40,
    TEXT = 100,
    OUTPUT = 400,
    MESSAGE = 4000
};

#define MODEL(kind, arguments, result, weight, names) {names, DPERF_MODEL_##kind, arguments, result, weight, NULL},
#define MESSAGES(family, arguments, names) {names, DPERF_MODEL_MPI, arguments, 'c', MESSAGE, family},

#define KERNEL(arguments, names) MODEL(KERNEL, arguments, 'v', MESSAGE, names)
#define BLAS(leading, arguments, name)                                                                                 \
    KERNEL(leading arguments, "cblas_[sdcz]" #name) KERNEL(arguments "-", "[sdcz]" #name "_")

static const dperf_model models[] = {
#include "instrumenter/safety/summary/effects_c.def"
#include "instrumenter/safety/summary/effects_cxx.def"
#include "instrumenter/safety/summary/effects_fortran.def"
#include "instrumenter/safety/summary/effects_kernels.def"
#include "instrumenter/safety/summary/effects_mpi.def"
};

static bool lists(const char *patterns, const char *name)
{
    while (*patterns) {
        const size_t length = strcspn(patterns, " ");
        const size_t literal = strcspn(patterns, " *?[");
        char pattern[160] = {0};
        if (strncmp(patterns, name, literal) == 0 && length < sizeof pattern &&
            fnmatch(memcpy(pattern, patterns, length), name, 0) == 0) {
            return true;
        }
        patterns += length + strspn(patterns + length, " ");
    }
    return false;
}

static const dperf_model *find(const char *name)
{
    for (size_t i = 0; i < DPERF_COUNT(models); i++) {
        if (lists(models[i].names, name)) {
            return &models[i];
        }
    }
    return NULL;
}

const dperf_model *dperf_model_for(const char *name)
{
    if (strncmp(name, "PMPI_", 5) == 0) {
        return find(name + 1);
    }
    if (strncmp(name, "__isoc99_", 9) == 0 || strncmp(name, "__isoc23_", 9) == 0) {
        return find(name + 9);
    }
    const dperf_model *const model = find(name);
    const size_t length = strlen(name);
    if (model || length < 4 || !strchr("fl", name[length - 1])) {
        return model;
    }
    /* sinf and sinl are as sin. */
    char *const stem = dperf_format("%.*s", (int)length - 1, name);
    const dperf_model *const general = find(stem);
    free(stem);
    return general && general->kind == DPERF_MODEL_PURE && general->weight <= MATH ? general : NULL;
}

bool dperf_model_replaces_code(const dperf_model *model, const char *name)
{
    return model && strncmp(name, "_Z", 2) == 0;
}

bool dperf_is_slow_mathematics(const dperf_model *model)
{
    return model->kind == DPERF_MODEL_PURE && model->result == 'v' && model->arguments[0] == 'v' &&
           model->weight == MATH;
}

bool dperf_family_is_collective(const char *family)
{
    return strcmp(family, "point") != 0 && strcmp(family, "window") != 0;
}

char dperf_model_letter(const dperf_model *model, uint32_t argument)
{
    const size_t last = strlen(model->arguments) - 1;
    return model->arguments[argument < last ? argument : last];
}
