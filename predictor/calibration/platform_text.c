#include "predictor/calibration/platform_text.h"

#include "predictor/platform/xml.h"

#include <math.h>

/* Beyond this, the two directions of a link do not hinder each other. */
static const double full_duplex = 1.99;

static void open_property(dperf_bytes *text, const char *name)
{
    dperf_bytes_printf(text, "    <prop id=\"%s\" value=\"", name);
}

static void close_property(dperf_bytes *text)
{
    dperf_bytes_printf(text, "\"/>\n");
}

static void write_property(dperf_bytes *text, const char *name, const char *value)
{
    open_property(text, name);
    dperf_xml_write_escaped(text, value);
    close_property(text);
}

static void write_number(dperf_bytes *text, const char *name, int decimals, double value)
{
    open_property(text, name);
    dperf_bytes_printf(text, "%.*f", decimals, value);
    close_property(text);
}

static void write_overhead(dperf_bytes *text, const char *name, const dperf_pieces *pieces)
{
    open_property(text, name);
    DPERF_EACH (piece, *pieces) {
        dperf_bytes_printf(text, "%s%.0f:%.5g:%.5g", piece == pieces->items ? "" : ";", piece->above, piece->intercept,
                           piece->slope);
    }
    close_property(text);
}

static void write_factors(dperf_bytes *text, const dperf_network_model *model, bool of_latency)
{
    open_property(text, of_latency ? "smpi/lat-factor" : "smpi/bw-factor");
    DPERF_EACH (piece, model->transfer) {
        dperf_bytes_printf(text, "%s%.0f:%.5g", piece == model->transfer.items ? "" : ";", piece->above,
                           of_latency ? piece->intercept / model->far.latency
                                      : 1 / (piece->slope * model->far.bandwidth));
    }
    close_property(text);
}

static void write_config(dperf_bytes *text, const dperf_network_model *model)
{
    dperf_bytes_printf(text, "  <config>\n");
    write_property(text, "network/model", "SMPI");
    write_property(text, "network/crosstraffic", "0");
    write_property(text, "network/TCP-gamma", "0");
    write_property(text, "network/weight-S", "0");
    write_factors(text, model, true);
    write_factors(text, model, false);
    write_overhead(text, "smpi/os", &model->send);
    write_overhead(text, "smpi/ois", &model->isend);
    write_overhead(text, "smpi/or", &model->receive);
    write_number(text, "smpi/send-is-detached-thresh", 0, model->eager_limit);
    write_number(text, "smpi/async-small-thresh", 0, model->eager_limit);
    dperf_bytes_printf(text, "  </config>\n");
}

/* Where ranks of one machine stood for nodes, each has one core, and its part of the memory with all of them busy. */
static void write_memory(dperf_bytes *text, const dperf_measurements *measured)
{
    open_property(text, "dperf/memory-bandwidth");
    if (measured->one_machine.value > 0) {
        dperf_bytes_printf(text, "1:%.4gGBps", dperf_readings_at(&measured->memory, 2) / 2 / 1e9);
    } else {
        DPERF_EACH (step, measured->memory) {
            dperf_bytes_printf(text, "%s%.0f:%.4gGBps", step == measured->memory.items ? "" : " ", step->size,
                               step->value / 1e9);
        }
    }
    close_property(text);
}

/* There, each also has its part of the last cache. */
static void write_node(dperf_bytes *text, const dperf_measurements *measured)
{
    if (!measured->design || measured->clock.value == 0) {
        return;
    }
    const bool is_one_machine = measured->one_machine.value > 0;
    const double sharers = fmax(1, measured->cores_per_l3.value);
    write_property(text, "dperf/design", measured->design->name);
    dperf_bytes_printf(text, "    <prop id=\"dperf/clock\" value=\"%.0fMHz\"/>\n", measured->clock.value / 1e6);
    if (measured->l2.value > 0) {
        dperf_bytes_printf(
            text, "    <prop id=\"dperf/l2\" value=\"%.0fKiB\"/>\n    <prop id=\"dperf/l3\" value=\"%.0fKiB\"/>\n",
            measured->l2.value / 1024, measured->l3.value / 1024 / (is_one_machine ? fmin(2, sharers) : 1));
        write_number(text, "dperf/cores-per-l3", 0, is_one_machine ? 1 : sharers);
    }
    write_number(text, "dperf/numa-domains", 0, is_one_machine ? 1 : fmax(1, measured->memory_nodes.value));
}

static void write_list(dperf_bytes *text, const char *name, const dperf_strings *items, const char *between)
{
    open_property(text, name);
    DPERF_EACH (item, *items) {
        dperf_bytes_printf(text, "%s", item == items->items ? "" : between);
        dperf_xml_write_escaped(text, *item);
    }
    close_property(text);
}

/* On one machine, a link that both directions share is also shared by all ranks. */
static bool is_one_medium(const dperf_measurements *measured, const dperf_network_model *model,
                          const dperf_topology *topology)
{
    return measured->one_machine.value > 0 && dperf_directions_share(model) && topology->nodes == 0;
}

static void write_properties(dperf_bytes *text, const dperf_measurements *measured, const dperf_network_model *model,
                             const dperf_topology *topology)
{
    write_property(text, "dperf/format", "1");
    write_property(text, "dperf/description", "Measured by dperf calibrate");
    if (measured->cpu_model) {
        write_property(text, "dperf/cpu-model", measured->cpu_model);
    }
    if (topology->nodes == 0) {
        write_property(text, "dperf/grow", "yes");
    }
    write_node(text, measured);
    write_memory(text, measured);
    write_number(text, "dperf/network-error", 3, model->error);
    write_number(text, "dperf/compute-spread", 3, model->compute_spread);
    if (model->burst > 0) {
        write_number(text, "dperf/burst", 0, model->burst);
        write_property(text, "dperf/burst-shared", dperf_directions_share(model) ? "yes" : "no");
    }
    const dperf_link_readings *const link = measured->far.one_way.count > 0 ? &measured->far : &measured->near;
    write_property(text, "dperf/progress", link->progress.value > 0 ? "yes" : "no");
    dperf_transport_write(&model->transport, text);
    if (model->warnings.count > 0) {
        write_list(text, "dperf/warning", &model->warnings, "; also, ");
    }
    write_list(text, DPERF_MEASUREMENTS_PROPERTY, &measured->records, ";\n      ");
}

static void write_cluster(dperf_bytes *text, const dperf_measurements *measured, const dperf_network_model *model,
                          const dperf_topology *topology)
{
    static const char indent[] = "\n             ";
    const double megabytes = model->far.bandwidth / 1e6;
    /* In the other topologies SimGrid would put a limiter on each switch too, so they get the nearer extreme. */
    const bool is_flat = !topology->simgrid_name;
    const bool is_shared = is_flat ? dperf_directions_share(model) : model->duplex < 1.5;
    dperf_bytes_printf(
        text, "    <cluster id=\"nodes\" prefix=\"node-\" suffix=\"\" radical=\"0-%u\" speed=\"%.4gGf\" core=\"%.0f\"",
        topology->nodes ? topology->nodes - 1 : 1, measured->speed.value / 1e9,
        measured->one_machine.value > 0 ? 1 : measured->cores.value);
    dperf_bytes_printf(text, "%sbw=\"%.6gMBps\" lat=\"%.5gus\" sharing_policy=\"%s\"", indent, megabytes,
                       model->far.latency / topology->neighbour_links * 1e6, is_shared ? "SHARED" : "SPLITDUPLEX");
    if (!is_flat) {
        dperf_bytes_printf(text, "%stopology=\"%s\" topo_parameters=\"%s\"", indent, topology->simgrid_name,
                           topology->parameters);
    } else if (is_one_medium(measured, model, topology)) {
        dperf_bytes_printf(text, " bb_bw=\"%.6gMBps\" bb_lat=\"0us\"", megabytes);
    } else if (!is_shared && model->duplex < full_duplex) {
        dperf_bytes_printf(text, " limiter_link=\"%.6gMBps\"", model->duplex * megabytes);
    }
    dperf_bytes_printf(text, "%sloopback_bw=\"%.6gMBps\" loopback_lat=\"%.5gus\"/>\n", indent,
                       model->near.bandwidth / 1e6, model->near.latency * 1e6);
}

void dperf_write_calibrated_platform(const dperf_measurements *measured, const dperf_network_model *model,
                                     const dperf_topology *topology, dperf_bytes *text)
{
    dperf_bytes_printf(text, "<?xml version=\"1.0\"?>\n"
                             "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                             "<platform version=\"4.1\">\n");
    write_config(text, model);
    dperf_bytes_printf(text, "  <zone id=\"calibrated\" routing=\"Full\">\n");
    write_properties(text, measured, model, topology);
    write_cluster(text, measured, model, topology);
    dperf_bytes_printf(text, "  </zone>\n</platform>\n");
}
