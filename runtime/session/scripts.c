#include "runtime/session/scripts.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "runtime/session/mpis.h"

#include <string.h>
#include <unistd.h>

enum {
    LARGEST_WRAPPER = 1 << 16
};

static bool may_precede_command(const char *word)
{
    return DPERF_MATCHES(word, "*=*", "-*", "[0-9]*", "!", "{", "if", "then", "else", "elif", "do", "while", "until",
                         "time", "*/time", "exec", "env", "eval", "nice", "nohup", "timeout", "command");
}

static void look_at_command(char *command, dperf_script_launch *found)
{
    dperf_script_launch seen = {0};
    bool is_at_start = true;
    char *rest = NULL;
    for (char *word = strtok_r(command, " \t\r\"'\\", &rest); word; word = strtok_r(NULL, " \t\r\"'\\", &rest)) {
        /* As in MPIRUN=mpirun and ${MPIRUN:-mpirun}. */
        const char *const value = strstr(word, ":-")  ? strstr(word, ":-") + 2
                                  : strchr(word, '=') ? strchr(word, '=') + 1
                                                      : word;
        word[strcspn(word, "}")] = '\0';
        if (is_at_start && DPERF_MATCHES(word, "echo", "printf", "[Uu]sage*")) {
            break;
        }
        if (seen.words.count > 0) {
            dperf_strings_add(&seen.words, word);
        } else if (dperf_is_launcher(value)) {
            dperf_strings_add(&seen.words, value);
            seen.is_certain = is_at_start && (value == word || *word == '$');
        }
        is_at_start = is_at_start && may_precede_command(word);
    }
    const bool is_better = seen.words.count > 0 && (found->words.count == 0 || seen.is_certain > found->is_certain);
    dperf_strings_free(is_better ? &found->words : &seen.words);
    *found = is_better ? seen : *found;
}

dperf_script_launch dperf_find_script_launch(const char *text)
{
    char *const code = dperf_copy_string(text);
    for (char *at = code; *at; at++) {
        if (*at == '#' && (at == code || strchr(" \t\n", at[-1]))) {
            memset(at, ' ', strcspn(at, "\n"));
        } else if (at[0] == '\\' && at[1] == '\n') {
            at[1] = ' ';
        }
    }
    dperf_script_launch found = {0};
    char *rest = NULL;
    for (char *command = strtok_r(code, "\n;&|()`", &rest); command; command = strtok_r(NULL, "\n;&|()`", &rest)) {
        look_at_command(command, &found);
    }
    free(code);
    return found;
}

static void add_library_folders(const char *script)
{
    static const char start[] = "LD_LIBRARY_PATH=\"";
    const char *const setting = strstr(script, start);
    const char *const end = setting ? strstr(setting, ":$LD_LIBRARY_PATH\"") : NULL;
    if (!end) {
        return;
    }
    const char *const others = getenv("LD_LIBRARY_PATH");
    const char *const folders = setting + strlen(start);
    if (!others || strncmp(others, folders, (size_t)(end - folders)) != 0) {
        char *const list =
            dperf_format("%.*s%s%s", (int)(end - folders), folders, others && *others ? ":" : "", others ? others : "");
        setenv("LD_LIBRARY_PATH", list, 1);
        free(list);
    }
}

char *dperf_unwrap_libtool(const char *path)
{
    dperf_bytes script = {0};
    dperf_error ignored;
    char *const real = realpath(path, NULL);
    char *binary = NULL;
    if (real && dperf_read_file(real, LARGEST_WRAPPER, &script, &ignored) && script.count > 0 &&
        strstr(script.items, "generated_by_libtool_version=")) {
        /* On some systems the script links the program again when it first runs, under another name. */
        const char *const name = dperf_base_name(real);
        char *const hidden = dperf_format("%.*s.libs/%s%s", (int)(name - real), real,
                                          strstr(script.items, "program=lt-") ? "lt-" : "", name);
        if ((binary = dperf_find_program(hidden))) {
            add_library_folders(script.items);
        }
        free(hidden);
    }
    free(script.items);
    free(real);
    return binary;
}
