/* The groups that `dperf record --counters` knows by name. */
#ifndef DPERF_COMMON_PROTOCOL_COUNTER_GROUPS_H
#define DPERF_COMMON_PROTOCOL_COUNTER_GROUPS_H

#include <stddef.h>
#include <string.h>

#define DPERF_COUNTER_GROUP_NAMES "cycles, flops, cache, branches, software"
#define DPERF_SOFTWARE_GROUP "software"

/* A group's PAPI events, between commas: none for the software group, and NULL when `name` is no group. */
static inline const char *dperf_counter_group(const char *name)
{
    static const char *const groups[][2] = {{"cycles", "PAPI_TOT_CYC,PAPI_TOT_INS"},
                                            {"flops", "PAPI_FP_OPS,PAPI_DP_OPS"},
                                            {"cache", "PAPI_L1_DCM,PAPI_L2_DCM,PAPI_L3_TCM"},
                                            {"branches", "PAPI_BR_INS,PAPI_BR_MSP"},
                                            {DPERF_SOFTWARE_GROUP, ""}};
    for (size_t i = 0; i < sizeof groups / sizeof groups[0]; i++) {
        if (strcmp(name, groups[i][0]) == 0) {
            return groups[i][1];
        }
    }
    return NULL;
}

#endif
