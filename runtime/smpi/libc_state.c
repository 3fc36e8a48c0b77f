/* The hidden state of the C library that programs depend on, kept for each rank as each process would have it. */
#include "common/base/memory.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/interpose.h"

#include <string.h>

enum {
    TABLE_BYTES = 128 /* that random() starts with */
};

typedef struct {
    struct random_data data;
    char *table; /* the one in use */
    _Alignas(int32_t) char first_table[TABLE_BYTES];
} generator;

static DPERF_RANK_LOCAL generator *own_generator;
static DPERF_RANK_LOCAL struct drand48_data congruence;
static DPERF_RANK_LOCAL char *unread_tokens;

static generator *random_state(void)
{
    if (!own_generator) {
        own_generator = dperf_alloc(1, sizeof *own_generator);
        own_generator->table = own_generator->first_table;
        initstate_r(1, own_generator->table, TABLE_BYTES, &own_generator->data);
    }
    return own_generator;
}

/* Returns the table that was in use. */
static char *note_table(char *table, int failure)
{
    char *const before = random_state()->table;
    random_state()->table = failure ? before : table;
    return failure ? NULL : before;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's own names are reserved.
DPERF_INTERPOSER long random(void)
{
    int32_t value = 0;
    random_r(&random_state()->data, &value);
    return value;
}

DPERF_INTERPOSER void srandom(unsigned seed)
{
    srandom_r(seed, &random_state()->data);
}

DPERF_INTERPOSER char *initstate(unsigned seed, char *table, size_t bytes)
{
    return note_table(table, initstate_r(seed, table, bytes, &random_state()->data));
}

DPERF_INTERPOSER char *setstate(char *table)
{
    return note_table(table, setstate_r(table, &random_state()->data));
}

DPERF_INTERPOSER int rand(void)
{
    return (int)random();
}

DPERF_INTERPOSER void srand(unsigned seed)
{
    srandom(seed);
}

#define DRAW_48(type, name)                                                                                            \
    DPERF_INTERPOSER type name(void)                                                                                   \
    {                                                                                                                  \
        type value = 0;                                                                                                \
        name##_r(&congruence, &value);                                                                                 \
        return value;                                                                                                  \
    }

DRAW_48(double, drand48)
DRAW_48(long, lrand48)
DRAW_48(long, mrand48)

DPERF_INTERPOSER void srand48(long seed)
{
    srand48_r(seed, &congruence);
}

DPERF_INTERPOSER unsigned short *seed48(unsigned short seed[3])
{
    seed48_r(seed, &congruence);
    return congruence.__old_x;
}

DPERF_INTERPOSER void lcong48(unsigned short parameters[7])
{
    lcong48_r(parameters, &congruence);
}

DPERF_INTERPOSER char *strtok(char *text, const char *separators)
{
    return strtok_r(text, separators, &unread_tokens);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
