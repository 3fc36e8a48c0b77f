#include "predictor/platform/designs.h"

#include <string.h>
#include <strings.h>

/* Pipes, widths and latencies are the makers' figures as generally known. The first column and the figures for caches
 * and memory are estimates. None is fitted to the runs that docs/results.md compares with. */
// clang-format off
static const dperf_core_design designs[] = {
    /* name            general pipes bits chain divide lane  L3 B/c  cycles overlap skips  L2    L3  cores GB/s  ns */
    {"penryn",           0.45, 2,    128, 4,    20,    10,    6,     15,    1.3,  false,   32,   6,   2,   3.5,  120},
    {"nehalem",          0.52, 2,    128, 4,    20,    10,    7,     40,    1.3,  false,  256,   8,   4,   8,     70},
    {"sandybridge",      0.60, 1.5,  256, 4,    20,    11,    8,     36,    1.3,  false,  256,  20,   8,  11,     80},
    {"ivybridge",        0.62, 1.5,  256, 4,    12,    7,     8,     40,    1.3,  false,  256,  30,  12,  11,     80},
    {"haswell",          0.68, 2,    256, 4,    12,    7,     10,    45,    1.3,  false,  256,  30,  12,  12,     88},
    {"broadwell",        0.71, 2,    256, 3.5,  5,     4,     10,    50,    1.3,  false,  256,  45,  18,  11,     90},
    {"skylake",          0.76, 2,    256, 4,    4,     2,     14,    42,    1.3,  false,  256,   8,   4,  18,     70},
    {"skylake-avx512",   0.76, 2,    512, 4,    4,     2,     8,     70,    1.3,  false, 1024,  27.5, 20, 12,     90},
    {"icelake-server",   0.89, 2,    512, 4,    4,     2,     9,     75,    1.3,  true,  1280,  48,  32,  14.5,  100},
    {"alderlake",        1.05, 2.5,  256, 3,    4,     2,     14,    65,    1.5,  false, 1280,  30,   8,  22,     80},
    {"sapphirerapids",   1.02, 2.3,  512, 3.3,  4,     2,     8,     100,   1.3,  true,  2048, 105,  52,  14,    120},
    {"graniterapids",    1.07, 2.3,  512, 3,    4,     2,     8,     120,   1.3,  true,  2048, 504, 128,  16,    135},
    {"sierraforest",     0.75, 2,    128, 4,    8,     8,     6,     110,   1.5,  true,  1024, 108, 144,  10,    130},
    {"knl",              0.28, 1.5,  512, 6,    32,    4,     7,     20,    1.3,  false,  512,   0,   1,  11,    160},
    {"amdfam10",         0.42, 2,    128, 4,    17,    8.5,   5,     50,    1.3,  false,  512,   6,   4,   6,     90},
    {"znver1",           0.68, 3,    128, 3.7,  4.5,   2.3,   16,    38,    3,    false,  512,   8,   4,  18,     95},
    {"znver2",           0.81, 3,    256, 3.7,  5,     1.25,  20,    40,    3,    false,  512,  16,   4,  21,    115},
    {"znver3",           1.00, 3,    256, 3.3,  4.5,   1.15,  20,    47,    3,    false,  512,  32,   8,  27,    105},
    {"znver4",           1.10, 3,    256, 3.3,  4.5,   1.15,  20,    50,    3,    false, 1024,  32,   8,  36,    115},
    {"znver5",           1.28, 3,    512, 2.9,  4.5,   0.6,   22,    47,    3,    false, 1024,  32,   8,  43,    125},
    {"cortex-a15",       0.30, 1,    64,  5,    32,    32,    4,     21,    1.3,  true,    32,   1,   2,   4.5,  150},
    {"cortex-a72",       0.45, 2,    64,  4.5,  16,    16,    5,     60,    1.5,  true,   512,  32,  16,   8,    130},
    {"thunderx2t99",     0.52, 2,    128, 6,    12,    6,     8,     70,    1.5,  true,   256,  32,  32,  14,    100},
    {"a64fx",            0.28, 1.5,  512, 9,    43,    19,    30,    45,    1.5,  false,   64,   8,  12,  40,    135},
    {"neoverse-n1",      0.78, 2,    128, 2.9,  10,    7,     12,    75,    3,    true,  1024,  32,  64,  22,    110},
    {"neoverse-n2",      0.92, 2,    128, 2.7,  10,    7,     13,    90,    3,    true,  1024, 128, 128,  25,    120},
    {"neoverse-v1",      1.10, 4,    128, 2.7,  5,     3.5,   16,    80,    3,    true,  1024,  32,  64,  45,    115},
    {"neoverse-v2",      1.18, 4,    128, 2.7,  5,     3.5,   16,    100,   3,    true,  1024, 114,  72,  30,    125},
    {"neoverse-v3",      1.35, 4,    128, 2.7,  4,     2.5,   18,    100,   3,    true,  2048, 128,  96,  40,    125},
    {"olympus",          1.55, 6,    128, 2.7,  3.5,   2.3,   24,    100,   3,    true,  2048, 164,  88,  65,    120},
    {"ampere1",          0.80, 2,    128, 4.5,  12,    8,     8,     120,   2,    true,  2048,  64, 192,  15,    150},
    {"pwr9",             0.60, 2,    128, 6,    12,    6,     14,    30,    3,    false,  256,  10,   2,  25,     90},
};
// clang-format on

/* Other names for a core that is the same, as far as the table can tell. */
static const char *const synonyms[][2] = {{"core2", "penryn"},
                                          {"westmere", "nehalem"},
                                          {"skx", "skylake-avx512"},
                                          {"cascadelake", "skylake-avx512"},
                                          {"cooperlake", "skylake-avx512"},
                                          {"icelake-client", "icelake-server"},
                                          {"tigerlake", "icelake-server"},
                                          {"rocketlake", "icelake-server"},
                                          {"raptorlake", "alderlake"},
                                          {"meteorlake", "alderlake"},
                                          {"emeraldrapids", "sapphirerapids"},
                                          {"graniterapids-d", "graniterapids"},
                                          {"knm", "knl"},
                                          {"barcelona", "amdfam10"},
                                          {"thunderx2", "thunderx2t99"},
                                          {"neoverse-512tvb", "neoverse-v1"},
                                          {"cobalt-100", "neoverse-n2"},
                                          {"neoverse-n3", "neoverse-n2"},
                                          {"grace", "neoverse-v2"},
                                          {"ampere1a", "ampere1"},
                                          {"ampere1b", "ampere1"},
                                          {"power9", "pwr9"}};

const dperf_core_design *dperf_find_design(const char *name)
{
    for (size_t i = 0; name && i < DPERF_COUNT(synonyms); i++) {
        name = strcasecmp(name, synonyms[i][0]) == 0 ? synonyms[i][1] : name;
    }
    for (size_t i = 0; name && i < DPERF_COUNT(designs); i++) {
        if (strcasecmp(name, designs[i].name) == 0) {
            return &designs[i];
        }
    }
    return NULL;
}

void dperf_list_designs(dperf_strings *names)
{
    for (size_t i = 0; i < DPERF_COUNT(designs); i++) {
        dperf_strings_add(names, designs[i].name);
    }
}
