/* Tells the dialect of a time-independent trace, and the unit of its compute, from all of its lines. */
#include "common/trace/import/ti.h"

#include <ctype.h>
#include <string.h>

enum {
    LAST_OLD_TYPE = 7,
    LAST_PORTABLE_TAG = 32767
};

/* Signs of each dialect of SMPI. */
typedef struct {
    bool old;
    bool current;
} signs;

typedef struct {
    dperf_map ranks;
    uint32_t highest_rank;
    bool names_processes; /* p0, not 0 */
    signs by_arguments;
    signs by_spelling;
    bool has_unclear_message; /* it has either a size and a type, or a tag and a size */
    uint64_t largest_unclear; /* of the first of these */
    bool has_dperf_action;
    bool has_compute;
    bool has_float_compute;
} survey;

static void survey_message(survey *found, const dperf_ti_action *action)
{
    found->by_arguments.old |= action->count == 2;
    found->by_arguments.current |= action->count == 4;
    if (action->count != 3) {
        return;
    }
    int32_t tag = 0;
    uint64_t type = 0;
    const bool may_be_current = dperf_parse_integer(action->arguments[1], &tag);
    const bool may_be_old = tag >= 0 && dperf_parse_count(action->arguments[2], LAST_OLD_TYPE, &type);
    found->by_arguments.old |= !may_be_current;
    found->by_arguments.current |= may_be_current && !may_be_old;
    if (may_be_old && may_be_current) {
        found->has_unclear_message = true;
        found->largest_unclear = (uint64_t)tag > found->largest_unclear ? (uint64_t)tag : found->largest_unclear;
    }
}

static void survey_spelling(survey *found, const dperf_ti_action *action)
{
    const dperf_call_info *const call = &dperf_calls[action->verb];
    const bool had_capitals = call->mode == DPERF_CALL_NONBLOCKING || call->trait == DPERF_TRAIT_VECTOR ||
                              action->verb == DPERF_MPI_Waitall || action->verb == DPERF_MPI_Allreduce ||
                              action->verb == DPERF_MPI_Alltoall || action->verb == DPERF_MPI_Allgather;
    if (had_capitals) {
        *(strpbrk(action->name, "AGIRSTV") ? &found->by_spelling.old : &found->by_spelling.current) = true;
    }
}

static bool is_wildcard(const dperf_ti_action *action, size_t place)
{
    return place < action->count && *action->arguments[place] == '-';
}

static void survey_call(dperf_ti *ti, survey *found, const dperf_ti_action *action)
{
    const dperf_call_info *const call = &dperf_calls[action->verb];
    survey_spelling(found, action);
    if (call->kind == DPERF_KIND_SEND || call->kind == DPERF_KIND_RECEIVE) {
        survey_message(found, action);
    } else if (action->verb == DPERF_MPI_Wait || action->verb == DPERF_MPI_Test) {
        *(action->count == 3 ? &found->by_arguments.current : &found->by_arguments.old) = true;
    }
    ti->has_tests |= action->verb == DPERF_MPI_Test;
    ti->has_wildcards |=
        (call->kind == DPERF_KIND_RECEIVE && (!action->count || is_wildcard(action, 0) || is_wildcard(action, 1))) ||
        (call->kind == DPERF_KIND_SENDRECV && is_wildcard(action, 3));
    found->has_dperf_action |=
        call->mode == DPERF_CALL_PERSISTENT || call->kind == DPERF_KIND_CANCEL || call->kind == DPERF_KIND_REQUEST_FREE;
}

static void survey_action(dperf_ti *ti, const dperf_ti_action *action, void *context)
{
    survey *const found = context;
    dperf_map_put(&found->ranks, action->rank, 0);
    found->highest_rank = action->rank > found->highest_rank ? action->rank : found->highest_rank;
    found->names_processes |= !isdigit((unsigned char)*ti->lines.words.items[0]);
    if (action->verb < DPERF_CALL_COUNT) {
        survey_call(ti, found, action);
    } else if (action->verb == DPERF_TI_COMPUTE && action->count) {
        found->has_compute = true;
        found->has_float_compute |= strpbrk(action->arguments[0], "eE") != NULL;
    }
}

static bool choose_dialect(dperf_ti *ti, const survey *found, dperf_error *error)
{
    const signs best =
        found->by_arguments.old || found->by_arguments.current ? found->by_arguments : found->by_spelling;
    if (ti->dialect != DPERF_DIALECT_UNKNOWN) {
        return true;
    }
    if (found->names_processes) {
        ti->dialect = DPERF_DIALECT_MSG;
    } else if (best.old != best.current || !found->has_unclear_message || found->largest_unclear == 0) {
        ti->dialect = best.old && !best.current ? DPERF_DIALECT_OLD_SMPI : DPERF_DIALECT_SMPI;
    } else if (found->largest_unclear > LAST_PORTABLE_TAG) {
        ti->dialect = DPERF_DIALECT_OLD_SMPI;
        dperf_strings_add(&ti->doubts,
                          "the dialect is ambiguous: messages were read as having a size and a datatype, as "
                          "up to SimGrid 3.19; --dialect smpi reads them as a tag and a size");
    } else {
        return dperf_fail(error,
                          "%s: the dialect is ambiguous: messages have either a size and a datatype (SimGrid up to "
                          "3.19) or a tag and a size; choose with --dialect old-smpi or --dialect smpi",
                          ti->source->name);
    }
    return true;
}

static void choose_unit(dperf_ti *ti, const survey *found)
{
    const dperf_compute_unit asked = ti->source->options.compute_unit;
    if (asked != DPERF_UNIT_UNKNOWN || ti->dialect != DPERF_DIALECT_MSG) {
        ti->counts_flops = asked != DPERF_UNIT_NANOSECONDS;
        return;
    }
    /* dPerf wrote whole numbers. */
    ti->counts_flops = !found->has_dperf_action && found->has_float_compute;
    if (found->has_compute && !found->has_dperf_action) {
        dperf_strings_addf(&ti->doubts,
                           "the unit of compute is ambiguous: dPerf wrote nanoseconds, and SimGrid's MSG flops. It was "
                           "read as %s; choose with --compute-unit ns or --compute-unit flops",
                           ti->counts_flops ? "flops" : "nanoseconds");
    }
}

static bool count_ranks(dperf_ti *ti, const survey *found, dperf_error *error)
{
    for (uint32_t rank = 0; rank <= found->highest_rank; rank++) {
        if (!dperf_map_find(&found->ranks, rank)) {
            return dperf_fail(
                error, "%s: rank %u has no actions; if each rank has its own file, give a file that lists them all",
                ti->source->name, rank);
        }
    }
    ti->rank_count = found->highest_rank + 1;
    return true;
}

bool dperf_ti_survey(dperf_ti *ti, dperf_error *error)
{
    survey found = {0};
    const bool sound = dperf_ti_each_action(ti, survey_action, &found, error) && count_ranks(ti, &found, error) &&
                       choose_dialect(ti, &found, error);
    choose_unit(ti, &found);
    dperf_map_free(&found.ranks);
    return sound;
}
