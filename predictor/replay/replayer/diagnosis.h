/* What is wrong with the messages of a replay, in the user's terms. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_DIAGNOSIS_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_DIAGNOSIS_H

/* Ends a replay in which no rank can go on. */
_Noreturn void dperf_fail_on_deadlock(void);

/* After the last rank has finished. */
void dperf_warn_of_unreceived_messages(void);

#endif
