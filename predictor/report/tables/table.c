#include "predictor/report/tables/table.h"

#include "common/base/printable.h"

#include <math.h>

dperf_table *dperf_add_table(dperf_document *document, const char *key, const char *title)
{
    DPERF_PUSH(document->tables, {.key = key, .title = title});
    return &document->tables.items[document->tables.count - 1];
}

void dperf_document_free(dperf_document *document)
{
    DPERF_EACH (table, document->tables) {
        DPERF_EACH (cell, table->cells) {
            free(cell->text);
        }
        free(table->cells.items);
    }
    free(document->tables.items);
    dperf_strings_free(&document->notes);
    dperf_strings_free(&document->warnings);
}

void dperf_cell_text(dperf_table *table, const char *key, const char *heading, const char *text)
{
    DPERF_PUSH(table->cells, {key, heading, DPERF_CELL_TEXT, NAN, text ? dperf_copy_string(text) : NULL, false});
}

void dperf_cell_number(dperf_table *table, const char *key, const char *heading, dperf_cell_type type, double number)
{
    DPERF_PUSH(table->cells, {key, heading, type, number, NULL, false});
}

void dperf_mark_estimate(dperf_table *table, bool is_estimate)
{
    dperf_cell *const cell = &table->cells.items[table->cells.count - 1];
    cell->is_estimate = is_estimate && isfinite(cell->number);
}

void dperf_end_row(dperf_table *table)
{
    table->width = table->width ? table->width : table->cells.count;
}

/* Four digits, in the largest of the units that leaves a whole part. Each is 1000 times the one before. */
static char *show_scaled(const char *mark, double number, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && number >= 999.95; unit++) {
        number /= 1000;
    }
    const int decimals = unit == 0 || number >= 999.95 ? 0 : number >= 99.995 ? 1 : number >= 9.9995 ? 2 : 3;
    return dperf_format("%s%.*f %s", mark, decimals, number, units[unit]);
}

char *dperf_cell_show(const dperf_cell *cell)
{
    static const char *const time_units[] = {"ns", "us", "ms", "s"};
    static const char *const size_units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    if (!isfinite(cell->number)) {
        return dperf_printable(cell->text ? cell->text : "not measured");
    }
    const char *const mark = cell->is_estimate ? "~" : "";
    switch (cell->type) {
    case DPERF_CELL_SECONDS:
        return cell->number < 0.5e-9 ? dperf_format("%s0 s", mark)
                                     : show_scaled(mark, cell->number * 1e9, time_units, DPERF_COUNT(time_units));
    case DPERF_CELL_BYTES:
        return show_scaled(mark, cell->number, size_units, DPERF_COUNT(size_units));
    case DPERF_CELL_SHARE:
        return dperf_format("%s%.2f%%", mark, 100 * cell->number);
    case DPERF_CELL_COUNT:
        return dperf_format("%s%.0f", mark, cell->number);
    default:
        return dperf_format("%s%.4g", mark, cell->number);
    }
}
