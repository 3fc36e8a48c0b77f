/* The tables that describe the fields of the metadata, from which it is stored, printed and freed. */
#ifndef DPERF_COMMON_TRACE_STORE_METADATA_FIELDS_H
#define DPERF_COMMON_TRACE_STORE_METADATA_FIELDS_H

#include "common/base/memory.h"

#include <stdint.h>

typedef enum {
    DPERF_FIELD_FLAG,
    DPERF_FIELD_NUMBER32,
    DPERF_FIELD_NUMBER64,
    DPERF_FIELD_REAL, /* finite and not negative */
    DPERF_FIELD_TEXT,
    DPERF_FIELD_NAME, /* a text that is "" in place of NULL once read */
    DPERF_FIELD_TEXTS,
    DPERF_FIELD_RECORDS
} dperf_field_type;

/* A list is stored as one field for each item. Tags are never used again, and names, which are the members', stand in
 * text traces. Tag 0 ends a table. */
typedef struct dperf_field {
    uint32_t tag;
    const char *name;
    dperf_field_type type;
    size_t offset;
    const struct dperf_field *item_fields;
    size_t item_size;
} dperf_field;

extern const dperf_field dperf_run_fields[];
extern const dperf_field dperf_rank_fields[];

/* The layout of every DPERF_ARRAY. It is copied in and out, as the types differ. */
typedef DPERF_ARRAY(char) dperf_field_values;

bool dperf_field_is_list(const dperf_field *member);
size_t dperf_field_item_size(const dperf_field *member);
/* A field's values: the items of a list, or else the field itself. */
dperf_field_values dperf_values_of(const dperf_field *member, const void *record);
/* A value of a flag or of a whole number. */
uint64_t dperf_field_number(const dperf_field *member, const void *value);

#endif
