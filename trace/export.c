#include "trace/export.h"

#include "trace/formats/ti.h"

#include <string.h>

static const dperf_exporter exporters[] = {
    {"ti", dperf_export_ti},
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
