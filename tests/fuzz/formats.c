/* A libFuzzer target for the readers of text formats; scripts/fuzz-formats.sh runs it.
 *
 * $DPERF_FUZZ_FORMAT names the reader. The input is written to files in the current folder: form feeds part a Paraver
 * trace from its .pcf and .row, and an index from the files "a" and "b". What a reader accepts is also drawn, and
 * written as text. */
#include "common/trace/import/import.h"
#include "common/trace/import/paje.h"
#include "common/trace/import/paraver.h"
#include "common/trace/import/text.h"
#include "common/trace/import/ti.h"
#include "instrumenter/safety/summary/hints.h"
#include "predictor/platform/dimemas.h"
#include "predictor/platform/figures.h"
#include "predictor/platform/hostfile.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const dperf_source input = {.path = "input.prv", .name = "input.prv", .is_small = true};

static const char *const paraver_names[] = {"input.prv", "input.pcf", "input.row"};
static const char *const index_names[] = {"index.txt", "a", "b"};

static void write_inputs(const uint8_t *data, size_t size, const char *const *names, size_t parts)
{
    for (size_t i = 0; i < parts; i++) {
        const uint8_t *const feed = i + 1 < parts ? memchr(data, '\f', size) : NULL;
        const size_t length = feed ? (size_t)(feed - data) : size;
        remove(names[i]); /* a file system may wait for the disk when a file is overwritten */
        FILE *const file = fopen(names[i], "wb");
        fwrite(data, 1, length, file);
        fclose(file);
        data += length + (feed != NULL);
        size -= length + (feed != NULL);
    }
}

static void export_to(const dperf_trace *trace, const char *format, const char *path)
{
    dperf_error error;
    dperf_strings notes = {0};
    dperf_find_exporter(format, &error)
        ->write(trace, &(dperf_export_options){.path = path, .replace = true}, &notes, &error);
    dperf_strings_free(&notes);
}

static void use(dperf_trace *trace)
{
    if (trace) {
        export_to(trace, "paje", "/dev/null");
        export_to(trace, "text", "/dev/null");
    }
    dperf_trace_close(trace);
}

static void read_hostfile(dperf_error *error)
{
    dperf_host known[] = {{"a", 1, NULL}, {"node-1.site", 4, NULL}};
    dperf_hostfile lines = {0};
    dperf_read_hostfile(input.path, &(dperf_hosts){known, DPERF_COUNT(known), 0}, &lines, error);
    free(lines.items);
}

static void read_platform(dperf_error *error)
{
    dperf_platform platform;
    dperf_hosts hosts = {0};
    dperf_strings warnings = {0};
    dperf_bytes text = {0};
    if (dperf_platform_load(&platform, input.path, error)) {
        dperf_grow_platform(&platform, 5, 2);
        dperf_change_figures(&platform, DPERF_BANDWIDTH, (dperf_change){-1, 2});
        dperf_config_complete(&platform.config, 65536, &warnings);
        dperf_list_hosts(&platform, &hosts, error);
        dperf_xml_write(platform.document, &text);
        dperf_hosts_free(&hosts);
        dperf_platform_free(&platform);
    }
    dperf_strings_free(&warnings);
    free(text.items);
}

static void read_hints(dperf_error *error)
{
    dperf_hints hints = {0};
    dperf_hints_read(&hints, input.path, error);
    dperf_hints_free(&hints);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const chosen = getenv("DPERF_FUZZ_FORMAT");
    const char *const format = chosen ? chosen : "paraver";
    dperf_error error;
    const bool is_index = strcmp(format, "index") == 0;
    write_inputs(data, size, is_index ? index_names : paraver_names,
                 is_index || strcmp(format, "paraver") == 0 ? 3 : 1);
    if (is_index) {
        use(dperf_trace_open_as(".", &(dperf_read_options){0}, &error));
    } else if (strcmp(format, "platform") == 0) {
        read_platform(&error);
    } else if (strcmp(format, "hints") == 0) {
        read_hints(&error);
    } else if (strcmp(format, "paraver") == 0) {
        use(dperf_read_paraver(&input, &error));
    } else if (strcmp(format, "ti") == 0) {
        use(dperf_read_ti(&input, &error));
    } else if (strcmp(format, "text") == 0) {
        use(dperf_read_dperf_text(&input, &error));
    } else if (strcmp(format, "paje") == 0) {
        use(dperf_read_paje(&input, &error));
    } else if (strcmp(format, "dimemas") == 0) {
        xmlFreeDoc(dperf_dimemas_read(input.path, &error));
    } else {
        read_hostfile(&error);
    }
    return 0;
}
