#include "common/trace/import/import.h"

#include "common/trace/import/ipm.h"
#include "common/trace/import/otf2.h"
#include "common/trace/import/other_kinds.h"
#include "common/trace/import/paje.h"
#include "common/trace/import/paraver.h"
#include "common/trace/import/text.h"
#include "common/trace/import/ti.h"
#include "common/trace/store/container.h"
#include "common/trace/store/decoded.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

enum {
    USUAL_GZIP_RATIO = 8,
    HEAD_SIZE = 4096 /* enough of a file's start to tell its format */
};

const char *const dperf_dialect_names[DPERF_DIALECT_COUNT] = {NULL, "msg", "old-smpi", "smpi"};

typedef dperf_trace *format_reader(const dperf_source *source, dperf_error *error);

/* NULL for a line that tells nothing. */
static format_reader *reader_for(dperf_lines *lines, char *line)
{
    if (strncmp(line, "#Paraver", strlen("#Paraver")) == 0) {
        return dperf_read_paraver;
    }
#ifdef DPERF_HAVE_LIBXML2
    if (strstr(line, "<" DPERF_IPM_ROOT)) {
        return dperf_read_ipm;
    }
    if (strncmp(line, "<?xml", strlen("<?xml")) == 0) {
        return NULL;
    }
#endif
    if (dperf_is_paje(line)) {
        return dperf_read_paje;
    }
    dperf_lines_split(lines, line);
    if (!lines->words.count) {
        return NULL;
    }
    if (strcmp(lines->words.items[0], DPERF_TEXT_SIGNATURE) == 0) {
        return dperf_read_dperf_text;
    }
    return dperf_is_ti_action(&lines->words) ? dperf_read_ti : dperf_read_ti_index;
}

/* Tells the format by the first line that says anything, and sets source->is_small. */
static format_reader *recognise(dperf_source *source, dperf_error *error)
{
    dperf_lines lines;
    format_reader *reader = NULL;
    const bool opened = dperf_lines_open(&lines, source->path, source->name, error);
    for (char *line; !reader && (line = dperf_lines_next(&lines));) {
        reader = reader_for(&lines, line);
    }
    struct stat status;
    source->is_small = stat(source->path, &status) == 0 &&
                       status.st_size <= DPERF_SMALL_SOURCE_BYTES / (lines.compressed ? USUAL_GZIP_RATIO : 1);
    if (opened && !reader && lines.failed) {
        dperf_fail(error, "%s is not a trace (%s)", source->name, error->message);
    } else if (opened && !reader) {
        dperf_fail(error, "%s is empty, not a trace; 'dperf record' makes one", source->name);
    }
    dperf_lines_close(&lines);
    return reader;
}

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static dperf_trace *read_source(dperf_source source, dperf_error *error)
{
    format_reader *const reader = recognise(&source, error);
    return reader ? reader(&source, error) : NULL;
}

/* Formats are read more than once, which a pipe does not allow. */
static dperf_trace *read_copy(dperf_source source, const dperf_bytes *head, FILE *stream, dperf_error *error)
{
    dperf_spill copy = {0};
    dperf_spill_add(&copy, head->items, head->count);
    /* Such as /dev/zero, which has no end. No text or gzip file starts with NUL. */
    const bool may_be_text = *head->items;
    char block[1 << 14];
    for (size_t size; may_be_text && !copy.failure && (size = fread(block, 1, sizeof block, stream));) {
        dperf_spill_add(&copy, block, size);
    }
    dperf_trace *trace = NULL;
    if (ferror(stream)) {
        dperf_fail(error, "cannot read %s: %s", source.name, strerror(errno));
    } else if (dperf_spill_check(&copy, error)) {
        char *const path = dperf_spill_path(&copy);
        source.path = path;
        trace = read_source(source, error);
        free(path);
    }
    dperf_spill_free(&copy);
    return trace;
}

static bool is_otf2(const dperf_bytes *head)
{
    return head->count >= 7 && memcmp(head->items + 2, "OTF2", sizeof "OTF2") == 0;
}

/* Its anchor says nothing of its size, so single times are kept unless the events of all ranks are many. */
static dperf_trace *read_otf2(const char *anchor, dperf_error *error)
{
#ifdef DPERF_HAVE_OTF2
    char *const pattern = dperf_format("%.*s/*.evt", (int)(strlen(anchor) - strlen(".otf2")), anchor);
    glob_t files = {0};
    glob(pattern, GLOB_NOSORT, NULL, &files);
    off_t size = 0;
    struct stat status;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size += stat(files.gl_pathv[i], &status) == 0 ? status.st_size : 0;
    }
    globfree(&files);
    free(pattern);
    return dperf_read_otf2(
        &(dperf_source){.path = anchor, .name = anchor, .is_small = size <= DPERF_SMALL_SOURCE_BYTES}, error);
#else
    dperf_fail(error, "%s is an OTF2 archive, and this dperf was built without OTF2's library", anchor);
    return NULL;
#endif
}

/* `stream` stands after `head`, so that a pipe can be read too. */
static dperf_trace *read_other(const char *path, const dperf_bytes *head, FILE *stream,
                               const dperf_read_options *options, dperf_error *error)
{
    const dperf_source source = {.path = path, .name = path, .options = *options};
    if (!dperf_check_kind(path, head, error)) {
        return NULL;
    }
    if (is_otf2(head)) {
        return read_otf2(path, error);
    }
    return is_regular(path) ? read_source(source, error) : read_copy(source, head, stream, error);
}

static dperf_trace *read_folder(const char *path, const dperf_read_options *options, dperf_error *error)
{
    char *const index = dperf_format("%s/index.txt", path);
    dperf_trace *trace = NULL;
    char *const anchor = dperf_format("%s/traces.otf2", path);
    if (is_regular(anchor)) {
        trace = read_otf2(anchor, error);
    } else if (is_regular(index)) {
        trace = read_source((dperf_source){.path = index, .name = index, .options = *options}, error);
    } else {
        dperf_fail(error, "cannot read %s: %s, and has no index.txt or traces.otf2", path, strerror(EISDIR));
    }
    free(anchor);
    free(index);
    return trace;
}

/* Only the letters of the signature, so that damage to the rest is reported as damage. */
static bool is_dperf(const dperf_bytes *head)
{
    return head->count >= 6 && memcmp(head->items, DPERF_TRACE_SIGNATURE, 6) == 0;
}

dperf_trace *dperf_trace_open_as(const char *path, const dperf_read_options *options, dperf_error *error)
{
    FILE *const stream = fopen(path, "rbe");
    char start[HEAD_SIZE];
    dperf_bytes head = {0};
    dperf_bytes_add(&head, start, stream ? fread(start, 1, sizeof start, stream) : 0);
    dperf_trace *trace = NULL;
    struct stat status;
    if (stream && ferror(stream) && errno == EISDIR) {
        trace = read_folder(path, options, error);
    } else if (!stream || ferror(stream)) {
        dperf_fail(error, "cannot read %s: %s", path, strerror(errno));
    } else if (!is_dperf(&head)) {
        trace = read_other(path, &head, stream, options, error);
    } else {
        trace = dperf_trace_read(path, &head, stream, error);
    }
    if (trace && trace->is_imported) {
        trace->file_size = stat(path, &status) == 0 && status.st_size > 0 ? (uint64_t)status.st_size : head.count;
    }
    free(head.items);
    if (stream) {
        fclose(stream);
    }
    return trace;
}

bool dperf_is_paje_file(const char *path)
{
    dperf_error error;
    return is_regular(path) && recognise(&(dperf_source){.path = path, .name = path}, &error) == dperf_read_paje;
}

bool dperf_paje_to_paraver(const char *path, const dperf_export_options *options, dperf_strings *notes,
                           dperf_error *error)
{
    return dperf_convert_paje(&(dperf_source){.path = path, .name = path}, options, notes, error);
}
