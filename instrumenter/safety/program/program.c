#include "instrumenter/safety/program/program.h"

#include "common/base/hash.h"
#include "common/base/paths.h"
#include "instrumenter/safety/program/exceptions.h"
#include "instrumenter/safety/program/unseen.h"
#include "instrumenter/safety/summary/marks.h"

#include <string.h>

static void open_files(dperf_program *program, const char *path)
{
    dperf_strings paths = {0};
    dperf_strings_add(&paths, path);
    dperf_elf_libraries(path, &paths);
    DPERF_EACH (name, paths) {
        dperf_program_file file = {0};
        if (dperf_elf_open(&file.elf, *name)) {
            file.path = dperf_copy_string(*name);
            DPERF_PUSH(program->files, file);
        }
    }
    dperf_strings_free(&paths);
}

bool dperf_program_is_instrumented(const char *path)
{
    dperf_program program = {0};
    open_files(&program, path);
    bool found = false;
    DPERF_EACH (file, program.files) {
        found |= dperf_elf_section(&file->elf, DPERF_SUMMARY_SECTION) != NULL;
    }
    dperf_program_free(&program);
    return found;
}

static bool read_summaries(dperf_program *program, dperf_program_file *file, dperf_error *error)
{
    file->first_summary = program->summaries.count;
    dperf_input input = dperf_elf_content(&file->elf, dperf_elf_section(&file->elf, DPERF_SUMMARY_SECTION));
    while (input.at < input.end) {
        dperf_file_summary summary;
        if (*input.at == 0) {
            input.at++; /* a linker's padding */
        } else if (dperf_file_summary_decode(&input, &summary, error)) {
            DPERF_PUSH(program->summaries, summary);
            file->summary_count++;
        } else {
            return dperf_fail(error, "cannot analyse %s: %s", file->path, error->message);
        }
    }
    return true;
}

static uint32_t strength(const dperf_summary_symbol *symbol)
{
    if (!(symbol->flags & DPERF_SYMBOL_DEFINED)) {
        return 0;
    }
    return symbol->flags & DPERF_SYMBOL_WEAK ? 1 : 2;
}

/* The global that a symbol of file number `file` means. Hidden definitions must have been entered first. */
static uint32_t resolve(dperf_program *program, dperf_map *names, size_t file, const dperf_summary_symbol *symbol)
{
    const uint32_t fresh = (uint32_t)program->globals.count;
    uint32_t index = fresh;
    if (!(symbol->flags & DPERF_SYMBOL_LOCAL)) {
        const uint64_t public_name = dperf_hash_string(symbol->name);
        const uint64_t hidden_name = dperf_hash_mix(public_name, file);
        const bool hidden = (symbol->flags & DPERF_SYMBOL_HIDDEN) || dperf_map_find(names, hidden_name);
        index = dperf_map_intern(names, hidden ? hidden_name : public_name, fresh);
    }
    if (index == fresh) {
        DPERF_PUSH(program->globals, (dperf_global){.symbol = symbol});
    } else if (strength(symbol) > strength(program->globals.items[index].symbol)) {
        program->globals.items[index].symbol = symbol;
    }
    return index;
}

static void link_summary(dperf_program *program, dperf_map *names, size_t file, dperf_file_summary *summary)
{
    uint32_t *const global_of = dperf_alloc(summary->symbols.count, sizeof *global_of);
    for (size_t i = 0; i < summary->symbols.count; i++) {
        global_of[i] = resolve(program, names, file, &summary->symbols.items[i]);
    }
    DPERF_EACH (symbol, summary->symbols) {
        DPERF_EACH (value, symbol->code.values) {
            if (value->op == DPERF_OP_SYMBOL) {
                value->number = global_of[value->number];
            }
        }
        DPERF_EACH (pointer, symbol->pointers) {
            pointer->symbol = global_of[pointer->symbol];
        }
    }
    free(global_of);
}

static void link_file(dperf_program *program, dperf_map *names, size_t index)
{
    const dperf_program_file *const file = &program->files.items[index];
    for (size_t i = 0; i < file->summary_count; i++) {
        DPERF_EACH (symbol, program->summaries.items[file->first_summary + i].symbols) {
            if ((symbol->flags & (DPERF_SYMBOL_HIDDEN | DPERF_SYMBOL_LOCAL)) == DPERF_SYMBOL_HIDDEN) {
                resolve(program, names, index, symbol);
            }
        }
    }
    for (size_t i = 0; i < file->summary_count; i++) {
        link_summary(program, names, index, &program->summaries.items[file->first_summary + i]);
    }
}

/* Where no file makes them, an object is not moved for a call through a pointer to a member, and its table is not read.
 */
static void settle_odd_members(dperf_program *program)
{
    bool are_made = false;
    DPERF_EACH (summary, program->summaries) {
        are_made |= summary->has_odd_members;
    }
    DPERF_EACH (summary, program->summaries) {
        DPERF_EACH (symbol, summary->symbols) {
            DPERF_EACH (value, symbol->code.values) {
                const bool is_step = value->op == DPERF_OP_INDEX;
                if ((is_step || value->op == DPERF_OP_LOAD) && (value->detail & DPERF_FOR_ODD_MEMBERS)) {
                    value->detail -= DPERF_FOR_ODD_MEMBERS;
                    value->op = are_made ? value->op : is_step ? DPERF_OP_FIELD : DPERF_OP_OPAQUE;
                    value->number = are_made ? value->number : 0;
                }
            }
        }
    }
}

static void classify_globals(dperf_program *program)
{
    DPERF_EACH (global, program->globals) {
        const dperf_summary_symbol *const symbol = global->symbol;
        const bool has_code = symbol->code.blocks.count > 0;
        if ((symbol->flags & DPERF_SYMBOL_FUNCTION) && !has_code) {
            global->model = dperf_model_for(symbol->name);
        }
        program->has_fortran |= strcmp(symbol->name, DPERF_FORTRAN_SYMBOL) == 0;
        program->starts_threads |= strcmp(symbol->name, "pthread_create") == 0 ||
                                   strcmp(symbol->name, "thrd_create") == 0 || strstr(symbol->name, "_M_start_thread");
        if (has_code && !(symbol->flags & DPERF_SYMBOL_LOCAL) && strcmp(symbol->name, "main") == 0) {
            program->main = (uint32_t)(global - program->globals.items);
        }
    }
}

bool dperf_program_load(dperf_program *program, const char *path, dperf_error *error)
{
    *program = (dperf_program){.main = DPERF_NONE};
    open_files(program, path);
    DPERF_EACH (file, program->files) {
        if (dperf_elf_is_cut_short(&file->elf)) {
            return dperf_fail(error, "%s is cut short; build or copy it again", file->path);
        }
        program->is_for_smpi |= strncmp(dperf_base_name(file->path), "libsimgrid", 10) == 0;
        if (!read_summaries(program, file, error)) {
            return false;
        }
    }
    if (program->summaries.count == 0) {
        return dperf_fail(
            error, "%s was not built by dperf-cc; build it with dperf-cc or dperf-c++ in place of mpicc or mpicxx",
            path);
    }
    dperf_map names = {0};
    for (size_t i = 0; i < program->files.count; i++) {
        link_file(program, &names, i);
    }
    dperf_map_free(&names);
    settle_odd_members(program);
    classify_globals(program);
    dperf_mark_unseen_code(program);
    dperf_find_catches(program);
    return true;
}

void dperf_program_free(dperf_program *program)
{
    DPERF_EACH (summary, program->summaries) {
        dperf_file_summary_free(summary);
    }
    DPERF_EACH (file, program->files) {
        dperf_elf_close(&file->elf);
        free(file->path);
    }
    free(program->files.items);
    free(program->summaries.items);
    free(program->globals.items);
    *program = (dperf_program){0};
}
