#include "instrumenter/c/flat_text.h"

#include "common/base/paths.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define SKELETON_BREAK "__dperf_next_header"
#define HEADER_START "/*dperf header "
#define HEADER_END "/*dperf end*/"

typedef struct {
    uint32_t line;
    const char *name; /* with its quotes */
    int name_length;
    bool enters;
    bool returns;
    bool is_system;
} marker;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool parse_marker(const char *line, marker *found)
{
    char *rest = NULL;
    if (!starts_with(line, "# ") || !isdigit((unsigned char)line[2])) {
        return false;
    }
    *found = (marker){.line = (uint32_t)strtoul(line + 2, &rest, 10)};
    if (!starts_with(rest, " \"")) {
        return false;
    }
    const char *end = rest + 2;
    while (*end && *end != '"' && *end != '\n') {
        end += *end == '\\' && end[1] ? 2 : 1;
    }
    found->name = rest + 1;
    found->name_length = (int)(end + 1 - found->name);
    for (const char *flag = end; *flag && *flag != '\n'; flag++) {
        found->enters |= *flag == '1';
        found->returns |= *flag == '2';
        found->is_system |= *flag == '3';
    }
    return *end == '"';
}

/* Without the flags for entering and leaving files, whose nesting would not survive copying. */
static void add_marker(dperf_bytes *text, const marker *mark)
{
    dperf_bytes_printf(text, "# %u %.*s%s\n", mark->line, mark->name_length, mark->name, mark->is_system ? " 3" : "");
}

static char *unquote(const marker *mark)
{
    dperf_bytes name = {0};
    dperf_bytes_add(&name, "", 0);
    for (const char *at = mark->name + 1; at < mark->name + mark->name_length - 1; at++) {
        char letter = *at;
        if (letter == '\\' && strspn(at + 1, "01234567") >= 3) {
            letter = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        } else if (letter == '\\') {
            letter = *++at;
        }
        dperf_bytes_add(&name, &letter, 1);
    }
    return name.items;
}

typedef struct {
    dperf_flat_text *flat;
    dperf_bytes piece;
    dperf_bytes header;
    uint32_t header_depth; /* of includes, from the user's code */
    char *file;            /* where the user's code has got to */
    uint32_t line;
    bool is_built_in;
    char *included; /* the name in the last #include that no file has answered yet */
} splitter;

static void end_piece(dperf_bytes *text, dperf_strings *list)
{
    dperf_strings_add(list, text->count ? text->items : "");
    text->count = 0;
}

/* The end of `path` that an #include named, or NULL. */
static const char *name_in(const char *path, const char *included)
{
    const size_t length = strlen(path);
    const size_t tail = included ? strlen(included) : 0;
    return tail > 0 && tail < length && strcmp(path + length - tail, included) == 0 ? path + length - tail : NULL;
}

/* A source that was preprocessed before has lost its #include lines. Clang must find its own stddef.h or immintrin.h,
 * not gcc's, so their names are taken from the usual layouts. */
static const char *likely_name_in(const char *path)
{
    const char *name = NULL;
    for (const char *at = path; (at = strstr(at, "/include/")); at++) {
        name = at + strlen("/include/");
    }
    const char *const library = name ? strstr(name, "c++/") : NULL;
    const char *const after_version = library ? strchr(library + strlen("c++/"), '/') : NULL;
    return after_version ? after_version + 1 : name;
}

/* A system header may include one that only the compiler's wrapper knows where to find, as pnetcdf.h does mpi.h. */
static void note_folder(dperf_flat_text *flat, const char *path, const char *name)
{
    char *const folder = dperf_format("%.*s", (int)(name - path), path);
    bool is_new = true;
    DPERF_EACH (known, flat->folders) {
        is_new = is_new && strcmp(*known, folder) != 0;
    }
    if (is_new) {
        dperf_strings_add(&flat->folders, folder);
    }
    free(folder);
}

static void start_header(splitter *state, const char *path)
{
    dperf_flat_text *const flat = state->flat;
    const char *const name = state->included ? name_in(path, state->included) : likely_name_in(path);
    if (name && (state->included || strcmp(name, "stdc-predef.h") != 0)) {
        dperf_bytes_printf(&flat->skeleton, "#include <%s>\n", name);
        note_folder(flat, path, name);
    } else if (strcmp(dperf_base_name(path), "stdc-predef.h") != 0) {
        dperf_bytes_printf(&flat->skeleton, "#include \"%s\"\n", path);
    }
    dperf_bytes_printf(&flat->skeleton, SKELETON_BREAK "\n");
    end_piece(&state->piece, &flat->pieces);
    state->header_depth = 1;
}

/* A header that the compiler had read already, through another, may be new to Clang. */
static void drop_include(splitter *state, bool was_answered)
{
    if (state->included && !was_answered) {
        char *const ending = dperf_format("/%s\"", state->included);
        bool is_system = false;
        DPERF_EACH (header, state->flat->headers) {
            is_system = is_system || strstr(*header, ending);
        }
        if (is_system) {
            dperf_bytes_printf(&state->flat->skeleton,
                               "#if __has_include(<%s>)\n#include <%s>\n#endif\n" SKELETON_BREAK "\n", state->included,
                               state->included);
            end_piece(&state->piece, &state->flat->pieces);
            dperf_strings_add(&state->flat->headers, "");
            dperf_bytes_printf(&state->piece, "# %u %s\n", state->line, state->file);
        }
        free(ending);
    }
    free(state->included);
    state->included = NULL;
}

static void split_marker(splitter *state, const marker *mark)
{
    const bool is_file = mark->name[1] != '<' && !starts_with(mark->name + mark->name_length - 3, "//\"");
    char *const path = unquote(mark);
    if (mark->enters && name_in(path, state->included)) {
        note_folder(state->flat, path, name_in(path, state->included));
    }
    if (state->header_depth > 0) {
        state->header_depth = state->header_depth + mark->enters - mark->returns;
        if (mark->returns) {
            drop_include(state, true);
        }
        if (state->header_depth == 0) {
            end_piece(&state->header, &state->flat->headers);
        }
    } else if (mark->enters && mark->is_system && is_file) {
        start_header(state, path);
    }
    free(path);
    if (mark->enters) {
        drop_include(state, true);
    }
    state->is_built_in = starts_with(mark->name, "\"<built-in>");
    if (is_file && state->header_depth > 0) {
        add_marker(&state->header, mark);
    } else if (is_file) {
        free(state->file);
        state->file = dperf_format("%.*s", mark->name_length, mark->name);
        state->line = mark->line;
        add_marker(&state->piece, mark);
    }
}

static void split_line(splitter *state, const char *line)
{
    const bool is_macro = starts_with(line, "#define ") || starts_with(line, "#undef ");
    const bool is_include = starts_with(line, "#include");
    if (line[strspn(line, " \t")]) {
        drop_include(state, state->header_depth > 0);
    }
    if (is_include && strpbrk(line, "<\"")) {
        const char *const name = strpbrk(line, "<\"") + 1;
        state->included = dperf_format("%.*s", (int)strcspn(name, ">\""), name);
    }
    if (state->header_depth > 0) {
        dperf_bytes_printf(&state->header, "%s\n", is_macro || is_include ? "" : line);
        return;
    }
    if (is_macro && !state->is_built_in) {
        dperf_bytes_printf(&state->flat->skeleton, "%s\n", line);
    }
    if (!state->is_built_in) {
        dperf_bytes_printf(&state->piece, "%s\n", is_macro || is_include ? "" : line);
        state->line++;
    }
}

static const char *macro_in(const char *preprocessed, const char *name)
{
    char *const start = dperf_format("\n#define %s ", name);
    const char *const found = strstr(preprocessed, start);
    const size_t length = strlen(start);
    free(start);
    return found ? found + length : NULL;
}

void dperf_flat_split(dperf_flat_text *flat, char *preprocessed)
{
    const char *const cxx = macro_in(preprocessed, "__cplusplus");
    const char *const edition = cxx ? cxx : macro_in(preprocessed, "__STDC_VERSION__");
    flat->edition = edition ? strtoul(edition, NULL, 10) : 0;
    flat->is_strict = macro_in(preprocessed, "__STRICT_ANSI__");
    flat->has_openmp = macro_in(preprocessed, "_OPENMP");
    flat->inlines = macro_in(preprocessed, "__OPTIMIZE__") && !macro_in(preprocessed, "__NO_INLINE__");
    splitter state = {.flat = flat, .file = dperf_copy_string("\"\"")};
    dperf_bytes_printf(&flat->skeleton, "\n");
    for (const char *line; (line = strsep(&preprocessed, "\n"));) {
        marker mark;
        if (parse_marker(line, &mark)) {
            split_marker(&state, &mark);
        } else {
            split_line(&state, line);
        }
    }
    end_piece(&state.piece, &flat->pieces);
    free(state.included);
    free(state.file);
    free(state.piece.items);
    free(state.header.items);
}

/* MPI's headers are found through -I, like the user's own, but hold nothing to shorten. */
static bool is_beside_mpi(const char *path)
{
    char *const folder = dperf_copy_string(path);
    bool found = false;
    for (char *slash; !found && strstr(folder, "mpi") && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        char *const header = dperf_format("%s/mpi.h", folder);
        found = access(header, F_OK) == 0 && strstr(path + strlen(folder), "mpi");
        free(header);
    }
    free(folder);
    return found;
}

static uint32_t file_of(dperf_flat_text *flat, const marker *mark)
{
    for (size_t i = flat->files.count; i-- > 0;) {
        const char *const spelling = flat->files.items[i].spelling;
        if (strncmp(spelling, mark->name, (size_t)mark->name_length) == 0) {
            return (uint32_t)i;
        }
    }
    char *const name = unquote(mark);
    char *const resolved = realpath(name, NULL);
    const dperf_flat_file file = {dperf_format("%.*s", mark->name_length, mark->name),
                                  dperf_copy_string(resolved ? resolved : name), !resolved || !is_beside_mpi(resolved)};
    DPERF_PUSH(flat->files, file);
    free(resolved);
    free(name);
    return (uint32_t)flat->files.count - 1;
}

static void add_piece(dperf_flat_text *flat, const char *piece)
{
    dperf_flat_line at = {.file = DPERF_NONE};
    for (const char *line = piece; *line; line = strchr(line, '\n') + 1) {
        marker mark;
        at.offset = (uint32_t)(flat->text.count + (size_t)(line - piece));
        DPERF_PUSH(flat->lines, at);
        at.line++;
        if (parse_marker(line, &mark)) {
            at = (dperf_flat_line){0, file_of(flat, &mark), mark.line};
        }
    }
    dperf_bytes_add(&flat->text, piece, strlen(piece));
}

/* Many of the vector intrinsics that are functions for gcc are macros for Clang, so those macros stay. */
static void add_header(dperf_flat_text *flat, size_t index, char *expanded)
{
    DPERF_PUSH(flat->lines, (dperf_flat_line){(uint32_t)flat->text.count, DPERF_NONE, 0});
    dperf_bytes_printf(&flat->text, HEADER_START "%zu*/\n", index);
    bool keeps_macros = false;
    for (const char *line; (line = strsep(&expanded, "\n"));) {
        marker mark;
        if (parse_marker(line, &mark)) {
            add_marker(&flat->text, &mark);
            keeps_macros = strstr(line, "intrin.h\"");
        } else {
            const bool is_macro = starts_with(line, "#define ") || starts_with(line, "#undef ");
            dperf_bytes_add(&flat->text, line, is_macro && !keeps_macros ? 0 : strlen(line));
            dperf_bytes_add(&flat->text, "\n", 1);
        }
    }
    dperf_bytes_printf(&flat->text, HEADER_END "\n");
}

bool dperf_flat_join(dperf_flat_text *flat, char *expanded, dperf_error *error)
{
    for (size_t i = 0; i < flat->pieces.count; i++) {
        add_piece(flat, flat->pieces.items[i]);
        if (i + 1 == flat->pieces.count) {
            break;
        }
        char *const end = strstr(expanded, SKELETON_BREAK);
        if (!end || i >= flat->headers.count) {
            return dperf_fail(error, "its system headers could not be told apart");
        }
        *end = '\0';
        add_header(flat, i, expanded);
        expanded = end + strlen(SKELETON_BREAK);
    }
    return flat->files.count > 0 || dperf_fail(error, "the compiler's preprocessor gives no line markers");
}

void dperf_flat_restore(const dperf_flat_text *flat, const char *rewritten, dperf_bytes *output)
{
    for (const char *start; (start = strstr(rewritten, "\n" HEADER_START));) {
        const char *const header = flat->headers.items[strtoul(start + 1 + strlen(HEADER_START), NULL, 10)];
        dperf_bytes_add(output, rewritten, (size_t)(start + 1 - rewritten));
        dperf_bytes_add(output, header, strlen(header));
        rewritten = strstr(start, HEADER_END) + strlen(HEADER_END);
    }
    dperf_bytes_add(output, rewritten, strlen(rewritten));
}

const dperf_flat_line *dperf_flat_line_at(const dperf_flat_text *flat, uint32_t offset)
{
    size_t low = 0;
    for (size_t high = flat->lines.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(flat->lines.items[middle].offset <= offset ? &low : &high) = middle;
    }
    return &flat->lines.items[low];
}

bool dperf_flat_is_users(const dperf_flat_text *flat, uint32_t offset)
{
    const uint32_t file = dperf_flat_line_at(flat, offset)->file;
    return file != DPERF_NONE && flat->files.items[file].is_users;
}

const char *dperf_flat_user_path(const dperf_flat_text *flat, const char *name)
{
    char *const resolved = realpath(name, NULL);
    const char *found = NULL;
    DPERF_EACH (file, flat->files) {
        found = file->is_users && strcmp(file->path, resolved ? resolved : name) == 0 ? file->path : found;
    }
    free(resolved);
    return found;
}
