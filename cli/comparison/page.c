#include "cli/comparison/result.h"
#include "cli/output/plot.h"
#include "predictor/report/output/text.h"

#include <math.h>
#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 62em; margin: 2em "
    "auto; padding: 0 1em }\n"
    "h1, p, li { overflow-wrap: anywhere }\n"
    "h1 { font-size: 1.6em } h2 { font-size: 1.15em; margin: 1.6em 0 .4em; break-after: avoid }\n"
    "#verdict { font-size: 1.2em; padding: .7em 1em; border-left: 5px solid #0072b2; background: #eef5fa }\n"
    "section { overflow-x: auto } section, svg, tr, li { break-inside: avoid }\n"
    "svg { max-width: 100%; height: auto }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2em .6em; text-align: left; border-bottom: 1px solid #ddd } th { border-color: #444 }\n"
    ".number { text-align: right } td.number { white-space: nowrap } .hint { color: #555; font-size: .9em; margin: "
    ".4em 0 }\n"
    "#limits table, #limits td:last-child { width: 100% } #limits td { white-space: nowrap }\n"
    ".bar { display: flex; min-width: 16em; print-color-adjust: exact; -webkit-print-color-adjust: exact }\n"
    ".bar span { overflow: hidden; text-align: center; font-size: .85em; box-shadow: inset -1px 0 white }\n"
    ".core { background: #9ecae9 } .cache { background: #a6dcc8 } .memory { background: #f3cf80 }\n"
    ".network { background: #f0aa80 } .waiting { background: #d5d5d5 } .io { background: #e5bcd3 }\n"
    "@page { margin: 16mm }\n"
    "@media print { body { font-size: 9.5pt; margin: 0; padding: 0; max-width: none } section { overflow: visible } }\n"
    "</style>\n";

static void write_element(FILE *stream, const char *tag, const char *attributes, const char *text)
{
    fprintf(stream, "<%s%s>", tag, attributes);
    dperf_write_markup_text(stream, text);
    fprintf(stream, "</%s>", tag);
}

static void open_section(FILE *stream, const char *id, const char *title)
{
    fprintf(stream, "\n<section id=\"%s\">", id);
    write_element(stream, "h2", "", title);
}

static void close_section(FILE *stream, const char *hint)
{
    if (hint) {
        write_element(stream, "p", " class=\"hint\"", hint);
    }
    fputs("</section>\n", stream);
}

static const char *hint_for(const char *key)
{
    static const char *const hints[][2] = {
        {"machines",
         "~ marks a figure that the sheet does not state, and that comes from dperf's catalogue or its defaults."},
        {"ranking", "The factor is by how much the machine ahead is better. A lead can be clear although the intervals "
                    "of two times overlap, since they err in part together."}};
    for (size_t i = 0; i < DPERF_COUNT(hints); i++) {
        if (strcmp(key, hints[i][0]) == 0) {
            return hints[i][1];
        }
    }
    return NULL;
}

static const char *alignment_of(const dperf_cell *cell)
{
    return cell->type == DPERF_CELL_TEXT ? "" : " class=\"number\"";
}

static void write_table(FILE *stream, const dperf_table *table)
{
    if (table->cells.count == 0) {
        return;
    }
    open_section(stream, table->key, table->title);
    fputs("<table><thead><tr>", stream);
    for (const dperf_cell *cell = table->cells.items; cell != table->cells.items + table->width; cell++) {
        write_element(stream, "th", alignment_of(cell), cell->heading);
    }
    fputs("</tr></thead><tbody>\n", stream);
    for (size_t i = 0; i < table->cells.count; i++) {
        fputs(i % table->width == 0 ? "<tr>" : "", stream);
        write_element(stream, "td", alignment_of(&table->cells.items[i]), table->cells.items[i].text);
        fputs((i + 1) % table->width == 0 ? "</tr>\n" : "", stream);
    }
    fputs("</tbody></table>", stream);
    close_section(stream, hint_for(table->key));
}

typedef struct {
    dperf_criterion criterion;
    const char *title;
    double unit;
} quantity;

static bool is_known(const dperf_comparison *comparison, dperf_criterion criterion)
{
    bool is = false;
    DPERF_EACH (machine, comparison->machines) {
        is |= !isnan(dperf_rate(comparison, machine, 1, criterion));
    }
    return is;
}

static void add_panel(dperf_plot *plot, const dperf_comparison *comparison, const dperf_compared_program *program,
                      quantity shown)
{
    if (!is_known(comparison, shown.criterion)) {
        return;
    }
    DPERF_PUSH(plot->panels, {shown.title, NULL, shown.criterion == DPERF_BY_TIME});
    DPERF_EACH (machine, comparison->machines) {
        const int series = (int)(machine - comparison->machines.items);
        dperf_plot_line *const line = dperf_plot_add_line(plot, series);
        DPERF_EACH (nodes, comparison->nodes) {
            const dperf_standing standing = dperf_standing_of(comparison, program, machine, *nodes);
            const double rate = dperf_rate(comparison, machine, *nodes, shown.criterion) / shown.unit;
            /* Side by side, so that one interval does not hide another. */
            const double span = plot->ticks.items[plot->ticks.count - 1].x - plot->ticks.items[0].x;
            const double shift = span * 0.03 * ((series + 0.5) / (double)comparison->machines.count - 0.5);
            DPERF_PUSH(line->marks,
                       {log(*nodes) + shift, standing.seconds * rate, standing.low * rate, standing.high * rate,
                        .title = dperf_format("%s on %u: %.4g", machine->offer.name, *nodes, standing.seconds * rate)});
        }
    }
}

static dperf_plot start_plot(const dperf_comparison *comparison)
{
    dperf_plot plot = {.x_title = "nodes"};
    DPERF_EACH (nodes, comparison->nodes) {
        DPERF_PUSH(plot.ticks, {log(*nodes), dperf_format("%u", *nodes)});
    }
    DPERF_EACH (machine, comparison->machines) {
        DPERF_PUSH(plot.legend, {(int)plot.legend.count, dperf_copy_string(machine->offer.name)});
    }
    return plot;
}

static void write_time_plot(FILE *stream, const dperf_comparison *comparison, const dperf_compared_program *program)
{
    static const quantity units[] = {
        {DPERF_BY_TIME, "seconds", 1}, {DPERF_BY_TIME, "minutes", 60}, {DPERF_BY_TIME, "hours", 3600}};
    const double typical =
        dperf_standing_of(comparison, program, comparison->machines.items, comparison->nodes.items[0]).seconds;
    quantity shown = units[(typical > 1200) + (typical > 72000)];
    char *const title = dperf_format("%s, in %s", program ? program->name : "The whole workload", shown.title);
    shown.title = title;
    dperf_plot plot = start_plot(comparison);
    add_panel(&plot, comparison, program, shown);
    if (program && comparison->deadline > 0) {
        dperf_plot_line *const line = dperf_plot_add_line(&plot, DPERF_PLOT_GUIDE);
        DPERF_EACH (tick, plot.ticks) {
            DPERF_PUSH(line->marks, {tick->x, comparison->deadline / shown.unit});
        }
        DPERF_PUSH(plot.legend, {DPERF_PLOT_GUIDE, dperf_copy_string("deadline")});
    }
    dperf_plot_write(stream, &plot);
    free(title);
}

static void write_plots(FILE *stream, const dperf_comparison_result *result)
{
    const dperf_comparison *const comparison = result->comparison;
    const bool is_workload = result->entrants->workload.count > 0;
    open_section(stream, "scaling", "Time, with 90% intervals");
    if (is_workload) {
        write_time_plot(stream, comparison, NULL);
    }
    DPERF_EACH (program, comparison->programs) {
        write_time_plot(stream, comparison, program);
    }
    close_section(stream, NULL);
    if (!is_known(comparison, DPERF_BY_COST) && !is_known(comparison, DPERF_BY_ENERGY)) {
        return;
    }
    open_section(stream, "cost", is_workload ? "Cost and energy of the whole workload" : "Cost and energy of one run");
    dperf_plot plot = start_plot(comparison);
    add_panel(&plot, comparison, NULL, (quantity){DPERF_BY_COST, "Cost", 1});
    add_panel(&plot, comparison, NULL, (quantity){DPERF_BY_ENERGY, "Energy, in kWh", 3.6e6});
    dperf_plot_write(stream, &plot);
    close_section(stream, NULL);
}

static void write_bar(FILE *stream, const dperf_standing *standing)
{
    static const double named_from = 0.16; /* shares that have room for their name, and for their number */
    static const double numbered_from = 0.06;
    fputs("<td><div class=\"bar\">", stream);
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        const double share = standing->limited_by[limit];
        const char *const name = dperf_limit_name(limit);
        fprintf(stream, "<span class=\"%s\" style=\"width:%.2f%%\" title=\"%s %.1f%%\">%s", name, 100 * share, name,
                100 * share, share >= named_from ? name : "");
        if (share >= numbered_from) {
            fprintf(stream, " %.0f%%", 100 * share);
        }
        fputs("</span>", stream);
    }
    fputs("</div></td>", stream);
}

static void write_limits(FILE *stream, const dperf_comparison *comparison)
{
    open_section(stream, "limits", "What limits each machine");
    fputs("<table><thead><tr><th>Machine</th><th class=\"number\">Nodes</th><th><div class=\"bar\">", stream);
    for (dperf_limit limit = 0; limit < DPERF_LIMIT_COUNT; limit++) {
        fprintf(stream, "<span class=\"%s\" style=\"flex:1\">%s</span>", dperf_limit_name(limit),
                dperf_limit_name(limit));
    }
    fputs("</div></th></tr></thead><tbody>\n", stream);
    DPERF_EACH (machine, comparison->machines) {
        DPERF_EACH (nodes, comparison->nodes) {
            const dperf_standing standing = dperf_standing_of(comparison, NULL, machine, *nodes);
            if (standing.seconds > 0) {
                fputs("<tr>", stream);
                write_element(stream, "td", "", machine->offer.name);
                fprintf(stream, "<td class=\"number\">%u</td>", *nodes);
                write_bar(stream, &standing);
                fputs("</tr>\n", stream);
            }
        }
    }
    fputs("</tbody></table>", stream);
    close_section(stream, "Shares of a rank's mean time: computing, waiting for caches and for memory, moving "
                          "messages, waiting for other ranks, and files.");
}

static void write_remarks(FILE *stream, const char *id, const char *title, const dperf_strings *remarks)
{
    if (remarks->count == 0) {
        return;
    }
    open_section(stream, id, title);
    fputs("<ul>", stream);
    DPERF_EACH (remark, *remarks) {
        write_element(stream, "li", "", *remark);
    }
    fputs("</ul>", stream);
    close_section(stream, NULL);
}

void dperf_write_comparison_page(FILE *stream, const dperf_comparison_result *result)
{
    dperf_document document = dperf_comparison_document(result, true);
    char *const title = dperf_comparison_title(result);
    char *const verdict = dperf_comparison_verdict(result->comparison);
    fputs(head, stream);
    write_element(stream, "title", "", title);
    write_element(stream, "h1", "", title);
    write_element(stream, "p", " id=\"verdict\"", verdict);
    fprintf(stream,
            "<p class=\"hint\">All times are predictions by dperf " DPERF_VERSION ", from runs on another computer. "
            "See <a href=\"#assumptions\">the assumptions</a>%s.</p>",
            document.warnings.count ? " and <a href=\"#warnings\">the warnings</a>" : "");
    DPERF_EACH (table, document.tables) {
        write_table(stream, table);
        if (table == document.tables.items) {
            write_plots(stream, result);
            write_limits(stream, result->comparison);
        }
    }
    write_remarks(stream, "assumptions", "Assumptions", &document.notes);
    write_remarks(stream, "warnings", "Warnings", &document.warnings);
    fputs("</html>\n", stream);
    free(verdict);
    free(title);
    dperf_document_free(&document);
}
