#include "predictor/studies/contender.h"

#include "common/base/hash.h"
#include "predictor/platform/sheets/benchmarks.h"
#include "predictor/platform/units.h"
#include "predictor/studies/journal.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return dperf_hash_mix(hash, dperf_hash_string(text ? text : ""));
}

static void read_figures(const dperf_platform *platform, dperf_contender *contender)
{
    static const char *const of_node[] = {"dperf/design", "dperf/cpu-model", "dperf/cores",           "dperf/clock",
                                          "dperf/l2",     "dperf/l3",        "dperf/memory-bandwidth"};
    contender->node_key = contender->offer.cores;
    for (size_t i = 0; i < DPERF_COUNT(of_node); i++) {
        contender->node_key = hash_text(contender->node_key, dperf_platform_property(platform, of_node[i]));
    }
    size_t clusters = 0;
    const xmlNode *cluster = NULL;
    for (xmlNode *element = xmlDocGetRootElement(platform->document); element; element = dperf_xml_next(element)) {
        clusters += dperf_xml_is(element, "cluster");
        cluster = dperf_xml_is(element, "cluster") ? element : cluster;
    }
    const char *const bandwidth = clusters == 1 ? dperf_xml_get(cluster, "bw") : NULL;
    const char *const latency = clusters == 1 ? dperf_xml_get(cluster, "lat") : NULL;
    contender->network_key = contender->key;
    if (bandwidth && latency && dperf_parse_quantity(DPERF_BANDWIDTH, bandwidth, &contender->bandwidth) &&
        dperf_parse_quantity(DPERF_LATENCY, latency, &contender->latency)) {
        contender->latency *= 2;
        contender->network_key =
            hash_text(hash_text(dperf_hash_string(bandwidth), latency), dperf_platform_property(platform, "dperf/mpi"));
    }
}

bool dperf_read_contender(const char *platform, dperf_contender *contender, dperf_error *error)
{
    *contender = (dperf_contender){.platform = platform};
    dperf_platform loaded;
    if (!dperf_platform_load(&loaded, platform, error)) {
        return false;
    }
    char *const absolute = realpath(loaded.path, NULL);
    contender->path = absolute ? absolute : dperf_copy_string(loaded.path);
    dperf_bytes text = {0};
    const bool valid = dperf_read_offer(platform, &contender->offer, error) &&
                       dperf_read_node(&loaded, &contender->node, error) &&
                       (!loaded.is_sheet || (dperf_sheet_parse(contender->path, &contender->sheet, error) &&
                                             dperf_fill_from_benchmarks(&contender->sheet, error))) &&
                       dperf_describe_platform(platform, &text, error);
    if (valid) {
        contender->key = dperf_journal_key(&text);
        read_figures(&loaded, contender);
    }
    free(text.items);
    dperf_platform_free(&loaded);
    return valid;
}

void dperf_contender_free(dperf_contender *contender)
{
    free(contender->path);
    free(contender->offer.name);
    dperf_sheet_free(&contender->sheet);
    dperf_node_free(&contender->node);
}
