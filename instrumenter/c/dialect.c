#include "instrumenter/c/dialect.h"

#include <ctype.h>
#include <string.h>

char *dperf_edition_flag(const dperf_flat_text *flat, bool is_cxx)
{
    typedef struct {
        unsigned long last; /* compilers give a draft a number between two editions' */
        const char *name;
    } edition;
    static const edition of_c[] = {{199409, "89"}, {199901, "99"}, {201112, "11"}, {201710, "17"}, {~0UL, "23"}};
    static const edition of_cxx[] = {{199711, "++98"}, {201103, "++11"}, {201402, "++14"}, {201703, "++17"},
                                     {202002, "++20"}, {202302, "++23"}, {~0UL, "++26"}};
    const edition *chosen = is_cxx ? of_cxx : of_c;
    while (flat->edition > chosen->last) {
        chosen++;
    }
    return dperf_format("-std=%s%s", flat->is_strict ? "c" : "gnu", chosen->name);
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static char *find_word(const char *text, char *from, const char *word)
{
    while ((from = strstr(from, word)) &&
           ((from > text && is_word_letter(from[-1])) || is_word_letter(from[strlen(word)]))) {
        from++;
    }
    return from;
}

/* gcc's macros put line markers in the middle of an expression. */
static char *skip_space(char *at)
{
    while (isspace((unsigned char)*at) || *at == '#') {
        at += *at == '#' ? strcspn(at, "\n") : 1;
    }
    return at;
}

static void blank(char *start, const char *end)
{
    memset(start, ' ', (size_t)(end - start));
}

/* `(powf, pow, ..., cpowf, cpow, ..., (x), (y))` keeps only the names for a double and for a complex one. */
static void translate_generic_math(char *call)
{
    static const char both[] = "__dperf_tgmath_2";
    char *real = NULL;
    size_t real_length = 0;
    bool has_complex = false;
    char *name = skip_space(call + strlen(both));
    for (size_t position = 0; *name && is_word_letter(*(name = skip_space(name + 1))); position++) {
        char *end = name;
        while (is_word_letter(*end)) {
            end++;
        }
        const size_t length = (size_t)(end - name);
        const bool is_complex =
            real && *name == 'c' && length == real_length + 1 && !strncmp(name + 1, real, real_length);
        has_complex |= is_complex;
        char *const comma = skip_space(end);
        if (position == 1) {
            real = name;
            real_length = length;
        } else if (!is_complex && *comma == ',') {
            blank(name, end);
            *comma = ' ';
        }
        name = comma;
    }
    memcpy(call, both, sizeof both - 2);
    call[sizeof both - 2] = has_complex ? '2' : '1';
}

/* gcc's atomic operations take what Clang's refuse, so atomic types become volatile ones. */
void dperf_translate_dialect(char *text)
{
    for (char *at = text; (at = find_word(text, at, "_Atomic")); at++) {
        at[1] = *skip_space(at + strlen("_Atomic")) == '(' ? 'a' : 'A';
    }
    for (char *at = text; (at = find_word(text, at, "__builtin_tgmath")); at++) {
        translate_generic_math(at);
    }
    /* The attribute that names an allocator's way to free. */
    for (char *at = text; (at = find_word(text, at, "__attribute__")); at++) {
        char *const end = strstr(at, "))");
        char *const name = end ? memmem(at, (size_t)(end - at), "malloc", strlen("malloc")) : NULL;
        char *const list = name ? name + strlen("malloc") + strspn(name + strlen("malloc"), "_ ") : NULL;
        if (list && *list == '(' && !memchr(list, '\n', strcspn(list, ")"))) {
            blank(list, strchr(list, ')') + 1);
        }
    }
}

void dperf_add_dialect_flags(dperf_strings *flags)
{
    static const char *const macros[] = {
        "_Atomic=volatile", "_atomic(type)=volatile __typeof__(type)", "__dperf_tgmath_1(real,...)=real(__VA_ARGS__)",
        "__dperf_is_complex(first,...)=(__builtin_classify_type(first) == 9 || "
        "__builtin_classify_type((__VA_ARGS__)) == 9)",
        "__dperf_tgmath_2(real,complex,...)=__builtin_choose_expr(__dperf_is_complex(__VA_ARGS__, __VA_ARGS__), "
        "complex, real)(__VA_ARGS__)"};
    for (size_t i = 0; i < DPERF_COUNT(macros); i++) {
        dperf_strings_addf(flags, "-D%s", macros[i]);
    }
}
