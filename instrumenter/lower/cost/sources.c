#include "instrumenter/lower/cost/sources.h"

#include "common/base/elf_file.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "instrumenter/compiler/arguments.h"
#include "instrumenter/lower/cost/translate.h"
#include "instrumenter/lower/embedded_code.h"

#include <fnmatch.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_TEXT = 1 << 30
};

dperf_error dperf_llvm_complaint;

typedef struct {
    LLVMModuleRef program;
    dperf_command_line line;
    dperf_strings mpi_flags;
    dperf_given *given;
    const char *scratch;
    dperf_strings *hints;
    bool is_cxx; /* the last source */
    bool is_clang;
} compilation;

static LLVMModuleRef parse(const dperf_bytes *bitcode, dperf_error *error)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode->items, bitcode->count, "", false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcode2(buffer, &module)) {
        dperf_fail(error, "Clang's code cannot be read: %s", dperf_llvm_complaint.message);
        module = NULL;
    }
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static bool join(LLVMModuleRef program, LLVMModuleRef module, dperf_error *error)
{
    return !LLVMLinkModules2(program, module) ||
           dperf_fail(error, "the sources are not one program: %s", dperf_llvm_complaint.message);
}

/* The folders of mpi.h, as the wrapper that dperf-cc would call shows them. */
static void find_mpi(compilation *job)
{
    const char *const chosen = getenv("DPERF_CC");
    job->is_clang = chosen && strstr(chosen, "clang");
    char *const wrappers[] = {chosen && strstr(chosen, "mpi") && !strstr(chosen, "smpi") ? (char *)chosen : "",
                              "mpicc"};
    for (size_t i = 0; i < DPERF_COUNT(wrappers) && job->mpi_flags.count == 0; i++) {
        dperf_bytes shown = {0};
        char *rest =
            *wrappers[i] && dperf_capture((char *[]){wrappers[i], "-show", NULL}, &shown, &(dperf_error){""}) == 0
                ? shown.items
                : NULL;
        for (const char *word; (word = strsep(&rest, " \n"));) {
            job->is_clang = job->is_clang || (word == shown.items && strstr(word, "clang"));
            if (strncmp(word, "-I", 2) == 0) {
                dperf_strings_addf(&job->mpi_flags, "-isystem%s", word + 2);
            }
        }
        free(shown.items);
    }
}

static void add_flags(const compilation *job, dperf_strings *command)
{
    /* Old C, which gcc takes, and none of the two MPIs' C++ bindings. */
    static const char *const own[] = {"-Wno-everything",    "-fbracket-depth=2048", "-fcommon",
                                      "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX",  "-fno-caret-diagnostics",
                                      "-ferror-limit=1"};
    for (size_t i = 0; i < DPERF_COUNT(own); i++) {
        dperf_strings_add(command, own[i]);
    }
    const dperf_strings *const words = &job->line.words;
    for (size_t i = 0; i < words->count; i++) {
        const bool defines =
            fnmatch("-[DU]?*", words->items[i], 0) == 0 || fnmatch("-include?*", words->items[i], 0) == 0;
        if (defines || job->line.roles.items[i] == DPERF_WORD_CLANG_FLAG) {
            dperf_strings_add(command, words->items[i]);
        }
    }
    DPERF_EACH (flag, job->mpi_flags) {
        dperf_strings_add(command, *flag);
    }
}

static bool run_clang(const compilation *job, const char *source, const char *const *words, dperf_bytes *output,
                      dperf_error *error)
{
    dperf_strings command = {0};
    char *const path = dperf_format("%s/output", job->scratch);
    char *const log = dperf_format("%s/messages", job->scratch);
    dperf_strings_add(&command, DPERF_CLANG);
    add_flags(job, &command);
    for (; *words; words++) {
        dperf_strings_add(&command, *words);
    }
    dperf_strings_add(&command, source);
    dperf_strings_addf(&command, "-o%s", path);
    const pid_t child = dperf_spawn(command.items, "/dev/null", log, error);
    bool done = child >= 0;
    if (done && dperf_wait(child) != 0) {
        const char *const text =
            dperf_read_file(log, LARGEST_TEXT, output, error) && output->items ? output->items : "";
        const char *start = strstr(text, "error") ? strstr(text, "error") : text;
        while (start > text && start[-1] != '\n') {
            start--;
        }
        done = dperf_fail(error, "Clang cannot compile %s: %.*s", source, (int)strcspn(start, "\n"), start);
    }
    done = done && dperf_read_file(path, LARGEST_TEXT, output, error);
    dperf_strings_free(&command);
    free(path);
    free(log);
    return done;
}

static LLVMModuleRef compile(const compilation *job, const char *source, dperf_error *error)
{
    static const char *const words[] = {"-O1",
                                        "-Xclang",
                                        "-disable-llvm-passes",
                                        "-Xclang",
                                        "-disable-lifetime-markers",
                                        "-gline-tables-only",
                                        "-fdebug-compilation-dir=.",
                                        "-fno-discard-value-names",
                                        "-fno-stack-protector",
                                        "-U_FORTIFY_SOURCE",
                                        "-D__NO_INLINE__",
                                        "-c",
                                        "-emit-llvm",
                                        NULL};
    dperf_bytes bitcode = {0};
    LLVMModuleRef module = run_clang(job, source, words, &bitcode, error) ? parse(&bitcode, error) : NULL;
    free(bitcode.items);
    return module;
}

static bool add_pragmas(const compilation *job, const dperf_source_text *text, dperf_error *error)
{
    DPERF_EACH (pragma, text->pragmas) {
        dperf_hints parsed = {0};
        if (!dperf_hints_parse(&parsed, *pragma, "#pragma dperf", error)) {
            return false;
        }
        if (parsed.count && parsed.items->kind == DPERF_HINT_ASSUME) {
            DPERF_PUSH(job->given->assumptions, (dperf_assumption){*parsed.items, (double)parsed.items->value, true});
        }
        dperf_strings_add(job->hints, *pragma);
    }
    return true;
}

static bool preprocess(const compilation *job, const char *source, dperf_source_text *text, dperf_error *error)
{
    dperf_bytes output = {0};
    *text = (dperf_source_text){0};
    const bool done = run_clang(job, source, (const char *[]){"-E", "-dD", NULL}, &output, error);
    if (done) {
        dperf_read_definitions(text, output.items);
    }
    free(output.items);
    return done;
}

/* A parameter that names a macro is defined as -D would. Says in `changed` whether any was new. */
static bool define_parameters(compilation *job, const dperf_source_text *text, bool *changed, dperf_error *error)
{
    DPERF_EACH (setting, job->given->settings) {
        const size_t length = strcspn(*setting, "=");
        const dperf_definition *const macro = dperf_definition_of(text, *setting, length);
        if (macro && macro->is_macro && strcmp(macro->body + strspn(macro->body, " "), *setting + length + 1) != 0) {
            if (!changed) {
                return dperf_fail(error,
                                  "--param %s has no effect, because the source defines %s whatever -D says; "
                                  "put #ifndef around that",
                                  *setting, macro->name);
            }
            dperf_strings_addf(&job->line.words, "-D%s", *setting);
            DPERF_PUSH(job->line.roles, DPERF_WORD_FLAG);
            *changed = true;
        }
        if (macro && macro->is_macro) {
            dperf_strings_addf(job->hints, "macro %s", macro->name);
        }
    }
    return true;
}

static bool link_source(compilation *job, const char *source, dperf_error *error)
{
    dperf_source_text text;
    bool changed = false;
    const bool is_read =
        preprocess(job, source, &text, error) && define_parameters(job, &text, &changed, error) &&
        (!changed || (preprocess(job, source, &text, error) && define_parameters(job, &text, NULL, error)));
    LLVMModuleRef module = is_read && add_pragmas(job, &text, error) ? compile(job, source, error) : NULL;
    if (module) {
        dperf_keep_names(module, &text, job->given);
    }
    return module && dperf_prepare_module(module, &job->line.words, job->is_clang, error) &&
           join(job->program, module, error);
}

static bool link_mpi_constants(const compilation *job, dperf_error *error)
{
    static const char text[] = "#include <mpi.h>\n"
#define CONSTANT(name, expression)                                                                                     \
    "extern void *const " DPERF_MPI_CONSTANT_PREFIX #name ";\nvoid *const " DPERF_MPI_CONSTANT_PREFIX #name            \
    " = (void *)(long)(" #expression ");\n"
#define DATATYPE(name, bytes, type) "#ifdef " #name "\n" CONSTANT(name, name) "#endif\n"
#include "common/cost/mpi_constants.def"
        ;
    char *const path = dperf_format("%s/constants.%s", job->scratch, job->is_cxx ? "cpp" : "c");
    LLVMModuleRef module = dperf_write_file(path, text, strlen(text), error) ? compile(job, path, error) : NULL;
    free(path);
    return module && join(job->program, module, error);
}

bool dperf_link_sources(LLVMModuleRef program, char *const *words, dperf_given *given, const char *scratch,
                        dperf_strings *hints, dperf_error *error)
{
    compilation job = {program, dperf_command_line_parse(words, false), .given = given, .scratch = scratch,
                       .hints = hints};
    find_mpi(&job);
    bool done = true;
    for (size_t i = 0, count = job.line.words.count; done && i < count; i++) {
        const char *const word = job.line.words.items[i];
        const dperf_word_role role = job.line.roles.items[i];
        if (role == DPERF_WORD_C_SOURCE || role == DPERF_WORD_CXX_SOURCE) {
            job.is_cxx = role == DPERF_WORD_CXX_SOURCE;
            done = link_source(&job, word, error);
        } else if (*word != '-') {
            done = dperf_fail(error, "%s is no C or C++ source; their names end in .c, .cpp, .cc or .cxx", word);
        }
    }
    const bool uses_mpi = LLVMGetNamedFunction(program, "MPI_Init") || LLVMGetNamedFunction(program, "MPI_Init_thread");
    return done && (!uses_mpi || link_mpi_constants(&job, error));
}

bool dperf_link_embedded(LLVMModuleRef program, const char *path, dperf_error *error)
{
    dperf_elf elf;
    if (!dperf_elf_open(&elf, path)) {
        return dperf_fail(error, "cannot read %s", path);
    }
    dperf_input input = dperf_elf_content(&elf, dperf_elf_section(&elf, DPERF_CODE_SECTION));
    bool done = true;
    while (done && input.at < input.end) {
        dperf_embedded_code embedded = {0};
        LLVMModuleRef module =
            dperf_embedded_code_get(&input, &embedded, error) ? parse(&embedded.bitcode, error) : NULL;
        done = module && dperf_prepare_module(module, &embedded.flags, embedded.is_clang, error);
        /* One that defines a name again, as a library may, is left out, and its loops are timed. */
        if (done) {
            LLVMLinkModules2(program, module);
        }
        dperf_embedded_code_free(&embedded);
    }
    dperf_elf_close(&elf);
    return done;
}
