/* A report as named tables, from which its text, CSV, JSON and page are all made. */
#ifndef DPERF_PREDICTOR_REPORT_TABLES_TABLE_H
#define DPERF_PREDICTOR_REPORT_TABLES_TABLE_H

#include "common/base/memory.h"

typedef enum {
    DPERF_CELL_TEXT,
    DPERF_CELL_COUNT,
    DPERF_CELL_SECONDS,
    DPERF_CELL_BYTES, /* shown rounded, where a count is shown in full */
    DPERF_CELL_SHARE, /* of 1 */
    DPERF_CELL_NUMBER
} dperf_cell_type;

/* A number that is not finite, or a NULL text, was not measured. */
typedef struct {
    const char *key; /* of its column; like the heading, a constant */
    const char *heading;
    dperf_cell_type type;
    double number;
    char *text;
    bool is_estimate;
} dperf_cell;

typedef struct {
    const char *key;
    const char *title;
    bool is_record; /* it has one row, which reads better as a list */
    size_t width;
    DPERF_ARRAY(dperf_cell) cells; /* row by row; all rows have the same columns */
} dperf_table;

typedef struct {
    DPERF_ARRAY(dperf_table) tables;
    dperf_strings notes; /* what was assumed */
    dperf_strings warnings;
} dperf_document;

/* The pointer holds until the next table is added. */
dperf_table *dperf_add_table(dperf_document *document, const char *key, const char *title);
void dperf_document_free(dperf_document *document);

/* Each of these adds a cell to the current row. */
void dperf_cell_text(dperf_table *table, const char *key, const char *heading, const char *text);
void dperf_cell_number(dperf_table *table, const char *key, const char *heading, dperf_cell_type type, double number);
/* Marks the last cell as an estimate, or not. */
void dperf_mark_estimate(dperf_table *table, bool is_estimate);
void dperf_end_row(dperf_table *table);

static inline void dperf_cell_count(dperf_table *table, const char *key, const char *heading, double count)
{
    dperf_cell_number(table, key, heading, DPERF_CELL_COUNT, count);
}

static inline void dperf_cell_seconds(dperf_table *table, const char *key, const char *heading, double seconds,
                                      bool is_estimate)
{
    dperf_cell_number(table, key, heading, DPERF_CELL_SECONDS, seconds);
    dperf_mark_estimate(table, is_estimate);
}

static inline void dperf_cell_share(dperf_table *table, const char *key, const char *heading, double part, double whole)
{
    dperf_cell_number(table, key, heading, DPERF_CELL_SHARE, whole > 0 ? part / whole : part);
}

/* The cell as people read it, and safe for a terminal. The caller frees it. */
char *dperf_cell_show(const dperf_cell *cell);

#endif
