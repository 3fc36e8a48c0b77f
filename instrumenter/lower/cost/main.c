/* dperf-lower writes a program's code as the cost model reads it. It keeps LLVM out of the dperf command.
 *
 *   dperf-lower OUTPUT sources SCRATCH [NAME=VALUE | FILE:LINE:CHANCE]... -- COMPILER_WORDS
 *   dperf-lower OUTPUT binaries FILE...
 *
 * After a failure it prints the cause to stdout. */
#include "instrumenter/lower/cost/sources.h"
#include "instrumenter/lower/cost/translate.h"

#include <stdio.h>
#include <string.h>

static void note_complaint(LLVMDiagnosticInfoRef diagnostic, void *unused)
{
    (void)unused;
    char *const text = LLVMGetDiagInfoDescription(diagnostic);
    dperf_fail(&dperf_llvm_complaint, "%s", text);
    LLVMDisposeMessage(text);
}

static char **read_given(char **words, dperf_given *given)
{
    for (; *words && strcmp(*words, "--") != 0; words++) {
        char *const chance = strrchr(*words, ':');
        if (!chance) {
            dperf_strings_add(&given->settings, *words);
            continue;
        }
        *chance = '\0';
        char *const line = strrchr(*words, ':');
        *line = '\0';
        const dperf_hint place = {.file = *words, .line = (uint32_t)strtoul(line + 1, NULL, 10)};
        DPERF_PUSH(given->assumptions, (dperf_assumption){place, strtod(chance + 1, NULL), false});
    }
    return *words ? words + 1 : words;
}

static bool from_sources(LLVMModuleRef program, char **words, dperf_model_code *code, dperf_error *error)
{
    static dperf_given given;
    dperf_strings hints = {0};
    if (!dperf_link_sources(program, read_given(words + 1, &given), &given, words[0], &hints, error)) {
        return false;
    }
    DPERF_EACH (hint, hints) {
        DPERF_PUSH(code->hints, dperf_add_text(code, *hint, strlen(*hint)));
    }
    DPERF_EACH (assumed, given.assumptions) {
        if (!assumed->was_found) {
            return dperf_fail(error, "there is no condition at %s:%u", assumed->place.file, assumed->place.line);
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("dperf-lower is a part of `dperf estimate` and of model mode, and is not run by hand.\n", stderr);
        return EXIT_FAILURE;
    }
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), note_complaint, NULL);
    LLVMModuleRef program = LLVMModuleCreateWithName("program");
    static dperf_model_code code;
    dperf_error error;
    const bool has_sources = strcmp(argv[2], "sources") == 0;
    bool done = !has_sources || from_sources(program, argv + 3, &code, &error);
    for (int i = 3; done && !has_sources && i < argc; i++) {
        done = dperf_link_embedded(program, argv[i], &error);
    }
    if (done) {
        dperf_translate_module(program, &code);
    }
    if (!done || !dperf_model_code_save(&code, argv[1], &error)) {
        fputs(error.message, stdout);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
