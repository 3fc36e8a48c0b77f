#include "runtime/recorder/signature/decoding.h"

#if defined(DPERF_HAS_ZYDIS) && defined(__x86_64__)

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    ARITHMETIC_LATENCY = 3,
    FUSED_LATENCY = 4,
    DIVIDE_LATENCY = 14
};

static uint8_t number_of(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    const ZydisRegisterClass kind = ZydisRegisterGetClass(whole);
    return kind == ZYDIS_REGCLASS_GPR64 ? (uint8_t)ZydisRegisterGetId(whole)
           : kind == ZYDIS_REGCLASS_ZMM ? (uint8_t)(DPERF_INTEGER_REGISTERS + ZydisRegisterGetId(whole))
                                        : DPERF_NO_REGISTER;
}

static uint64_t bit_of(ZydisRegister name)
{
    return number_of(name) == DPERF_NO_REGISTER ? 0 : UINT64_C(1) << number_of(name);
}

/* Returns the width of its widest vector register. */
static uint16_t read_operands(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                              dperf_machine_code *code)
{
    uint16_t bits = 0;
    for (const ZydisDecodedOperand *operand = operands; operand < operands + instruction->operand_count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            const uint64_t bit = bit_of(operand->reg.value);
            code->reads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
            code->writes |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bit : 0;
            const uint16_t width = bit >> DPERF_INTEGER_REGISTERS
                                       ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value)
                                       : 0;
            bits = width > bits ? width : bits;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
            code->reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            code->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
            code->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
            code->base = number_of(operand->mem.base);
            code->index = number_of(operand->mem.index);
            code->displacement = operand->mem.disp.value;
            code->is_on_stack = code->index == DPERF_NO_REGISTER &&
                                (operand->mem.base == ZYDIS_REGISTER_RSP || code->base == DPERF_NO_REGISTER);
        }
    }
    return bits;
}

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts)) {
        parts++;
    }
    return *parts;
}

/* Names tell more than Zydis's categories do: such as vfmadd231sd, mulps and movapd. */
static void classify_vector(const char *name, uint16_t bits, dperf_machine_code *code)
{
    static const char *const moves[] = {"mov", "broadcast", "unpck",  "shuf", "perm", "insert", "extract", "blend",
                                        "and", "or",        "gather", "insr", "extr", "align",  NULL};
    const size_t length = strlen(name);
    const bool is_integer = name[*name == 'v'] == 'p';
    const bool is_single = (!is_integer && length > 2 && name[length - 2] == 's') || strstr(name, "cvttsd") ||
                           strstr(name, "cvtsd") || strstr(name, "cvttss") || strstr(name, "cvtss") ||
                           strstr(name, "movq") || strcmp(name + (*name == 'v'), "movd") == 0;
    code->vector_bits = is_single ? 0 : bits;
    if (strstr(name, "div") || (strstr(name, "sqrt") && !strstr(name, "rsqrt"))) {
        code->kind = DPERF_CODE_DIVIDE;
        code->latency = DIVIDE_LATENCY;
    } else if (!has_any(name, moves)) {
        code->kind = DPERF_CODE_ARITHMETIC;
        code->latency = is_integer ? 1 : strstr(name, "vf") == name ? FUSED_LATENCY : ARITHMETIC_LATENCY;
    }
}

static void classify(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands, uint16_t bits,
                     dperf_machine_code *code)
{
    const ZydisInstructionCategory category = instruction->meta.category;
    const char *const name = ZydisMnemonicGetString(instruction->mnemonic);
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
        const bool is_direct = operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        code->target = is_direct ? code->address + code->length + (uintptr_t)operands[0].imm.value.s : 0;
        code->kind = !is_direct                           ? DPERF_CODE_END
                     : category == ZYDIS_CATEGORY_COND_BR ? DPERF_CODE_BRANCH
                                                          : DPERF_CODE_JUMP;
    } else if (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_INTERRUPT ||
               instruction->mnemonic == ZYDIS_MNEMONIC_UD2) {
        code->kind = DPERF_CODE_END;
    } else if (category == ZYDIS_CATEGORY_CALL) {
        code->kind = DPERF_CODE_CALL;
    } else if (category == ZYDIS_CATEGORY_STRINGOP) {
        code->kind = DPERF_CODE_COPY;
    } else if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP) {
        code->loads = false;
    } else if (bits > 0) {
        classify_vector(name, bits, code);
    } else if (strstr(name, "mul") || strstr(name, "div")) {
        code->latency = strstr(name, "div") ? DIVIDE_LATENCY : ARITHMETIC_LATENCY;
    }
    /* Such as xor of a register with itself, which waits for nothing. */
    const ZydisDecodedOperand *const last =
        &operands[instruction->operand_count_visible > 0 ? instruction->operand_count_visible - 1 : 0];
    if (strstr(name, "xor") && last->type == ZYDIS_OPERAND_TYPE_REGISTER && code->reads == bit_of(last->reg.value)) {
        code->reads = 0;
    }
}

bool dperf_decode_instruction(const uint8_t *bytes, size_t count, uintptr_t address, dperf_machine_code *code)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, count, &instruction, operands))) {
        return false;
    }
    *code = (dperf_machine_code){.address = address,
                                 .length = instruction.length,
                                 .latency = 1,
                                 .base = DPERF_NO_REGISTER,
                                 .index = DPERF_NO_REGISTER};
    classify(&instruction, operands, read_operands(&instruction, operands, code), code);
    return true;
}

#else

bool dperf_decode_instruction(const uint8_t *bytes, size_t count, uintptr_t address, dperf_machine_code *code)
{
    (void)bytes, (void)count, (void)address, (void)code;
    return false;
}

#endif
