#include "predictor/report/output/json.h"

#include "common/base/printable.h"

#include <math.h>

json_t *dperf_report_string(const char *text)
{
    json_t *string = json_string(text);
    if (!string) {
        char *const shown = dperf_printable(text);
        string = json_string(shown);
        free(shown);
    }
    return string;
}

static json_t *cell_json(const dperf_cell *cell)
{
    if (!isfinite(cell->number)) {
        return cell->text ? dperf_report_string(cell->text) : json_null();
    }
    const bool is_whole = cell->number == floor(cell->number) && fabs(cell->number) < 0x1p63;
    return is_whole ? json_integer((json_int_t)cell->number) : json_real(cell->number);
}

static json_t *row_json(const dperf_cell *cells, size_t width)
{
    json_t *const row = json_object();
    json_t *const estimated = json_array();
    for (const dperf_cell *cell = cells; cell != cells + width; cell++) {
        json_object_set_new(row, cell->key, cell_json(cell));
        if (cell->is_estimate) {
            json_array_append_new(estimated, json_string(cell->key));
        }
    }
    if (json_array_size(estimated) > 0) {
        json_object_set(row, "estimated", estimated);
    }
    json_decref(estimated);
    return row;
}

static json_t *rows_json(const dperf_table *table)
{
    json_t *const rows = json_array();
    for (size_t first = 0; first < table->cells.count; first += table->width) {
        json_array_append_new(rows, row_json(&table->cells.items[first], table->width));
    }
    return rows;
}

static json_t *remarks_json(const dperf_strings *remarks)
{
    json_t *const list = json_array();
    DPERF_EACH (remark, *remarks) {
        json_array_append_new(list, dperf_report_string(*remark));
    }
    return list;
}

json_t *dperf_document_json(const dperf_document *document)
{
    json_t *const result = json_object();
    DPERF_EACH (table, document->tables) {
        json_object_set_new(result, table->key,
                            table->is_record ? row_json(table->cells.items, table->width) : rows_json(table));
    }
    json_object_set_new(result, "notes", remarks_json(&document->notes));
    json_object_set_new(result, "warnings", remarks_json(&document->warnings));
    return result;
}
