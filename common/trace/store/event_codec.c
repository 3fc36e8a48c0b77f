/* A stored dictionary is a series of chunks. A chunk has the names of its calls, a column with each event's shape
 * (all but its sizes), and the two columns of its sizes (common/trace/store/size_codec.h). */
#include "common/trace/store/event_codec.h"

#include "common/trace/store/size_codec.h"

#include <string.h>

/* The fields before the lists' pointers are copied and compared as bytes. */
#define SCALAR_BYTES offsetof(dperf_event, requests)
#define SCALAR_GAP (offsetof(dperf_event, fan_out) + sizeof(uint32_t))
_Static_assert(offsetof(dperf_event, send) == 32 && SCALAR_BYTES == 80, "store the new field, and mind the padding");
_Static_assert(sizeof(dperf_request_ref) == 3 * sizeof(uint64_t), "store the new field, and mind the padding");

static char *copy_list(char *to, const void *list, size_t size)
{
    if (size) {
        memcpy(to, list, size);
    }
    return to + size;
}

void dperf_event_to_record(const dperf_event *event, dperf_record *record)
{
    const size_t requests = event->request_count * sizeof *event->requests;
    const size_t send_sizes = event->send_size_count * sizeof *event->send_sizes;
    const size_t receive_sizes = event->receive_size_count * sizeof *event->receive_sizes;
    const size_t members = event->member_count * sizeof *event->members;
    const size_t words = (SCALAR_BYTES + requests + send_sizes + receive_sizes + members + 7) / 8;
    DPERF_RESERVE(*record, words);
    record->count = words;
    record->items[words - 1] = 0;
    char *const start = memcpy(record->items, event, SCALAR_BYTES);
    memset(start + SCALAR_GAP, 0, offsetof(dperf_event, send) - SCALAR_GAP);
    char *at = copy_list(start + SCALAR_BYTES, event->requests, requests);
    at = copy_list(at, event->send_sizes, send_sizes);
    at = copy_list(at, event->receive_sizes, receive_sizes);
    copy_list(at, event->members, members);
}

static dperf_event event_of_record(const uint64_t *record)
{
    dperf_event event;
    memcpy(&event, record, SCALAR_BYTES);
    event.requests = (const void *)(record + SCALAR_BYTES / sizeof *record);
    event.send_sizes = (const void *)(event.requests + event.request_count);
    event.receive_sizes = event.send_sizes + event.send_size_count;
    event.members = (const void *)(event.receive_sizes + event.receive_size_count);
    return event;
}

/* What the encoder and the decoder both know at each event of a chunk. */
typedef struct {
    uint32_t rank;
    dperf_map rank_in_comm;    /* communicator id -> this rank's own number there */
    dperf_map rank_of_request; /* request id -> the same, in the request's communicator */
    dperf_map first_slot;      /* hash of a shape -> index in `slots` */
    DPERF_ARRAY(dperf_size_slot) slots;
    dperf_size_history sizes;
} history;

static uint32_t own_rank(const history *past, const dperf_map *map, uint32_t id)
{
    const uint32_t *const known = dperf_map_find(map, id);
    return known ? *known : past->rank;
}

static bool makes_communicator(const dperf_event *event)
{
    return event->created && event->member_count && !event->send_size_count && !event->receive_size_count;
}

/* `own` is the rank's number in the event's communicator, or in the one that the event made. */
static void remember_created(history *past, const dperf_event *event, uint32_t own)
{
    if (event->created) {
        dperf_map_put(makes_communicator(event) ? &past->rank_in_comm : &past->rank_of_request, event->created, own);
    }
}

static size_t size_count(const dperf_event *event)
{
    return 2 + (size_t)event->request_count + event->send_size_count + event->receive_size_count;
}

/* The slots of the events that have these bytes as their shape. */
static dperf_size_slot *slots_of(history *past, const void *shape, size_t shape_size, size_t count)
{
    const uint32_t end = (uint32_t)past->slots.count;
    const uint32_t index = dperf_map_intern(&past->first_slot, dperf_hash_bytes(0, shape, shape_size), end);
    while (past->slots.count < index + count) {
        DPERF_PUSH(past->slots, {0});
    }
    return past->slots.items + index;
}

/* Where an event keeps each of its sizes. */
static uint64_t *size_at(dperf_event *event, size_t slot)
{
    if (slot < 2) {
        return slot ? &event->receive.bytes : &event->send.bytes;
    }
    if ((slot -= 2) < event->request_count) {
        return (uint64_t *)&event->requests[slot].matched.bytes;
    }
    slot -= event->request_count;
    return (uint64_t *)(slot < event->send_size_count ? &event->send_sizes[slot]
                                                      : &event->receive_sizes[slot - event->send_size_count]);
}

static void free_history(history *past)
{
    dperf_map_free(&past->rank_in_comm);
    dperf_map_free(&past->rank_of_request);
    dperf_map_free(&past->first_slot);
    free(past->slots.items);
}

/* Real ranks are even codes, relative to `own`; the special ones are odd. */
static void put_side(dperf_bytes *shape, const dperf_side *side, uint32_t own)
{
    dperf_put_signed(shape, side->rank < 0 ? 2 * (int64_t)side->rank + 1 : 2 * ((int64_t)side->rank - own));
    dperf_put_signed(shape, side->tag);
}

static dperf_side get_side(dperf_input *shapes, uint32_t own)
{
    const int64_t code = dperf_get_signed(shapes);
    const int64_t rank = code % 2 ? (code - 1) / 2 : code / 2 + own;
    return (dperf_side){.rank = (int32_t)rank, .tag = (int32_t)dperf_get_signed(shapes)};
}

/* Members are runs with a constant stride, which covers the world, its rows and its columns in a few bytes. */
static void put_members(dperf_bytes *shape, const dperf_event *event)
{
    if (!event->member_count) {
        dperf_put_unsigned(shape, 0);
        return;
    }
    dperf_bytes runs = {0};
    dperf_put_unsigned(&runs, event->member_count);
    const int32_t *const members = event->members;
    for (uint32_t at = 0, end; at < event->member_count; at = end) {
        const int64_t stride = (int64_t)members[at] - (at ? members[at - 1] : 0);
        for (end = at + 1; end < event->member_count && (int64_t)members[end] - members[end - 1] == stride;) {
            end++;
        }
        dperf_put_signed(&runs, stride);
        dperf_put_unsigned(&runs, end - at - 1);
    }
    dperf_put_section(shape, &runs);
    free(runs.items);
}

static bool read_members(dperf_member_list *list, dperf_arena *arena)
{
    dperf_input runs = list->stored;
    list->count = dperf_get_index(&runs, UINT64_MAX);
    int32_t *const members = dperf_arena_take(arena, &runs, list->count, sizeof *members);
    for (uint32_t at = 0, member = 0; at < list->count && !runs.failed;) {
        const uint32_t stride = (uint32_t)dperf_get_signed(&runs);
        for (const uint32_t last = at + dperf_get_index(&runs, list->count - at); at <= last; at++) {
            members[at] = (int32_t)(member += stride);
        }
    }
    list->members = members;
    return dperf_input_consumed(&runs);
}

static void get_members(dperf_input *shapes, dperf_event *event, dperf_member_pool *pool, dperf_arena *arena)
{
    dperf_member_list list = {.stored = dperf_get_section(shapes)};
    const size_t size = (size_t)(list.stored.end - list.stored.at);
    if (!size) {
        return;
    }
    const uint32_t fresh = (uint32_t)pool->lists.count;
    const uint32_t index = dperf_map_intern(&pool->by_hash, dperf_hash_bytes(0, list.stored.at, size), fresh);
    const dperf_member_list *const known = index < fresh ? &pool->lists.items[index] : NULL;
    if (known && known->stored.at + size == known->stored.end && memcmp(known->stored.at, list.stored.at, size) == 0) {
        list = *known;
    } else if (dperf_require(shapes, read_members(&list, arena))) {
        DPERF_PUSH(pool->lists, list);
    }
    event->members = list.members;
    event->member_count = list.count;
}

void dperf_member_pool_free(dperf_member_pool *pool)
{
    free(pool->lists.items);
    dperf_map_free(&pool->by_hash);
}

static void put_shape(dperf_bytes *shape, const dperf_event *event, history *past)
{
    const uint32_t numbers[] = {event->flags,
                                event->site,
                                event->comm,
                                event->created,
                                event->fan_out,
                                event->request_count,
                                event->send_size_count,
                                event->receive_size_count};
    for (size_t i = 0; i < DPERF_COUNT(numbers); i++) {
        dperf_put_unsigned(shape, numbers[i]);
    }
    dperf_put_signed(shape, event->root);
    uint32_t own = own_rank(past, &past->rank_in_comm, event->comm);
    put_side(shape, &event->send, own);
    put_side(shape, &event->receive, own);
    for (uint32_t i = 0; i < event->request_count; i++) {
        const dperf_request_ref *const request = &event->requests[i];
        dperf_put_unsigned(shape, request->id);
        dperf_put_unsigned(shape, request->cancelled);
        put_side(shape, &request->matched, own_rank(past, &past->rank_of_request, request->id));
    }
    put_members(shape, event);
    if (makes_communicator(event)) {
        for (own = 0; own < event->member_count && event->members[own] != (int32_t)past->rank;) {
            own++;
        }
        dperf_put_signed(shape, (int64_t)own - past->rank);
    }
    remember_created(past, event, own);
}

static void get_shape(dperf_input *shapes, dperf_event *event, history *past, dperf_member_pool *pool,
                      dperf_arena *arena)
{
    uint32_t *const numbers[] = {&event->flags,
                                 &event->site,
                                 &event->comm,
                                 &event->created,
                                 &event->fan_out,
                                 &event->request_count,
                                 &event->send_size_count,
                                 &event->receive_size_count};
    for (size_t i = 0; i < DPERF_COUNT(numbers); i++) {
        *numbers[i] = dperf_get_index(shapes, UINT64_MAX);
    }
    event->root = (int32_t)dperf_get_signed(shapes);
    uint32_t own = own_rank(past, &past->rank_in_comm, event->comm);
    event->send = get_side(shapes, own);
    event->receive = get_side(shapes, own);
    dperf_require(shapes, event->request_count <= shapes->end - shapes->at);
    dperf_request_ref *const requests = dperf_arena_take(arena, shapes, event->request_count, sizeof *requests);
    for (uint32_t i = 0; i < event->request_count && !shapes->failed; i++) {
        requests[i].id = dperf_get_index(shapes, UINT64_MAX);
        requests[i].cancelled = dperf_get_index(shapes, UINT64_MAX);
        requests[i].matched = get_side(shapes, own_rank(past, &past->rank_of_request, requests[i].id));
    }
    event->requests = requests;
    get_members(shapes, event, pool, arena);
    if (makes_communicator(event)) {
        own = past->rank + (uint32_t)dperf_get_signed(shapes);
    }
    remember_created(past, event, own);
}

void dperf_events_encode(const void *rank, const dperf_dictionary *dictionary, dperf_bytes *encoded)
{
    history past = {.rank = *(const uint32_t *)rank};
    dperf_map call_numbers = {0};
    dperf_bytes names = {0};
    dperf_bytes shapes = {0};
    dperf_bytes codes = {0};
    dperf_bytes changes = {0};
    for (size_t terminal = 0; terminal < dictionary->ends.count; terminal++) {
        dperf_event event = event_of_record(dperf_dictionary_record(dictionary, terminal));
        const uint32_t fresh = (uint32_t)call_numbers.count;
        const uint32_t number = dperf_map_intern(&call_numbers, event.call, fresh);
        if (number == fresh) {
            dperf_put_string(&names, dperf_call_name(event.call));
        }
        const size_t start = shapes.count;
        dperf_put_unsigned(&shapes, number);
        put_shape(&shapes, &event, &past);
        dperf_size_slot *const slots = slots_of(&past, shapes.items + start, shapes.count - start, size_count(&event));
        for (size_t slot = 0; slot < size_count(&event); slot++) {
            dperf_put_size(&codes, &changes, &past.sizes, &slots[slot], *size_at(&event, slot));
        }
    }
    dperf_bytes *const columns[] = {&names, &shapes, &codes, &changes};
    for (size_t i = 0; i < DPERF_COUNT(columns); i++) {
        dperf_put_section(encoded, columns[i]);
        free(columns[i]->items);
    }
    dperf_map_free(&call_numbers);
    free_history(&past);
}

static void get_sizes(dperf_input *codes, dperf_input *changes, dperf_event *event, history *past, dperf_input shape,
                      dperf_arena *arena)
{
    dperf_require(codes, size_count(event) <= (size_t)(codes->end - codes->at));
    event->send_sizes = dperf_arena_take(arena, codes, event->send_size_count, sizeof(uint64_t));
    event->receive_sizes = dperf_arena_take(arena, codes, event->receive_size_count, sizeof(uint64_t));
    if (codes->failed) {
        return;
    }
    dperf_size_slot *const slots = slots_of(past, shape.at, (size_t)(shape.end - shape.at), size_count(event));
    for (size_t slot = 0; slot < size_count(event); slot++) {
        *size_at(event, slot) = dperf_get_size(codes, changes, &past->sizes, &slots[slot]);
    }
}

/* Fills events from `*next` up to `end` at most. */
static bool decode_chunk(dperf_input *input, dperf_event **next, const dperf_event *end, uint32_t rank,
                         dperf_member_pool *pool, dperf_arena *arena)
{
    dperf_input names = dperf_get_section(input);
    dperf_input shapes = dperf_get_section(input);
    dperf_input codes = dperf_get_section(input);
    dperf_input changes = dperf_get_section(input);
    dperf_call calls[DPERF_CALL_COUNT] = {0};
    uint32_t call_count = 0;
    while (names.at < names.end && dperf_require(&names, call_count < DPERF_CALL_COUNT)) {
        const char *const name = dperf_get_string(&names);
        if (!names.failed && !dperf_require(&names, dperf_call_find(name, &calls[call_count++]))) {
            arena->unknown_call = name;
        }
    }
    history past = {.rank = rank};
    while (shapes.at < shapes.end && !names.failed && !codes.failed && dperf_require(&shapes, *next < end)) {
        dperf_event *const event = (*next)++;
        const uint8_t *const start = shapes.at;
        event->call = calls[dperf_get_index(&shapes, call_count)];
        get_shape(&shapes, event, &past, pool, arena);
        if (!shapes.failed) {
            get_sizes(&codes, &changes, event, &past, dperf_input_over(start, (size_t)(shapes.at - start)), arena);
        }
    }
    free_history(&past);
    return dperf_input_consumed(&names) && dperf_input_consumed(&shapes) && dperf_input_consumed(&codes) &&
           dperf_input_consumed(&changes);
}

const dperf_event *dperf_events_decode(dperf_input input, uint32_t count, uint32_t rank, dperf_member_pool *pool,
                                       dperf_arena *arena)
{
    dperf_event *const events = dperf_arena_take(arena, &input, count, sizeof *events);
    dperf_event *next = events;
    while (input.at < input.end) {
        dperf_require(&input, decode_chunk(&input, &next, events + count, rank, pool, arena));
    }
    return !input.failed && next == events + count ? events : NULL;
}
