/* A compiler's x86-64 assembly text: its sections of code and its innermost loops. It is written again with the loops
 * moved. */
#ifndef DPERF_INSTRUMENTER_PLACEMENT_ASSEMBLY_H
#define DPERF_INSTRUMENTER_PLACEMENT_ASSEMBLY_H

#include "instrumenter/safety/summary/summary.h"

/* A measuring copy holds 32-bit offsets there: each section's size, then for each loop its `gap` and its `lead`. */
#define DPERF_OFFSETS_SECTION ".dperf_offsets"

enum {
    DPERF_CODE_LINE_BYTES = 64,
    DPERF_LONGEST_NOPS = 15,
    DPERF_SIGNATURE_WORDS = 8
};

typedef struct {
    const char *text;
    uint32_t length;
    bool is_debug;   /* there only for the sake of -g */
    uint32_t aligns; /* the loop whose padding can take its place, or DPERF_NONE */
    uint32_t enters; /* the section of code, or DPERF_NONE */
    uint32_t calls;  /* the callee, or DPERF_NONE */
} dperf_assembly_line;

/* A function that the text calls by name. */
typedef struct {
    const char *name;
    int length;
    uint64_t hash;
    bool is_defined;
    bool is_indirect; /* to be called through a pointer, which takes no entry in the table of procedures */
} dperf_callee;

/* Places are offsets in the section, modulo a line of code; DPERF_NONE leaves things as the compiler had them. */
typedef struct {
    uint64_t name; /* its hash */
    uint32_t line; /* the directive that first enters it */
    uint32_t size;
    uint32_t alignment;
    bool is_shared; /* the link keeps only one file's copy */
    uint32_t end_place;
    const char *kind; /* such as ".startup", to put after ".text" in its name; or NULL */
} dperf_code_section;

typedef struct {
    uint32_t section;
    uint64_t function; /* the hash of its name */
    uint32_t head;     /* lines: its first label, and its branch back */
    uint32_t last;
    uint32_t gap_line;      /* the last one before it from which nothing runs on, so that padding after it is free */
    bool follows_alignment; /* of a function or another loop, since that gap */
    uint32_t instructions;
    uint32_t source_line;                      /* of its branch back */
    uint64_t signature[DPERF_SIGNATURE_WORDS]; /* a bit for each of its mnemonics, source lines, and pairs of both */

    uint32_t gap; /* measured offsets: after the padding at gap_line, and before that at the head */
    uint32_t lead;
    uint32_t gap_place;
    uint32_t head_padding; /* bytes in place of the head's own alignment */
} dperf_machine_loop;

typedef struct {
    dperf_bytes text;
    DPERF_ARRAY(dperf_assembly_line) lines;
    DPERF_ARRAY(dperf_code_section) sections;
    DPERF_ARRAY(dperf_machine_loop) loops; /* in the order of the text */
    DPERF_ARRAY(dperf_callee) callees;
    dperf_bytes preamble; /* names sections in the order in which the object file is to have them */
} dperf_assembly;

/* Finds the rest from `text`. */
void dperf_assembly_parse(dperf_assembly *assembly);
void dperf_assembly_free(dperf_assembly *assembly);

typedef enum {
    DPERF_FOR_MEASURING,
    DPERF_WITHOUT_DEBUG,
    DPERF_WITH_DEBUG
} dperf_assembly_form;

/* The line that enters a section. */
void dperf_assembly_enter(const dperf_assembly *assembly, uint32_t section, dperf_bytes *output);
void dperf_assembly_write(const dperf_assembly *assembly, dperf_assembly_form form, dperf_bytes *output);

/* Takes the sizes and offsets from the object file of a measuring copy. */
bool dperf_assembly_read_offsets(dperf_assembly *assembly, const char *object);

#endif
