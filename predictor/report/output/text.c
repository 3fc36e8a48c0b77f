#include "predictor/report/output/text.h"

#include "common/base/printable.h"

#include <math.h>
#include <string.h>

static size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++) {
        count += (*text & 0xc0) != 0x80;
    }
    return count;
}

static void write_record(FILE *stream, const dperf_table *table)
{
    DPERF_EACH (cell, table->cells) {
        char *const shown = dperf_cell_show(cell);
        fprintf(stream, "  %-22s%s\n", cell->heading, shown);
        free(shown);
    }
}

/* Texts stand at the left of their column and numbers at its right, as the first row has them. */
static void write_cell(FILE *stream, const dperf_table *table, size_t column, size_t width, const char *text)
{
    const int padding = (int)(width - character_count(text));
    const bool is_last = column + 1 == table->width;
    if (table->cells.items[column].type == DPERF_CELL_TEXT) {
        fprintf(stream, "  %s%*s", text, is_last ? 0 : padding, "");
    } else {
        fprintf(stream, "  %*s%s", padding, "", text);
    }
    fputs(is_last ? "\n" : "", stream);
}

static void write_rows(FILE *stream, const dperf_table *table)
{
    dperf_strings texts = {0};
    for (size_t column = 0; column < table->width; column++) {
        dperf_strings_add(&texts, table->cells.items[column].heading);
    }
    DPERF_EACH (cell, table->cells) {
        DPERF_PUSH(texts, dperf_cell_show(cell));
    }
    size_t *const widths = dperf_alloc(table->width, sizeof *widths);
    for (size_t i = 0; i < texts.count; i++) {
        const size_t width = character_count(texts.items[i]);
        widths[i % table->width] = width > widths[i % table->width] ? width : widths[i % table->width];
    }
    for (size_t i = 0; i < texts.count; i++) {
        write_cell(stream, table, i % table->width, widths[i % table->width], texts.items[i]);
    }
    free(widths);
    dperf_strings_free(&texts);
}

static void write_remarks(FILE *stream, const char *label, const dperf_strings *remarks)
{
    DPERF_EACH (remark, *remarks) {
        char *const shown = dperf_printable(*remark);
        fprintf(stream, "%s: %s\n", label, shown);
        free(shown);
    }
}

void dperf_write_text(FILE *stream, const dperf_document *document)
{
    bool has_estimates = false;
    DPERF_EACH (table, document->tables) {
        if (table->cells.count > 0) {
            fprintf(stream, "%s%s\n", table == document->tables.items ? "" : "\n", table->title);
            (table->is_record ? write_record : write_rows)(stream, table);
        }
        DPERF_EACH (cell, table->cells) {
            has_estimates = has_estimates || cell->is_estimate;
        }
    }
    if (has_estimates || document->notes.count + document->warnings.count > 0) {
        fputs(has_estimates ? "\n~ marks an estimate.\n" : "\n", stream);
    }
    write_remarks(stream, "Note", &document->notes);
    write_remarks(stream, "Warning", &document->warnings);
}

/* A spreadsheet would take a text that starts like a formula for one, unless an apostrophe leads. */
static void write_csv_text(FILE *stream, const char *text)
{
    char *const shown = dperf_printable(text);
    const char first = shown[strspn(shown, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stream);
    for (const char *at = shown; *at; at++) {
        fprintf(stream, *at == '"' ? "\"%c" : "%c", *at);
    }
    fputc('"', stream);
    free(shown);
}

static void write_csv_row(FILE *stream, const dperf_cell *row, size_t width)
{
    for (const dperf_cell *cell = row; cell != row + width; cell++) {
        if (cell->text) {
            write_csv_text(stream, cell->text);
        } else if (isfinite(cell->number)) {
            fprintf(stream, cell->type == DPERF_CELL_COUNT ? "%.17g" : "%.12g", cell->number);
        }
        fputc(',', stream);
    }
    const char *separator = "";
    for (const dperf_cell *cell = row; cell != row + width; cell++) {
        if (cell->is_estimate) {
            fprintf(stream, "%s%s", separator, cell->key);
            separator = " ";
        }
    }
    fputc('\n', stream);
}

bool dperf_write_csv(FILE *stream, const dperf_document *document, const char *key, dperf_error *error)
{
    dperf_fail(error, "this report has no table '%s'; it has", key);
    DPERF_EACH (table, document->tables) {
        if (strcmp(table->key, key) != 0) {
            dperf_fail(error, "%s%s %s", error->message, table == document->tables.items ? "" : ",", table->key);
            continue;
        }
        for (size_t column = 0; column < table->width; column++) {
            fprintf(stream, "%s,%s", table->cells.items[column].key, column + 1 == table->width ? "estimated\n" : "");
        }
        for (size_t first = 0; first < table->cells.count; first += table->width) {
            write_csv_row(stream, &table->cells.items[first], table->width);
        }
        return true;
    }
    return false;
}

void dperf_write_markup_text(FILE *stream, const char *text)
{
    char *const shown = dperf_printable(text);
    for (const char *at = shown; *at; at++) {
        const char *const entity = *at == '&'   ? "&amp;"
                                   : *at == '<' ? "&lt;"
                                   : *at == '>' ? "&gt;"
                                   : *at == '"' ? "&quot;"
                                                : NULL;
        if (entity) {
            fputs(entity, stream);
        } else {
            fputc(*at, stream);
        }
    }
    free(shown);
}
