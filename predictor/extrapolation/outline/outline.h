/* One program for all ranks and all settings: the calls of the recordings in nested loops, with a formula for each
 * count and argument. What follows from other calls has none: a receive gets the size of the send that it matches. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_OUTLINE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_OUTLINE_OUTLINE_H

#include "predictor/extrapolation/formulas/grid.h"
#include "predictor/extrapolation/outline/history.h"

/* Among an event's flags: its request will be cancelled. */
#define DPERF_TO_BE_CANCELLED (1U << 30)

/* It has one of the two, or neither where no recording has a value. */
typedef struct {
    const dperf_expression *formula;
    dperf_history *history;
} dperf_amount;

typedef struct {
    const dperf_expression *special; /* 0 for a real rank, or else DPERF_NO_RANK or DPERF_ANY_RANK */
    const dperf_expression *rank;
} dperf_partner_rule;

typedef struct {
    dperf_partner_rule partner;
    const dperf_expression *tag; /* NULL when it follows no rule: a send then has 0, and a receive takes any */
    dperf_amount bytes;
} dperf_side_rule;

typedef struct {
    const dperf_expression *length;
    dperf_amount item;
} dperf_sizes_rule;

/* A NULL formula gives what an event without that argument has. */
typedef struct {
    const dperf_expression *flags;
    const dperf_expression *comm;
    dperf_partner_rule root;
    dperf_side_rule send; /* its bytes are also the block of a collective */
    dperf_side_rule receive;
    dperf_sizes_rule send_sizes;
    dperf_sizes_rule receive_sizes;
    const dperf_expression *member_count;
    dperf_partner_rule member;
    const dperf_expression *request_count;
    const dperf_expression *request_position; /* NULL for the oldest of the kinds below */
    bool takes_receives;
    bool takes_others;
} dperf_call_rule;

typedef struct dperf_statement dperf_statement;
typedef DPERF_ARRAY(dperf_statement) dperf_statements;

struct dperf_statement {
    uint32_t site;                     /* of the call, or of the loop's first */
    const dperf_expression *condition; /* or NULL */
    dperf_call_rule *call;             /* NULL for a loop */
    dperf_amount rounds;
    bool is_dealt; /* the recorded ranks raced for the rounds, which are dealt out evenly here */
    dperf_statements body;
};

typedef struct {
    const dperf_trace_study *study;
    dperf_run_set runs; /* that it was learnt from */
    dperf_likeness likeness;
    dperf_grid grid;
    dperf_statements body;
} dperf_outline;

void dperf_statement_free(dperf_statement *statement);
/* Leaves the list empty. */
void dperf_statements_free(dperf_statements *statements);

/* Visits each statement before its body. `depth` is the number of loops around it. */
typedef void dperf_statement_visitor(void *context, const dperf_statement *statement, uint32_t depth);
void dperf_outline_visit(const dperf_outline *outline, dperf_statement_visitor *visit, void *context);

enum {
    DPERF_AMOUNTS_OF_STATEMENT = 4
};

/* Gives its count or its sizes, and returns how many those are. */
size_t dperf_statement_amounts(const dperf_statement *statement, const dperf_amount **amounts);

/* Prepares its histories for a setting. */
void dperf_outline_aim(const dperf_outline *outline, const dperf_setting *setting);

/* How far a rank is through its loops, from 0 to 1. */
double dperf_loop_progress(const dperf_situation *situation, uint32_t depth);

static inline uint32_t dperf_like_site(const dperf_trace_study *study, dperf_likeness likeness, uint32_t site)
{
    return study->catalogue.sites.items[site].first_like[likeness];
}

#endif
