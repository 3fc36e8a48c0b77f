/* Timed patterns of messages between rank 0, which leads, and one partner, which serves it. */
#ifndef DPERF_PREDICTOR_CALIBRATION_PROBE_PATTERNS_H
#define DPERF_PREDICTOR_CALIBRATION_PROBE_PATTERNS_H

enum {
    DPERF_LARGEST_MESSAGE = 1 << 23
};

typedef enum {
    DPERF_PATTERN_ROUND_TRIP, /* the message, and an empty reply */
    DPERF_PATTERN_SEND,
    DPERF_PATTERN_ISEND,
    DPERF_PATTERN_RECEIVE, /* of a message that arrives during the rest */
    DPERF_PATTERN_EXCHANGE,
    DPERF_PATTERN_EXCHANGE_TRAIN, /* several without a pause, and the time of one */
    DPERF_PATTERN_EXCHANGE_PAIR,  /* two without a pause, which start in step */
    DPERF_PATTERN_EAGER,          /* gives 1 if a send completes without its receive, and otherwise 0 */
    DPERF_PATTERN_PROGRESS,       /* gives 1 if the message arrives during the rest, and otherwise 0 */
    DPERF_PATTERN_END
} dperf_pattern;

typedef struct {
    dperf_pattern pattern;
    int bytes;
    int rounds;
    double rest; /* seconds outside MPI before each round */
} dperf_drill;

/* Returns the mean seconds of a round. */
double dperf_drill_lead(int partner, dperf_drill drill);

/* Returns once rank 0 has led DPERF_PATTERN_END. */
void dperf_drill_serve(void);

#endif
