/* From a call's rule to its event, kind by kind as common/trace/events/calls.h has them. */
#include "predictor/extrapolation/unfolding/player.h"

#include "common/trace/events/roles.h"

#include <inttypes.h>

static const int64_t LARGEST_MESSAGE = INT64_C(1) << 46;

static int64_t value_or(const dperf_player *player, const dperf_expression *formula, int64_t otherwise)
{
    return formula ? dperf_expression_value(formula, &player->situation) : otherwise;
}

static bool play_bytes(dperf_player *player, const dperf_amount *amount, uint64_t *bytes)
{
    const int64_t value = dperf_player_amount(player, amount);
    *bytes = (uint64_t)value;
    return (value >= 0 && value < LARGEST_MESSAGE) || dperf_player_fail(player, "would move %" PRId64 " bytes", value);
}

static bool play_side(dperf_player *player, const dperf_side_rule *rule, int32_t loose_tag, dperf_side *side)
{
    int64_t *const of = player->situation.of;
    if (!dperf_player_partner(player, &rule->partner, (uint32_t)of[DPERF_VAR_COMM_SIZE], &side->rank)) {
        return false;
    }
    of[DPERF_VAR_PEER] = side->rank;
    side->tag = side->rank == DPERF_NO_RANK ? 0 : (int32_t)value_or(player, rule->tag, loose_tag);
    return side->rank == DPERF_NO_RANK || play_bytes(player, &rule->bytes, &side->bytes);
}

static dperf_postal_address address_in(const dperf_player *player, uint32_t comm)
{
    return (dperf_postal_address){player->comms.items[comm].identity, player->comms.items[comm].own};
}

static bool send(dperf_player *player, uint32_t comm, dperf_side message)
{
    return message.rank < 0 || !player->outgoing ||
           dperf_post_send(player->outgoing, address_in(player, comm), message, player->site) ||
           dperf_player_fail(player,
                             "brings the run to %d messages that differ from the one before, which is the limit",
                             DPERF_MOST_BUNDLES);
}

static bool receive(dperf_player *player, uint32_t comm, dperf_side *side, bool only_looks)
{
    if (side->rank == DPERF_NO_RANK ||
        (player->incoming && dperf_post_take(player->incoming, address_in(player, comm), side, only_looks))) {
        return true;
    }
    return !player->agreement || dperf_player_fail(player, "would wait for a message that no rank sends");
}

static bool start(dperf_player *player, dperf_living_request *request)
{
    if (request->is_cancelled) {
        return true;
    }
    if (request->kind == DPERF_KIND_RECEIVE) {
        request->matched = request->posted;
        return receive(player, request->comm, &request->matched, false);
    }
    return request->kind != DPERF_KIND_SEND || send(player, request->comm, request->posted);
}

static uint32_t take_request_id(dperf_player *player)
{
    while (player->lowest_free_id < player->request_ids.count && player->request_ids.items[player->lowest_free_id]) {
        player->lowest_free_id++;
    }
    if (player->lowest_free_id == player->request_ids.count) {
        DPERF_PUSH(player->request_ids, false);
    }
    player->request_ids.items[player->lowest_free_id] = true;
    return ++player->lowest_free_id;
}

static bool make_request(dperf_player *player, const dperf_call_rule *rule, bool is_cancelled, dperf_event *event)
{
    const uint32_t id = take_request_id(player);
    if (dperf_event_kind(event) == DPERF_KIND_COMM_CREATE) {
        DPERF_PUSH(player->named, {.id = id, .matched.rank = DPERF_NO_RANK});
    } else {
        event->created = id;
    }
    dperf_living_request *const request = dperf_requests_add(&player->requests, event, id, player->site);
    request->is_cancelled = is_cancelled;
    if (!request->is_persistent && !start(player, request)) {
        return false;
    }
    if (request->matched.rank >= 0) {
        event->receive.tag = rule->receive.tag ? event->receive.tag : request->matched.tag;
        event->receive.bytes =
            event->receive.bytes > request->matched.bytes ? event->receive.bytes : request->matched.bytes;
    }
    return true;
}

static bool play_messages(dperf_player *player, const dperf_call_rule *rule, dperf_event *event)
{
    const dperf_call_info *const info = &dperf_calls[event->call];
    if (!play_side(player, &rule->send, 0, &event->send) ||
        !play_side(player, &rule->receive, DPERF_ANY_TAG, &event->receive)) {
        return false;
    }
    if (info->mode != DPERF_CALL_BLOCKING || info->kind > DPERF_KIND_PROBE) {
        return true;
    }
    const bool is_from_any = event->receive.rank == DPERF_ANY_RANK;
    event->flags |= (is_from_any ? DPERF_ANY_SOURCE : 0U) |
                    (rule->receive.tag && event->receive.tag == DPERF_ANY_TAG ? DPERF_ANY_TAGGED : 0U);
    const bool played = send(player, event->comm, event->send) &&
                        receive(player, event->comm, &event->receive, info->kind == DPERF_KIND_PROBE);
    if (is_from_any) {
        player->situation.of[DPERF_VAR_SENDER] = event->receive.rank;
    }
    return played;
}

static bool name_request(dperf_player *player, dperf_living_request *request, dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    dperf_request_ref named = {.id = request->id, .matched.rank = DPERF_NO_RANK};
    if (kind == DPERF_KIND_WAIT) {
        named.cancelled = request->is_cancelled;
        named.matched = request->matched.rank == DPERF_NO_RANK ? named.matched : request->matched;
        if (named.matched.rank != DPERF_NO_RANK &&
            (request->posted.rank == DPERF_ANY_RANK || dperf_takes_any_request(event->call))) {
            player->situation.of[DPERF_VAR_SENDER] = player->incoming ? named.matched.rank : DPERF_NO_RANK;
        }
    }
    DPERF_PUSH(player->named, named);
    dperf_request_apply(request, event->call);
    if (request->is_over) {
        player->request_ids.items[request->id - 1] = false;
        player->lowest_free_id = request->id - 1 < player->lowest_free_id ? request->id - 1 : player->lowest_free_id;
    }
    event->send.bytes += kind == DPERF_KIND_START && request->kind == DPERF_KIND_SEND ? request->posted.bytes : 0;
    return kind != DPERF_KIND_START || start(player, request);
}

static bool is_of_usual_kind(const dperf_call_rule *rule, const dperf_living_request *request)
{
    return rule->takes_receives == rule->takes_others || rule->takes_receives == (request->kind == DPERF_KIND_RECEIVE);
}

static bool play_requests(dperf_player *player, const dperf_call_rule *rule, dperf_event *event)
{
    dperf_requests_open(&player->requests, event->call);
    int64_t *const of = player->situation.of;
    dperf_living_request *const *const open = player->requests.open.items;
    const int64_t open_count = of[DPERF_VAR_OPEN] = (int64_t)player->requests.open.count;
    const int64_t count = of[DPERF_VAR_ROUNDS + player->depth] = value_or(player, rule->request_count, 0);
    for (int64_t item = 0, least = 0; item < count; item++) {
        of[DPERF_VAR_INDEX + player->depth] = item;
        int64_t position = value_or(player, rule->request_position, least);
        while (!rule->request_position && position < open_count && !is_of_usual_kind(rule, open[position])) {
            position++;
        }
        if (position < least || position >= open_count) {
            return dperf_player_fail(player, "would name a request that was not made");
        }
        if (!name_request(player, open[position], event)) {
            return false;
        }
        least = position + 1;
    }
    return true;
}

static bool play_members(dperf_player *player, const dperf_call_rule *rule, uint32_t limit, dperf_event *event,
                         uint64_t *hash)
{
    const dperf_kept_list *const list = dperf_player_members(player, rule, limit);
    if (list) {
        event->members = list->members.items;
        event->member_count = (uint32_t)list->members.count;
        *hash = list->hash;
    }
    return list != NULL;
}

/* Also gives the hash of the list that all members share, where the call has one. */
static bool play_lists(dperf_player *player, const dperf_call_rule *rule, dperf_event *event, uint64_t *shared)
{
    const dperf_kept_list *const sent = dperf_player_sizes(player, &rule->send_sizes, DPERF_SEND_LIST, event);
    const dperf_kept_list *const received =
        sent ? dperf_player_sizes(player, &rule->receive_sizes, DPERF_RECEIVE_LIST, event) : NULL;
    if (!received) {
        return false;
    }
    event->send_sizes = sent->sizes.items;
    event->send_size_count = (uint32_t)sent->sizes.count;
    event->receive_sizes = received->sizes.items;
    event->receive_size_count = (uint32_t)received->sizes.count;
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_membership *const comm = &player->comms.items[event->comm];
    const dperf_kept_list *const common = kind == DPERF_KIND_ALLGATHER        ? received
                                          : kind == DPERF_KIND_REDUCE_SCATTER ? sent
                                                                              : NULL;
    if (kind == DPERF_KIND_NEIGHBOR ? event->member_count != sent->sizes.count + received->sizes.count
                                    : (common && common->sizes.count != comm->size) || sent->sizes.count % comm->size ||
                                          received->sizes.count % comm->size) {
        return dperf_player_fail(player, "would not have a block for each of its partners");
    }
    if (common) {
        *shared = common->hash;
        *(common == sent ? &event->receive.bytes : &event->send.bytes) = common->sizes.items[comm->own];
    }
    return true;
}

static bool play_collective(dperf_player *player, const dperf_call_rule *rule, dperf_event *event, uint64_t *shared)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_membership *const comm = &player->comms.items[event->comm];
    uint64_t block = 0;
    uint64_t unused = 0;
    if (!dperf_player_partner(player, &rule->root, comm->size, &event->root)) {
        return false;
    }
    player->situation.of[DPERF_VAR_PEER] = event->root;
    if (!play_bytes(player, &rule->send.bytes, &block) ||
        (kind == DPERF_KIND_NEIGHBOR && !play_members(player, rule, comm->size, event, &unused))) {
        return false;
    }
    const bool is_root = event->root == comm->own;
    if (rule->send_sizes.length) {
        *(kind == DPERF_KIND_SCATTER ? &event->receive.bytes : &event->send.bytes) = block;
        return play_lists(player, rule, event, shared);
    }
    dperf_set_blocks(event, block, comm->size, is_root);
    return true;
}

/* Communicators with the same members are told apart by the order of their making. */
static void join(dperf_player *player, uint64_t members, dperf_membership comm, dperf_event *event)
{
    const uint32_t earlier = dperf_map_intern(&player->comms_made, members, 0);
    dperf_map_put(&player->comms_made, members, earlier + 1);
    comm.identity = dperf_hash_mix(members, earlier);
    while (event->created < player->comms.count && player->comms.items[event->created].size) {
        event->created++;
    }
    if (event->created == player->comms.count) {
        DPERF_PUSH(player->comms, comm);
    }
    player->comms.items[event->created] = comm;
    if (player->agreement) {
        dperf_agreement_join(player->agreement, &comm, player->site);
    }
}

static bool play_new_comm(dperf_player *player, const dperf_call_rule *rule, dperf_event *event)
{
    const int32_t rank = (int32_t)player->situation.of[DPERF_VAR_RANK];
    uint64_t members = 0;
    if (!play_members(player, rule, (uint32_t)player->situation.of[DPERF_VAR_RANKS], event, &members)) {
        return false;
    }
    const int32_t count = (int32_t)event->member_count;
    int32_t own = rank < count && event->members[rank] == rank ? rank : 0;
    while (own < count && event->members[own] != rank) {
        own++;
    }
    if (own < count) {
        join(player, members, (dperf_membership){.own = own, .size = event->member_count}, event);
    }
    return own < count || count == 0 || dperf_player_fail(player, "would make a communicator without the rank itself");
}

static bool play_by_kind(dperf_player *player, const dperf_call_rule *rule, dperf_event *event, uint64_t *shared)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    const dperf_membership comm = player->comms.items[event->comm];
    if (dperf_kind_is_collective(kind)) {
        return play_collective(player, rule, event, shared);
    }
    if (dperf_names_requests(event->call)) {
        return play_requests(player, rule, event);
    }
    switch (kind) {
    case DPERF_KIND_MARK:
        event->send.tag = (int32_t)value_or(player, rule->send.tag, 0);
        event->created = player->outline->study->catalogue.sites.items[player->site].region;
        return true;
    case DPERF_KIND_COMM_CREATE:
        return play_new_comm(player, rule, event);
    case DPERF_KIND_WIN_CREATE:
        join(player, comm.identity, (dperf_membership){.own = comm.own, .size = comm.size}, event);
        return true;
    case DPERF_KIND_WIN_POST:
    case DPERF_KIND_WIN_START:
        return play_members(player, rule, comm.size, event, shared);
    default:
        return play_messages(player, rule, event);
    }
}

static bool involves_all_members(const dperf_call_info *info)
{
    return dperf_kind_is_collective(info->kind) || info->kind == DPERF_KIND_WIN_CREATE ||
           info->kind == DPERF_KIND_WIN_FENCE ||
           (info->kind == DPERF_KIND_COMM_CREATE && info->trait != DPERF_TRAIT_MEMBERS_ONLY);
}

bool dperf_play_call(dperf_player *player, const dperf_statement *statement, dperf_unfolded_call *call)
{
    const dperf_call_rule *const rule = statement->call;
    const dperf_known_site *const site = &player->outline->study->catalogue.sites.items[statement->site];
    const dperf_call_info *const info = &dperf_calls[site->call];
    const int64_t comm = value_or(player, rule->comm, DPERF_NO_ID);
    call->site = player->site = statement->site;
    if (comm < 0 || (size_t)comm >= player->comms.count || player->comms.items[comm].size == 0) {
        return dperf_player_fail(player, "would use a communicator that was not made");
    }
    player->situation.of[DPERF_VAR_COMM_RANK] = player->comms.items[comm].own;
    player->situation.of[DPERF_VAR_COMM_SIZE] = player->comms.items[comm].size;
    player->situation.of[DPERF_VAR_PEER] = DPERF_NO_RANK;
    player->named.count = 0;
    dperf_event *const event = &call->event;
    const dperf_side none = {.rank = DPERF_NO_RANK};
    *event = (dperf_event){site->call,   .site = site->frame, .comm = (uint32_t)comm, .root = DPERF_NO_RANK,
                           .send = none, .receive = none};
    uint64_t shared = 0;
    if (!play_by_kind(player, rule, event, &shared)) {
        return false;
    }
    player->situation.of[DPERF_VAR_PEER] = event->root;
    const uint32_t flags = (uint32_t)value_or(player, rule->flags, 0);
    event->flags |= flags & ~DPERF_TO_BE_CANCELLED;
    if (dperf_makes_request(event->call) && !make_request(player, rule, flags & DPERF_TO_BE_CANCELLED, event)) {
        return false;
    }
    event->requests = player->named.items;
    event->request_count = (uint32_t)player->named.count;
    call->is_root = event->root == player->comms.items[comm].own;
    if (player->agreement && involves_all_members(info)) {
        dperf_agreement_note(player->agreement, &player->comms.items[comm], event, shared, player->site);
    }
    if ((info->kind == DPERF_KIND_COMM_FREE || info->kind == DPERF_KIND_WIN_FREE) && comm > DPERF_COMM_SELF) {
        player->comms.items[comm].size = 0;
    }
    return true;
}
