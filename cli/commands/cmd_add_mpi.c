/* dperf add-mpi: builds a runtime for an MPI that this dperf was not built with. */
#include "cli/command.h"
#include "common/base/elf_file.h"
#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/base/process.h"
#include "runtime/session/target.h"

#include <string.h>
#include <sys/stat.h>

/* Its messages go to the user, and the rest of its output nowhere. */
static bool run_tool(dperf_strings *words, const char *purpose, dperf_error *error)
{
    const pid_t child = dperf_spawn(words->items, "/dev/null", NULL, error);
    const bool done =
        child >= 0 && (dperf_wait(child) == 0 || dperf_fail(error, "%s could not %s", words->items[0], purpose));
    dperf_strings_free(words);
    return done;
}

static bool find_mpi(const char *compiler, const char *scratch, dperf_target *target, dperf_error *error)
{
    static const char source[] = "#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n";
    char *const program = dperf_format("%s/trial", scratch);
    dperf_strings words = {0};
    dperf_strings_add(&words, compiler);
    dperf_strings_addf(&words, "%s.c", program);
    dperf_strings_addf(&words, "-o%s", program);
    const bool found = dperf_write_file(words.items[1], source, strlen(source), error) &&
                       run_tool(&words, "build an MPI program", error) &&
                       dperf_target_inspect((char *[]){program, NULL}, target, error) &&
                       (target->mpi_library || dperf_fail(error, "%s links no shared MPI library", compiler));
    dperf_strings_free(&words);
    free(program);
    return found;
}

static void add_installed(dperf_strings *words, const char *option, const char *relative)
{
    char *const path = dperf_installed_path(relative);
    dperf_strings_addf(words, "%s%s", option, path);
    free(path);
}

/* runtime/native/mpi/added/CMakeLists.txt describes these settings. */
static bool build(const char *compiler, const char *name, const char *scratch, dperf_error *error)
{
    char *const sibling = dperf_installed_path("lib/dperf/libdperf-none.so");
    dperf_strings libraries = {0};
    dperf_elf_libraries(sibling, &libraries);
    dperf_bytes list = {0};
    DPERF_EACH (library, libraries) {
        dperf_bytes_printf(&list, "%s;", *library);
    }
    dperf_strings words = {0};
    dperf_strings_add(&words, "cmake");
    add_installed(&words, "-S", "share/dperf/source/runtime/native/mpi/added");
    add_installed(&words, "-DKIT=", "lib/dperf/kit");
    dperf_strings_addf(&words, "-B%s", scratch);
    dperf_strings_addf(&words, "-DCMAKE_C_COMPILER=%s", compiler);
    dperf_strings_addf(&words, "-DNAME=%s", name);
    dperf_strings_addf(&words, "-DLIBRARIES=%s", list.items ? list.items : "");
    free(list.items);
    dperf_strings_free(&libraries);
    free(sibling);
    if (!run_tool(&words, "configure the runtime", error)) {
        return false;
    }
    const char *const command[] = {"cmake", "--build", scratch, "--parallel"};
    for (size_t i = 0; i < DPERF_COUNT(command); i++) {
        dperf_strings_add(&words, command[i]);
    }
    return run_tool(&words, "build the runtime", error);
}

static bool install(const char *scratch, char *place, dperf_error *error)
{
    for (char *slash = strchr(place + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(place, ACCESSPERMS);
        *slash = '/';
    }
    char *const built = dperf_format("%s/runtime.so", scratch);
    dperf_bytes content = {0};
    const bool done = dperf_read_file(built, SIZE_MAX, &content, error) &&
                      dperf_write_file(place, content.items, content.count, error);
    free(content.items);
    free(built);
    return done;
}

static int run(const dperf_arguments *arguments)
{
    if (arguments->operands.count != 1 || arguments->program) {
        return dperf_usage_error(arguments, "name the mpicc of the MPI to add");
    }
    char *const found = dperf_find_program(arguments->operands.items[0]);
    if (!found) {
        return dperf_usage_error(arguments, "cannot find the compiler %s", arguments->operands.items[0]);
    }
    /* Not resolved: such compilers are often links to one program, which acts by its name. */
    char *const folder = realpath(".", NULL);
    char *const compiler =
        dperf_format("%s%s%s", *found == '/' || !folder ? "" : folder, *found == '/' ? "" : "/", found);
    dperf_error error;
    dperf_target target = {0};
    char *const scratch = dperf_make_scratch(NULL, &error);
    char *const place = scratch && find_mpi(compiler, scratch, &target, &error)
                            ? dperf_added_runtime(target.mpi, target.mpi_library)
                            : NULL;
    const bool done = place && build(compiler, target.mpi->name, scratch, &error) && install(scratch, place, &error);
    if (done) {
        dperf_note("programs that use %s can now be recorded, with %s", target.mpi_library, place);
    }
    dperf_target_free(&target);
    dperf_remove_scratch(scratch);
    free(place);
    free(compiler);
    free(folder);
    free(found);
    return done ? DPERF_EXIT_OK : dperf_report_failure(&error);
}

const dperf_command dperf_cmd_add_mpi = {
    .name = "add-mpi",
    .summary = "build a runtime for an MPI that dperf cannot record yet",
    .usage = "dperf add-mpi MPICC",
    .description =
        "Builds a runtime with that compiler, CMake and PAPI's headers, and keeps it under ~/.local/share/dperf, or\n"
        "$XDG_DATA_HOME/dperf. dperf then uses it for every program of that MPI's family. Open MPI and the MPIs that\n"
        "share MPICH's interface need this only if dperf was built without any of their family.",
    .run = run};
