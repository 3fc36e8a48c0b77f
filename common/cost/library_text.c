/* Strings, and the functions by which a program reads its arguments. */
#include "common/base/numbers.h"
#include "common/cost/library.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_TEXT = 4096,
    OPTION_BYTES = 32 /* a struct option */
};

typedef char text[LONGEST_TEXT];

static void store_integer(dperf_walker *walker, const dperf_value *pointer, uint32_t size, int64_t integer)
{
    const dperf_value value = dperf_known(dperf_fit(integer, 8 * size));
    dperf_store(walker, pointer, DPERF_AS_INTEGER, size, &value);
}

/* The detail is the count of arguments: the text, where it ends, and its base. */
DPERF_MODEL(converts)
{
    text digits;
    const bool is_known = dperf_read_string(walker, &call->arguments[0], digits, sizeof digits);
    const bool is_real = call->instruction->type == DPERF_AS_REAL;
    char *end = digits;
    const dperf_value result =
        is_real ? dperf_known_real(dperf_strtod(digits, &end))
                : dperf_known(dperf_fit(strtoll(digits, &end, row->detail > 2 ? (int)call->arguments[2].integer : 10),
                                        call->instruction->bits));
    if (row->detail > 1) {
        dperf_value rest = dperf_offset(&call->arguments[0], end - digits);
        rest.is_known = rest.is_known && is_known;
        dperf_store(walker, &call->arguments[1], DPERF_AS_POINTER, sizeof(int64_t), &rest);
    }
    return is_known ? result : dperf_unknown_result(walker, call);
}

DPERF_MODEL(measures)
{
    text string;
    return dperf_read_string(walker, &call->arguments[0], string, sizeof string) ? dperf_known((int64_t)strlen(string))
                                                                                 : dperf_unknown_result(walker, call);
}

enum {
    HAS_LIMIT = 1,
    IGNORES_CASE = 2,
    READS_PAST_ZERO = 4,
    OF_STD_STRING = 8
};

DPERF_MODEL(compares)
{
    const dperf_value first = row->detail & OF_STD_STRING
                                  ? dperf_load(walker, call->arguments, DPERF_AS_POINTER, sizeof(int64_t))
                                  : call->arguments[0];
    const dperf_value *const limit = &call->arguments[2];
    const bool has_limit = row->detail & HAS_LIMIT;
    for (int64_t at = 0; at < LONGEST_TEXT && (!has_limit || limit->is_known); at++) {
        if (has_limit && at == limit->integer) {
            return dperf_known(0);
        }
        int letters[2];
        for (size_t side = 0; side < 2; side++) {
            const dperf_value pointer = dperf_offset(side ? &call->arguments[1] : &first, at);
            const dperf_value letter = dperf_load(walker, &pointer, DPERF_AS_INTEGER, 1);
            if (!letter.is_known) {
                return dperf_unknown_result(walker, call);
            }
            letters[side] = row->detail & IGNORES_CASE ? tolower((uint8_t)letter.integer) : (uint8_t)letter.integer;
        }
        if (letters[0] != letters[1] || (letters[0] == 0 && !(row->detail & READS_PAST_ZERO))) {
            return dperf_known(letters[0] - letters[1]);
        }
    }
    return dperf_unknown_result(walker, call);
}

/* strchr, strrchr and strstr, by their fourth letter. */
DPERF_MODEL(searches)
{
    text string;
    text sought = {(char)call->arguments[1].integer};
    if (!dperf_read_string(walker, &call->arguments[0], string, sizeof string) ||
        !(row->detail == 's' ? dperf_read_string(walker, &call->arguments[1], sought, sizeof sought)
                             : call->arguments[1].is_known)) {
        return dperf_unknown_result(walker, call);
    }
    const char *const found =
        row->detail == 's' ? strstr(string, sought) : (row->detail == 'r' ? strrchr : strchr)(string, *sought);
    return found ? dperf_offset(&call->arguments[0], found - string) : dperf_known(0);
}

static void write_string(dperf_walker *walker, const dperf_value *to, const dperf_value *from, int64_t limit)
{
    text string;
    if (!dperf_read_string(walker, from, string, sizeof string)) {
        dperf_forget(walker, to, -1, DPERF_ALL_TYPES, 0);
        return;
    }
    for (int64_t at = 0; at <= (int64_t)strlen(string) && at < limit; at++) {
        const dperf_value pointer = dperf_offset(to, at);
        store_integer(walker, &pointer, 1, string[at]);
    }
}

DPERF_MODEL(copies_string)
{
    write_string(walker, &call->arguments[0], &call->arguments[1],
                 row->detail ? call->arguments[2].integer : LONGEST_TEXT);
    return call->arguments[0];
}

DPERF_MODEL(appends)
{
    dperf_forget(walker, &call->arguments[0], -1, DPERF_ALL_TYPES, 0);
    return call->arguments[0];
}

DPERF_MODEL(duplicates)
{
    const dperf_value copy = dperf_allocate(walker, DPERF_OBJECT_HEAP, LONGEST_TEXT, 0);
    write_string(walker, &copy, &call->arguments[0], LONGEST_TEXT);
    return copy;
}

/* The program would inherit this environment. */
DPERF_MODEL(reads_environment)
{
    text name;
    if (!dperf_read_string(walker, &call->arguments[0], name, sizeof name)) {
        return dperf_unknown_result(walker, call);
    }
    return getenv(name) ? dperf_new_string(walker, getenv(name)) : dperf_known(0);
}

/* Converts one field, and returns where it ends. Without the input, the field is not known. */
static const char *scan_field(dperf_walker *walker, const dperf_walker_call *call, const char *format,
                              const char *input, const dperf_value *target)
{
    const size_t modifiers = strspn(format, "0123456789hlzjtL");
    const char letter = format[modifiers];
    const bool is_real = strchr("efgEG", letter) != NULL;
    const uint32_t size = strcspn(format, "lzjt") < modifiers ? 8 : strcspn(format, "h") < modifiers ? 2 : 4;
    char *end = NULL;
    dperf_value value = {.origin = dperf_origin_at(walker, call->instruction)};
    if (!is_real && !strchr("diu", letter)) {
        dperf_forget(walker, target, -1, DPERF_ALL_TYPES, value.origin);
        return NULL;
    }
    if (input) {
        value = is_real ? dperf_known_real(dperf_strtod(input, &end)) : dperf_known(strtoll(input, &end, 10));
    }
    if (!input || end != input) {
        dperf_store(walker, target, is_real ? DPERF_AS_REAL : DPERF_AS_INTEGER, size, &value);
    }
    return end;
}

/* The detail is the place of the format. What a file holds is not known. */
DPERF_MODEL(scans)
{
    text format;
    text string;
    const bool has_string =
        strstr(call->name, "sscanf") && dperf_read_string(walker, call->arguments, string, sizeof string);
    const char *input = has_string ? string : NULL;
    uint32_t next = (uint32_t)row->detail + 1;
    dperf_read_string(walker, &call->arguments[row->detail], format, sizeof format);
    for (const char *at = format; *at && next < call->count; at++) {
        const char *const before = input;
        if (*at == '%' && (at[1] == '*' || at[1] == '%')) {
            input = NULL;
            at++;
        } else if (*at == '%') {
            input = scan_field(walker, call, at + 1, input, &call->arguments[next]);
            at += 1 + strspn(at + 1, "0123456789hlzjtL");
            next += !input || input != before;
        } else if (input && isspace((unsigned char)*at)) {
            input += strspn(input, " \t\n");
            continue;
        } else if (input) {
            input += *input == *at;
        }
        if (!*at || (input && input == before)) {
            break;
        }
    }
    return input ? dperf_known(next - (uint32_t)row->detail - 1) : dperf_unknown_result(walker, call);
}

/* A variable of the C library, or a null pointer if the program does not name it. */
static dperf_value variable_named(const dperf_walker *walker, const char *name)
{
    const uint32_t index = dperf_model_code_find(walker->study->code, name);
    return index == DPERF_NO_INDEX ? dperf_known(0)
                                   : (dperf_value){.integer = (int64_t)walker->study->addresses[index],
                                                   .object = index + 1,
                                                   .is_known = true};
}

static dperf_value load_field(dperf_walker *walker, const dperf_value *base, int64_t offset, bool is_pointer)
{
    const dperf_value pointer = dperf_offset(base, offset);
    return dperf_load(walker, &pointer, is_pointer ? DPERF_AS_POINTER : DPERF_AS_INTEGER, is_pointer ? 8 : 4);
}

typedef struct {
    int64_t result;
    int64_t has_argument; /* 1 for a required one, 2 for an optional one */
    size_t length;        /* of the word up to its argument */
} option;

static option find_long_option(dperf_walker *walker, const dperf_walker_call *call, const char *word)
{
    const size_t length = strcspn(word + 2, "=");
    for (int64_t i = 0;; i++) {
        text name;
        const dperf_value name_pointer = load_field(walker, &call->arguments[3], i * OPTION_BYTES, true);
        if (!dperf_read_string(walker, &name_pointer, name, sizeof name)) {
            return (option){'?', 0, 0};
        }
        if (strlen(name) == length && strncmp(name, word + 2, length) == 0) {
            const dperf_value flag = load_field(walker, &call->arguments[3], i * OPTION_BYTES + 16, true);
            const int64_t value = load_field(walker, &call->arguments[3], i * OPTION_BYTES + 24, false).integer;
            store_integer(walker, &call->arguments[4], 4, i);
            store_integer(walker, &flag, 4, value);
            return (option){flag.object ? 0 : value,
                            load_field(walker, &call->arguments[3], i * OPTION_BYTES + 8, false).integer,
                            2 + length + (word[2 + length] == '=')};
        }
    }
}

/* As POSIX has it: the options end at the first operand. */
DPERF_MODEL(takes_option)
{
    const dperf_value index_pointer = variable_named(walker, "optind");
    const dperf_value stated = dperf_load(walker, &index_pointer, DPERF_AS_INTEGER, 4);
    int64_t index = stated.is_known && stated.integer > 0 ? stated.integer : 1 + walker->options_taken;
    const dperf_value pointer = load_field(walker, &call->arguments[1], 8 * index, true);
    text word;
    text letters;
    option found = {-1, 0, 0};
    if (dperf_read_string(walker, &pointer, word, sizeof word) && word[0] == '-' && word[1] &&
        dperf_read_string(walker, &call->arguments[2], letters, sizeof letters)) {
        const uint32_t at = 1 + walker->letters_taken;
        const char *const known = word[at] == ':' ? NULL : strchr(letters, word[at]);
        const bool is_long = word[1] == '-' && (row->detail || !word[2]);
        found = !is_long  ? (option){known ? *known : '?', known ? (int64_t)strspn(known + 1, ":") : 0, at + 1}
                : word[2] ? find_long_option(walker, call, word)
                          : found;
        walker->letters_taken = !is_long && !found.has_argument && word[at + 1] ? at : 0;
        index += walker->letters_taken == 0;
        dperf_value argument =
            found.has_argument && word[found.length] ? dperf_offset(&pointer, (int64_t)found.length) : dperf_known(0);
        if (found.has_argument == 1 && !argument.object) {
            argument = load_field(walker, &call->arguments[1], 8 * index++, true);
            found.result = argument.object ? found.result : '?';
        }
        const dperf_value argument_pointer = variable_named(walker, "optarg");
        dperf_store(walker, &argument_pointer, DPERF_AS_POINTER, 8, &argument);
    }
    walker->options_taken = (uint32_t)index - 1;
    store_integer(walker, &index_pointer, 4, index);
    return dperf_known(found.result);
}

DPERF_MODEL(changes_case)
{
    dperf_value letter = dperf_derived(call->arguments, call->arguments);
    letter.is_known = call->arguments->is_known;
    letter.integer = (row->detail ? toupper : tolower)((uint8_t)call->arguments->integer);
    return letter;
}

#define CALLS(count) .operation = DPERF_COST_CALL, .times = count

const dperf_library_function dperf_text_library[] = {
    {"ato[ifl] atoll", converts, CALLS(10), .detail = 1},
    {"strto[df] strtold", converts, CALLS(30), .detail = 2},
    {"strtol strtoll strtoul strtoull strto[iu]max __isoc23_strto*", converts, CALLS(10), .detail = 3},
    {"strlen", measures, CALLS(2)},
    {"strcmp", compares, CALLS(2)},
    {"strncmp", compares, CALLS(2), .detail = HAS_LIMIT},
    {"strcasecmp", compares, CALLS(2), .detail = IGNORES_CASE},
    {"strncasecmp", compares, CALLS(2), .detail = HAS_LIMIT | IGNORES_CASE},
    {"memcmp bcmp", compares, CALLS(2), .detail = HAS_LIMIT | READS_PAST_ZERO},
    {"_ZNKSt7__cxx1112basic_stringIc*7compareEPKc", compares, CALLS(4), .detail = OF_STD_STRING},
    {"strchr", searches, CALLS(2), .detail = 'c'},
    {"strrchr", searches, CALLS(2), .detail = 'r'},
    {"strstr", searches, CALLS(4), .detail = 's'},
    {"strcpy", copies_string, CALLS(2)},
    {"strncpy", copies_string, CALLS(2), .detail = 1},
    {"strcat strncat", appends, CALLS(4)},
    {"strdup", duplicates, CALLS(10)},
    {"getenv", reads_environment, CALLS(10)},
    {"scanf __isoc*_scanf", scans, CALLS(100)},
    {"[fs]scanf __isoc*_[fs]scanf", scans, CALLS(100), .detail = 1},
    {"getopt __posix_getopt", takes_option, CALLS(10)},
    {"getopt_long", takes_option, CALLS(10), .detail = 1},
    {"tolower", changes_case, CALLS(1)},
    {"toupper", changes_case, CALLS(1), .detail = 1},
    {0}};
