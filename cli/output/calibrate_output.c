#include "cli/output/calibrate_output.h"

#include "cli/command.h"

static void print_node(const dperf_measurements *measured)
{
    printf("Node:           ");
    dperf_print_text(stdout, measured->cpu_model ? measured->cpu_model : "unknown processor");
    printf("\n  cores         %.0f of %.3g Gflop/s; packages: %.0f; NUMA nodes: %.0f\n  memory       ",
           measured->cores.value, measured->speed.value / 1e9, measured->packages.value, measured->memory_nodes.value);
    DPERF_EACH (step, measured->memory) {
        printf(step == measured->memory.items ? " %.3g GB/s with %.0f core busy" : ", %.3g with %.0f",
               step->value / 1e9, step->size);
    }
    putchar('\n');
}

static void print_path(const char *label, const dperf_link_readings *link, const dperf_path_model *path)
{
    const dperf_fit_quality *const quality = &path->quality;
    printf("%-16s%.4g us latency, %.5g MB/s (%.4g Gbit/s)\n", label, link->one_way.items[0].value * 1e6,
           path->bandwidth / 1e6, path->bandwidth * 8 / 1e9);
    printf("  fit           %.1f%% off as a rule over %zu sizes, and at worst %.1f%%, at %.0f bytes\n",
           100 * quality->typical, link->one_way.count, 100 * quality->worst, quality->worst_size);
    printf("  noise         %.1f%% between trials\n", 100 * quality->noise);
}

static void print_protocol(const dperf_network_model *model)
{
    printf("  eager limit   %.0f bytes\n", model->eager_limit);
    printf("  overheads     %.3g us to send, %.3g us to receive\n", dperf_pieces_at(&model->send, 0) * 1e6,
           dperf_pieces_at(&model->receive, 0) * 1e6);
    if (dperf_directions_share(model)) {
        printf("  directions    both share the link\n");
    } else {
        printf("  directions    both at once carry %.2f times what one does\n", model->duplex);
    }
    const dperf_transport *const transport = &model->transport;
    if (transport->head_bytes > 0 || transport->buffer_bytes > 0 || transport->clearance_queues) {
        printf("  rendezvous    %.0f bytes leave early, %.0f are buffered; its handshake %s\n", transport->head_bytes,
               transport->buffer_bytes, transport->clearance_queues ? "waits behind data" : "was not seen to wait");
    }
    const dperf_slips *const slips = transport->slips;
    if (slips[0].bytes > 0) {
        printf("  exchanges     %.0f%% fall out of step at %.0f bytes, and %.0f%% at %.0f\n", 100 * slips[0].chance,
               slips[0].bytes, 100 * slips[1].chance, slips[1].bytes);
    }
    if (model->burst > 0) {
        printf("  burst         %.0f bytes pass at once after a pause\n", model->burst);
    }
}

void dperf_print_calibration(const dperf_measurements *measured, const dperf_network_model *model,
                             const dperf_topology *topology)
{
    print_node(measured);
    const bool has_far = measured->far.one_way.count > 0;
    if (measured->near.one_way.count > 0) {
        print_path("Inside a node:", &measured->near, &model->near);
    }
    if (has_far) {
        print_path("Between nodes:", &measured->far, &model->far);
    }
    print_protocol(model);
    if (topology->nodes > 0) {
        printf("Platform:       %u nodes, %s %s\n", topology->nodes, topology->name, topology->parameters);
    } else {
        printf("Platform:       as many nodes as a run needs, on one switch\n");
    }
    if (measured->one_machine.value > 0) {
        printf("Note: the ranks were on one machine and talked through a network, so each became a node of one core\n");
    }
    DPERF_EACH (warning, model->warnings) {
        printf("Warning: %s\n", *warning);
    }
}

static json_t *path_json(const dperf_link_readings *link, const dperf_path_model *path)
{
    if (link->one_way.count == 0) {
        return json_null();
    }
    return json_pack("{s:f,s:f,s:f,s:f,s:f}", "latency_seconds", link->one_way.items[0].value,
                     "bandwidth_bytes_per_second", path->bandwidth, "fit_error", path->quality.typical,
                     "worst_fit_error", path->quality.worst, "noise", path->quality.noise);
}

static json_t *memory_json(const dperf_readings *memory)
{
    json_t *const steps = json_array();
    DPERF_EACH (step, *memory) {
        json_array_append_new(
            steps, json_pack("{s:I,s:f}", "busy_cores", (json_int_t)step->size, "bytes_per_second", step->value));
    }
    return steps;
}

json_t *dperf_calibration_json(const dperf_measurements *measured, const dperf_network_model *model,
                               const dperf_topology *topology)
{
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"cpu_model", dperf_json_text(measured->cpu_model)},
        {"cores", json_integer((json_int_t)measured->cores.value)},
        {"core_flops", json_real(measured->speed.value)},
        {"memory", memory_json(&measured->memory)},
        {"between_nodes", path_json(&measured->far, &model->far)},
        {"inside_node", path_json(&measured->near, &model->near)},
        {"eager_limit_bytes", json_integer((json_int_t)model->eager_limit)},
        {"send_overhead_seconds", json_real(dperf_pieces_at(&model->send, 0))},
        {"receive_overhead_seconds", json_real(dperf_pieces_at(&model->receive, 0))},
        {"duplex", json_real(model->duplex)},
        {"burst_bytes", json_integer((json_int_t)model->burst)},
        {"topology", json_string(topology->name)},
        {"nodes", topology->nodes ? json_integer(topology->nodes) : json_null()},
        {"warnings", dperf_json_texts(&model->warnings)},
    };
    json_t *const result = dperf_json_result();
    for (size_t i = 0; i < DPERF_COUNT(fields); i++) {
        json_object_set_new(result, fields[i].key, fields[i].value);
    }
    return result;
}
