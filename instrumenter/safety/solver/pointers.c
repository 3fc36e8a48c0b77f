/* Which locations each node may point to, and the reads and writes that follow from that. */
#include "instrumenter/safety/solver/graph.h"

#include <string.h>

enum {
    /* Past these, new locations blur, which bounds the work on pointers that move in a cycle. */
    MOST_EXACT_LOCATIONS = 600,
    MOST_LOCATIONS = 1200,
    /* The same for the places that one step of an address leads to in one object. */
    MOST_ELEMENTS_OF_STEP = 8,
    MOST_FIELDS_OF_STEP = 32,
    /* A copy of up to this many bytes is followed word by word. */
    LONGEST_SPLIT_COPY = 256,
    WORD = 4
};

uint32_t dperf_new_object(dperf_graph *graph, dperf_graph_site origin, bool is_heap)
{
    DPERF_PUSH(
        graph->objects,
        (dperf_graph_object){
            .origin = origin, .global = DPERF_NONE, .is_heap = is_heap, .text = DPERF_NONE, .status = DPERF_NONE});
    return (uint32_t)graph->objects.count - 1;
}

static uint32_t intern_location(dperf_graph *graph, dperf_location location)
{
    const uint64_t key = dperf_hash_bytes('l', &location, sizeof location);
    const uint32_t *const known = dperf_map_find(&graph->known, key);
    if (known) {
        return *known;
    }
    dperf_graph_object *const object = &graph->objects.items[location.object];
    const dperf_location anywhere = {.object = location.object, .stride = 1};
    const bool is_blurred = location.object == DPERF_OBJECT_OUTSIDE || object->location_count >= MOST_LOCATIONS;
    if (is_blurred && memcmp(&location, &anywhere, sizeof location) != 0) {
        return intern_location(graph, anywhere);
    }
    object->location_count++;
    DPERF_PUSH(graph->locations, location);
    return dperf_map_intern(&graph->known, key, (uint32_t)graph->locations.count - 1);
}

static void add_target(dperf_graph *graph, uint32_t index, uint32_t location)
{
    dperf_graph_node *const node = &graph->nodes.items[index];
    const uint32_t fresh = (uint32_t)node->targets.count;
    if (!node->holds_no_address &&
        dperf_map_intern(&graph->targets, (uint64_t)index << 32 | location, fresh) == fresh) {
        if (node->settled == fresh) {
            DPERF_PUSH(graph->unsettled, index);
        }
        DPERF_PUSH(node->targets, location);
    }
}

void dperf_point_at(dperf_graph *graph, uint32_t node, dperf_location location)
{
    add_target(graph, node, intern_location(graph, location));
}

static void store_initial_pointer(dperf_graph *graph, dperf_location at, dperf_location target)
{
    const uint32_t address = dperf_new_node(graph, DPERF_NO_SITE);
    const uint32_t content = dperf_new_node(graph, DPERF_NO_SITE);
    dperf_point_at(graph, address, at);
    dperf_point_at(graph, content, target);
    dperf_write_memory(graph, address, 8, DPERF_DATA_ANY, content, DPERF_NO_SITE);
}

static bool is_one_of(const char *name, const char *const names[3])
{
    return strcmp(name, names[0]) == 0 || strcmp(name, names[1]) == 0 || strcmp(name, names[2]) == 0;
}

uint32_t dperf_object_of_global(dperf_graph *graph, uint32_t global)
{
    const dperf_summary_symbol *const symbol = graph->program->globals.items[global].symbol;
    if (is_one_of(symbol->name, (const char *[]){"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"})) {
        return DPERF_OBJECT_TERMINAL;
    }
    const uint32_t fresh = (uint32_t)graph->objects.count;
    const uint32_t object = dperf_intern(graph, 'g', global, 0, 0, fresh);
    if (object != fresh) {
        return object;
    }
    dperf_new_object(graph, DPERF_NO_SITE, false);
    graph->objects.items[object].global = global;
    const dperf_location start = {.object = object};
    if (is_one_of(symbol->name, (const char *[]){"stdin", "stdout", "stderr"})) {
        store_initial_pointer(graph, start, (dperf_location){.object = DPERF_OBJECT_TERMINAL});
    } else if (!(symbol->flags & (DPERF_SYMBOL_DEFINED | DPERF_SYMBOL_FUNCTION))) {
        dperf_point_at(graph, graph->outside, start);
    }
    DPERF_EACH (pointer, symbol->pointers) {
        const dperf_location target = {.object = dperf_object_of_global(graph, pointer->symbol), .at = pointer->addend};
        store_initial_pointer(graph, dperf_location_field(start, (int64_t)pointer->offset), target);
    }
    return object;
}

static bool accesses_overlap(const dperf_graph *graph, const dperf_access *a, uint32_t location, int64_t size)
{
    return dperf_locations_overlap(&graph->locations.items[a->location], a->size, &graph->locations.items[location],
                                   size);
}

static void pass_addresses(dperf_graph *graph, uint32_t from, uint32_t to)
{
    if (!graph->nodes.items[from].holds_no_address && !graph->nodes.items[to].holds_no_address) {
        dperf_add_use(graph, from, (dperf_use){.kind = DPERF_USE_PASS, .node = to});
    }
}

void dperf_pass_value(dperf_graph *graph, uint32_t from, uint32_t to)
{
    dperf_add_edge(graph, from, to);
    pass_addresses(graph, from, to);
}

static uint32_t access_node(dperf_graph *graph, bool is_write, uint32_t location, int64_t size, uint8_t data_class);

static void note_effect(dperf_graph *graph, dperf_graph_site site, uint32_t location, uint32_t node)
{
    if (site.instance != DPERF_NONE) {
        DPERF_PUSH(graph->effects, (dperf_effect){site, dperf_object_at(graph, location), node});
    }
}

/* A long copy keeps the layout of what it copies, so that the fields of an array of structs stay apart. */
static void copy_write(dperf_graph *graph, dperf_block_copy copy, dperf_access write)
{
    if (!accesses_overlap(graph, &write, copy.source, copy.size)) {
        return;
    }
    const dperf_location *const all = graph->locations.items;
    const bool stays_inside = all[copy.destination].high > all[copy.destination].low || write.size == DPERF_REST ||
                              all[write.location].stride == 1;
    const dperf_location landing = dperf_location_copied(all[write.location], all[copy.source], all[copy.destination]);
    const uint32_t location = stays_inside ? copy.destination : intern_location(graph, landing);
    dperf_pass_value(graph, write.node,
                     access_node(graph, true, location, stays_inside ? copy.size : write.size, DPERF_DATA_ANY));
}

static uint32_t access_node(dperf_graph *graph, bool is_write, uint32_t location, int64_t size, uint8_t data_class)
{
    const uint32_t fresh = (uint32_t)graph->nodes.count;
    const uint32_t node = dperf_intern(graph, is_write ? 'w' : 'r', location, (uint64_t)size, data_class, fresh);
    if (node != fresh) {
        return node;
    }
    dperf_new_node(graph, DPERF_NO_SITE);
    graph->nodes.items[node].holds_no_address = data_class == DPERF_DATA_FLOAT;
    const dperf_access access = {location, node, size, data_class};
    const uint32_t index = dperf_object_at(graph, location);
    dperf_graph_object *const object = &graph->objects.items[index];
    const dperf_access *const others = is_write ? object->reads.items : object->writes.items;
    for (size_t i = 0; i < (is_write ? object->reads.count : object->writes.count); i++) {
        if (accesses_overlap(graph, &others[i], location, size)) {
            pass_addresses(graph, is_write ? node : others[i].node, is_write ? others[i].node : node);
        }
    }
    if (!is_write) {
        DPERF_PUSH(object->reads, access);
        return node;
    }
    DPERF_PUSH(object->writes, access);
    for (size_t i = 0; i < graph->objects.items[index].copies.count; i++) {
        copy_write(graph, graph->objects.items[index].copies.items[i], access);
    }
    return node;
}

static void add_copy(dperf_graph *graph, dperf_block_copy copy)
{
    const uint64_t pair = (uint64_t)copy.source << 32 | copy.destination;
    note_effect(graph, copy.site, copy.destination,
                access_node(graph, true, copy.destination, copy.size, DPERF_DATA_ANY));
    if (!dperf_is_first(graph, 'c', pair, (uint64_t)copy.size, 0)) {
        return;
    }
    const uint32_t source = dperf_object_at(graph, copy.source);
    const size_t known_writes = graph->objects.items[source].writes.count;
    DPERF_PUSH(graph->objects.items[source].copies, copy);
    for (size_t i = 0; i < known_writes; i++) {
        copy_write(graph, copy, graph->objects.items[source].writes.items[i]);
    }
}

void dperf_expose(dperf_graph *graph, uint32_t node, dperf_graph_site call)
{
    dperf_add_sink(graph, node, DPERF_REASON_UNSEEN_CODE, call);
    dperf_add_use(graph, node, (dperf_use){DPERF_USE_ESCAPE, .site = call});
}

/* Unseen code may read an object that it was shown, so nothing stale may get there; and it may call or rewrite it. */
static void escape(dperf_graph *graph, uint32_t index, dperf_graph_site call)
{
    if (graph->objects.items[index].escaped) {
        return;
    }
    graph->objects.items[index].escaped = true;
    const uint32_t global = graph->objects.items[index].global;
    const dperf_global *const function = global == DPERF_NONE ? NULL : &graph->program->globals.items[global];
    if (function && dperf_has_code(function)) {
        dperf_expose(graph, dperf_call_back(graph, DPERF_NO_SITE, global, graph->unknown), call);
        return;
    }
    const uint32_t anywhere = intern_location(graph, (dperf_location){.object = index, .stride = 1});
    dperf_expose(graph, access_node(graph, false, anywhere, DPERF_REST, DPERF_DATA_ANY), call);
    if (!function || !(function->symbol->flags & DPERF_SYMBOL_CONSTANT)) {
        dperf_pass_value(graph, graph->unknown, access_node(graph, true, anywhere, DPERF_REST, DPERF_DATA_ANY));
    }
}

static void call_target(dperf_graph *graph, const dperf_use *use, uint32_t object)
{
    const uint32_t global = graph->objects.items[object].global;
    const bool is_function =
        global != DPERF_NONE && (graph->program->globals.items[global].symbol->flags & DPERF_SYMBOL_FUNCTION);
    if (use->kind == DPERF_USE_CALL && is_function) {
        dperf_call(graph, use->site, global);
    } else if (is_function && dperf_has_code(&graph->program->globals.items[global])) {
        dperf_add_sink(graph, dperf_call_back(graph, use->site, global, use->node), DPERF_REASON_GUARDS_WORK,
                       use->site);
    } else if (object == DPERF_OBJECT_OUTSIDE) {
        /* What else it can do was counted for the function that handed it out. */
        dperf_call_unseen(graph, use->site, graph->program->effects_of_libraries & DPERF_UNSEEN_CLOCK);
    }
}

/* Whether a step has been taken from so many places of an object that it likely goes round in a cycle. */
static bool is_worn(dperf_graph *graph, const dperf_use *use, int64_t object, uint32_t most)
{
    if (graph->objects.items[object].location_count < most) {
        return false;
    }
    const uint64_t key = dperf_hash_mix(dperf_hash_mix('W', use->node), (uint64_t)object);
    const uint32_t times = dperf_map_intern(&graph->known, key, 0);
    dperf_map_put(&graph->known, key, times + 1);
    return times >= most;
}

static dperf_location moved(dperf_graph *graph, const dperf_use *use, dperf_location from)
{
    switch (use->kind) {
    case DPERF_USE_ARRAY:
        return dperf_location_array(from, use->number);
    case DPERF_USE_ELEMENT:
        if (graph->objects.items[from.object].location_count < MOST_EXACT_LOCATIONS &&
            !is_worn(graph, use, from.object, MOST_ELEMENTS_OF_STEP)) {
            return dperf_location_element(from, use->number * use->size);
        }
        return dperf_location_any_element(from, use->size);
    case DPERF_USE_ANY_ELEMENT:
        return dperf_location_any_element(from, use->size);
    case DPERF_USE_ANYWHERE:
        return (dperf_location){.object = from.object, .stride = 1};
    default:
        if (use->kind == DPERF_USE_FIELD && use->number && is_worn(graph, use, from.object, MOST_FIELDS_OF_STEP)) {
            return (dperf_location){.object = from.object, .stride = 1};
        }
        return use->number ? dperf_location_field(from, use->number) : from;
    }
}

static void apply_access(dperf_graph *graph, const dperf_use *use, uint32_t target)
{
    const uint32_t location =
        use->number ? intern_location(graph, moved(graph, use, graph->locations.items[target])) : target;
    const uint32_t global = graph->objects.items[dperf_object_at(graph, location)].global;
    const uint32_t flags = global == DPERF_NONE ? 0 : graph->program->globals.items[global].symbol->flags;
    if (use->kind == DPERF_USE_READ && dperf_object_at(graph, location) == DPERF_OBJECT_OUTSIDE) {
        /* Whatever was stored there has escaped, so one address stands for it all. */
        dperf_add_edge(graph, access_node(graph, false, location, use->size, use->data_class), use->node);
        dperf_pass_value(graph, graph->unknown, use->node);
    } else if (use->kind == DPERF_USE_READ) {
        dperf_pass_value(graph, access_node(graph, false, location, use->size, use->data_class), use->node);
    } else if (use->site.instance == DPERF_NONE || !(flags & (DPERF_SYMBOL_CONSTANT | DPERF_SYMBOL_FUNCTION))) {
        const uint32_t written = access_node(graph, true, location, use->size, use->data_class);
        dperf_pass_value(graph, use->node, written);
        note_effect(graph, use->site, location, written);
    }
}

static void apply(dperf_graph *graph, dperf_use use, uint32_t target)
{
    graph->steps++;
    if (dperf_graph_is_exhausted(graph)) {
        return;
    }
    switch (use.kind) {
    case DPERF_USE_PASS:
        add_target(graph, use.node, target);
        break;
    case DPERF_USE_READ:
    case DPERF_USE_WRITE:
        apply_access(graph, &use, target);
        break;
    case DPERF_USE_COPY_FROM:
    case DPERF_USE_COPY_TO:
        for (size_t i = 0; i < graph->nodes.items[use.node].targets.count; i++) {
            const uint32_t other = graph->nodes.items[use.node].targets.items[i];
            const bool from = use.kind == DPERF_USE_COPY_FROM;
            add_copy(graph, (dperf_block_copy){from ? target : other, from ? other : target, use.size, use.site});
        }
        break;
    case DPERF_USE_CALL:
    case DPERF_USE_CALL_BACK:
        call_target(graph, &use, dperf_object_at(graph, target));
        break;
    case DPERF_USE_RELEASE:
        note_effect(graph, use.site, target, use.node);
        break;
    case DPERF_USE_ESCAPE:
        escape(graph, dperf_object_at(graph, target), use.site);
        break;
    default:
        dperf_point_at(graph, use.node, moved(graph, &use, graph->locations.items[target]));
    }
}

void dperf_add_use(dperf_graph *graph, uint32_t pointer, dperf_use use)
{
    use.next = graph->nodes.items[pointer].first_use;
    graph->nodes.items[pointer].first_use = (uint32_t)graph->uses.count;
    DPERF_PUSH(graph->uses, use);
    for (uint32_t i = 0; i < graph->nodes.items[pointer].settled; i++) {
        apply(graph, use, graph->nodes.items[pointer].targets.items[i]);
    }
}

void dperf_read_memory(dperf_graph *graph, uint32_t pointer, int64_t size, uint8_t data_class, uint32_t into)
{
    dperf_add_use(graph, pointer, (dperf_use){DPERF_USE_READ, data_class, into, .size = size});
}

void dperf_write_memory(dperf_graph *graph, uint32_t pointer, int64_t size, uint8_t data_class, uint32_t from,
                        dperf_graph_site site)
{
    dperf_add_use(graph, pointer, (dperf_use){DPERF_USE_WRITE, data_class, from, .size = size, .site = site});
}

void dperf_copy_memory(dperf_graph *graph, uint32_t source, uint32_t destination, int64_t size, dperf_graph_site site)
{
    if (size > LONGEST_SPLIT_COPY) {
        dperf_add_use(graph, source, (dperf_use){DPERF_USE_COPY_FROM, .node = destination, .size = size, .site = site});
        dperf_add_use(graph, destination, (dperf_use){DPERF_USE_COPY_TO, .node = source, .size = size, .site = site});
        return;
    }
    for (int64_t at = 0; at < size; at += WORD) {
        const int64_t length = size - at < WORD ? size - at : WORD;
        const uint32_t word = dperf_new_node(graph, site);
        dperf_add_use(graph, source, (dperf_use){DPERF_USE_READ, .node = word, .number = at, .size = length});
        dperf_add_use(graph, destination,
                      (dperf_use){DPERF_USE_WRITE, .node = word, .number = at, .size = length, .site = site});
    }
}

void dperf_settle(dperf_graph *graph)
{
    while (!dperf_graph_is_exhausted(graph) && (graph->unsettled.count || graph->described < graph->instances.count)) {
        if (graph->described < graph->instances.count) {
            dperf_describe_instance(graph, (uint32_t)graph->described++);
            continue;
        }
        const uint32_t node = graph->unsettled.items[--graph->unsettled.count];
        const uint32_t first = graph->nodes.items[node].settled;
        const uint32_t end = graph->nodes.items[node].settled = (uint32_t)graph->nodes.items[node].targets.count;
        for (uint32_t use = graph->nodes.items[node].first_use; use != DPERF_NONE; use = graph->uses.items[use].next) {
            for (uint32_t i = first; i < end; i++) {
                apply(graph, graph->uses.items[use], graph->nodes.items[node].targets.items[i]);
            }
        }
    }
}

/* In a buffer that the program fills with both, a read of an integer gets one of the integers: the language allows
 * nothing else. Elsewhere the bits of a float may be read as an integer, allowed or not. */
static bool can_see(const dperf_graph *graph, const dperf_graph_object *object, bool holds_integers,
                    const dperf_access *write, const dperf_access *read)
{
    if (write->data_class != DPERF_DATA_FLOAT && write->data_class != DPERF_DATA_PACKED_FLOAT) {
        return true;
    }
    const bool is_packed = write->data_class == DPERF_DATA_PACKED_FLOAT;
    const bool same_bytes = dperf_location_is_exact(&graph->locations.items[write->location]) &&
                            dperf_location_is_exact(&graph->locations.items[read->location]);
    switch (read->data_class) {
    case DPERF_DATA_HANDLE:
        return false;
    case DPERF_DATA_UNPACKED:
        return !is_packed && !holds_integers;
    case DPERF_DATA_INTEGER:
        return !is_packed && (!holds_integers || !object->is_heap || same_bytes);
    default:
        return true;
    }
}

void dperf_connect_memory(dperf_graph *graph)
{
    DPERF_EACH (object, graph->objects) {
        bool holds_integers = false;
        DPERF_EACH (write, object->writes) {
            holds_integers |= write->data_class == DPERF_DATA_INTEGER;
        }
        DPERF_EACH (write, object->writes) {
            DPERF_EACH (read, object->reads) {
                if (accesses_overlap(graph, write, read->location, read->size) &&
                    can_see(graph, object, holds_integers, write, read)) {
                    dperf_add_edge(graph, write->node, read->node);
                }
            }
        }
    }
}
