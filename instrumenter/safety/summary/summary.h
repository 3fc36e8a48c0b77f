/* The summary of one source file: its code in a small SSA form, and the loops and conditions that dperf-cc hooked.
 * It travels in the object file, and the solver reads all of a program's summaries together. */
#ifndef DPERF_INSTRUMENTER_SAFETY_SUMMARY_SUMMARY_H
#define DPERF_INSTRUMENTER_SAFETY_SUMMARY_SUMMARY_H

#include "common/base/bytes.h"
#include "instrumenter/safety/summary/reasons.h"

#define DPERF_SUMMARY_SECTION ".dperf_summary"
#define DPERF_NONE UINT32_MAX

typedef DPERF_ARRAY(uint32_t) dperf_indexes;

/* Beside each: its operands, and what `number` holds. */
typedef enum {
    DPERF_OP_OPAQUE,    /* a value that depends on nothing */
    DPERF_OP_PARAMETER, /* number: position */
    DPERF_OP_CONSTANT,  /* number: the integer; 0 for a null pointer */
    DPERF_OP_SYMBOL,    /* number: index of the symbol whose address this is */
    DPERF_OP_COMPUTE,   /* any operands; detail: dperf_operator */
    DPERF_OP_DIVIDE,    /* integer dividend, divisor */
    DPERF_OP_SELECT,    /* condition, value if true, value if false */
    DPERF_OP_PHI,       /* a value for each predecessor; the predecessors follow the operands in the pool */
    DPERF_OP_FIELD,     /* pointer; number: bytes added */
    DPERF_OP_ARRAY,     /* pointer to an array in a struct; number: its bytes, which indexing cannot leave */
    DPERF_OP_INDEX, /* pointer, index; number: element size; detail: 1 when it may be taken again and again, as p++ is
                     */
    DPERF_OP_LOCAL, /* stack memory; its element count; number: 1 + the value where its scope starts, or 0 */
    DPERF_OP_LOAD,  /* pointer; number: bytes; detail: dperf_data_class */
    DPERF_OP_STORE, /* pointer, value; as a load */
    DPERF_OP_EXCHANGE,  /* pointer, values: an atomic load and store */
    DPERF_OP_CALL,      /* callee, arguments; detail: 1 when the first argument receives the result */
    DPERF_OP_ITERATION, /* whether this iteration of a loop runs; number: the loop's id */
    DPERF_OP_CONDITION, /* a truth value that the runtime can force; number: the condition's id */
    DPERF_OP_BRANCH,    /* value, then a constant for each successor but the first, which is the default */
    DPERF_OP_RETURN,    /* the result, if any */
    DPERF_OP_RESUME,    /* leaves the function with an exception */
    DPERF_OP_COUNT
} dperf_op;

/* As the `detail` of an index or a load: it is there only in case a pointer to a member function names a virtual one,
 * or one of another class. */
enum {
    DPERF_FOR_ODD_MEMBERS = 0x80
};

/* The integer operations that the solver evaluates. */
typedef enum {
    DPERF_OPERATOR_OTHER,
    DPERF_OPERATOR_COPY,
    DPERF_OPERATOR_ADD,
    DPERF_OPERATOR_AND,
    DPERF_OPERATOR_OR,
    DPERF_OPERATOR_XOR,
    DPERF_OPERATOR_DISTANCE, /* between two pointers */
    DPERF_OPERATOR_EQUAL,
    DPERF_OPERATOR_UNEQUAL,
    DPERF_OPERATOR_LESS,
    DPERF_OPERATOR_LESS_OR_EQUAL
} dperf_operator;

typedef enum {
    DPERF_TYPE_NUMBER, /* cannot hold an address */
    DPERF_TYPE_BITS,   /* may: a 64-bit integer, a byte, a struct */
    DPERF_TYPE_POINTER,
    DPERF_TYPE_COUNT
} dperf_type;

/* What a load or store takes memory to hold, where the language's aliasing rules bind it. */
typedef enum {
    DPERF_DATA_ANY,
    DPERF_DATA_INTEGER, /* or pointer */
    DPERF_DATA_FLOAT
} dperf_data_class;

typedef struct {
    const char *file; /* NULL where unknown */
    uint32_t line;
} dperf_place;

typedef struct {
    uint8_t op;
    uint8_t type;
    uint8_t detail;
    uint8_t weight; /* rough cost, in halves of a floating-point addition */
    uint32_t first_operand;
    uint32_t operand_count;
    int64_t number;
    dperf_place place;
} dperf_summary_value;

/* A block without successors that does not end in a return or resume is never left. */
typedef struct {
    uint32_t first_value;
    uint32_t value_count;
    uint32_t first_successor; /* in the pool */
    uint32_t successor_count;
    uint32_t handler; /* where an exception from its last call lands, or DPERF_NONE */
} dperf_basic_block;

/* Values are in block order, followed by those of no block: parameters, constants and steps of addresses. */
typedef struct {
    DPERF_ARRAY(dperf_summary_value) values;
    DPERF_ARRAY(dperf_basic_block) blocks;
    dperf_indexes pool;
} dperf_code;

typedef struct {
    uint64_t offset;
    uint32_t symbol;
    int64_t addend;
} dperf_initial_pointer;

enum {
    DPERF_SYMBOL_FUNCTION = 1 << 0,
    DPERF_SYMBOL_DEFINED = 1 << 1,
    DPERF_SYMBOL_LOCAL = 1 << 2,  /* to its source file */
    DPERF_SYMBOL_HIDDEN = 1 << 3, /* local to its executable or shared library */
    DPERF_SYMBOL_WEAK = 1 << 4,
    DPERF_SYMBOL_CONSTANT = 1 << 5,
    DPERF_SYMBOL_AUTOMATIC = 1 << 6 /* runs before or after main without being called */
};

typedef struct {
    const char *name;
    uint32_t flags;
    const char *text; /* of a constant string, or "" */
    dperf_code code;
    DPERF_ARRAY(dperf_initial_pointer) pointers;
} dperf_summary_symbol;

enum {
    DPERF_LOOP_HAS_INSIDE = 1 << 0, /* it can run with the loops in and under its body handed out */
    DPERF_LOOP_THREADED = 1 << 1,
    DPERF_LOOP_OF_TEAM = 1 << 2,     /* threads that are already running share it out */
    DPERF_LOOP_HIDES_WORK = 1 << 3,  /* two calls with the same keys may do different work */
    DPERF_LOOP_INDIVISIBLE = 1 << 4, /* a call runs whole or not at all */
    /* Each 4-byte value that its text loads straight from a parameter or a local, and never stores there, is a key. */
    DPERF_LOOP_KEYS_SCALARS = 1 << 5
};

typedef struct {
    uint64_t id;
    uint64_t parent; /* the nearest rewritten loop around it in the source, or 0 */
    dperf_place place;
    uint32_t column;
    uint32_t refusal; /* dperf_reason; DPERF_REASON_NONE for a loop that was rewritten */
    uint32_t traits;
} dperf_source_loop;

typedef struct {
    uint64_t id;
    dperf_place place;
    uint32_t forcible;   /* bit 0: it can be made false; bit 1: true */
    uint64_t exits_loop; /* the loop that it ends, and whose iterations it can count, or 0 */
    uint32_t exits_when;
} dperf_source_condition;

/* Strings are borrowed: from the bytes that were decoded, or from whoever built the summary. */
typedef struct {
    const char *source;
    const char *problem;   /* why the file was compiled as it is, or "" */
    const char *unplaced;  /* why its loops do not lie where the plain build has them; NULL or "" if they do */
    bool has_odd_members;  /* it makes such pointers as DPERF_FOR_ODD_MEMBERS is for */
    bool has_thread_roles; /* OpenMP threads may run different parts of its code at once */
    DPERF_ARRAY(dperf_summary_symbol) symbols;
    DPERF_ARRAY(dperf_source_loop) loops;
    DPERF_ARRAY(dperf_source_condition) conditions;
    DPERF_ARRAY(const char *) hints; /* from pragmas, each as a line of a hint file */
} dperf_file_summary;

static inline uint32_t dperf_summary_operand(const dperf_code *code, const dperf_summary_value *value,
                                             uint32_t position)
{
    return code->pool.items[value->first_operand + position];
}

void dperf_file_summary_encode(const dperf_file_summary *summary, dperf_bytes *bytes);
/* Reads the next of the summaries that the linker has put one after another, and checks all its indexes. */
bool dperf_file_summary_decode(dperf_input *input, dperf_file_summary *summary, dperf_error *error);
void dperf_file_summary_free(dperf_file_summary *summary);

#endif
