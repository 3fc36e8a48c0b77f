#include "common/probes/node_facts.h"

#include "common/base/measuring.h"
#include "common/base/memory.h"
#include "common/probes/system_facts.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    CHAIN_ROUNDS = 4000,
    CHAIN_LINKS = 16,
    TRIALS = 10
};

/* The first row that fits. On Arm, the family is the implementer and the model the part. */
static const struct {
    unsigned family;
    unsigned first_model;
    unsigned last_model;
    const char *name;
} designs[] = {
#if defined(__x86_64__)
    {6, 0x17, 0x17, "penryn"},        {6, 0x1a, 0x1f, "nehalem"},        {6, 0x2a, 0x2a, "sandybridge"},
    {6, 0x2d, 0x2d, "sandybridge"},   {6, 0x25, 0x2f, "westmere"},       {6, 0x3a, 0x3a, "ivybridge"},
    {6, 0x3e, 0x3e, "ivybridge"},     {6, 0x3d, 0x3d, "broadwell"},      {6, 0x3c, 0x46, "haswell"},
    {6, 0x4e, 0x4e, "skylake"},       {6, 0x55, 0x55, "skylake-avx512"}, {6, 0x47, 0x56, "broadwell"},
    {6, 0x57, 0x57, "knl"},           {6, 0x5e, 0x5e, "skylake"},        {6, 0x6a, 0x7e, "icelake-server"},
    {6, 0x8c, 0x8d, "tigerlake"},     {6, 0x8e, 0x8e, "skylake"},        {6, 0x8f, 0x8f, "sapphirerapids"},
    {6, 0x97, 0x9a, "alderlake"},     {6, 0x9e, 0xa6, "skylake"},        {6, 0xa7, 0xa7, "rocketlake"},
    {6, 0xad, 0xae, "graniterapids"}, {6, 0xaf, 0xaf, "sierraforest"},   {6, 0xaa, 0xc6, "alderlake"},
    {6, 0xcf, 0xcf, "emeraldrapids"}, {0x10, 0, 0xff, "amdfam10"},       {0x17, 0, 0x2f, "znver1"},
    {0x17, 0x30, 0xff, "znver2"},     {0x19, 0, 0x0f, "znver3"},         {0x19, 0x20, 0x5f, "znver3"},
    {0x19, 0x10, 0xff, "znver4"},     {0x1a, 0, 0xff, "znver5"},
#else
    {0x41, 0xd08, 0xd08, "cortex-a72"},   {0x41, 0xd0c, 0xd0c, "neoverse-n1"}, {0x41, 0xd49, 0xd49, "neoverse-n2"},
    {0x41, 0xd40, 0xd40, "neoverse-v1"},  {0x41, 0xd4f, 0xd4f, "neoverse-v2"}, {0x41, 0xd84, 0xd84, "neoverse-v3"},
    {0x43, 0x0af, 0x0af, "thunderx2t99"}, {0x46, 0x001, 0x001, "a64fx"},       {0xc0, 0xac3, 0xac5, "ampere1"},
#endif
};

/* That of the first of two keys that /proc/cpuinfo has: x86's, or Arm's. */
static unsigned long cpu_number(const char *key, const char *other_key)
{
    char line[128];
    const bool found = dperf_find_line("/proc/cpuinfo", key, line, sizeof line) ||
                       dperf_find_line("/proc/cpuinfo", other_key, line, sizeof line);
    return found && strchr(line, ':') ? strtoul(strchr(line, ':') + 1, NULL, 0) : 0;
}

const char *dperf_core_design_name(void)
{
    const unsigned long family = cpu_number("cpu family", "CPU implementer");
    const unsigned long model = cpu_number("model\t", "CPU part");
    for (size_t i = 0; i < DPERF_COUNT(designs); i++) {
        if (designs[i].family == family && designs[i].first_model <= model && model <= designs[i].last_model) {
            return designs[i].name;
        }
    }
    return NULL;
}

unsigned dperf_vector_bits(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
#else
    return 128;
#endif
}

/* Some cores fold additions of constants away, so the step is hidden in a register. */
static void add_in_turn(void)
{
    uint64_t sum = 1;
    uint64_t step = 3;
    for (int round = 0; round < CHAIN_ROUNDS; round++) {
#pragma GCC unroll 16
        for (int link = 0; link < CHAIN_LINKS; link++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum), "+r"(step));
        }
    }
}

double dperf_measure_clock(void)
{
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = dperf_steady_seconds();
        add_in_turn();
        best = fmin(best, dperf_steady_seconds() - start);
    }
    return best > 0 ? CHAIN_ROUNDS * CHAIN_LINKS / best : 0;
}
