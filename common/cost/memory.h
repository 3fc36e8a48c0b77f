/* A rank's memory as the model knows it: objects with an address, which hold only those values that are known. */
#ifndef DPERF_COMMON_COST_MEMORY_H
#define DPERF_COMMON_COST_MEMORY_H

#include "common/base/hash.h"
#include "common/cost/flow.h"
#include "common/cost/value.h"

typedef struct dperf_walker dperf_walker;

/* Addresses below the first are the running program's own. Those from the second on need no first touch. */
#define DPERF_FIRST_ADDRESS (UINT64_C(1) << 48)
#define DPERF_FIRST_SCRATCH_ADDRESS (UINT64_C(1) << 51)

/* Masks of dperf_value_type. */
enum {
    DPERF_REALS = 1 << DPERF_AS_REAL,
    DPERF_ALL_TYPES = (1 << (DPERF_AS_REAL + 1)) - 1
};

typedef enum {
    DPERF_OBJECT_FREE,
    DPERF_OBJECT_GLOBAL,
    DPERF_OBJECT_HEAP,
    DPERF_OBJECT_STACK,
    DPERF_OBJECT_UNSEEN, /* whatever a pointer leads to that is not known */
    DPERF_OBJECT_LIVE    /* in model mode, all of the running program's memory */
} dperf_object_kind;

typedef struct {
    int64_t offset;
    uint32_t size;
    uint32_t type;
    uint64_t serial;
    dperf_value value;
} dperf_memory_cell;

typedef DPERF_ARRAY(dperf_memory_cell) dperf_cells;

typedef struct {
    dperf_object_kind kind;
    uint32_t site;     /* that allocated it */
    uint32_t origin;   /* of its content, where that is not known */
    uint8_t known;     /* the types as which bytes outside the cells are known */
    const char *bytes; /* those, or NULL for zeros */
    int64_t address;
    int64_t size;
    uint64_t serial;
    dperf_cells cells; /* in order */
} dperf_object;

typedef struct {
    uint32_t object;
    int64_t offset;
} dperf_change_of_cell;

typedef struct {
    int64_t low;
    int64_t high;
} dperf_range;

typedef struct {
    DPERF_ARRAY(dperf_object) objects; /* from 1, the globals first */
    dperf_index_list free_objects;
    DPERF_ARRAY(dperf_range) free_blocks;      /* that malloc would give out again */
    DPERF_ARRAY(dperf_change_of_cell) changes; /* in sampled iterations */
    DPERF_ARRAY(dperf_range) overwritten;      /* parts of the live object */
    dperf_map unseen;
    int64_t heap_end;
    int64_t scratch_used;
} dperf_memory;

/* Gives the rank its globals. Where `is_live`, only the constant ones are known. */
void dperf_memory_start(dperf_walker *walker, bool is_live);
void dperf_memory_free(dperf_memory *memory);

/* These give a pointer. The content is not known. */
dperf_value dperf_allocate(dperf_walker *walker, dperf_object_kind kind, int64_t size, uint32_t site);
dperf_value dperf_unseen_pointer(dperf_walker *walker, uint64_t key);
void dperf_release(dperf_walker *walker, uint32_t index);

dperf_value dperf_load(dperf_walker *walker, const dperf_value *pointer, dperf_value_type type, uint32_t size);
void dperf_store(dperf_walker *walker, const dperf_value *pointer, dperf_value_type type, uint32_t size,
                 const dperf_value *value);
/* What so many bytes hold as those types is no longer known. A negative size is all of the object. */
void dperf_forget(dperf_walker *walker, const dperf_value *pointer, int64_t size, uint8_t types, uint32_t origin);
void dperf_fill(dperf_walker *walker, const dperf_value *pointer, int64_t size, const dperf_value *byte);

/* Adds what is known of so many bytes to `cells`, with offsets from `base` on. */
void dperf_pack(dperf_walker *walker, const dperf_value *pointer, int64_t size, int64_t base, dperf_cells *cells);
/* Writes those of the cells that lie from `base` on, and forgets the rest of the bytes. */
void dperf_unpack(dperf_walker *walker, const dperf_value *pointer, int64_t size, int64_t base,
                  const dperf_cells *cells);

/* Forgets the cells that sampled iterations of the innermost level have changed, from the change `first` on. */
void dperf_forget_changes(dperf_walker *walker, size_t first);

/* A string, cut to fit. False where it is not known. */
bool dperf_read_string(dperf_walker *walker, const dperf_value *pointer, char *text, size_t room);
/* It borrows the text. NULL is one that is not known. */
dperf_value dperf_new_string(dperf_walker *walker, const char *text);

static inline dperf_value dperf_offset(const dperf_value *pointer, int64_t bytes)
{
    dperf_value moved = *pointer;
    moved.integer = (int64_t)((uint64_t)moved.integer + (uint64_t)bytes);
    moved.formula = 0;
    return moved;
}

#endif
