/* Reading time-independent traces: SimGrid's three dialects, and dPerf's text, which extends the oldest of them.
 *
 * A survey finds the dialect and the ranks. Then the lines are read into a trace: once, or again with what an earlier
 * reading found out about tests and about receives from any source. */
#ifndef DPERF_COMMON_TRACE_IMPORT_TI_H
#define DPERF_COMMON_TRACE_IMPORT_TI_H

#include "common/base/hash.h"
#include "common/base/lines.h"
#include "common/trace/import/builder.h"

/* What an action can be, besides a dperf_call. */
enum {
    DPERF_TI_COMPUTE = DPERF_CALL_COUNT,
    DPERF_TI_SLEEP,
    DPERF_TI_REMARK,
    DPERF_TI_UNKNOWN
};

/* SimGrid's own constants. */
enum {
    DPERF_TI_ANY_SOURCE = -555,
    DPERF_TI_UNDEFINED = -333,
    DPERF_TI_ANY_TAG = -444,
    DPERF_TI_NO_RANK = -666
};

typedef enum {
    DPERF_TI_COLLECTIVE,
    DPERF_TI_COMMUNICATOR,
    DPERF_TI_ANY_SENDER,
    DPERF_TI_REVERSED_WAIT,
    DPERF_TI_SHORT_WAITALL,
    DPERF_TI_EMPTY_SHARES,
    DPERF_TI_UNFINISHED,
    DPERF_TI_LAST_TEST,
    DPERF_TI_CHOSEN_START,
    DPERF_TI_OUTSIDE,
    DPERF_TI_SLEPT,
    DPERF_TI_COUNTS
} dperf_ti_count;

typedef struct {
    uint32_t id;
    dperf_side side;    /* as it is replayed */
    dperf_side written; /* with its wildcards */
    uint64_t last_test; /* the number of that action, or 0 */
    bool is_send;
    bool is_persistent;
    bool is_active;
    bool is_cancelled;
} dperf_ti_request;

typedef DPERF_ARRAY(dperf_side) dperf_senders;

typedef struct {
    dperf_rank_builder out;
    DPERF_ARRAY(dperf_ti_request) requests; /* in the order in which they were made or last started */
    long double work;                       /* that is not yet in `out` */
    long double total_work;
    uint64_t collectives; /* a digest of their calls and roots */
    size_t wildcards;     /* so far */
    size_t tests_passed;
    uint8_t element_bytes;
    bool finalized;
} dperf_ti_rank;

typedef struct {
    const dperf_source *source;
    dperf_strings files; /* empty when the source itself has the actions */
    dperf_lines lines;
    dperf_map verbs;
    uint64_t actions; /* read so far, in this reading */

    dperf_dialect dialect;
    bool counts_flops;
    bool has_tests;
    bool has_wildcards;
    uint32_t rank_count;
    dperf_strings doubts;

    dperf_map last_tests;   /* the numbers of the tests that complete their requests */
    dperf_senders *senders; /* for each rank, what its wildcards match; NULL while that is not known */

    dperf_builder builder;
    dperf_ti_rank *ranks;
    uint64_t counts[DPERF_TI_COUNTS];
    DPERF_ARRAY(uint64_t) sizes;
    DPERF_ARRAY(dperf_request_ref) named;
} dperf_ti;

/* A line. Functions that take one report failures through ti->lines. */
typedef struct {
    uint32_t rank;
    uint32_t verb; /* a dperf_call, or one of the above */
    const char *name;
    char *const *arguments;
    size_t count;
} dperf_ti_action;

/* Whether the words of a line are an action. */
bool dperf_is_ti_action(const dperf_words *words);
dperf_trace *dperf_read_ti(const dperf_source *source, dperf_error *error);
/* Reads a file that lists files of actions. */
dperf_trace *dperf_read_ti_index(const dperf_source *source, dperf_error *error);

typedef void dperf_ti_visitor(dperf_ti *ti, const dperf_ti_action *action, void *context);
bool dperf_ti_each_action(dperf_ti *ti, dperf_ti_visitor *visit, void *context, dperf_error *error);
bool dperf_ti_survey(dperf_ti *ti, dperf_error *error);

/* Arguments, by their place. An absent one gives `otherwise`, or 0. */
bool dperf_ti_expect(dperf_ti *ti, const dperf_ti_action *action, size_t least, size_t most, const char *form);
long double dperf_ti_amount(dperf_ti *ti, const dperf_ti_action *action, size_t place);
int32_t dperf_ti_partner(dperf_ti *ti, const dperf_ti_action *action, size_t place, int32_t otherwise);
int32_t dperf_ti_tag(dperf_ti *ti, const dperf_ti_action *action, size_t place);
uint64_t dperf_ti_bytes(dperf_ti *ti, const dperf_ti_action *action, size_t place, size_t type_place);
/* The verb for a name in any case. `known_verbs` remembers the names that were asked for. */
uint32_t dperf_ti_find_verb(dperf_map *known_verbs, const char *name);
/* A rank as written, with or without its p. */
bool dperf_ti_parse_rank(const char *word, int32_t *rank);

void dperf_ti_add_work(dperf_ti *ti, dperf_ti_rank *rank, long double work);
void dperf_ti_point_to_point(dperf_ti *ti, const dperf_ti_action *action);
void dperf_ti_use_requests(dperf_ti *ti, const dperf_ti_action *action);
void dperf_ti_end_requests(dperf_ti *ti, dperf_ti_rank *rank);
void dperf_ti_collective(dperf_ti *ti, const dperf_ti_action *action);

/* Runs a trace on MPI_COMM_WORLD over a network that takes no time. Gives, for each rank, what its receives with a
 * wildcard match, in their order: DPERF_NO_RANK for nothing. */
dperf_senders *dperf_match_wildcards(const dperf_trace *trace);

#endif
