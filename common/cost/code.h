/* A whole program as the cost model reads it: optimised SSA code, with sizes and addresses made explicit.
 * dperf-lower writes it, and the same installation reads it at once, so the file is no stored format. */
#ifndef DPERF_COMMON_COST_CODE_H
#define DPERF_COMMON_COST_CODE_H

#include "common/base/bytes.h"

#define DPERF_NO_INDEX UINT32_MAX
/* An operand with this bit is an index into the constants; any other, one into its function's instructions. */
#define DPERF_CONSTANT_BIT (UINT32_C(1) << 31)

/* Beside each: its operands, and what `number` holds. */
typedef enum {
    DPERF_DO_OTHER,     /* its result is not known */
    DPERF_DO_PARAMETER, /* these start a function, in order */
    DPERF_DO_PHI,       /* pairs of a value and the block that it comes from */
    DPERF_DO_ADD,
    DPERF_DO_SUBTRACT,
    DPERF_DO_MULTIPLY,
    DPERF_DO_DIVIDE, /* this and the next two may be DPERF_UNSIGNED */
    DPERF_DO_REMAINDER,
    DPERF_DO_SHIFT_RIGHT,
    DPERF_DO_SHIFT_LEFT,
    DPERF_DO_AND,
    DPERF_DO_OR,
    DPERF_DO_XOR,
    DPERF_DO_COMPARE, /* number: the operands' bits; detail: the outcomes for which it holds */
    DPERF_DO_SELECT,
    DPERF_DO_RESIZE,  /* number: the operand's bits; may be DPERF_UNSIGNED */
    DPERF_DO_ADDRESS, /* a base, then pairs of an index and its scale; number: bytes added */
    DPERF_DO_REAL_ADD,
    DPERF_DO_REAL_SUBTRACT,
    DPERF_DO_REAL_MULTIPLY,
    DPERF_DO_REAL_DIVIDE,
    DPERF_DO_REAL_NEGATE,
    DPERF_DO_REAL_COMPARE,
    DPERF_DO_REAL_RESIZE,
    DPERF_DO_TO_REAL,
    DPERF_DO_TO_INTEGER,
    DPERF_DO_INSERT,      /* a pair and a value; number: which of the two it replaces */
    DPERF_DO_EXTRACT,     /* a pair; number: likewise */
    DPERF_DO_NAME,        /* a value that the source names; number: its text; detail: dperf_name_kind */
    DPERF_DO_ASSUME,      /* a condition, and the chance that it holds if it is not known */
    DPERF_DO_LOAD,        /* a pointer; number: bytes */
    DPERF_DO_STORE,       /* a pointer and a value, whose type it has; number: bytes */
    DPERF_DO_LOCAL,       /* a count; number: the bytes of each */
    DPERF_DO_CALL,        /* the callee and its arguments */
    DPERF_DO_BLOCK_START, /* the values that a rewritten loop hands to the runtime; number: the loop's id */
    DPERF_DO_BLOCK_END,   /* number: likewise */
    DPERF_DO_JUMP,        /* of this and the next, number: the place of the loop that it repeats, or 0 */
    DPERF_DO_BRANCH,      /* a condition, with which it takes the first successor */
    DPERF_DO_RETURN,
    DPERF_DO_UNREACHABLE
} dperf_action;

enum {
    DPERF_IF_LESS = 1 << 0,
    DPERF_IF_EQUAL = 1 << 1,
    DPERF_IF_GREATER = 1 << 2,
    DPERF_UNSIGNED = 1 << 3
};

typedef enum {
    DPERF_NAME_MACRO,
    DPERF_NAME_PARAMETER, /* a variable that input or a default sets */
    DPERF_NAME_VARIABLE   /* any other, which takes the user's value only if its own is not known */
} dperf_name_kind;

typedef enum {
    DPERF_AS_OTHER,
    DPERF_AS_INTEGER,
    DPERF_AS_POINTER,
    DPERF_AS_REAL
} dperf_value_type;

typedef struct {
    uint8_t action;
    uint8_t type;
    uint8_t bits;
    uint8_t detail;
    uint32_t place; /* 0 where it is not known */
    uint32_t first_operand;
    uint32_t operand_count;
    int64_t number;
} dperf_instruction;

typedef struct {
    uint32_t type;   /* DPERF_AS_OTHER for one that is not known */
    uint32_t global; /* 1 + the one into which it points, or 0 */
    union {
        int64_t integer;
        double real;
    };
} dperf_constant;

/* Instructions and blocks are numbered within their function. Blocks are in reverse postorder, and each loop has one
 * edge back to its header. */
typedef struct {
    uint32_t first;
    uint32_t count;
    uint32_t successors[2]; /* or DPERF_NO_INDEX */
} dperf_code_block;

/* What the user's compiler would do with a function. */
typedef struct {
    uint8_t level;           /* of optimisation */
    uint8_t vector_bytes;    /* 0 where it does not vectorise */
    bool only_cheap_vectors; /* it adds no checks and no remainder loop for them */
    bool reorders_reals;
    bool ignores_errno;
    bool fuses; /* multiplications with additions */
} dperf_build;

/* A function or a variable. Texts and data are offsets in the program's bytes. */
typedef struct {
    uint32_t name;
    bool is_function;
    bool is_defined;
    bool is_constant;
    dperf_build build;
    uint32_t first_instruction;
    uint32_t instruction_count;
    uint32_t first_block;
    uint32_t block_count;
    uint32_t data; /* DPERF_NO_INDEX for zeros */
    uint32_t first_pointer;
    uint32_t pointer_count;
    uint64_t size;
} dperf_code_global;

/* A pointer among a variable's initial data. */
typedef struct {
    uint64_t offset;
    uint64_t constant;
} dperf_code_pointer;

typedef struct {
    uint32_t file;
    uint32_t line;
    uint32_t column;
} dperf_cost_place;

typedef struct {
    DPERF_ARRAY(dperf_code_global) globals;
    DPERF_ARRAY(dperf_code_block) blocks;
    DPERF_ARRAY(dperf_instruction) instructions;
    DPERF_ARRAY(uint32_t) operands;
    DPERF_ARRAY(dperf_constant) constants;
    DPERF_ARRAY(dperf_code_pointer) pointers;
    DPERF_ARRAY(dperf_cost_place) places;
    DPERF_ARRAY(uint32_t) hints; /* texts: the source's pragmas, as lines of a hint file */
    dperf_bytes bytes;
} dperf_model_code;

bool dperf_model_code_save(const dperf_model_code *code, const char *path, dperf_error *error);
/* The code must be freed also after a failure. */
bool dperf_model_code_load(dperf_model_code *code, const char *path, dperf_error *error);
void dperf_model_code_free(dperf_model_code *code);

/* The index of the global with that name, or DPERF_NO_INDEX. */
uint32_t dperf_model_code_find(const dperf_model_code *code, const char *name);

/* dperf-lower defines a pointer of this name, followed by each of MPI's in common/cost/mpi_constants.def. */
#define DPERF_MPI_CONSTANT_PREFIX "dperf_constant_"

#endif
