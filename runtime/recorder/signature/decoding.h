/* Machine code, as far as the cost of a loop depends on it. Only x86-64 is decoded, and only with Zydis. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_DECODING_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_DECODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DPERF_INTEGER_REGISTERS = 16,
    DPERF_REGISTERS = 48, /* the vector registers follow those */
    DPERF_NO_REGISTER = DPERF_REGISTERS,
    DPERF_LONGEST_INSTRUCTION = 15
};

typedef enum {
    DPERF_CODE_PLAIN,
    DPERF_CODE_ARITHMETIC, /* floating point, or on a vector of integers */
    DPERF_CODE_DIVIDE,
    DPERF_CODE_COPY, /* of a whole string */
    DPERF_CODE_CALL,
    DPERF_CODE_BRANCH,
    DPERF_CODE_JUMP,
    DPERF_CODE_END /* a return, or a jump to where the code does not tell */
} dperf_code_kind;

typedef struct {
    uintptr_t address;
    uintptr_t target; /* of a branch or a jump */
    uint8_t length;
    uint8_t kind;
    uint8_t latency;
    uint16_t vector_bits; /* 0 for one on single numbers */
    uint64_t reads;       /* registers, by bit; not those of the address */
    uint64_t writes;
    bool loads;
    bool stores;
    bool is_on_stack; /* or at a fixed address */
    uint8_t base;
    uint8_t index;
    int64_t displacement;
} dperf_machine_code;

bool dperf_decode_instruction(const uint8_t *bytes, size_t count, uintptr_t address, dperf_machine_code *code);

#endif
