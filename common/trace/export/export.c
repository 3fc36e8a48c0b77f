#include "common/trace/export/export.h"

#include "common/base/files.h"
#include "common/trace/export/otf2_export.h"
#include "common/trace/export/paje_export.h"
#include "common/trace/export/paraver_export.h"
#include "common/trace/export/text.h"
#include "common/trace/export/ti.h"

#include <string.h>

static bool export_dperf(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                         dperf_error *error)
{
    (void)notes;
    dperf_bytes file = {0};
    dperf_output output;
    const bool opened = dperf_trace_pack(trace, true, &file, error) &&
                        dperf_output_open(&output, options->path, options->replace, error);
    if (opened) {
        fwrite(file.items, 1, file.count, output.stream);
    }
    free(file.items);
    return opened && dperf_output_commit(&output, error);
}

#ifndef DPERF_HAVE_OTF2
bool dperf_export_otf2(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error)
{
    (void)trace, (void)options, (void)notes;
    return dperf_fail(error, "this dperf was built without OTF2's library; install that, and build dperf again");
}
#endif

static const dperf_exporter exporters[] = {
    {"paraver", dperf_export_paraver, true}, {"paje", dperf_export_paje, true}, {"csv", dperf_export_csv, true},
    {"otf2", dperf_export_otf2, true},       {"ti", dperf_export_ti, false},    {"text", dperf_export_text, false},
    {"dperf", export_dperf, false},
};

const dperf_exporter *dperf_find_exporter(const char *name, dperf_error *error)
{
    dperf_fail(error, "there is no format '%s'; choose from", name);
    for (const dperf_exporter *exporter = exporters; exporter < exporters + DPERF_COUNT(exporters); exporter++) {
        if (strcmp(name, exporter->name) == 0) {
            return exporter;
        }
        dperf_fail(error, "%s%s %s", error->message, exporter == exporters ? "" : ",", exporter->name);
    }
    return NULL;
}
