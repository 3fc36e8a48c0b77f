/* What tells one run of a program from another: its number of ranks and its parameters. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_SETTING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_SETTING_H

#include "common/base/memory.h"

#include <stdint.h>

enum {
    DPERF_MOST_SETTINGS = 9, /* the ranks and the numeric parameters */
    DPERF_MOST_FREE_SETTINGS = 3,
    DPERF_LEAST_RECORDINGS = 3,
    DPERF_MOST_RECORDINGS = 64
};

/* [0] is the number of ranks. */
typedef struct {
    double values[DPERF_MOST_SETTINGS];
} dperf_setting;

/* How the recordings differ. */
typedef struct {
    dperf_strings names; /* of a setting's values */
    bool varies[DPERF_MOST_SETTINGS];
    bool is_whole[DPERF_MOST_SETTINGS];
    /* Those that vary by themselves. Any other that varies follows them, as the size does under weak scaling. */
    uint32_t free[DPERF_MOST_FREE_SETTINGS];
    uint32_t free_count;
} dperf_design;

static inline uint32_t dperf_setting_ranks(const dperf_setting *setting)
{
    return (uint32_t)setting->values[0];
}

bool dperf_differ_only_in(const dperf_setting *one, const dperf_setting *other, size_t which);

/* On a logarithmic scale: 0.69 when one value is doubled. */
double dperf_setting_distance(const dperf_design *design, const dperf_setting *one, const dperf_setting *other);

/* Such as "ranks=16, n=200", with the values that vary. The caller frees it. */
char *dperf_setting_text(const dperf_design *design, const dperf_setting *setting);

/* Finds the free values, and whether the recorded settings say enough about the target. */
bool dperf_design_check(dperf_design *design, const dperf_setting *recorded, size_t count, const dperf_setting *target,
                        dperf_error *error);

#endif
