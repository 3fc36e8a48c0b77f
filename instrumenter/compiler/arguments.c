#include "instrumenter/compiler/arguments.h"

#include "common/base/files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    DEEPEST_RESPONSE_FILE = 32,
    LARGEST_RESPONSE_FILE = 64 << 20
};

typedef struct {
    const char *pattern; /* for fnmatch */
    dperf_word_role role;
    bool takes_value; /* as the next word */
} option;

#define VALUE(pattern, role) {pattern, DPERF_WORD_##role, true}
#define ALONE(pattern, role) {pattern, DPERF_WORD_##role, false}

/* The first match counts. Any other option is a flag without a value. */
// clang-format off
static const option options[] = {
    VALUE("-o", OUTPUT), ALONE("-o?*", OUTPUT), VALUE("--output", OUTPUT), ALONE("--output=*", OUTPUT),
    VALUE("-[lLTuze]", LINK), ALONE("-[lL]?*", LINK), ALONE("-Wl,*", LINK), VALUE("-Xlinker", LINK), VALUE("-rpath", LINK),
    ALONE("-shared", LINK), ALONE("-static*", LINK), ALONE("-rdynamic", LINK), ALONE("-r", LINK), ALONE("-s", LINK),
    ALONE("-pie", LINK), ALONE("-no-pie", LINK), ALONE("-fuse-ld=*", LINK), ALONE("-*rtlib=*", LINK), ALONE("-*unwindlib=*", LINK),
    ALONE("-nostdlib", LINK), ALONE("-nostartfiles", LINK), ALONE("-nodefaultlibs", LINK), ALONE("--ld-path=*", LINK),
    VALUE("-x", LINK), ALONE("-xc", LINK), ALONE("-xc++*", LINK), ALONE("-xcpp-output", LINK), ALONE("-xnone", LINK),
    ALONE("-xf[79]*", LINK),

    ALONE("-c", FIRST_ONLY), VALUE("-M[FTQJ]", FIRST_ONLY), ALONE("-M*", FIRST_ONLY), ALONE("-Wp,-M*", FIRST_ONLY),
    ALONE("-save-temps*", FIRST_ONLY), ALONE("-[vHPC]", FIRST_ONLY), ALONE("-CC", FIRST_ONLY), VALUE("-aux-info", FIRST_ONLY),
    ALONE("-fdump-*", FIRST_ONLY), ALONE("-fopt-info*", FIRST_ONLY), ALONE("-Werror*", FIRST_ONLY),
    ALONE("-pedantic-errors", FIRST_ONLY), ALONE("-fanalyzer", FIRST_ONLY), VALUE("--serialize-diagnostics", FIRST_ONLY),
    VALUE("-include-pch", FIRST_ONLY), ALONE("-fpch-*", FIRST_ONLY),

    VALUE("-I", CLANG_FLAG), ALONE("-I?*", CLANG_FLAG), VALUE("-isystem", CLANG_FLAG), VALUE("-idirafter", CLANG_FLAG),
    VALUE("-iquote", CLANG_FLAG), VALUE("-isysroot", CLANG_FLAG), VALUE("--sysroot", CLANG_FLAG),
    ALONE("-isystem?*", CLANG_FLAG), ALONE("-idirafter?*", CLANG_FLAG), ALONE("--sysroot=*", CLANG_FLAG),
    ALONE("-std=*", CLANG_FLAG), ALONE("--std=*", CLANG_FLAG), ALONE("-ansi", CLANG_FLAG), ALONE("-stdlib=*", CLANG_FLAG),
    ALONE("-f*signed-char", CLANG_FLAG), ALONE("-fshort-enums", CLANG_FLAG), ALONE("-fpack-struct*", CLANG_FLAG),
    ALONE("-fcommon", CLANG_FLAG), ALONE("-fgnu89-inline", CLANG_FLAG), ALONE("-fms-extensions", CLANG_FLAG),
    ALONE("-fno-strict-aliasing", CLANG_FLAG), ALONE("-fno-exceptions", CLANG_FLAG), ALONE("-fno-rtti", CLANG_FLAG),
    ALONE("-fvisibility=*", CLANG_FLAG), ALONE("-march=*", CLANG_FLAG), ALONE("-mavx", CLANG_FLAG),
    ALONE("-mavx2", CLANG_FLAG), ALONE("-mavx512[bcdfv]*", CLANG_FLAG), ALONE("-mss*[1-4]", CLANG_FLAG),
    ALONE("-mfma", CLANG_FLAG), ALONE("-mbmi*", CLANG_FLAG), ALONE("-m32", CLANG_FLAG),

    VALUE("-[DUABJ]", FLAG), VALUE("-include", FLAG), VALUE("-imacros", FLAG), VALUE("-iprefix", FLAG),
    VALUE("-iwithprefix*", FLAG), VALUE("-imultilib", FLAG), VALUE("--param", FLAG),
    VALUE("-X[a-z]*", FLAG), VALUE("-mllvm", FLAG), VALUE("-target", FLAG), VALUE("-specs", FLAG),
    VALUE("-dumpbase*", FLAG), VALUE("-dumpdir", FLAG), VALUE("-wrapper", FLAG), VALUE("-fintrinsic-modules-path", FLAG)};
// clang-format on

static const char *const stopping_early[] = {"-E",
                                             "-S",
                                             "-M",
                                             "-MM",
                                             "-fsyntax-only",
                                             "-###",
                                             "-show*",
                                             "--show*",
                                             "-compile[-_]info",
                                             "-link[-_]info",
                                             "--version",
                                             "--help*",
                                             "-print-*",
                                             "--print-*",
                                             "-dump[mvsf]*",
                                             "-emit-llvm"};

static void add_word(dperf_strings *words, const char *word, uint32_t depth);

/* As the compiler splits a response file: at white space, with quotes and backslashes. */
static void add_words_of(dperf_strings *words, const char *text, uint32_t depth)
{
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        dperf_bytes word = {0};
        dperf_bytes_add(&word, "", 0);
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1]) {
                dperf_bytes_add(&word, ++text, 1);
            } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? 0 : *text);
            } else {
                dperf_bytes_add(&word, text, 1);
            }
        }
        add_word(words, word.items, depth + 1);
        free(word.items);
    }
}

static void add_word(dperf_strings *words, const char *word, uint32_t depth)
{
    dperf_bytes content = {0};
    dperf_error ignored; /* the compiler has the last word on what is wrong */
    if (word[0] == '@' && depth < DEEPEST_RESPONSE_FILE &&
        dperf_read_file(word + 1, LARGEST_RESPONSE_FILE, &content, &ignored)) {
        add_words_of(words, content.items, depth);
    } else {
        dperf_strings_add(words, word);
    }
    free(content.items);
}

const char *dperf_fortran_language(const char *path)
{
    static const char *const languages[][2] = {{"*.f", "f77"},
                                               {"*.for", "f77"},
                                               {"*.ftn", "f77"},
                                               {"*.F", "f77-cpp-input"},
                                               {"*.FOR", "f77-cpp-input"},
                                               {"*.FTN", "f77-cpp-input"},
                                               {"*.fpp", "f77-cpp-input"},
                                               {"*.FPP", "f77-cpp-input"},
                                               {"*.f9[05]", "f95"},
                                               {"*.f0[38]", "f95"},
                                               {"*.F9[05]", "f95-cpp-input"},
                                               {"*.F0[38]", "f95-cpp-input"}};
    for (size_t i = 0; i < DPERF_COUNT(languages); i++) {
        if (fnmatch(languages[i][0], path, 0) == 0) {
            return languages[i][1];
        }
    }
    return NULL;
}

static dperf_word_role role_of_input(const char *path, const char *language, bool as_cxx)
{
    static const char *const cxx_endings[] = {".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP", ".ii"};
    const char *const ending = strrchr(path, '.') ? strrchr(path, '.') : "";
    if (strcmp(path, "-") == 0) {
        return DPERF_WORD_LINK;
    }
    if (strcmp(language, "none") == 0 ? dperf_fortran_language(path) != NULL
                                      : fnmatch("f[79][75]*", language, 0) == 0) {
        return DPERF_WORD_FORTRAN_SOURCE;
    }
    if (strcmp(language, "none") != 0) {
        return strcmp(language, "c") == 0 || strcmp(language, "cpp-output") == 0         ? DPERF_WORD_C_SOURCE
               : strcmp(language, "c++") == 0 || strcmp(language, "c++-cpp-output") == 0 ? DPERF_WORD_CXX_SOURCE
                                                                                         : DPERF_WORD_LINK;
    }
    for (size_t i = 0; i < DPERF_COUNT(cxx_endings); i++) {
        if (strcmp(ending, cxx_endings[i]) == 0) {
            return DPERF_WORD_CXX_SOURCE;
        }
    }
    return strcmp(ending, ".c") != 0 && strcmp(ending, ".i") != 0 ? DPERF_WORD_LINK
           : as_cxx                                               ? DPERF_WORD_CXX_SOURCE
                                                                  : DPERF_WORD_C_SOURCE;
}

static bool is_binary(const char *path)
{
    return fnmatch("*.[oa]", path, 0) == 0 || fnmatch("*.so", path, 0) == 0 || fnmatch("*.so.[0-9]*", path, 0) == 0;
}

static option option_for(const char *word)
{
    for (size_t i = 0; i < DPERF_COUNT(options); i++) {
        if (fnmatch(options[i].pattern, word, 0) == 0) {
            return options[i];
        }
    }
    return (option){word, DPERF_WORD_FLAG, false};
}

static void note_option(dperf_command_line *line, const char *word, const option *kind, const char *value,
                        const char **language)
{
    line->compiles_only |= strcmp(word, "-c") == 0;
    for (size_t i = 0; i < DPERF_COUNT(stopping_early); i++) {
        line->makes_no_object |= fnmatch(stopping_early[i], word, 0) == 0;
    }
    if (kind->role == DPERF_WORD_OUTPUT) {
        line->output = value ? value : word[1] == 'o' ? word + 2 : strchr(word, '=') + 1;
    } else if (kind->role == DPERF_WORD_LINK && word[1] == 'x') {
        *language = value ? value : word + 2;
    }
}

dperf_command_line dperf_command_line_parse(char *const *words, bool as_cxx)
{
    dperf_command_line line = {0};
    for (; *words; words++) {
        add_word(&line.words, *words, 0);
    }
    const char *language = "none";
    for (size_t i = 0; i < line.words.count; i++) {
        const char *const word = line.words.items[i];
        if (word[0] != '-' || !word[1]) {
            const dperf_word_role role = role_of_input(word, language, as_cxx);
            line.source_count += role != DPERF_WORD_LINK;
            line.input_count++;
            line.binary_count += strcmp(language, "none") == 0 && is_binary(word);
            /* The standard input cannot be read twice. */
            line.makes_no_object |= strcmp(word, "-") == 0;
            DPERF_PUSH(line.roles, role);
            continue;
        }
        const option kind = option_for(word);
        const char *const value = kind.takes_value ? line.words.items[i + 1] : NULL;
        if (kind.takes_value && !value) {
            line.makes_no_object = true;
        } else {
            note_option(&line, word, &kind, value, &language);
        }
        /* A precompiled header hides its text. CMake names the header too. */
        const bool is_precompiled = value && strcmp(value, "-include-pch") == 0 && i + 3 < line.words.count;
        const size_t count = is_precompiled ? 4 : value ? 2 : 1;
        for (size_t k = 0; k < count; k++) {
            DPERF_PUSH(line.roles, is_precompiled ? DPERF_WORD_FIRST_ONLY : kind.role);
        }
        i += count - 1;
    }
    return line;
}

void dperf_command_line_select(const dperf_command_line *line, uint32_t roles, dperf_strings *selected)
{
    for (size_t i = 0; i < line->words.count; i++) {
        if (roles & (1U << line->roles.items[i])) {
            dperf_strings_add(selected, line->words.items[i]);
        }
    }
}

void dperf_command_line_free(dperf_command_line *line)
{
    dperf_strings_free(&line->words);
    free(line->roles.items);
}
