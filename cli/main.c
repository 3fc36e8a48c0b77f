/* The dperf command: picks a subcommand. */
#include "cli/manuals.h"
#include "common/base/interruption.h"

#include <string.h>

#define COMMAND(name) extern const dperf_command dperf_cmd_##name;
#include "commands.def"
#undef COMMAND

static const dperf_command *const commands[] = {
#define COMMAND(name) &dperf_cmd_##name,
#include "commands.def"
#undef COMMAND
    NULL};

static void print_help(FILE *stream)
{
    fputs("Usage: dperf COMMAND [OPTIONS]\n\n"
          "Predicts how long an MPI program will take on a modelled cluster.\n\n"
          "  dperf-cc -O2 -o app app.c\n"
          "  dperf predict -n 4 --platform ethernet-10g -- ./app\n\n"
          "Commands:\n",
          stream);
    for (const dperf_command *const *command = commands; *command; command++) {
        fprintf(stream, "  %-12s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'dperf COMMAND --help' describes a command, and 'dperf --version' gives the release.\n", stream);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return DPERF_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("dperf " DPERF_VERSION);
        return DPERF_EXIT_OK;
    }
    if (argc == 3 && strcmp(argv[1], "--write-manuals") == 0) {
        dperf_error error;
        return dperf_write_manuals(commands, argv[2], &error) ? DPERF_EXIT_OK : dperf_report_failure(&error);
    }
    const bool wants_help =
        strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
    if (wants_help && argc == 2) {
        print_help(stdout);
        return DPERF_EXIT_OK;
    }
    dperf_clean_up_on_signals();
    const char *const name = argv[wants_help ? 2 : 1];
    for (const dperf_command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            return wants_help ? dperf_command_main(*command, 2, (char *[]){argv[2], "--help", NULL})
                              : dperf_command_main(*command, argc - 1, argv + 1);
        }
    }
    dperf_note("unknown command '%s'; 'dperf --help' lists them", name);
    return DPERF_EXIT_USAGE;
}
