#include "cli/output/estimate_output.h"

#include "cli/command.h"
#include "common/base/paths.h"

#include <math.h>
#include <string.h>

enum {
    DEEPEST_INDENT = 8
};

/* Of the first rank's compute, below which the text leaves a loop out. */
static const double least_shown_share = 0.001;

bool dperf_estimate_is_complete(const dperf_source_estimate *estimate)
{
    bool is_complete = true;
    DPERF_EACH (unresolved, estimate->unresolved) {
        is_complete = is_complete && unresolved->is_minor;
    }
    return is_complete;
}

static void print_place(const dperf_counted *counted, int indent)
{
    printf("%*s", indent, "");
    dperf_print_text(stdout, dperf_base_name(counted->file));
    printf(counted->rank ? ":%u, on rank %u:" : ":%u:", counted->line, counted->rank);
}

static void print_formula(int indent, const char *name, bool is_exact, const char *formula)
{
    printf("%*s  %s %s ", indent, "", name, is_exact ? "=" : "~");
    dperf_print_text(stdout, formula);
    putchar('\n');
}

static void print_loops(const dperf_source_estimate *estimate)
{
    size_t hidden = 0;
    bool has_heading = false;
    DPERF_EACH (loop, estimate->counted) {
        const bool is_small =
            !estimate->has_typical_formulas && loop->tally.ns < least_shown_share * estimate->total.ns;
        hidden += !loop->call && is_small;
        if (loop->call || is_small) {
            continue;
        }
        printf("%s", has_heading ? "" : "\nLoops, each with all that is inside it, on one rank:\n");
        has_heading = true;
        const int indent = 2 + 2 * (int)(loop->depth < DEEPEST_INDENT ? loop->depth : DEEPEST_INDENT);
        print_place(loop, indent);
        printf(" %.3g s; %.3g flops, %.3g loads, %.3g stores, %.3g bytes of main memory", loop->tally.ns * 1e-9,
               loop->tally.flops, loop->tally.loads, loop->tally.stores, loop->tally.bytes);
        if (loop->own_ns > loop->tally.ns / 2 && loop->lanes > 1) {
            printf("; %u lanes", loop->lanes);
        }
        putchar('\n');
        print_formula(indent, "iterations", loop->is_exact, loop->count);
        print_formula(indent, "seconds   ", false, loop->seconds);
    }
    if (hidden) {
        printf("  %zu more with under %g%% of the time each, which --json lists\n", hidden, 100 * least_shown_share);
    }
}

static void print_messages(const dperf_source_estimate *estimate)
{
    bool has_heading = false;
    DPERF_EACH (call, estimate->counted) {
        if (call->call && strcmp(call->bytes, "0") != 0) {
            printf("%s", has_heading ? "" : "\nCalls that send, on one rank:\n");
            has_heading = true;
            print_place(call, 2);
            printf(" %s; %.0f call%s, %.4g bytes\n", call->call, call->tally.iterations,
                   call->tally.iterations == 1 ? "" : "s", call->tally.bytes);
            print_formula(2, "calls", call->is_exact, call->count);
            print_formula(2, "bytes", call->is_exact, call->bytes);
        }
    }
}

void dperf_print_account(const dperf_source_estimate *estimate)
{
    DPERF_EACH (parameter, estimate->parameters) {
        printf("%s", parameter == estimate->parameters.items ? "\nParameters:     " : ", ");
        dperf_print_text(stdout, parameter->name);
        printf(isnan(parameter->value) ? " (not known)" : " = %.15g", parameter->value);
    }
    printf("%s", estimate->parameters.count ? "\n" : "");
    if (estimate->has_typical_formulas) {
        printf("The formulas have the costs that hold when those not known are %d.\n", DPERF_TYPICAL_SIZE);
    }
    print_loops(estimate);
    print_messages(estimate);
}

static json_t *counted_json(const dperf_counted *counted)
{
    const dperf_cost_tally *const tally = &counted->tally;
    json_t *const result = json_pack("{s:o,s:i,s:i,s:i}", "file", dperf_json_text(counted->file), "line",
                                     (int)counted->line, "column", (int)counted->column, "rank", (int)counted->rank);
    json_object_update_new(
        result,
        counted->call
            ? json_pack("{s:s,s:f,s:f,s:o,s:o,s:b}", "call", counted->call, "count", round(tally->iterations), "bytes",
                        round(tally->bytes), "count_formula", dperf_json_text(counted->count), "bytes_formula",
                        dperf_json_text(counted->bytes), "exact", counted->is_exact)
            : json_pack("{s:i,s:f,s:f,s:o,s:f,s:f,s:o,s:b,s:f,s:f,s:f,s:f,s:s,s:i}", "depth", (int)counted->depth,
                        "seconds", tally->ns * 1e-9, "own_seconds", counted->own_ns * 1e-9, "formula",
                        dperf_json_text(counted->seconds), "entries", round(tally->entries), "iterations",
                        round(tally->iterations), "iterations_formula", dperf_json_text(counted->count), "exact",
                        counted->is_exact, "flops", round(tally->flops), "loads", round(tally->loads), "stores",
                        round(tally->stores), "memory_bytes", round(tally->bytes), "core_bound_by", counted->bound,
                        "lanes", (int)counted->lanes));
    return result;
}

void dperf_add_account_json(const dperf_source_estimate *estimate, json_t *result)
{
    json_t *const parameters = json_object();
    DPERF_EACH (parameter, estimate->parameters) {
        json_object_set_new(parameters, parameter->name,
                            isfinite(parameter->value) ? json_real(parameter->value) : json_null());
    }
    json_t *const lists[] = {json_array(), json_array(), json_array()};
    DPERF_EACH (counted, estimate->counted) {
        json_array_append_new(lists[counted->call != NULL], counted_json(counted));
    }
    DPERF_EACH (each, estimate->unresolved) {
        json_array_append_new(lists[2],
                              json_pack("{s:s,s:o,s:i,s:o,s:o}", "kind", each->kind, "file",
                                        dperf_json_text(each->file), "line", (int)each->line, "message",
                                        dperf_json_text(each->message), "option", dperf_json_text(each->option)));
    }
    json_object_update_new(result, json_pack("{s:s,s:b,s:o,s:o,s:o,s:o}", "mode", "static", "complete",
                                             dperf_estimate_is_complete(estimate), "parameters", parameters,
                                             "unresolved", lists[2], "loops", lists[0], "messages", lists[1]));
}
