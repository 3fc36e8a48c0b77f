/* The folder in which a study keeps each point as soon as it has it. Processes on any node that sees the folder share
 * the work through it, and the same study resumes from it. A point's file is locked while it is being predicted, so a
 * process that dies leaves nothing claimed. */
#ifndef DPERF_PREDICTOR_STUDIES_JOURNAL_H
#define DPERF_PREDICTOR_STUDIES_JOURNAL_H

#include "predictor/predict.h"

/* What is kept of a prediction. All zero is empty. */
typedef struct {
    char *failure; /* or NULL */
    double seconds;
    dperf_interval interval;
    dperf_times mean;
    double limited_by[DPERF_LIMIT_COUNT];
    dperf_strings warnings;
} dperf_point;

dperf_point dperf_point_predict(const dperf_question *question);
dperf_point dperf_failed_point(const char *cause);
void dperf_point_free(dperf_point *point);

/* The points of a study. Between them, the two keys must change with all that a point depends on. */
typedef struct {
    const char *kind; /* the folder is named for these two */
    uint64_t key;
    size_t size;
    const void *study;
    dperf_point (*predict)(const void *study, size_t point);
    uint64_t (*point_key)(const void *study, size_t point); /* NULL for the point's number */
} dperf_batch;

/* A key for the text, and for this release of dperf. */
uint64_t dperf_journal_key(const dperf_bytes *text);
/* Adds all that a platform says to such a text. */
bool dperf_describe_platform(const char *name, dperf_bytes *text, dperf_error *error);

/* Predicts and keeps a point, unless another process has it, or has tried it. */
void dperf_journal_contribute(const char *folder, const dperf_batch *batch, size_t point);

/* Waits for whoever is at the point, and predicts it if it is then still missing, or has failed. */
dperf_point dperf_journal_collect(const char *folder, const dperf_batch *batch, size_t point);

/* How many points have a file that is not empty. */
size_t dperf_journal_count(const char *folder, const dperf_batch *batch);

#endif
