#include "runtime/recorder/signature/instructions.h"

#include "common/base/hash.h"
#include "runtime/recorder/signature/decoding.h"

#include <fcntl.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 600,
    WINDOW_BYTES = 1024,
    PASSES = 3,
    LOAD_LATENCY = 5,
    CALL_INSTRUCTIONS = 8,
    REORDERED = 200, /* instructions that a core looks ahead */
    SIMPLE_LOOP = 80,
    COPY_BITS = 128
};

/* In a cycle, on a core in the middle of today's. Only which of them holds a loop up matters. */
static const double issued = 4.5;
static const double computed = 2.5;
static const double loaded = 2.5;
static const double stored = 1.3;
static const double divided = 0.22;
/* Of the streams that a long loop reads, the rest are rows that it has just read as another. */
static const double distinct_reads = 0.6;

typedef struct {
    DPERF_ARRAY(dperf_machine_code) code;
    size_t first; /* of the loop, if the path closes */
    bool is_loop;
} path;

static struct {
    DPERF_ARRAY(dperf_code_mix) mixes;
    dperf_map by_address;
} known;

/* The code may have been unloaded since, so it is read through the kernel. */
static bool fetch(long memory, uintptr_t address, dperf_machine_code *code)
{
    static struct {
        uintptr_t start;
        size_t count;
        uint8_t bytes[WINDOW_BYTES];
    } window;
    if (address < window.start || address + DPERF_LONGEST_INSTRUCTION > window.start + window.count) {
        const long count = syscall(SYS_pread64, memory, window.bytes, sizeof window.bytes, address);
        window.start = address;
        window.count = count > 0 ? (size_t)count : 0;
    }
    const size_t offset = address - window.start;
    return dperf_decode_instruction(window.bytes + offset, window.count - offset, address, code);
}

/* Takes the branches that lead back to where it began or before, and no others. */
static path follow(uintptr_t start)
{
    const long memory = syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
    path found = {0};
    dperf_map places = {0};
    dperf_machine_code code;
    for (uintptr_t at = start; found.code.count < LONGEST_PATH && fetch(memory, at, &code);) {
        found.first = dperf_map_intern(&places, at, (uint32_t)found.code.count);
        found.is_loop = found.first < found.code.count;
        if (found.is_loop) {
            break;
        }
        DPERF_PUSH(found.code, code);
        if (code.kind == DPERF_CODE_END) {
            break;
        }
        at = code.kind == DPERF_CODE_JUMP || (code.kind == DPERF_CODE_BRANCH && code.target <= start)
                 ? code.target
                 : at + code.length;
    }
    found.first = found.is_loop ? found.first : 0;
    dperf_map_free(&places);
    syscall(SYS_close, memory);
    return found;
}

/* When a register's value is ready, were the core as wide as need be. */
typedef struct {
    double cycles;
    double loads;    /* on the way there, each at an address from the one before */
    uint64_t origin; /* tells values apart that a register holds in turn */
} value;

static value latest_of(const value *values, uint64_t registers)
{
    value latest = {0};
    for (; registers; registers &= registers - 1) {
        const value *const one = &values[__builtin_ctzll(registers)];
        latest = (value){fmax(latest.cycles, one->cycles), fmax(latest.loads, one->loads), 0};
    }
    return latest;
}

static void execute(const dperf_machine_code *code, value *values)
{
    value result = latest_of(values, code->reads);
    if (code->loads) {
        const value address = latest_of(values, UINT64_C(1) << code->base | UINT64_C(1) << code->index);
        result = (value){fmax(result.cycles, address.cycles + LOAD_LATENCY), fmax(result.loads, address.loads + 1), 0};
    }
    result.cycles += code->latency;
    for (uint64_t left = code->writes; left; left &= left - 1) {
        value *const written = &values[__builtin_ctzll(left)];
        result.origin = code->reads & left & -left ? written->origin
                        : code->loads              ? dperf_hash_mix(code->base, (uint64_t)code->displacement)
                                                   : code->address;
        *written = result;
    }
    for (size_t i = 0; code->kind == DPERF_CODE_CALL && i < DPERF_REGISTERS; i++) {
        values[i] = (value){.origin = values[i].origin};
    }
}

typedef struct {
    double floating; /* cycles by which each round delays the next, through vector registers */
    double integer;
    double chased;
} chains;

static chains find_chains(const path *loop, value *values)
{
    const double count = (double)(loop->code.count - loop->first);
    chains found = {0};
    for (int pass = 0; pass < (loop->is_loop ? PASSES : 1); pass++) {
        value before[DPERF_REGISTERS];
        for (size_t i = 0; i < DPERF_REGISTERS; i++) {
            before[i] = values[i];
        }
        for (size_t i = loop->first; i < loop->code.count; i++) {
            execute(&loop->code.items[i], values);
        }
        for (size_t i = 0; i < DPERF_REGISTERS; i++) {
            const double gained = values[i].cycles - before[i].cycles;
            if (i >= DPERF_INTEGER_REGISTERS && (pass == 0 || pass == PASSES - 1)) {
                /* Within a round, a chain shows only as far as the core cannot reach the next round meanwhile. */
                found.floating = fmax(found.floating, pass == 0 ? gained * fmin(1, count / REORDERED) : gained);
            } else if (pass == PASSES - 1) {
                double *const chain = values[i].loads > before[i].loads ? &found.chased : &found.integer;
                *chain = fmax(*chain, gained);
            }
        }
    }
    found.floating = found.chased >= found.floating ? 0 : found.floating;
    return found;
}

/* Accesses with the same base and index are one stream. */
static void count_streams(const path *loop, value *values, double cycles, dperf_code_mix *mix)
{
    enum {
        READ = 1,
        WRITTEN = 2
    };
    uint64_t changing = 0;
    for (size_t i = loop->first; i < loop->code.count; i++) {
        changing |= loop->code.items[i].writes;
    }
    dperf_map uses = {0};
    double counts[(READ | WRITTEN) + 1] = {0};
    for (const dperf_machine_code *code = loop->code.items + loop->first; code < loop->code.items + loop->code.count;
         code++) {
        if ((code->loads || code->stores) && !code->is_on_stack &&
            changing & (UINT64_C(1) << code->base | UINT64_C(1) << code->index)) {
            const uint64_t key = dperf_hash_mix(values[code->base].origin, values[code->index].origin);
            const uint32_t before = dperf_map_intern(&uses, key, 0);
            const uint32_t after = before | (code->loads ? READ : 0) | (code->stores ? WRITTEN : 0);
            dperf_map_put(&uses, key, after);
            counts[before]--;
            counts[after]++;
        }
        execute(code, values);
    }
    dperf_map_free(&uses);
    const double written = counts[WRITTEN] + counts[READ | WRITTEN];
    const double streams = written + (counts[READ] > 2 ? counts[READ] * distinct_reads : counts[READ]);
    if (streams > 0) {
        mix->streaming = streams / cycles;
        mix->written = written / streams;
        mix->overwritten =
            written == 1 && loop->code.count - loop->first <= SIMPLE_LOOP ? counts[WRITTEN] / streams : 0;
    }
}

typedef struct {
    double instructions;
    double loads;
    double stores;
    double arithmetic[2]; /* on single numbers, and on vectors */
    double divides[2];
    double moves[2]; /* between memory and vector registers */
    double bits;     /* summed over what is on vectors */
} tally;

static tally count_instructions(const path *loop)
{
    tally sum = {0};
    for (const dperf_machine_code *code = loop->code.items + loop->first; code < loop->code.items + loop->code.count;
         code++) {
        const bool is_vector = code->vector_bits > 0;
        const bool is_move = code->kind == DPERF_CODE_PLAIN && (code->loads || code->stores) &&
                             (code->reads | code->writes) >> DPERF_INTEGER_REGISTERS;
        sum.instructions += code->kind == DPERF_CODE_CALL ? CALL_INSTRUCTIONS : 1;
        sum.loads += code->loads;
        sum.stores += code->stores;
        sum.arithmetic[is_vector] += code->kind == DPERF_CODE_ARITHMETIC;
        sum.divides[is_vector] += code->kind == DPERF_CODE_DIVIDE;
        sum.moves[is_vector] += is_move;
        sum.bits +=
            is_move || code->kind == DPERF_CODE_ARITHMETIC || code->kind == DPERF_CODE_DIVIDE ? code->vector_bits : 0;
    }
    return sum;
}

/* The time goes to the resources by the squares of the cycles that each needs, so mostly to the one that needs most. In
 * a loop on vectors, the loads and the counting shrink with the width too. */
static dperf_code_mix mix_of(const path *loop)
{
    if (loop->code.items[0].kind == DPERF_CODE_COPY) {
        return (dperf_code_mix){.work[DPERF_WORK_GENERAL] = 1,
                                .vector_bits = COPY_BITS,
                                .streaming = 1,
                                .written = 0.5,
                                .overwritten = 0.5};
    }
    value values[DPERF_REGISTERS + 1] = {0};
    for (size_t i = 0; i < DPERF_REGISTERS; i++) {
        values[i].origin = i + 1;
    }
    const chains chain = find_chains(loop, values);
    const tally sum = count_instructions(loop);
    const double on_singles = sum.arithmetic[0] + sum.divides[0] + sum.moves[0];
    const double on_vectors = sum.arithmetic[1] + sum.divides[1] + sum.moves[1];
    const double vector = on_vectors > 0 ? pow(on_vectors / (on_vectors + on_singles), 2) : 0;
    const double general =
        fmax(fmax(sum.instructions / issued, chain.integer), fmax(sum.loads / loaded, sum.stores / stored));
    const double arithmetic = (sum.arithmetic[0] + sum.arithmetic[1]) / computed;
    const double of_vectors = fmin(1, 4 * on_vectors / sum.instructions) * vector;
    dperf_code_mix mix = {.vector_bits = on_vectors > 0 ? sum.bits / on_vectors : 0};
    mix.work[DPERF_WORK_GENERAL] = general * general * (1 - of_vectors);
    mix.work[DPERF_WORK_SCALAR] = arithmetic * arithmetic * (1 - vector);
    mix.work[DPERF_WORK_CHAIN] = chain.floating * chain.floating * (1 - vector);
    mix.work[DPERF_WORK_VECTOR] =
        general * general * of_vectors + (arithmetic * arithmetic + chain.floating * chain.floating) * vector;
    mix.work[DPERF_WORK_DIVIDE] = pow(sum.divides[0] / divided, 2);
    mix.work[DPERF_WORK_VECTOR_DIVIDE] = pow(sum.divides[1] / divided, 2);
    mix.work[DPERF_WORK_CHASE] = chain.chased >= general ? chain.chased * chain.chased : 0;
    double squares = 0;
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_KINDS; kind++) {
        squares += mix.work[kind];
    }
    for (dperf_work_kind kind = 0; kind < DPERF_WORK_KINDS; kind++) {
        mix.work[kind] /= squares;
    }
    count_streams(loop, values, sqrt(squares), &mix);
    return mix;
}

/* All instructions of a loop share its mix, so each loop is decoded about once. */
const dperf_code_mix *dperf_code_mix_at(uintptr_t address)
{
    const uint32_t *const number = dperf_map_find(&known.by_address, address);
    if (number) {
        return &known.mixes.items[*number];
    }
    const path found = follow(address);
    if (found.code.count == 0) {
        return NULL;
    }
    const size_t sharing = found.is_loop ? found.code.count : found.code.count / 4 + 1;
    for (size_t i = found.first; i < sharing; i++) {
        if (found.code.items[i].kind != DPERF_CODE_COPY && found.code.items[0].kind != DPERF_CODE_COPY) {
            dperf_map_intern(&known.by_address, found.code.items[i].address, (uint32_t)known.mixes.count);
        }
    }
    DPERF_PUSH(known.mixes, mix_of(&found));
    free(found.code.items);
    return &known.mixes.items[known.mixes.count - 1];
}
