#include "instrumenter/lower/cost/macros.h"

#include "common/base/files.h"
#include "instrumenter/lower/cost/translate.h"

#include <ctype.h>
#include <string.h>

enum {
    LARGEST_SOURCE = 1 << 28,
    LONGEST_LINE = 1000,
    DEEPEST_EXPRESSION = 12,
    MOST_TERMS = 200
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

const dperf_definition *dperf_definition_of(const dperf_source_text *source, const char *name, size_t length)
{
    const uint32_t *const index = dperf_map_find(&source->by_name, dperf_hash_bytes(0, name, length));
    return index ? &source->definitions.items[*index] : NULL;
}

static void define(dperf_source_text *source, const char *name, const char *body, size_t length, bool is_macro)
{
    const size_t name_length = dperf_word_length(name);
    dperf_map_put(&source->by_name, dperf_hash_bytes(0, name, name_length), (uint32_t)source->definitions.count);
    DPERF_PUSH(source->definitions, (dperf_definition){dperf_format("%.*s", (int)name_length, name),
                                                       dperf_format("%.*s", (int)length, body), is_macro});
}

/* As in `const int n = 100, m = 2 * n;` or `enum { N = 100 };`. */
static void read_constants(dperf_source_text *source, const char *line)
{
    const char *name = NULL;
    for (const char *at = line; *at; at += dperf_word_length(at) ? dperf_word_length(at) : 1) {
        if (*at == '=' && name && at[1] != '=') {
            define(source, name, at + 1, strcspn(at + 1, ",;}"), false);
        }
        name = dperf_word_length(at) ? at : isspace((unsigned char)*at) ? name : NULL;
    }
}

static void read_pragma(dperf_source_text *source, const char *words, const char *file, unsigned long line)
{
    const int verb = (int)dperf_word_length(words);
    dperf_strings_addf(&source->pragmas, "%.*s %s:%lu%s", verb, words, file, line, words + verb);
}

void dperf_read_definitions(dperf_source_text *source, char *preprocessed)
{
    static const char pragma[] = "#pragma dperf ";
    const char *file = "";
    const char *waiting = NULL; /* a pragma, for the statement after it */
    bool is_users = false;
    unsigned long number = 0;
    for (char *line; (line = strsep(&preprocessed, "\n")); number++) {
        if (line[0] == '#' && line[1] == ' ' && strchr(line, '"') != strrchr(line, '"')) {
            number = strtoul(line + 1, NULL, 10) - 1;
            file = strchr(line, '"') + 1;
            is_users = strncmp(file, "<command line>", strlen("<command line>")) == 0 ||
                       (*file != '<' && !strchr(strrchr(line, '"'), '3'));
            *strrchr(line, '"') = '\0';
        } else if (is_users && strncmp(line, "#define ", strlen("#define ")) == 0) {
            const char *const name = line + strlen("#define ");
            const char *const body = name + dperf_word_length(name);
            if (*body != '(') {
                define(source, name, body, strlen(body), true);
            }
        } else if (is_users && strncmp(line, pragma, strlen(pragma)) == 0) {
            waiting = line + strlen(pragma);
        } else if (is_users && *skip_spaces(line) && *line != '#') {
            if (waiting) {
                read_pragma(source, waiting, file, number);
            }
            waiting = NULL;
            if (strstr(line, "const") || strstr(line, "enum")) {
                read_constants(source, line);
            }
        }
    }
}

const char *dperf_line_of(dperf_source_text *source, LLVMValueRef instruction)
{
    unsigned length = 0;
    const char *const name = LLVMGetDebugLocFilename(instruction, &length);
    if (length == 0) {
        return "";
    }
    const uint32_t fresh = (uint32_t)source->files.count;
    const uint32_t index = dperf_map_intern(&source->by_path, dperf_hash_bytes(0, name, length), fresh);
    if (index == fresh) {
        dperf_source_file file = {0};
        char *const path = dperf_format("%.*s", (int)length, name);
        char *rest = dperf_read_file(path, LARGEST_SOURCE, &file.text, &(dperf_error){""}) ? file.text.items : NULL;
        while (rest) {
            DPERF_PUSH(file.lines, strsep(&rest, "\n"));
        }
        free(path);
        DPERF_PUSH(source->files, file);
    }
    const dperf_source_file *const file = &source->files.items[index];
    const unsigned line = LLVMGetDebugLocLine(instruction);
    return line > 0 && line <= file->lines.count ? file->lines.items[line - 1] : "";
}

LLVMValueRef dperf_build_pure_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef types[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[count - 1])};
    LLVMTypeRef type = LLVMFunctionType(types[0], types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function) {
        function = LLVMAddFunction(module, name, type);
        static const char *const attributes[] = {"memory", "nounwind", "willreturn", "speculatable"};
        /* A variable is named only where the program sets it. */
        const bool is_variable = count == 1 && name[strlen(DPERF_NAME_FUNCTION)] != '0' + DPERF_NAME_MACRO;
        for (size_t i = 0; i < DPERF_COUNT(attributes) - is_variable; i++) {
            dperf_add_attribute(function, attributes[i], 0);
        }
    }
    return LLVMBuildCall2(builder, type, function, arguments, count, "");
}

LLVMValueRef dperf_build_name(LLVMBuilderRef builder, uint32_t kind, const char *name, LLVMValueRef value)
{
    char *const type = LLVMPrintTypeToString(LLVMTypeOf(value));
    char *const function = dperf_format(DPERF_NAME_FUNCTION "%u%s.%s", kind, type, name);
    LLVMValueRef call = dperf_build_pure_call(builder, function, &value, 1);
    free(function);
    LLVMDisposeMessage(type);
    return call;
}

/* Reads sums and products of integers and macros. It builds them where it has a builder. */
typedef struct {
    const dperf_source_text *source;
    LLVMBuilderRef builder;
    LLVMTypeRef type;
    const char *at;
    uint32_t depth;
    uint32_t terms;
} parser;

typedef struct {
    bool is_valid;
    bool has_macro;
    int64_t number;
    LLVMValueRef value;
} expression;

static expression parse_sum(parser *state);

static expression parse_macro(parser *state, const dperf_definition *macro)
{
    const char *const after = state->at;
    LLVMBuilderRef builder = state->builder;
    state->at = macro->body;
    expression result = parse_sum(state);
    result.is_valid = result.is_valid && !*skip_spaces(state->at);
    state->at = after;
    if (result.is_valid && !result.has_macro && builder) {
        result.value = dperf_build_name(builder, DPERF_NAME_MACRO, macro->name, result.value);
    }
    result.has_macro = true;
    return result;
}

static expression parse_factor(parser *state)
{
    const char *const start = skip_spaces(state->at);
    const size_t length = dperf_word_length(start);
    const dperf_definition *const macro = dperf_definition_of(state->source, start, length);
    expression result = {0};
    state->at = start + length;
    if (++state->terms > MOST_TERMS || state->depth == DEEPEST_EXPRESSION) {
        return result;
    }
    state->depth++;
    if (*start == '(') {
        state->at++;
        result = parse_sum(state);
        state->at = skip_spaces(state->at);
        result.is_valid = result.is_valid && *state->at++ == ')';
    } else if (isdigit((unsigned char)*start)) {
        char *end = NULL;
        result.number = strtoll(start, &end, 0);
        result.is_valid = end + strspn(end, "uUlL") == state->at && *state->at != '.';
        result.value = LLVMConstInt(state->type, (uint64_t)result.number, true);
    } else if (macro) {
        result = parse_macro(state, macro);
    }
    state->depth--;
    return result;
}

static expression combine(const parser *state, char sign, expression left, expression right)
{
    expression result = {.has_macro = left.has_macro || right.has_macro};
    result.is_valid = sign == '+'   ? !__builtin_add_overflow(left.number, right.number, &result.number)
                      : sign == '-' ? !__builtin_sub_overflow(left.number, right.number, &result.number)
                      : sign == '*' ? !__builtin_mul_overflow(left.number, right.number, &result.number)
                                    : right.number > 0;
    result.number = sign == '/' && result.is_valid ? left.number / right.number : result.number;
    if (state->builder && result.is_valid) {
        const LLVMOpcode opcode = sign == '+' ? LLVMAdd : sign == '-' ? LLVMSub : sign == '*' ? LLVMMul : LLVMSDiv;
        result.value = LLVMBuildBinOp(state->builder, opcode, left.value, right.value, "");
    }
    return result;
}

/* Takes as many parts as are constant. */
static expression parse_series(parser *state, const char *signs, expression (*parse_part)(parser *))
{
    expression result = parse_part(state);
    while (result.is_valid && *skip_spaces(state->at) && strchr(signs, *skip_spaces(state->at))) {
        const char *const sign = skip_spaces(state->at);
        state->at = sign + 1;
        const expression right = parse_part(state);
        if (!right.is_valid) {
            state->at = sign;
            break;
        }
        result = combine(state, *sign, result, right);
    }
    return result;
}

static expression parse_product(parser *state)
{
    return parse_series(state, "*/", parse_factor);
}

static expression parse_sum(parser *state)
{
    return parse_series(state, "+-", parse_product);
}

LLVMValueRef dperf_restore_macros(dperf_source_text *source, LLVMBuilderRef builder, LLVMValueRef instruction,
                                  LLVMValueRef constant)
{
    static expression (*const forms[])(parser *) = {parse_sum, parse_product, parse_factor};
    const char *const line = dperf_line_of(source, instruction);
    const size_t length = strnlen(line, LONGEST_LINE);
    const size_t column = LLVMGetDebugLocColumn(instruction);
    /* From the instruction's own column on, since two macros on a line may have one value. */
    for (size_t tried = 0; tried < length; tried++) {
        const char *const start = line + (tried + (column ? column - 1 : 0)) % length;
        if (*start != '(' && (!dperf_word_length(start) || (start > line && dperf_word_length(start - 1)))) {
            continue;
        }
        for (size_t form = 0; form < DPERF_COUNT(forms); form++) {
            parser state = {.source = source, .type = LLVMTypeOf(constant), .at = start};
            const expression found = forms[form](&state);
            if (found.is_valid && found.number == LLVMConstIntGetSExtValue(constant)) {
                state = (parser){.source = source, .builder = builder, .type = state.type, .at = start};
                return found.has_macro ? forms[form](&state).value : NULL;
            }
        }
    }
    return NULL;
}
