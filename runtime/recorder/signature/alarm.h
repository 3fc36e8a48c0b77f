/* Interrupts the calling thread after some of its own CPU time, and never in a system call, which would end early.
 *
 * A software event of perf keeps to some microseconds. Where the system forbids that, a CPU timer keeps to a tick. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_ALARM_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_ALARM_H

#include <stdbool.h>
#include <stdint.h>

/* `ring` runs as a signal handler, with the address of the next instruction. False if the program has a use for the
 * signal itself. */
bool dperf_alarm_open(void (*ring)(uintptr_t address));
void dperf_alarm_close(void);

/* Once. It replaces any that is still to come. */
void dperf_alarm_set(uint64_t ns);

/* The time that an alarm takes from the thread outside its handler. */
uint64_t dperf_alarm_cost_ns(void);

#endif
