/* The speed of the calling core, by which compute is scaled to hosts whose speed is given in flop/s. */
#ifndef DPERF_COMMON_PROBES_CORE_SPEED_H
#define DPERF_COMMON_PROBES_CORE_SPEED_H

/* Flop/s on a small dense matrix product in plain C: the best of many short trials, which take about 2 ms in all. */
double dperf_measure_core_speed(void);

#endif
