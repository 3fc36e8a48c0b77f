/* SimGrid's routes between the hosts in use, and the model of a message that goes with them. */
#ifndef DPERF_PREDICTOR_REPLAY_REPLAYER_ROUTES_H
#define DPERF_PREDICTOR_REPLAY_REPLAYER_ROUTES_H

/* Once the platform is loaded: gives the ranks their hosts, and fills in dperf_replay.model. */
void dperf_routes_prepare(void);

#endif
