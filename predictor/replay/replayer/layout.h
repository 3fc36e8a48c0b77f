/* Whether a trace holds for the platform's nodes. A program that asks MPI which ranks share a node goes on by the
 * answer. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_LAYOUT_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_LAYOUT_H

/* After the replay: fails it if its time depends on an answer that the platform would not give. */
void dperf_check_layout(void);

#endif
