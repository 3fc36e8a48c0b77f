#include "predictor/platform/config.h"

#include <stdio.h>
#include <string.h>

/* SMPI's own defaults are linear, and take seconds to simulate on a few hundred ranks. */
const dperf_collective_choice dperf_collective_choices[] = {
    {"allgather", "bruck"}, {"allgatherv", "ompi_bruck"}, {"allreduce", "rdb"},         {"alltoall", "ring"},
    {"alltoallv", "ring"},  {"barrier", "ompi_bruck"},    {"bcast", "binomial_tree"},   {"gather", "ompi_binomial"},
    {"reduce", "binomial"}, {"reduce_scatter", "mpich"},  {"scatter", "ompi_binomial"}, {0}};

typedef struct {
    const char *key;
    const char *value;
} option;

/* Older and newer names, once underscores have become hyphens. */
static const option renamed[] = {
    {"smpi/running-power", "smpi/host-speed"},
    {"smpi/async-small-thres", "smpi/async-small-thresh"},
    {"smpi/send-is-detached-thres", "smpi/send-is-detached-thresh"},
    {"smpi/reduce-scatter", "smpi/reduce_scatter"},
    {"workstation/model", "host/model"},
    {"TCP-gamma", "network/TCP-gamma"},
    {"precision/timing", "surf/precision"},
    {"precision/work-amount", "maxmin/precision"},
};

/* The starts of keys that are retired, or that concern running a program under smpirun. */
static const char *const ignored[] = {"network/sender-gap",
                                      "network/coordinates",
                                      "smpi/privatiz",
                                      "smpi/simulate-computation",
                                      "smpi/use-shared-malloc",
                                      "smpi/shared-malloc",
                                      "smpi/cpu-threshold",
                                      "smpi/display-",
                                      "smpi/wtime",
                                      "smpi/init",
                                      "smpi/pedantic",
                                      "smpi/errors-are-fatal",
                                      "contexts/nthreads",
                                      "tracing"};

static const option defaults[] = {{"network/crosstraffic", "0"},
                                  {"network/TCP-gamma", "0"},
                                  {"surf/precision", "1e-10"},
                                  {"smpi/simulate-computation", "no"},
                                  {"smpi/wtime", "0"},
                                  {"smpi/pedantic", "no"},
                                  {"smpi/errors-are-fatal", "yes"},
                                  {"contexts/stack-size", "1024"} /* KiB: too small to be given a huge page */};

/* SimGrid 3.32 reads the first of each pair in the SMPI and IB models, and the second in the others. */
static const option factor_keys[] = {{"smpi/lat-factor", "network/latency-factor"},
                                     {"smpi/bw-factor", "network/bandwidth-factor"}};

static dperf_config_entry *find(const dperf_config *config, const char *key)
{
    DPERF_EACH (entry, *config) {
        if (strcmp(entry->key, key) == 0) {
            return entry;
        }
    }
    return NULL;
}

const char *dperf_config_get(const dperf_config *config, const char *key)
{
    const dperf_config_entry *const entry = find(config, key);
    return entry ? entry->value : NULL;
}

static void set_default(dperf_config *config, const char *key, const char *value)
{
    if (!find(config, key)) {
        DPERF_PUSH(*config, (dperf_config_entry){dperf_copy_string(key), dperf_copy_string(value), 0});
    }
}

/* NULL for a key to ignore. */
static const char *current_key(const char *key, const char *value)
{
    for (size_t i = 0; i < DPERF_COUNT(ignored); i++) {
        if (strncmp(key, ignored[i], strlen(ignored[i])) == 0) {
            return NULL;
        }
    }
    for (size_t i = 0; i < DPERF_COUNT(renamed); i++) {
        if (strcmp(key, renamed[i].key) == 0) {
            return renamed[i].value;
        }
    }
    for (size_t i = 0; i < DPERF_COUNT(factor_keys); i++) {
        if (strcmp(key, factor_keys[i].value) == 0 && strchr(value, ':')) {
            return factor_keys[i].key;
        }
    }
    return key;
}

void dperf_config_set(dperf_config *config, const char *key, const char *value, long line)
{
    char *const hyphenated = dperf_copy_string(key);
    for (char *at = hyphenated; (at = strchr(at, '_'));) {
        *at = '-';
    }
    const char *const current = current_key(hyphenated, value);
    if (current) {
        set_default(config, current, "");
        dperf_config_entry *const entry = find(config, current);
        free(entry->value);
        entry->value = dperf_copy_string(value);
        entry->line = line;
    }
    free(hyphenated);
}

void dperf_config_free(dperf_config *config)
{
    DPERF_EACH (entry, *config) {
        free(entry->key);
        free(entry->value);
    }
    free(config->items);
    *config = (dperf_config){0};
}

bool dperf_config_tunes_network(const dperf_config *config)
{
    bool tunes =
        find(config, "network/model") || find(config, "smpi/os") || find(config, "smpi/or") || find(config, "smpi/ois");
    for (size_t i = 0; i < DPERF_COUNT(factor_keys); i++) {
        tunes = tunes || find(config, factor_keys[i].key) || find(config, factor_keys[i].value);
    }
    return tunes;
}

uint32_t dperf_config_picks_collectives(const dperf_config *config)
{
    uint32_t picks = 0;
    for (uint32_t i = 0; dperf_collective_choices[i].name; i++) {
        char *const key = dperf_format("smpi/%s", dperf_collective_choices[i].name);
        picks |= find(config, key) || find(config, "smpi/coll-selector") ? 1U << i : 0;
        free(key);
    }
    return picks;
}

static bool model_reads_tables(const char *model)
{
    return strcmp(model, "SMPI") == 0 || strcmp(model, "IB") == 0;
}

const char *dperf_config_size_option(const dperf_config *config, dperf_size_option which)
{
    /* SimGrid's own factors, in its model LV08 and in those that read tables. Its C interface does not tell them. */
    static const option built_in[] = {
        {"13.01", "65472:11.6436;15424:3.48845;9376:2.59299;5776:2.18796;3484:1.88101;1426:1.61075;732:1.9503;"
                  "257:1.95341;0:2.01467"},
        {"0.97", "65472:0.940694;15424:0.697866;9376:0.58729;5776:1.08739;3484:0.77493;1426:0.608902;732:0.341987;"
                 "257:0.338112;0:0.812084"}};
    if (which >= DPERF_SEND_OVERHEADS) {
        const char *const stated = dperf_config_get(config, which == DPERF_SEND_OVERHEADS ? "smpi/os" : "smpi/or");
        return stated ? stated : "";
    }
    const char *const model = dperf_config_get(config, "network/model");
    const bool reads_tables = model_reads_tables(model);
    const char *const stated =
        dperf_config_get(config, reads_tables ? factor_keys[which].key : factor_keys[which].value);
    return stated                       ? stated
           : reads_tables               ? built_in[which].value
           : strcmp(model, "LV08") == 0 ? built_in[which].key
                                        : "";
}

static void complete_network_model(dperf_config *config, dperf_strings *warnings)
{
    const bool named = find(config, "network/model");
    const bool has_table = find(config, factor_keys[0].key) || find(config, factor_keys[1].key);
    if (!named) {
        set_default(config, "network/model", has_table ? "SMPI" : "CM02");
        set_default(config, "network/weight-S", "0");
    }
    const char *const model = dperf_config_get(config, "network/model");
    const bool reads_tables = model_reads_tables(model);
    for (size_t i = 0; i < DPERF_COUNT(factor_keys); i++) {
        const char *const constant = dperf_config_get(config, factor_keys[i].value);
        if (reads_tables && (constant || !named)) {
            char *const table = dperf_format("0:%s", constant ? constant : "1");
            set_default(config, factor_keys[i].key, table);
            free(table);
        } else if (!reads_tables && find(config, factor_keys[i].key)) {
            dperf_strings_addf(warnings, "the network model %s ignores %s; set network/model to SMPI to use it", model,
                               factor_keys[i].key);
        }
    }
}

/* As in real MPI libraries, a small message leaves at once, and its send returns without waiting for the receiver. */
static void complete_eager_limits(dperf_config *config, double eager_bytes)
{
    char usual[32];
    snprintf(usual, sizeof usual, "%.0f", eager_bytes > 0 ? eager_bytes : DPERF_USUAL_EAGER_BYTES);
    const char *const leaves = dperf_config_get(config, "smpi/async-small-thresh");
    const bool is_higher = leaves && strtod(leaves, NULL) > strtod(usual, NULL);
    set_default(config, "smpi/send-is-detached-thresh", is_higher ? leaves : usual);
    set_default(config, "smpi/async-small-thresh", dperf_config_get(config, "smpi/send-is-detached-thresh"));
}

void dperf_config_complete(dperf_config *config, double eager_bytes, dperf_strings *warnings)
{
    complete_network_model(config, warnings);
    complete_eager_limits(config, eager_bytes);
    for (size_t i = 0; i < DPERF_COUNT(defaults); i++) {
        set_default(config, defaults[i].key, defaults[i].value);
    }
    if (find(config, "smpi/coll-selector")) {
        return;
    }
    for (const dperf_collective_choice *choice = dperf_collective_choices; choice->name; choice++) {
        char *const key = dperf_format("smpi/%s", choice->name);
        set_default(config, key, choice->algorithm);
        free(key);
    }
}
