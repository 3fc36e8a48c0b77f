#include "predictor/platform/sheets/cpus.h"

#include <ctype.h>

static const char intel[] = "Intel's product specifications, as in github.com/felixsteinke/cpu-spec-dataset";
static const char amd[] = "AMD's product specifications, as in github.com/felixsteinke/cpu-spec-dataset";
static const char ampere[] = "Ampere's Altra product brief, as in github.com/felixsteinke/cpu-spec-dataset";
static const char bristol[] = "github.com/UoB-HPC/benchmarks and UoB-HPC/performance-portability";
static const char vera[] = "github.com/UoB-HPC/pmbs26-vera-artifact";
static const char kerncraft[] = "github.com/RRZE-HPC/kerncraft, A64FX_qpace4.yml";
static const char graviton[] = "github.com/aws/aws-graviton-getting-started";
static const char intel_recalled[] = "Intel's product specifications, from general knowledge and not checked";
static const char amd_recalled[] = "AMD's EPYC 9005 data sheet, from general knowledge and not checked";

// clang-format off
const dperf_cpu dperf_cpus[] = {
    /* name                  design     sockets cores base  boost   L2    L3  cores NUMA  peak  Triad */
    {"xeon-e5-2680v3",      "haswell",        2,  12, 2.5,  3.3,    256,  30,    12, 1,   68.3,   0, intel},
    {"xeon-e5-2695v3",      "haswell",        2,  14, 2.3,  3.3,    256,  35,    14, 1,   68.3,   0, intel},
    {"xeon-e5-2680v4",      "broadwell",      2,  14, 2.4,  3.3,    256,  35,    14, 1,   76.8,   0, intel},
    {"xeon-e5-2683v4",      "broadwell",      2,  16, 2.1,  3.0,    256,  40,    16, 1,   76.8,   0, intel},
    {"xeon-e5-2695v4",      "broadwell",      2,  18, 2.1,  3.3,    256,  45,    18, 1,   76.8,   0, intel},
    {"xeon-e5-2699v4",      "broadwell",      2,  22, 2.2,  3.6,    256,  55,    22, 1,   76.8,   0, intel},
    {"xeon-6142",           "skylake-avx512", 2,  16, 2.6,  3.7,   1024,  22,    16, 1,  128,     0, intel},
    {"xeon-6148",           "skylake-avx512", 2,  20, 2.4,  3.7,   1024,  27.5,  20, 1,  128,     0, intel},
    {"xeon-8160",           "skylake-avx512", 2,  24, 2.1,  3.7,   1024,  33,    24, 1,  128,     0, intel},
    {"xeon-6248",           "cascadelake",    2,  20, 2.5,  3.9,   1024,  27.5,  20, 1,  140.8,   0, intel},
    {"xeon-8280",           "cascadelake",    2,  28, 2.7,  4.0,   1024,  38.5,  28, 1,  140.8,   0, intel},
    {"xeon-6338",           "icelake-server", 2,  32, 2.0,  3.2,   1280,  48,    32, 1,  204.8,   0, intel},
    {"xeon-8360y",          "icelake-server", 2,  36, 2.4,  3.5,   1280,  54,    36, 1,  204.8,   0, intel},
    {"xeon-8380",           "icelake-server", 2,  40, 2.3,  3.4,   1280,  60,    40, 1,  204.8,   0, intel},
    {"xeon-6430",           "sapphirerapids", 2,  32, 2.1,  3.4,   2048,  60,    32, 1,  281.6,   0, intel},
    {"xeon-8470",           "sapphirerapids", 2,  52, 2.0,  3.8,   2048, 105,    52, 1,  307.2,   0, intel},
    {"xeon-8480+",          "sapphirerapids", 2,  56, 2.0,  3.8,   2048, 105,    56, 1,  307.2,   0, intel},
    {"xeon-max-9480",       "sapphirerapids", 2,  56, 1.9,  3.5,   2048, 112.5,  56, 4, 1638,   700, intel},
    {"xeon-8592+",          "emeraldrapids",  2,  64, 1.9,  3.9,   2048, 320,    64, 1,  358.4,   0, intel_recalled},
    {"xeon-6972p",          "graniterapids",  2,  96, 2.4,  3.9,   2048, 480,    96, 3,  614.4,   0, intel_recalled},
    {"xeon-6980p",          "graniterapids",  2, 128, 2.0,  3.9,   2048, 504,   128, 3,  614.4,   0, intel_recalled},
    {"epyc-7601",           "znver1",         2,  32, 2.2,  3.2,    512,   8,     4, 4,  170.6,   0, amd},
    {"epyc-7502",           "znver2",         2,  32, 2.5,  3.35,   512,  16,     4, 4,  204.8,   0, amd},
    {"epyc-7742",           "znver2",         2,  64, 2.25, 3.4,    512,  16,     4, 4,  204.8,   0, amd},
    {"epyc-7543",           "znver3",         2,  32, 2.8,  3.7,    512,  32,     4, 4,  204.8,   0, amd},
    {"epyc-7713",           "znver3",         2,  64, 2.0,  3.675,  512,  32,     8, 4,  204.8,   0, amd},
    {"epyc-7763",           "znver3",         2,  64, 2.45, 3.5,    512,  32,     8, 4,  204.8,   0, amd},
    {"epyc-7773x",          "znver3",         2,  64, 2.2,  3.5,    512,  96,     8, 4,  204.8,   0, amd},
    {"epyc-9354",           "znver4",         2,  32, 3.25, 3.8,   1024,  32,     4, 4,  460.8,   0, amd},
    {"epyc-9554",           "znver4",         2,  64, 3.1,  3.75,  1024,  32,     8, 4,  460.8,   0, amd},
    {"epyc-9654",           "znver4",         2,  96, 2.4,  3.7,   1024,  32,     8, 4,  460.8,   0, amd},
    {"epyc-9684x",          "znver4",         2,  96, 2.55, 3.7,   1024,  96,     8, 4,  460.8,   0, amd},
    {"epyc-9754",           "znver4",         2, 128, 2.25, 3.1,   1024,  16,     8, 4,  460.8,   0, amd},
    {"epyc-9655",           "znver5",         2,  96, 2.6,  4.5,   1024,  32,     8, 4,  614.4,   0, amd_recalled},
    {"epyc-9755",           "znver5",         2, 128, 2.7,  4.1,   1024,  32,     8, 4,  614.4,   0, amd_recalled},
    {"epyc-9965",           "znver5",         2, 192, 2.25, 3.7,   1024,  32,    16, 4,  614.4,   0, amd_recalled},
    {"thunderx2-cn9980",    "thunderx2t99",   2,  32, 2.1,  2.5,    256,  32,    32, 1,  170.6, 117, bristol},
    {"a64fx",               "a64fx",          1,  48, 1.8,  1.8,     64,   8,    12, 4, 1024,   817, kerncraft},
    {"altra-q80-30",        "neoverse-n1",    2,  80, 3.0,  3.0,   1024,  32,    80, 1,  204.8,   0, ampere},
    {"altra-max-m128-30",   "neoverse-n1",    2, 128, 3.0,  3.0,   1024,  16,   128, 1,  204.8,   0, ampere},
    {"graviton2",           "neoverse-n1",    1,  64, 2.5,  2.5,   1024,  32,    64, 1,  204.8,   0, graviton},
    {"graviton3",           "neoverse-v1",    1,  64, 2.6,  2.6,   1024,  32,    64, 1,  307.2,   0, graviton},
    {"graviton4",           "neoverse-v2",    1,  96, 2.8,  2.8,   2048,  36,    96, 1,  537.6,   0, graviton},
    {"grace",               "neoverse-v2",    2,  72, 3.1,  3.4,   1024, 114,    72, 1,  512,   449, vera},
    {0},
};
// clang-format on

static bool is_separator(char letter)
{
    return letter == ' ' || letter == '-' || letter == '_';
}

static bool are_alike(const char *one, const char *other)
{
    for (;; one++, other++) {
        while (is_separator(*one)) {
            one++;
        }
        while (is_separator(*other)) {
            other++;
        }
        if (tolower((unsigned char)*one) != *other || !*one) {
            return *one == *other;
        }
    }
}

const dperf_cpu *dperf_find_cpu(const char *name)
{
    const dperf_cpu *cpu = dperf_cpus;
    while (cpu->name && !are_alike(name, cpu->name)) {
        cpu++;
    }
    return cpu->name ? cpu : NULL;
}

double dperf_loaded_clock(const dperf_cpu *cpu)
{
    static const double usual_share_of_boost = 0.4;
    return 1e9 * (cpu->base_ghz + usual_share_of_boost * (cpu->boost_ghz - cpu->base_ghz));
}
