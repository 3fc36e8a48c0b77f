#include "instrumenter/safety/program/unseen.h"

#include "common/base/hash.h"
#include "common/base/paths.h"

#include <string.h>

typedef struct {
    const dperf_program *program;
    dperf_map definers; /* name -> the first file that exports it */
    dperf_map imports;  /* names that any file imports */
    dperf_map unseen_imports;
    uint32_t file; /* being read */
    bool *visited;
    uint32_t effects;
} survey;

/* The system's and MPI's own libraries use clocks and MPI only in the functions that have models. */
static bool is_platform_library(const dperf_program_file *file)
{
    static const char *const prefixes[] = {"libc.",       "libm.",       "libm-",   "libmvec.",    "libstdc++.",
                                           "libgcc_s.",   "libdl.",      "librt.",  "libpthread.", "ld-linux",
                                           "libmpi",      "libgomp.",    "libomp.", "libopen-",    "libatomic.",
                                           "libsimgrid.", "libgfortran."};
    for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
        if (strncmp(dperf_base_name(file->path), prefixes[i], strlen(prefixes[i])) == 0) {
            return file->summary_count == 0;
        }
    }
    return false;
}

/* All their functions but those of the floating-point environment only compute. */
static bool is_mathematics(const dperf_program_file *file, const char *name)
{
    static const char *const prefixes[] = {"libm.", "libm-", "libmvec.", "libquadmath."};
    bool found = false;
    for (size_t i = 0; i < DPERF_COUNT(prefixes); i++) {
        found |= strncmp(dperf_base_name(file->path), prefixes[i], strlen(prefixes[i])) == 0;
    }
    return found && strncmp(name, "fe", 2) != 0;
}

/* Of a function without a model in one of those libraries. */
static uint32_t effects_by_name(const char *name)
{
    static const struct {
        const char *part;
        uint32_t effects;
    } parts[] = {
        {"dlopen", DPERF_UNSEEN_ALL},   {"dlsym", DPERF_UNSEEN_ALL},           {"syscall", DPERF_UNSEEN_ALL},
        {"mpi_", DPERF_UNSEEN_ALL},     {"time", DPERF_UNSEEN_CLOCK},          {"clock", DPERF_UNSEEN_CLOCK},
        {"alarm", DPERF_UNSEEN_CLOCK},  {"rand", DPERF_UNSEEN_RANDOM},         {"48", DPERF_UNSEEN_RANDOM},
        {"state", DPERF_UNSEEN_RANDOM}, {"read", DPERF_UNSEEN_FILES},          {"open", DPERF_UNSEEN_FILES},
        {"get", DPERF_UNSEEN_FILES},    {"scan", DPERF_UNSEEN_FILES},          {"stat", DPERF_UNSEEN_FILES},
        {"mmap", DPERF_UNSEEN_FILES},   {"exec", DPERF_UNSEEN_FILES},          {"spawn", DPERF_UNSEEN_FILES},
        {"file", DPERF_UNSEEN_FILES},   {"stream", DPERF_UNSEEN_FILES},        {"link", DPERF_UNSEEN_FILES},
        {"rename", DPERF_UNSEEN_FILES}, {"_gfortran_st_", DPERF_UNSEEN_FILES}, {"_gfortran_system", DPERF_UNSEEN_ALL},
        {"date", DPERF_UNSEEN_CLOCK},   {"_sec", DPERF_UNSEEN_CLOCK}};
    uint32_t effects = 0;
    for (size_t i = 0; i < DPERF_COUNT(parts) && strncmp(name, "pthread_", 8) != 0; i++) {
        effects |= strstr(name, parts[i].part) ? parts[i].effects : 0;
    }
    return effects;
}

static void note_symbol(void *context, const char *name, bool defined)
{
    survey *const state = context;
    const uint64_t key = dperf_hash_string(name);
    dperf_map_intern(defined ? &state->definers : &state->imports, key, state->file);
    if (!defined && state->program->files.items[state->file].summary_count == 0) {
        dperf_map_put(&state->unseen_imports, key, state->file);
    }
}

static void add_effects_of_file(survey *state, uint32_t file);

static void add_effects_of_import(void *context, const char *name, bool defined)
{
    survey *const state = context;
    const dperf_model *const model = defined ? NULL : dperf_model_for(name);
    const uint32_t *const definer = defined ? NULL : dperf_map_find(&state->definers, dperf_hash_string(name));
    if (model) {
        state->effects |= model->kind == DPERF_MODEL_CLOCK ? DPERF_UNSEEN_CLOCK : 0;
        state->effects |= model->kind == DPERF_MODEL_RANDOM ? DPERF_UNSEEN_RANDOM : 0;
        state->effects |=
            model->kind == DPERF_MODEL_MPI || model->kind == DPERF_MODEL_MPI_UNKNOWN ? DPERF_UNSEEN_MPI : 0;
    } else if (definer && is_platform_library(&state->program->files.items[*definer])) {
        state->effects |= strncmp(name, "ompi_", 5) == 0 ? 0 : effects_by_name(name);
    } else if (definer) {
        add_effects_of_file(state, *definer);
    }
}

static void add_effects_of_file(survey *state, uint32_t file)
{
    const dperf_program_file *const item = &state->program->files.items[file];
    if (!state->visited[file] && !is_platform_library(item)) {
        state->visited[file] = true;
        dperf_elf_dynamic_symbols(&item->elf, add_effects_of_import, state);
    }
}

static uint32_t effects_of_file(survey *state, uint32_t file)
{
    memset(state->visited, 0, state->program->files.count * sizeof *state->visited);
    state->effects = DPERF_UNSEEN_FILES;
    add_effects_of_file(state, file);
    return state->effects;
}

/* Open MPI's C++ bindings are named by every file that includes mpi.h, and need not be linked. */
static bool is_mpi_binding(const char *name)
{
    return strncmp(name, "_ZN3MPI", 7) == 0 || strncmp(name, "_ZNK3MPI", 8) == 0 || strncmp(name, "ompi_", 5) == 0;
}

/* Returns whether any function without summary or model was linked into a file that dperf-cc helped to build. */
static bool mark_functions(dperf_program *program, survey *state)
{
    uint32_t *const file_effects = dperf_alloc(program->files.count, sizeof *file_effects);
    memset(file_effects, 0xff, program->files.count * sizeof *file_effects);
    bool mixed_in = false;
    DPERF_EACH (global, program->globals) {
        const dperf_summary_symbol *const symbol = global->symbol;
        const uint64_t key = dperf_hash_string(symbol->name);
        global->used_by_unseen_code =
            !(symbol->flags & DPERF_SYMBOL_LOCAL) && dperf_map_find(&state->unseen_imports, key);
        if (!(symbol->flags & DPERF_SYMBOL_FUNCTION) || global->model || dperf_has_code(global) ||
            strchr(symbol->name, '.') || is_mpi_binding(symbol->name)) {
            continue;
        }
        const uint32_t *const definer = dperf_map_find(&state->definers, key);
        const uint32_t file = definer ? *definer : 0;
        if (is_mathematics(&program->files.items[file], symbol->name)) {
            global->model = dperf_model_for(DPERF_ANY_MATHEMATICS);
            continue;
        }
        if (file_effects[file] == UINT32_MAX) {
            file_effects[file] = effects_of_file(state, file);
        }
        global->unseen_effects =
            is_platform_library(&program->files.items[file]) ? effects_by_name(symbol->name) : file_effects[file];
        program->effects_of_libraries |= global->unseen_effects;
        mixed_in |=
            definer ? file == 0 || program->files.items[file].summary_count > 0 : !dperf_map_find(&state->imports, key);
    }
    free(file_effects);
    return mixed_in;
}

void dperf_mark_unseen_code(dperf_program *program)
{
    survey state = {.program = program, .visited = dperf_alloc(program->files.count, sizeof(bool))};
    for (state.file = 0; state.file < program->files.count; state.file++) {
        dperf_elf_dynamic_symbols(&program->files.items[state.file].elf, note_symbol, &state);
    }
    bool runs_unasked = program->main == DPERF_NONE;
    DPERF_EACH (summary, program->summaries) {
        runs_unasked |= *summary->problem != '\0';
    }
    /* Code in the same file as ours can name whatever is not static, and leaves no trace of it in the symbols. */
    if (mark_functions(program, &state) || runs_unasked) {
        DPERF_EACH (global, program->globals) {
            global->used_by_unseen_code |= !(global->symbol->flags & DPERF_SYMBOL_LOCAL);
        }
    }
    program->unseen_effects = runs_unasked ? effects_of_file(&state, 0) : 0;
    if (program->main != DPERF_NONE) {
        program->globals.items[program->main].used_by_unseen_code = false;
    }
    dperf_map_free(&state.definers);
    dperf_map_free(&state.imports);
    dperf_map_free(&state.unseen_imports);
    free(state.visited);
}
