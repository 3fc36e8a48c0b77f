/* The flow graph of a whole program. Its nodes are values, memory and decisions; an edge says that staleness can pass.
 * Pointers are solved on the same nodes, by inclusion, with a copy of each function for each call where that is
 * affordable. A loop may be shortened if no path leads from its iterations to a sink. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SOLVER_GRAPH_H
#define DPERF_INSTRUMENTER_SAFETY_SOLVER_GRAPH_H

#include "common/base/hash.h"
#include "instrumenter/safety/program/control.h"
#include "instrumenter/safety/solver/location.h"

/* A value in one copy of a function. */
typedef struct {
    uint32_t instance;
    uint32_t value;
} dperf_graph_site;

#define DPERF_NO_SITE ((dperf_graph_site){DPERF_NONE, DPERF_NONE})

typedef struct {
    uint32_t global;
    const dperf_control *control;
    uint32_t first_node; /* that of value 0; the others follow */
    uint32_t called;     /* node: whether it is called */
    uint32_t result;
    uint32_t extra_arguments; /* node, for a function with a va_list */
    DPERF_ARRAY(dperf_graph_site) callers;
    bool is_root; /* also called from outside */
    bool is_recursive;
} dperf_instance;

/* Beside dperf_data_class. */
enum {
    DPERF_DATA_PACKED_FLOAT = DPERF_DATA_FLOAT + 1, /* written: the floats of a message that also holds integers */
    DPERF_DATA_UNPACKED,                            /* read: all but such floats */
    DPERF_DATA_HANDLE                               /* read: never a float */
};

/* A way in which an object is read or written. */
typedef struct {
    uint32_t location;
    uint32_t node;
    int64_t size;
    uint8_t data_class;
} dperf_access;

typedef struct {
    uint32_t source; /* locations */
    uint32_t destination;
    int64_t size;
    dperf_graph_site site;
} dperf_block_copy;

typedef struct {
    dperf_graph_site origin; /* the local or the allocation; none for a global */
    uint32_t global;
    bool is_heap;
    bool escaped;
    bool is_opened; /* as a file */
    uint32_t location_count;
    uint32_t text; /* nodes for the content of a file or stream, and the state that reading leaves it in */
    uint32_t status;
    DPERF_ARRAY(dperf_access) reads;
    DPERF_ARRAY(dperf_access) writes;
    DPERF_ARRAY(dperf_block_copy) copies;
} dperf_graph_object;

/* Objects that every graph starts with. */
enum {
    DPERF_OBJECT_OUTSIDE, /* all memory of unseen code, and all that such code was shown */
    DPERF_OBJECT_TERMINAL
};

/* What happens for each location that a node may point to. */
typedef enum {
    DPERF_USE_PASS,  /* `node` may point there too */
    DPERF_USE_FIELD, /* `node` may point to where that leads, as in location.h */
    DPERF_USE_ARRAY,
    DPERF_USE_ELEMENT,
    DPERF_USE_ANY_ELEMENT,
    DPERF_USE_ANYWHERE,
    DPERF_USE_READ,      /* `size` bytes at `number` from it flow to `node` */
    DPERF_USE_WRITE,     /* the reverse */
    DPERF_USE_COPY_FROM, /* `size` bytes are copied between it and where `node` points */
    DPERF_USE_COPY_TO,
    DPERF_USE_RELEASE,   /* `node` stands for the object being freed at `site` */
    DPERF_USE_CALL,      /* by the call at `site` */
    DPERF_USE_CALL_BACK, /* by the library function at `site`, with `node` for all arguments */
    DPERF_USE_ESCAPE
} dperf_use_kind;

typedef struct {
    uint8_t kind;
    uint8_t data_class;
    uint32_t node;
    int64_t number;
    int64_t size;
    dperf_graph_site site;
    uint32_t next; /* of the same pointer */
} dperf_use;

typedef struct {
    dperf_graph_site site;
    dperf_indexes targets; /* locations */
    uint32_t settled;      /* how many of them its uses have seen */
    uint32_t first_use;
    bool holds_no_address;
    bool is_timeless; /* what reaches it may be made at any time, on any rank */
    bool is_sent;     /* the rank that receives it may be at an earlier place in the program */
    bool lasts;       /* it may take effect long after its site */
} dperf_graph_node;

typedef struct {
    uint32_t from;
    uint32_t to;
} dperf_graph_edge;

typedef struct {
    uint32_t node;
    dperf_reason reason;
    dperf_graph_site site;
} dperf_sink;

/* `node` is stale if what stands at `site` runs on a stale decision, unless `object` is as young as that decision. */
typedef struct {
    dperf_graph_site site;
    uint32_t object;
    uint32_t node;
} dperf_effect;

typedef struct {
    dperf_graph_site site;
    uint32_t global;
    uint32_t first_operand; /* of the arguments that the model describes */
    uint32_t mix;           /* node */
} dperf_library_call;

typedef struct {
    const dperf_program *program;
    dperf_controls controls;
    DPERF_ARRAY(dperf_instance) instances;
    DPERF_ARRAY(dperf_graph_node) nodes;
    DPERF_ARRAY(dperf_graph_edge) edges;
    DPERF_ARRAY(dperf_sink) sinks;
    DPERF_ARRAY(dperf_use) uses;
    DPERF_ARRAY(dperf_graph_object) objects;
    DPERF_ARRAY(dperf_location) locations;
    DPERF_ARRAY(dperf_effect) effects;
    DPERF_ARRAY(dperf_library_call) library_calls;
    dperf_indexes unsettled; /* nodes */
    size_t described;        /* instances whose values are in the graph */
    dperf_map known;         /* whatever must be made only once, by a hash of its description */
    dperf_map targets;       /* pairs of node and location */
    bool *is_shared;         /* for each global: one instance serves all its calls */
    uint32_t *copies;        /* for each global */
    uint64_t most_nodes;     /* past which every function is shared */
    uint64_t steps;          /* of following pointers */

    uint32_t clock;       /* nodes: stale as soon as any loop is shortened */
    uint32_t random;      /* the state of rand and its kin */
    uint32_t outside;     /* what unseen code is given */
    uint32_t unknown;     /* what it gives back */
    uint64_t check_steps; /* spent on long searches for self-checks */
    uint32_t unseen_effects;
    dperf_graph_site unseen_call; /* one such call */

} dperf_graph;

/* graph.c */
void dperf_graph_build(dperf_graph *graph, const dperf_program *program);
void dperf_graph_free(dperf_graph *graph);
uint32_t dperf_new_node(dperf_graph *graph, dperf_graph_site site);
/* Staleness alone passes; dperf_pass_value passes addresses too. */
void dperf_add_edge(dperf_graph *graph, uint32_t from, uint32_t to);
void dperf_add_sink(dperf_graph *graph, uint32_t node, dperf_reason reason, dperf_graph_site site);
/* The number filed under a kind of thing and up to three numbers that tell which, after filing `fresh` if none was. */
uint32_t dperf_intern(dperf_graph *graph, char kind, uint64_t a, uint64_t b, uint64_t c, uint32_t fresh);
bool dperf_is_first(dperf_graph *graph, char kind, uint64_t a, uint64_t b, uint64_t c);
/* The constant or symbol that a value is on every call, or NULL. Sure only once all calls are known. */
const dperf_summary_value *dperf_constant_at(const dperf_graph *graph, dperf_graph_site site);

/* Following pointers can take cubic time. Past a budget that grows with the program, the graph is left unfinished, and
 * proves nothing. */
static inline bool dperf_graph_is_exhausted(const dperf_graph *graph)
{
    enum {
        STEPS_PER_NODE = 100,
        ENTRIES_PER_NODE = 10,
        SPARE_TARGETS = 2000000 /* programs that could be followed had under 1 million */
    };
    return graph->steps > STEPS_PER_NODE * graph->most_nodes ||
           graph->targets.count > SPARE_TARGETS + graph->most_nodes / 2 ||
           graph->targets.count + graph->edges.count + graph->uses.count > ENTRIES_PER_NODE * graph->most_nodes;
}

static inline const dperf_code *dperf_code_of(const dperf_graph *graph, uint32_t instance)
{
    return graph->instances.items[instance].control->code;
}

static inline const dperf_summary_value *dperf_value_at(const dperf_graph *graph, dperf_graph_site site)
{
    return &dperf_code_of(graph, site.instance)->values.items[site.value];
}

static inline uint32_t dperf_graph_node_at(const dperf_graph *graph, dperf_graph_site site)
{
    return graph->instances.items[site.instance].first_node + site.value;
}

static inline dperf_graph_site dperf_operand_site(const dperf_graph *graph, dperf_graph_site site, uint32_t position)
{
    return (dperf_graph_site){site.instance, dperf_summary_operand(dperf_code_of(graph, site.instance),
                                                                   dperf_value_at(graph, site), position)};
}

static inline uint32_t dperf_operand_node(const dperf_graph *graph, dperf_graph_site site, uint32_t position)
{
    return dperf_graph_node_at(graph, dperf_operand_site(graph, site, position));
}

static inline uint32_t dperf_object_at(const dperf_graph *graph, uint32_t location)
{
    return (uint32_t)graph->locations.items[location].object;
}

/* pointers.c */
uint32_t dperf_new_object(dperf_graph *graph, dperf_graph_site origin, bool is_heap);
uint32_t dperf_object_of_global(dperf_graph *graph, uint32_t global);
void dperf_point_at(dperf_graph *graph, uint32_t node, dperf_location location);
void dperf_add_use(dperf_graph *graph, uint32_t pointer, dperf_use use);
void dperf_pass_value(dperf_graph *graph, uint32_t from, uint32_t to);
void dperf_read_memory(dperf_graph *graph, uint32_t pointer, int64_t size, uint8_t data_class, uint32_t into);
void dperf_write_memory(dperf_graph *graph, uint32_t pointer, int64_t size, uint8_t data_class, uint32_t from,
                        dperf_graph_site site);
void dperf_copy_memory(dperf_graph *graph, uint32_t source, uint32_t destination, int64_t size, dperf_graph_site site);
/* Shows a value, and all that it leads to, to unseen code. `call` is where, if that is known. */
void dperf_expose(dperf_graph *graph, uint32_t node, dperf_graph_site call);
/* Follows pointers, and describes the functions that they reach, until nothing changes. */
void dperf_settle(dperf_graph *graph);
/* Joins each write to the reads that may see it. */
void dperf_connect_memory(dperf_graph *graph);

/* instances.c */
void dperf_choose_shared_functions(dperf_graph *graph);
void dperf_call(dperf_graph *graph, dperf_graph_site call, uint32_t global);
/* A call by a library function at `call`, or from outside when that is DPERF_NO_SITE. Returns the result's node. */
uint32_t dperf_call_back(dperf_graph *graph, dperf_graph_site call, uint32_t global, uint32_t argument);
void dperf_call_unseen(dperf_graph *graph, dperf_graph_site call, uint32_t effects);
/* The instance that a call enters when it calls `global`, or DPERF_NONE. */
uint32_t dperf_callee_of(const dperf_graph *graph, dperf_graph_site call, uint32_t global);

/* values.c */
void dperf_describe_instance(dperf_graph *graph, uint32_t instance);

/* library.c, messages.c, streams.c: calls that have models. All but the first need settled pointers. */
void dperf_describe_library_call(dperf_graph *graph, dperf_graph_site site, uint32_t global);
void dperf_check_plans(dperf_graph *graph);
void dperf_connect_messages(dperf_graph *graph);
void dperf_connect_streams(dperf_graph *graph);

/* decisions.c */
/* The node for whether what stands at `site` runs. */
uint32_t dperf_runs(dperf_graph *graph, dperf_graph_site site);
void dperf_connect_decisions(dperf_graph *graph);

/* self_checks.c: whether one value of the condition at `site` always ends the run in failure; `passing` is the other.
 */
bool dperf_is_self_check(dperf_graph *graph, dperf_graph_site site, bool *passing);

#endif
