/* The design and clock of the calling core. */
#ifndef DPERF_COMMON_PROBES_NODE_FACTS_H
#define DPERF_COMMON_PROBES_NODE_FACTS_H

/* LLVM's name for it, or NULL. */
const char *dperf_core_design_name(void);
/* Of its widest vector registers. */
unsigned dperf_vector_bits(void);

/* In hertz, from a chain of additions: the best of a few trials, which take 0.2 ms in all. */
double dperf_measure_clock(void);

#endif
