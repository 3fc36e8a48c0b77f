#include "predictor/extrapolation/unfolding/player.h"

#include "common/trace/store/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_LIST = 2 * DPERF_MAX_RANKS
};

dperf_player dperf_player_new(const dperf_outline *outline, const dperf_setting *setting, dperf_error *error)
{
    dperf_player player = {.outline = outline, .error = error};
    dperf_grid_shape(&outline->grid, setting, &player.shape);
    for (size_t run = 0; run < outline->study->recordings.count; run++) {
        dperf_grid_shape(&outline->grid, &outline->study->recordings.items[run].setting, &player.recorded_shapes[run]);
    }
    player.situation = dperf_run_situation(setting, &player.shape);
    player.lists = dperf_alloc(DPERF_LISTS_OF_SITE * outline->study->catalogue.sites.count, sizeof *player.lists);
    return player;
}

void dperf_player_free(dperf_player *player)
{
    for (size_t i = 0; i < DPERF_LISTS_OF_SITE * player->outline->study->catalogue.sites.count; i++) {
        free(player->lists[i].sizes.items);
        free(player->lists[i].members.items);
    }
    free(player->lists);
    free(player->comms.items);
    dperf_map_free(&player->comms_made);
    dperf_request_list_free(&player->requests);
    free(player->request_ids.items);
    free(player->named.items);
    dperf_map_free(&player->turns);
}

void dperf_player_start(dperf_player *player, uint32_t rank)
{
    dperf_situate_rank(&player->situation, rank);
    player->situation.of[DPERF_VAR_SENDER] = DPERF_NO_RANK;
    player->comms.count = player->requests.living.count = player->request_ids.count = player->lowest_free_id = 0;
    dperf_map_free(&player->comms_made);
    dperf_map_free(&player->turns);
    player->comms_made = player->turns = (dperf_map){0};
    const dperf_membership world = {.own = (int32_t)rank, .size = (uint32_t)player->situation.of[DPERF_VAR_RANKS]};
    DPERF_PUSH(player->comms, world); /* for DPERF_NO_ID */
    DPERF_PUSH(player->comms, world);
    DPERF_PUSH(player->comms, {.identity = 1 + (uint64_t)rank, .size = 1});
}

bool dperf_player_fail(dperf_player *player, const char *format, ...)
{
    char what[256];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    char *const name = dperf_known_site_name(&player->outline->study->catalogue, player->site);
    dperf_fail(player->error, "on rank %" PRId64 ", %s %s", player->situation.of[DPERF_VAR_RANK], name, what);
    free(name);
    return false;
}

static const dperf_track *next_turn(dperf_player *player, const dperf_history *history, dperf_history_moment *moment)
{
    const uint32_t turn = dperf_map_intern(&player->turns, (uintptr_t)history, 0);
    dperf_map_put(&player->turns, (uintptr_t)history, turn + 1);
    *moment = (dperf_history_moment){.turn = turn, .progress = dperf_loop_progress(&player->situation, player->depth)};
    return dperf_history_track(history, dperf_like_rank((uint32_t)player->situation.of[DPERF_VAR_RANK], &player->shape,
                                                        &player->recorded_shapes[history->source]));
}

int64_t dperf_player_amount(dperf_player *player, const dperf_amount *amount)
{
    if (!amount->history) {
        return amount->formula ? dperf_expression_value(amount->formula, &player->situation) : 0;
    }
    dperf_history_moment moment;
    const dperf_track *const track = next_turn(player, amount->history, &moment);
    return (int64_t)fmin(dperf_history_value(amount->history, track, moment), 0x1p62);
}

bool dperf_player_partner(dperf_player *player, const dperf_partner_rule *rule, uint32_t limit, int32_t *rank)
{
    *rank = rule->special ? (int32_t)dperf_expression_value(rule->special, &player->situation) : DPERF_NO_RANK;
    if (*rank < 0) {
        return true;
    }
    /* An answer goes to a sender that the first pass does not know. */
    if (!player->agreement && rule->rank->uses & DPERF_VARIABLE(DPERF_VAR_SENDER) &&
        player->situation.of[DPERF_VAR_SENDER] < 0) {
        *rank = DPERF_NO_RANK;
        return true;
    }
    const int64_t value = dperf_expression_value(rule->rank, &player->situation);
    *rank = (int32_t)value;
    return (value >= 0 && value < limit) ||
           dperf_player_fail(player, "would name a rank that is not among the %u that there are", limit);
}

/* Sets the list's length as a variable, and tells whether its items can stay as they are. */
static dperf_kept_list *open_list(dperf_player *player, const dperf_expression *length, dperf_list_role role,
                                  dperf_variables uses, bool *is_fresh)
{
    int64_t *const of = player->situation.of;
    const int64_t count = length ? dperf_expression_value(length, &player->situation) : 0;
    if (count < 0 || count > LONGEST_LIST) {
        dperf_player_fail(player, "would have a list of %" PRId64 " items", count);
        return NULL;
    }
    of[DPERF_VAR_ROUNDS + player->depth] = count;
    of[DPERF_VAR_INDEX + player->depth] = 0;
    uint64_t key = dperf_hash_mix(1, (uint64_t)count);
    for (; uses; uses &= uses - 1) {
        key = dperf_hash_mix(key, (uint64_t)of[__builtin_ctzll(uses)]);
    }
    dperf_kept_list *const list = &player->lists[DPERF_LISTS_OF_SITE * player->site + role];
    *is_fresh = list->key == key;
    list->key = key;
    return list;
}

static void borrow_sizes(dperf_player *player, const dperf_history *history, uint32_t count, uint64_t *sizes)
{
    dperf_history_moment moment;
    const dperf_track *const track = next_turn(player, history, &moment);
    const dperf_setting *const source = &player->outline->study->recordings.items[history->source].setting;
    const bool is_of_world =
        count == player->situation.of[DPERF_VAR_RANKS] && track->width == dperf_setting_ranks(source);
    for (uint32_t item = 0; item < count; item++) {
        moment.item = is_of_world ? dperf_like_rank(item, &player->shape, &player->recorded_shapes[history->source])
                                  : dperf_like_position(item, count, track->width);
        sizes[item] = (uint64_t)fmin(dperf_history_value(history, track, moment), 0x1p62);
    }
}

const dperf_kept_list *dperf_player_sizes(dperf_player *player, const dperf_sizes_rule *rule, dperf_list_role role,
                                          const dperf_event *event)
{
    const dperf_amount *const size = &rule->item;
    bool is_fresh = false;
    dperf_kept_list *const list =
        open_list(player, rule->length, role, size->formula ? size->formula->uses : 0, &is_fresh);
    if (!list || (is_fresh && !size->history && event->member_count == 0)) {
        return list;
    }
    int64_t *const item = &player->situation.of[DPERF_VAR_INDEX + player->depth];
    list->sizes.count = (size_t)player->situation.of[DPERF_VAR_ROUNDS + player->depth];
    DPERF_RESERVE(list->sizes, list->sizes.count + 1);
    if (size->history && list->sizes.count > 0) {
        borrow_sizes(player, size->history, (uint32_t)list->sizes.count, list->sizes.items);
    }
    for (; !size->history && (size_t)*item < list->sizes.count; ++*item) {
        /* A call has members if it is among neighbours: first its sources, then its destinations. */
        const size_t neighbour =
            (size_t)*item + (role == DPERF_SEND_LIST ? event->member_count - list->sizes.count : 0);
        const bool has_neighbour = neighbour < event->member_count;
        if (has_neighbour) {
            player->situation.of[DPERF_VAR_PEER] = event->members[neighbour];
        }
        const int64_t bytes = has_neighbour && event->members[neighbour] < 0 ? 0 : dperf_player_amount(player, size);
        if (bytes < 0) {
            dperf_player_fail(player, "would have a block of %" PRId64 " bytes", bytes);
            return NULL;
        }
        list->sizes.items[*item] = (uint64_t)bytes;
    }
    list->hash = dperf_hash_bytes(0, list->sizes.items, list->sizes.count * sizeof *list->sizes.items);
    return list;
}

const dperf_kept_list *dperf_player_members(dperf_player *player, const dperf_call_rule *rule, uint32_t limit)
{
    const dperf_partner_rule *const member = &rule->member;
    const dperf_variables uses =
        (member->special ? member->special->uses : 0) | (member->rank ? member->rank->uses : 0);
    bool is_fresh = false;
    dperf_kept_list *const list = open_list(player, rule->member_count, DPERF_MEMBER_LIST, uses, &is_fresh);
    if (!list || is_fresh) {
        return list;
    }
    int64_t *const item = &player->situation.of[DPERF_VAR_INDEX + player->depth];
    list->members.count = (size_t)player->situation.of[DPERF_VAR_ROUNDS + player->depth];
    DPERF_RESERVE(list->members, list->members.count + 1);
    for (; (size_t)*item < list->members.count; ++*item) {
        if (!dperf_player_partner(player, member, limit, &list->members.items[*item])) {
            return NULL;
        }
    }
    list->hash = dperf_hash_bytes(0, list->members.items, list->members.count * sizeof *list->members.items);
    return list;
}
