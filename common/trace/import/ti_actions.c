/* The lines of a time-independent trace, and their arguments. */
#include "common/trace/import/ti.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* By SimGrid's number for each datatype. */
static const uint8_t type_bytes[] = {8, 4,  1, 2,  8,  4, 1,  8,  1, 1,  2,  4,  8,  8,  16, 4, 1,  1,  2, 4,
                                     8, 1,  2, 4,  8,  8, 16, 32, 8, 8,  8,  16, 16, 8,  8,  8, 16, 16, 4, 4,
                                     8, 16, 8, 16, 16, 4, 2,  4,  8, 16, 32, 1,  8,  16, 32, 0, 0,  1,  8, 8};

bool dperf_ti_parse_rank(const char *word, int32_t *rank)
{
    return dperf_parse_integer(word + (*word == 'p' || *word == 'P'), rank);
}

bool dperf_is_ti_action(const dperf_words *words)
{
    int32_t rank = 0;
    return words->count >= 2 && dperf_ti_parse_rank(words->items[0], &rank) && isalpha((unsigned char)*words->items[1]);
}

static uint32_t look_up_verb(const char *name)
{
    static const struct {
        const char *name;
        uint32_t verb;
    } others[] = {{"compute", DPERF_TI_COMPUTE},
                  {"sleep", DPERF_TI_SLEEP},
                  {"location", DPERF_TI_REMARK},
                  {"comm_size", DPERF_TI_REMARK},
                  {"reducescatter", DPERF_MPI_Reduce_scatter}};
    for (size_t i = 0; i < DPERF_COUNT(others); i++) {
        if (strcasecmp(name, others[i].name) == 0) {
            return others[i].verb;
        }
    }
    char *const full_name = dperf_format("MPI_%s", name);
    dperf_call call;
    const bool found = dperf_call_find(full_name, &call);
    free(full_name);
    return found ? (uint32_t)call : DPERF_TI_UNKNOWN;
}

uint32_t dperf_ti_find_verb(dperf_map *known_verbs, const char *name)
{
    const uint64_t key = dperf_hash_string(name);
    const uint32_t *const known = dperf_map_find(known_verbs, key);
    return known ? *known : dperf_map_intern(known_verbs, key, look_up_verb(name));
}

static void visit_line(dperf_ti *ti, dperf_ti_visitor *visit, void *context)
{
    const dperf_words *const words = &ti->lines.words;
    int32_t rank = 0;
    if (!dperf_is_ti_action(words) || !dperf_ti_parse_rank(words->items[0], &rank) || rank < 0) {
        dperf_lines_fail(&ti->lines, "a line is a rank, an action and its arguments, such as: 0 compute 1e9");
        return;
    }
    const dperf_ti_action action = {(uint32_t)rank, dperf_ti_find_verb(&ti->verbs, words->items[1]), words->items[1],
                                    words->items + 2, words->count - 2};
    ti->actions++;
    if (action.rank >= (ti->rank_count ? ti->rank_count : DPERF_MAX_RANKS)) {
        dperf_lines_fail(&ti->lines, "rank %d is past the limit of %d ranks", rank, DPERF_MAX_RANKS);
    } else if (action.verb == DPERF_TI_UNKNOWN) {
        dperf_lines_fail(&ti->lines, "there is no action '%.40s'", action.name);
    } else {
        visit(ti, &action, context);
    }
}

bool dperf_ti_each_action(dperf_ti *ti, dperf_ti_visitor *visit, void *context, dperf_error *error)
{
    bool sound = true;
    ti->actions = 0;
    for (size_t i = 0; sound && i < (ti->files.count ? ti->files.count : 1); i++) {
        const char *const listed = ti->files.count ? ti->files.items[i] : NULL;
        dperf_lines_open(&ti->lines, listed ? listed : ti->source->path, listed ? listed : ti->source->name, error);
        while (dperf_lines_next_words(&ti->lines)) {
            visit_line(ti, visit, context);
        }
        sound = dperf_lines_close(&ti->lines);
    }
    return sound;
}

bool dperf_ti_expect(dperf_ti *ti, const dperf_ti_action *action, size_t least, size_t most, const char *form)
{
    return (action->count >= least && action->count <= most) ||
           dperf_lines_fail(&ti->lines, "in the dialect %s, of %u ranks, %s takes %s, not %zu argument%s",
                            dperf_dialect_names[ti->dialect], ti->rank_count, action->name, *form ? form : "nothing",
                            action->count, action->count == 1 ? "" : "s");
}

long double dperf_ti_amount(dperf_ti *ti, const dperf_ti_action *action, size_t place)
{
    long double amount = 0;
    if (place < action->count && !dperf_parse_amount(action->arguments[place], &amount)) {
        dperf_lines_fail(&ti->lines, "'%.40s' is not a number of 0 or more, such as 1500 or 1.5e3",
                         action->arguments[place]);
        return 0;
    }
    return amount;
}

int32_t dperf_ti_partner(dperf_ti *ti, const dperf_ti_action *action, size_t place, int32_t otherwise)
{
    int32_t rank = 0;
    if (place >= action->count) {
        return otherwise;
    }
    if (!dperf_ti_parse_rank(action->arguments[place], &rank)) {
        dperf_lines_fail(&ti->lines, "'%.40s' is not a rank", action->arguments[place]);
    } else if (rank == DPERF_TI_ANY_SOURCE || rank == DPERF_TI_UNDEFINED) {
        return DPERF_ANY_RANK;
    } else if (rank == DPERF_TI_NO_RANK) {
        return DPERF_NO_RANK;
    } else if ((uint32_t)rank >= ti->rank_count) {
        dperf_lines_fail(
            &ti->lines, "rank %d has no actions; if each rank has its own file, give a file that lists them all", rank);
    }
    return ti->lines.failed ? 0 : rank;
}

int32_t dperf_ti_tag(dperf_ti *ti, const dperf_ti_action *action, size_t place)
{
    int32_t tag = 0;
    if (!dperf_parse_integer(action->arguments[place], &tag) || (tag < 0 && tag != DPERF_TI_ANY_TAG)) {
        dperf_lines_fail(&ti->lines, "'%.40s' is not a tag", action->arguments[place]);
        return 0;
    }
    return tag < 0 ? DPERF_ANY_TAG : tag;
}

uint64_t dperf_ti_bytes(dperf_ti *ti, const dperf_ti_action *action, size_t place, size_t type_place)
{
    uint64_t type = 0;
    const bool is_typed = type_place < action->count;
    if (is_typed && !dperf_parse_count(action->arguments[type_place], DPERF_COUNT(type_bytes) - 1, &type)) {
        dperf_lines_fail(&ti->lines, "'%.40s' is not one of SimGrid's datatypes, 0 to %zu, so its size is not known",
                         action->arguments[type_place], DPERF_COUNT(type_bytes) - 1);
        return 0;
    }
    const long double bytes =
        dperf_ti_amount(ti, action, place) * (is_typed ? type_bytes[type] : ti->ranks[action->rank].element_bytes);
    if (bytes > DPERF_MAX_BLOCK_BYTES) {
        dperf_lines_fail(&ti->lines, "this size is past the limit of 4 TiB");
        return 0;
    }
    return (uint64_t)llroundl(bytes);
}

void dperf_ti_add_work(dperf_ti *ti, dperf_ti_rank *rank, long double work)
{
    if ((rank->total_work += work) > DPERF_MAX_IMPORTED) {
        dperf_lines_fail(&ti->lines, "this rank's work is past the limit of 2.8e17 flops or nanoseconds");
        return;
    }
    rank->work += work;
    const uint64_t whole = (uint64_t)rank->work;
    rank->out.compute_ns += whole;
    rank->work -= whole;
}
