#include "cli/comparison/result.h"
#include "cli/output/runs_output.h"
#include "predictor/report/output/json.h"
#include "predictor/report/output/text.h"

#include <math.h>

typedef struct {
    const dperf_comparison *comparison;
    const dperf_entrants *entrants;
    bool is_for_people;
    dperf_document document;
    dperf_table *table;
} builder;

typedef enum {
    COUNT,
    AMOUNT,
    DURATION,
    KILOWATT_HOURS, /* from joules */
    GIGAHERTZ,
    GIGABYTES,
    MEBIBYTES,
    MICROSECONDS,
    PERCENT
} figure_kind;

static char *show(figure_kind kind, double number)
{
    static const struct {
        double size;
        const char *name;
    } units[] = {[AMOUNT] = {1, ""},           [KILOWATT_HOURS] = {3.6e6, " kWh"}, [GIGAHERTZ] = {1e9, " GHz"},
                 [GIGABYTES] = {1e9, " GB/s"}, [MEBIBYTES] = {0x1p20, " MB"},      [MICROSECONDS] = {1e-6, " us"}};
    if (!isfinite(number)) {
        return dperf_copy_string("-");
    }
    if (kind == COUNT || kind == PERCENT) {
        return kind == COUNT   ? dperf_format("%.0f", number)
               : number > 0.99 ? dperf_copy_string(">99%")
                               : dperf_format("%.0f%%", floor(100 * number));
    }
    if (kind == DURATION) {
        return dperf_show_duration(number);
    }
    char *const amount = dperf_show_amount(number / units[kind].size);
    char *const text = dperf_format("%s%s", amount, units[kind].name);
    free(amount);
    return text;
}

/* Takes the text, which stands where a number would. */
static void put_shown(builder *self, const char *key, const char *heading, char *text)
{
    DPERF_PUSH(self->table->cells, {key, heading, DPERF_CELL_NUMBER, NAN, text, false});
}

/* Without a heading, a figure is only for scripts. */
static void put(builder *self, const char *key, const char *heading, figure_kind kind, double number)
{
    if (!self->is_for_people) {
        dperf_cell_number(self->table, key, heading, kind == COUNT ? DPERF_CELL_COUNT : DPERF_CELL_NUMBER, number);
    } else if (heading) {
        put_shown(self, key, heading, show(kind, number));
    }
}

static void put_text(builder *self, const char *key, const char *heading, const char *text)
{
    if (heading || !self->is_for_people) {
        dperf_cell_text(self->table, key, heading, text || !self->is_for_people ? text : "-");
    }
}

static void put_interval(builder *self, const char *low_key, const char *high_key, figure_kind kind, double low,
                         double high)
{
    put(self, low_key, NULL, kind, low);
    put(self, high_key, NULL, kind, high);
    if (self->is_for_people) {
        char *const from = show(kind, low);
        char *const to = show(kind, high);
        put_shown(self, low_key, "90% interval",
                  isfinite(low) ? dperf_format("%s to %s", from, to) : dperf_copy_string("-"));
        free(from);
        free(to);
    }
}

static void put_program(builder *self, const dperf_compared_program *program)
{
    put_text(self, "program", self->comparison->programs.count > 1 ? "Program" : NULL, program->name);
}

static void put_place(builder *self, const dperf_contender *machine, uint32_t nodes)
{
    put_text(self, "platform", "Machine", machine->offer.name);
    put(self, "nodes", "Nodes", COUNT, nodes);
}

static double known(double figure)
{
    return figure > 0 ? figure : NAN;
}

/* A figure that dperf supplied, where the sheet has no such key, is marked. */
static void put_figure(builder *self, const dperf_contender *machine, dperf_sheet_key stated, const char *key,
                       const char *heading, figure_kind kind, double figure)
{
    const bool is_supplied = machine->sheet.path && !machine->sheet.of[stated].text && figure > 0;
    put(self, key, heading, kind, known(figure));
    dperf_cell *const cell = &self->table->cells.items[self->table->cells.count - 1];
    cell->is_estimate = is_supplied;
    if (is_supplied && cell->text) {
        char *const marked = dperf_format("~%s", cell->text);
        free(cell->text);
        cell->text = marked;
    }
}

static void add_machines(builder *self)
{
    self->table = dperf_add_table(&self->document, "machines", "The machines");
    DPERF_EACH (machine, self->comparison->machines) {
        const dperf_offer *const offer = &machine->offer;
        const dperf_sheet_entry *const sheet = machine->sheet.of;
        put_text(self, "platform", NULL, offer->name);
        put_text(self, "file", NULL, machine->platform);
        put(self, "nodes", "Nodes", COUNT, known(offer->nodes));
        put_text(self, "cpu", "Processor", sheet[DPERF_SHEET_CPU].text);
        put_text(self, "design", "Core design", machine->node.design ? machine->node.design->name : NULL);
        put(self, "cores", "Cores of a node", COUNT, dperf_compared_cores(self->comparison, machine));
        put_figure(self, machine, DPERF_SHEET_CLOCK, "clock_hertz", "Clock under load", GIGAHERTZ, machine->node.clock);
        put_figure(self, machine, DPERF_SHEET_L3, "cache_bytes_per_core", "L2 and L3 of a core", MEBIBYTES,
                   dperf_cache_per_core(&machine->node));
        put_text(self, "memory", "Memory", sheet[DPERF_SHEET_MEMORY].text);
        put_figure(self, machine, DPERF_SHEET_MEMORY_BANDWIDTH, "memory_bytes_per_second", "Memory bandwidth",
                   GIGABYTES, dperf_stated_bandwidth(&machine->node, INFINITY));
        put_text(self, "network", "Network", sheet[DPERF_SHEET_NETWORK].text);
        put_figure(self, machine, DPERF_SHEET_BANDWIDTH, "link_bytes_per_second", "Link of a node", GIGABYTES,
                   machine->bandwidth);
        put_figure(self, machine, DPERF_SHEET_LATENCY, "latency_seconds", "Latency", MICROSECONDS, machine->latency);
        put_text(self, "oversubscription", "Oversubscription", sheet[DPERF_SHEET_OVERSUBSCRIPTION].text);
        put_text(self, "mpi", "MPI", sheet[DPERF_SHEET_MPI].text);
        put(self, "watts", "Watts of a node", AMOUNT, known(offer->watts));
        put(self, "price", "Price of a node", AMOUNT, known(offer->price));
        put(self, "total_price", "Price of all nodes", AMOUNT, known(offer->price * offer->nodes));
        put(self, "node_hour_cost", "Cost of a node-hour", AMOUNT,
            3600 * dperf_rate(self->comparison, machine, 1, DPERF_BY_COST));
        dperf_end_row(self->table);
    }
}

/* People read them with a column for each. */
static void turn_machines(builder *self)
{
    const dperf_table wide = *self->table;
    *self->table = (dperf_table){wide.key, wide.title};
    for (size_t column = 0; column < wide.width; column++) {
        put_text(self, "figure", "", wide.cells.items[column].heading);
        for (size_t row = 0; row < self->comparison->machines.count; row++) {
            dperf_cell cell = wide.cells.items[row * wide.width + column];
            cell.heading = self->comparison->machines.items[row].offer.name;
            cell.type = DPERF_CELL_NUMBER;
            DPERF_PUSH(self->table->cells, cell);
        }
        dperf_end_row(self->table);
    }
    free(wide.cells.items);
}

static void put_standing(builder *self, const dperf_compared_program *program, const dperf_contender *machine,
                         uint32_t nodes)
{
    const dperf_standing standing = dperf_standing_of(self->comparison, program, machine, nodes);
    put(self, "predicted_seconds", "Time", DURATION, standing.seconds);
    put_interval(self, "low_seconds", "high_seconds", DURATION, standing.low, standing.high);
    put(self, "node_hours", "Node-hours", AMOUNT, standing.seconds * nodes / 3600);
    put(self, "cost", "Cost", AMOUNT, standing.seconds * dperf_rate(self->comparison, machine, nodes, DPERF_BY_COST));
    put(self, "energy_joules", "Energy", KILOWATT_HOURS,
        standing.seconds * dperf_rate(self->comparison, machine, nodes, DPERF_BY_ENERGY));
    dperf_limit most = 0;
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        most = standing.limited_by[limit] > standing.limited_by[most] ? limit : most;
    }
    put_text(self, "main_limit", "Limit", isnan(standing.seconds) ? NULL : dperf_limit_name(most));
}

static bool is_best(const dperf_comparison *comparison, const dperf_layout *layout)
{
    return layout == dperf_best_layout(comparison, layout->program, layout->machine, layout->nodes);
}

static void put_layout(builder *self, const dperf_layout *layout)
{
    put_program(self, layout->program);
    put_place(self, layout->machine, layout->nodes);
    put(self, "ranks", "Ranks", COUNT, layout->ranks);
    put(self, "threads", "Threads", COUNT, layout->threads);
}

static void add_points(builder *self)
{
    self->table = dperf_add_table(&self->document, "points", "One run");
    DPERF_EACH (layout, self->comparison->layouts) {
        if (is_best(self->comparison, layout)) {
            put_layout(self, layout);
            put_standing(self, layout->program, layout->machine, layout->nodes);
            put_text(self, "origin", NULL,
                     layout->point.failure         ? "failed"
                     : layout->is_from_fewer_ranks ? "fewer ranks"
                                                   : "its own ranks");
            dperf_end_row(self->table);
        }
    }
}

static void add_totals(builder *self)
{
    self->table = dperf_add_table(&self->document, "totals", "The whole workload");
    DPERF_EACH (machine, self->comparison->machines) {
        DPERF_EACH (nodes, self->comparison->nodes) {
            if (dperf_has_nodes(machine, *nodes)) {
                put_place(self, machine, *nodes);
                put_standing(self, NULL, machine, *nodes);
                dperf_end_row(self->table);
            }
        }
    }
}

static void add_layouts(builder *self)
{
    self->table = dperf_add_table(&self->document, "layouts", "The layouts that were tried");
    DPERF_EACH (layout, self->comparison->layouts) {
        put_layout(self, layout);
        put(self, "predicted_seconds", "Time", DURATION, layout->point.failure ? NAN : layout->point.seconds);
        put_text(self, "error", NULL, layout->point.failure);
        dperf_end_row(self->table);
    }
}

static void add_ranking(builder *self)
{
    static const char *const names[DPERF_CRITERIA] = {"time", "cost", "energy", "throughput"};
    self->table = dperf_add_table(&self->document, "ranking", "How sure the ranking is");
    for (dperf_criterion criterion = 0; criterion < DPERF_CRITERIA; criterion++) {
        DPERF_EACH (nodes, self->comparison->nodes) {
            const dperf_leads leads = dperf_rank_machines(self->comparison, *nodes, criterion);
            DPERF_EACH (lead, leads) {
                put_text(self, "by", "By", names[criterion]);
                put(self, "nodes", "Nodes", COUNT, *nodes);
                put_text(self, "leader", "Ahead", lead->leader->offer.name);
                put_text(self, "rival", "Of", lead->rival->offer.name);
                put(self, "ratio", "Factor", AMOUNT, lead->ratio);
                put_interval(self, "low_ratio", "high_ratio", AMOUNT, lead->low, lead->high);
                put(self, "probability", "Sure", PERCENT, lead->probability);
                put_text(self, "call", "Call", lead->is_too_close ? "too close to call" : "clear");
                dperf_end_row(self->table);
            }
            free(leads.items);
        }
    }
}

static void add_deadlines(builder *self)
{
    self->table = dperf_add_table(&self->document, "deadline", "The fewest nodes that meet the deadline");
    DPERF_EACH (program, self->comparison->programs) {
        DPERF_EACH (machine, self->comparison->machines) {
            const dperf_nodes_needed needed = dperf_meet_deadline(self->comparison, program, machine);
            put_program(self, program);
            put_text(self, "platform", "Machine", machine->offer.name);
            put(self, "deadline_seconds", "Deadline", DURATION, self->comparison->deadline);
            if (self->is_for_people && isnan(needed.nodes)) {
                put_shown(self, "nodes", "Of those listed", dperf_copy_string("none"));
            } else {
                put(self, "nodes", "Of those listed", COUNT, needed.nodes);
            }
            put(self, "sure_nodes", "To be 95% sure", COUNT, needed.sure_nodes);
            put(self, "interpolated_nodes", "Interpolated", COUNT, needed.interpolated);
            dperf_end_row(self->table);
        }
    }
}

static void add_programs(builder *self)
{
    self->table = dperf_add_table(&self->document, "programs", "What was run");
    for (size_t i = 0; i < self->comparison->programs.count; i++) {
        const dperf_entrant *const entrant = &self->entrants->of.items[i];
        dperf_bytes command = {0};
        dperf_bytes_add(&command, "", 0);
        for (char *const *word = entrant->goal.request.program; *word; word++) {
            dperf_bytes_printf(&command, "%s%s", command.count ? " " : "", *word);
        }
        const dperf_bindings *const target = &entrant->goal.target;
        for (size_t which = 1; which < target->count; which++) {
            dperf_bytes_printf(&command, "%s %s=%.15g", which == 1 ? ", with" : " and", target->names[which],
                               target->values[which]);
        }
        double runs = 0;
        double seconds = 0;
        double ranks = NAN;
        DPERF_EACH (run, entrant->campaign.runs.made) {
            runs += !(*run)->failure;
            seconds += (*run)->failure ? 0 : (*run)->seconds;
            ranks = (*run)->failure ? ranks : fmax(ranks, (*run)->bindings.values[0]);
        }
        put_program(self, &self->comparison->programs.items[i]);
        put(self, "weight", self->entrants->workload.count ? "Weight" : NULL, AMOUNT,
            self->comparison->programs.items[i].weight);
        put(self, "run_count", "Runs here", COUNT, runs);
        put(self, "most_ranks", "Most ranks", COUNT, ranks);
        put(self, "run_seconds", "They took", DURATION, seconds);
        put_text(self, "command", "Command", command.items);
        dperf_end_row(self->table);
        free(command.items);
    }
}

dperf_document dperf_comparison_document(const dperf_comparison_result *result, bool is_for_people)
{
    builder self = {result->comparison, result->entrants, is_for_people};
    add_machines(&self);
    if (is_for_people) {
        turn_machines(&self);
    }
    if (!is_for_people || result->entrants->workload.count > 0) {
        add_totals(&self);
    }
    add_points(&self);
    add_ranking(&self);
    if (self.comparison->deadline > 0) {
        add_deadlines(&self);
    }
    if (!is_for_people || self.comparison->threads.count > 1) {
        add_layouts(&self);
    }
    add_programs(&self);
    dperf_add_comparison_remarks(result, &self.document);
    return self.document;
}

void dperf_write_comparison_text(FILE *stream, const dperf_comparison_result *result)
{
    dperf_document document = dperf_comparison_document(result, true);
    char *const verdict = dperf_comparison_verdict(result->comparison);
    dperf_print_text(stream, verdict);
    fputs("\n\n", stream);
    dperf_write_text(stream, &document);
    free(verdict);
    dperf_document_free(&document);
}

static json_t *number_or_null(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

/* As `dperf predict` has these two. */
static void complete_row(json_t *row, dperf_standing standing)
{
    json_t *const shares = json_object();
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        json_object_set_new(shares, dperf_limit_name(limit), number_or_null(standing.limited_by[limit]));
    }
    json_object_set_new(row, "interval_seconds",
                        isnan(standing.low) ? json_null() : json_pack("[f,f]", standing.low, standing.high));
    json_object_set_new(row, "limited_by", shares);
    json_object_del(row, "low_seconds");
    json_object_del(row, "high_seconds");
}

static void complete_tables(json_t *tables, const dperf_comparison_result *result)
{
    const dperf_comparison *const comparison = result->comparison;
    size_t row = 0;
    DPERF_EACH (layout, comparison->layouts) {
        if (is_best(comparison, layout)) {
            complete_row(json_array_get(json_object_get(tables, "points"), row++),
                         dperf_standing_of(comparison, layout->program, layout->machine, layout->nodes));
        }
    }
    row = 0;
    DPERF_EACH (machine, comparison->machines) {
        DPERF_EACH (nodes, comparison->nodes) {
            if (dperf_has_nodes(machine, *nodes)) {
                complete_row(json_array_get(json_object_get(tables, "totals"), row++),
                             dperf_standing_of(comparison, NULL, machine, *nodes));
            }
        }
    }
    row = 0;
    DPERF_EACH (entrant, result->entrants->of) {
        json_object_set_new(json_array_get(json_object_get(tables, "programs"), row++), "runs",
                            dperf_runs_json(&entrant->campaign.runs));
    }
}

void dperf_write_comparison_json(FILE *stream, const dperf_comparison_result *result)
{
    const dperf_economics *const economics = &result->comparison->economics;
    dperf_document document = dperf_comparison_document(result, false);
    char *const verdict = dperf_comparison_verdict(result->comparison);
    json_t *const tables = dperf_document_json(&document);
    complete_tables(tables, result);
    json_t *const answer = dperf_json_result();
    json_object_set_new(answer, "verdict", dperf_json_text(verdict));
    json_object_set_new(answer, "economics",
                        json_pack("{s:f,s:f,s:f,s:f}", "lifetime_years", economics->years, "utilisation",
                                  economics->utilisation, "power_price", economics->power_price, "pue",
                                  economics->pue));
    json_object_update_new(answer, tables);
    dperf_json_write(stream, answer);
    free(verdict);
    dperf_document_free(&document);
}

void dperf_write_comparison_csv(FILE *stream, const dperf_comparison_result *result)
{
    dperf_document document = dperf_comparison_document(result, false);
    char *const verdict = dperf_comparison_verdict(result->comparison);
    dperf_write_csv(stream, &document, "points", &(dperf_error){{0}});
    dperf_note("%s", verdict);
    DPERF_EACH (note, document.notes) {
        dperf_note("%s", *note);
    }
    DPERF_EACH (warning, document.warnings) {
        dperf_note("warning: %s", *warning);
    }
    free(verdict);
    dperf_document_free(&document);
}
