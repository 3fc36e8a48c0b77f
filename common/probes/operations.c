#include "common/probes/operations.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/numbers.h"
#include "common/base/paths.h"
#include "common/probes/system_facts.h"

#include <inttypes.h>
#include <string.h>

#define RECORD "operation "

enum {
    LARGEST_FILE = 1 << 16
};

static const double local_seconds = 1;

const char *const dperf_operation_names[DPERF_FIGURE_COUNT] = {
#define OPERATION(constant, name) name,
#include "common/probes/operations.def"
#undef OPERATION
    "l1-bytes", "l2-bytes", "l3-bytes", "l3-cores", "vector-bytes", "core-flops"};

/* Records hold seconds, like all of a calibration. */
static double unit_of(size_t figure)
{
    return figure < DPERF_OPERATION_COUNT ? 1e-9 : 1;
}

void dperf_costs_write(const dperf_costs *costs, const char *prefix, dperf_bytes *text)
{
    for (size_t i = 0; i < DPERF_FIGURE_COUNT; i++) {
        dperf_bytes_printf(text, "%s" RECORD "%s 0 %.9g 0\n", prefix, dperf_operation_names[i],
                           costs->of[i] * unit_of(i));
    }
}

uint32_t dperf_costs_read(const char *text, dperf_costs *costs)
{
    *costs = (dperf_costs){0};
    uint32_t found = 0;
    for (const char *at = text; (at = strstr(at, RECORD));) {
        at += strlen(RECORD);
        const size_t length = strcspn(at, " ");
        for (size_t i = 0; i < DPERF_FIGURE_COUNT; i++) {
            if (strlen(dperf_operation_names[i]) == length && strncmp(at, dperf_operation_names[i], length) == 0) {
                char *after_size = NULL;
                dperf_strtod(at + length, &after_size);
                const double value = dperf_strtod(after_size, NULL) / unit_of(i);
                const bool is_valid = value > 1e-6 && value < 1e15;
                found += is_valid && costs->of[i] == 0;
                costs->of[i] = is_valid ? value : costs->of[i];
            }
        }
    }
    return found;
}

/* NULL for a user without a home. */
static char *cache_path(void)
{
    char *const folder = dperf_cache_folder();
    if (!folder) {
        return NULL;
    }
    /* A home may be shared by machines of several kinds. */
    char *const model = dperf_cpu_model();
    const uint64_t kind =
        dperf_hash_mix(dperf_hash_string(model ? model : ""), (uint64_t)(dperf_cache_bytes(2) + dperf_cache_bytes(3)));
    char *const path = dperf_format("%s/operations-1-%016" PRIx64, folder, kind);
    free(model);
    free(folder);
    return path;
}

void dperf_local_costs(dperf_costs *costs)
{
    char *const path = cache_path();
    dperf_bytes text = {0};
    dperf_error ignored; /* without the file, they are measured each time */
    if (!path || !dperf_read_file(path, LARGEST_FILE, &text, &ignored) || !text.items ||
        dperf_costs_read(text.items, costs) != DPERF_FIGURE_COUNT) {
        dperf_measure_operations(local_seconds, costs);
        text.count = 0;
        dperf_costs_write(costs, "", &text);
        dperf_costs_read(text.items, costs); /* for the digits that later calls will get */
        if (path) {
            dperf_write_file(path, text.items, text.count, &ignored);
        }
    }
    free(text.items);
    free(path);
}
