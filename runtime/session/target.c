#include "runtime/session/target.h"

#include "common/base/elf_file.h"
#include "common/base/files.h"
#include "common/base/paths.h"

#include <string.h>
#include <unistd.h>

enum {
    LARGEST_SCRIPT = 1 << 16,
    MOST_CANDIDATES = 48 /* each costs a run of the dynamic linker */
};

typedef struct {
    bool starts_mpi;
    bool names_open_mpi;
} mpi_use;

static void note_mpi_use(void *context, const char *name, bool defined)
{
    mpi_use *const use = context;
    use->starts_mpi |= !defined && (strcasestr(name, "mpi_init") || strcasestr(name, "mpi_session_init"));
    use->names_open_mpi |= DPERF_MATCHES(name, "ompi_*", "mpi_fortran_*");
}

static mpi_use use_in(const char *module)
{
    mpi_use use = {0};
    dperf_elf elf;
    if (!DPERF_MATCHES(dperf_base_name(module), "libmpi[._]*", "libmpich*", "libmpifort*") &&
        dperf_elf_open(&elf, module)) {
        dperf_elf_dynamic_symbols(&elf, note_mpi_use, &use);
        dperf_elf_close(&elf);
    }
    return use;
}

/* Linking an MPI is not enough, since mpicc links one into whatever it builds. */
static bool adopt_if_mpi(const char *binary, dperf_target *target)
{
    dperf_strings libraries = {0};
    dperf_elf_libraries(binary, &libraries);
    const char *mpi_library = NULL;
    const dperf_mpi *mpi = NULL;
    DPERF_EACH (library, libraries) {
        if (!mpi && (mpi = dperf_mpi_of_library(*library))) {
            mpi_library = *library;
        }
    }
    const mpi_use use = use_in(binary);
    /* No library is listed if one is missing, as before a script has loaded its modules. */
    bool starts_mpi = use.starts_mpi && (mpi || libraries.count == 0);
    DPERF_EACH (library, libraries) {
        starts_mpi = starts_mpi || (mpi && use_in(*library).starts_mpi);
    }
    if (starts_mpi) {
        target->mpi = mpi ? mpi : use.names_open_mpi ? &dperf_open_mpi : &dperf_mpich;
        target->mpi_library = mpi ? dperf_copy_string(mpi_library) : NULL;
        target->binary = dperf_copy_string(binary);
    }
    dperf_strings_free(&libraries);
    return starts_mpi;
}

/* The file that a word of a command would run, or NULL. */
static char *find_binary(const char *word)
{
    char *const path = dperf_find_program(word);
    char *const hidden = path ? dperf_unwrap_libtool(path) : NULL;
    if (hidden) {
        free(path);
    }
    return hidden ? hidden : path;
}

/* Looks among the words of `text`, which it destroys, for an MPI program. */
static void search_words(char *text, dperf_target *target, int *budget)
{
    static const char separators[] = " \t\r\n\"'`;&|()<>=";
    char *rest = NULL;
    for (const char *word = strtok_r(text, separators, &rest); word && !target->mpi && *budget > 0;
         word = strtok_r(NULL, separators, &rest)) {
        char *const path = find_binary(word);
        if (path && !dperf_is_launcher(path)) {
            --*budget;
            adopt_if_mpi(path, target);
        }
        free(path);
    }
}

static bool is_shell(const char *name)
{
    return DPERF_MATCHES(dperf_base_name(name), "sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh");
}

static void look_for_launcher(const char *text, dperf_target *target)
{
    if (target->job.words.count == 0) {
        target->job = dperf_find_script_launch(text);
    }
}

static void search_script(const char *path, dperf_target *target, int *budget)
{
    dperf_bytes text = {0};
    dperf_error ignored;
    if (dperf_read_file(path, LARGEST_SCRIPT, &text, &ignored) && text.count > 0) {
        char *const first_line = dperf_format("%.*s", (int)strcspn(text.items, "\r\n"), text.items);
        if (!DPERF_MATCHES(first_line, "#!*") || DPERF_MATCHES(first_line, "*sh", "*sh *")) {
            look_for_launcher(text.items, target);
        }
        free(first_line);
        search_words(text.items, target, budget);
    }
    free(text.items);
}

/* As in `env X=1 ./app`, `sh -c './app 2'` and `./run.sh`. It is a guess, which the runtime checks. */
static void search_command(char *const *command, bool is_script, dperf_target *target)
{
    int budget = MOST_CANDIDATES;
    for (char *const *argument = command + 1; *argument; argument++) {
        char *const words = dperf_copy_string(*argument);
        search_words(words, target, &budget);
        free(words);
    }
    char *const *operand = command + 1;
    while (*operand && **operand == '-') {
        operand++;
    }
    if (is_script && !target->job.is_certain) {
        search_script(target->program, target, &budget);
    } else if (*operand && is_shell(target->program) && DPERF_MATCHES(operand[-1], "-*c")) {
        look_for_launcher(*operand, target);
    } else if (*operand && is_shell(target->program)) {
        search_script(*operand, target, &budget);
    }
}

static void note_import(void *may_start_more, const char *name, bool defined)
{
    if (!defined && DPERF_MATCHES(name, "exec[lv]*", "posix_spawn*", "system", "popen", "dlopen")) {
        *(bool *)may_start_more = true;
    }
}

static bool is_interpreter(const char *name)
{
    return DPERF_MATCHES(name, "python*", "pypy*", "julia", "R", "Rscript", "perl", "ruby", "java", "octave*", "sh",
                         "bash", "dash", "ksh", "zsh", "env");
}

static bool explain_missing(const char *name, dperf_error *error)
{
    if (access(name, F_OK) != 0) {
        return dperf_fail(error, "cannot find the program %s; check its name, or give its path", name);
    }
    if (strchr(name, '/')) {
        return dperf_fail(error, "%s is not an executable file; name the program that the compiler built", name);
    }
    return dperf_fail(error, "cannot find the program %s on PATH; for the file in this folder, write ./%s", name, name);
}

static bool holds_text(const dperf_elf *elf, const char *section, const char *text)
{
    const dperf_input content = dperf_elf_content(elf, dperf_elf_section(elf, section));
    return content.at != content.end && memmem(content.at, (size_t)(content.end - content.at), text, strlen(text));
}

/* Text that only Open MPI and MPICH themselves hold, and that stripping leaves. */
static bool has_mpi_inside(const dperf_elf *elf)
{
    return holds_text(elf, ".rodata", "help-mpi-runtime.txt") || holds_text(elf, ".rodata", "MPIR_Err_create_code");
}

typedef struct {
    bool has_main;
    const char *simulated_work; /* a function of SMPI's that stands for compute */
} smpi_symbols;

static void note_smpi_symbol(void *context, const char *name, bool defined)
{
    smpi_symbols *const found = context;
    found->has_main |= defined && DPERF_MATCHES(name, "main", "user_main_");
    if (!defined && DPERF_MATCHES(name, "smpi_execute*", "smpi_sample_*", "smpi_shared_malloc_partial")) {
        found->simulated_work = name;
    }
}

/* smpicc and smpif90 build a program as a shared object. */
static bool inspect_shared_object(const dperf_elf *elf, dperf_target *target, dperf_error *error)
{
    smpi_symbols found = {0};
    dperf_elf_dynamic_symbols(elf, note_smpi_symbol, &found);
    if (!found.has_main) {
        return dperf_fail(error,
                          "%s is a shared object that shows no main; if smpicc built it as a program, build it without "
                          "-fvisibility=hidden",
                          target->program);
    }
    if (found.simulated_work) {
        return dperf_fail(
            error,
            "%s calls %s, which leaves work to SMPI where dperf cannot time it; build it without SMPI's own macros",
            target->program, found.simulated_work);
    }
    target->mpi = &dperf_smpi;
    return true;
}

static void note_any_import(void *has_imports, const char *name, bool defined)
{
    (void)name;
    *(bool *)has_imports |= !defined;
}

/* An executable that is linked statically has no loader either, but imports nothing. */
static bool is_shared_object(const dperf_elf *elf)
{
    bool has_imports = false;
    dperf_elf_dynamic_symbols(elf, note_any_import, &has_imports);
    return has_imports && !dperf_elf_section(elf, ".interp");
}

static bool inspect_binary(const dperf_elf *elf, dperf_target *target, dperf_error *error)
{
    if (dperf_elf_is_cut_short(elf)) {
        return dperf_fail(error, "%s is cut short; build or copy it again", target->program);
    }
    if (is_shared_object(elf)) {
        return inspect_shared_object(elf, target, error);
    }
    if (dperf_elf_section(elf, ".text") && !dperf_elf_section(elf, ".interp")) {
        return dperf_fail(error,
                          "%s is linked statically, so dperf cannot load its runtime into it; link it without "
                          "-static",
                          target->program);
    }
    if (adopt_if_mpi(target->program, target)) {
        return target->mpi_library || dperf_fail(error,
                                                 "%s needs a library that cannot be found here, as 'ldd %s' shows; "
                                                 "load its MPI's module, or set LD_LIBRARY_PATH",
                                                 target->program, target->program);
    }
    dperf_elf_dynamic_symbols(elf, note_import, &target->may_start_more);
    return !has_mpi_inside(elf) ||
           dperf_fail(error,
                      "%s has its MPI linked in statically, where dperf cannot see the calls; link it with the "
                      "shared library",
                      target->program);
}

bool dperf_target_inspect(char *const *command, dperf_target *target, dperf_error *error)
{
    *target = (dperf_target){.program = find_binary(command[0])};
    if (!target->program) {
        return explain_missing(command[0], error);
    }
    dperf_elf elf;
    const bool is_script = !dperf_elf_open(&elf, target->program);
    if (dperf_is_launcher(command[0])) {
        target->job.is_certain = true;
        for (char *const *word = command; *word; word++) {
            dperf_strings_add(&target->job.words, *word);
        }
    }
    target->is_front_end = is_script || target->job.is_certain || is_interpreter(dperf_base_name(target->program));
    target->may_start_more = target->is_front_end;
    const bool is_usable = is_script || target->job.is_certain || inspect_binary(&elf, target, error);
    dperf_elf_close(&elf);
    if (is_usable && !target->mpi && target->may_start_more) {
        search_command(command, is_script, target);
    }
    if (!target->binary) {
        target->binary = dperf_copy_string(target->program);
    }
    return is_usable;
}

void dperf_target_free(dperf_target *target)
{
    free(target->program);
    free(target->binary);
    free(target->mpi_library);
    dperf_strings_free(&target->job.words);
}
