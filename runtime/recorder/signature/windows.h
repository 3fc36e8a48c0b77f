/* Measures the traffic past a cache of any size, from how fast a rank touches memory that it has not touched for a
 * while.
 *
 * A series clears the marks on all pages, and reads them after windows that grow fourfold. Once so much has been
 * touched that it would fill a cache, the rate at which more is touched is that cache's rate of misses. Times are of
 * the rank's work, by all its threads. All of this is safe in a signal handler. */
#ifndef DPERF_RUNTIME_RECORDER_SIGNATURE_WINDOWS_H
#define DPERF_RUNTIME_RECORDER_SIGNATURE_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    DPERF_WINDOW_LEVELS = 14,
    DPERF_WINDOW_SLACK_NS = 5000 /* by which a reading or a series may be early */
};

/* What one window found, from the end of the one before. */
typedef struct {
    uint32_t level;
    double bytes; /* touched since the series began */
    double rate;  /* bytes a nanosecond */
    double weight;
    double windows; /* less than 1 if it was cut short */
} dperf_window;

/* `share` is this process's part of the time that all may spend at the start. */
bool dperf_windows_prepare(double cache_bytes, double share);

/* The work at which the next reading or series is due; infinite if there will be none. */
double dperf_windows_due_ns(void);
/* What the readings have taken, all of it in the kernel. */
double dperf_windows_walked_ns(void);
bool dperf_windows_are_open(void);
/* Whether the series has had no reading yet. */
bool dperf_windows_are_fresh(void);

/* Reads the open series. False if that tells nothing. Adds to `marking_ns` what the marks have cost the program. */
bool dperf_windows_read(double work_ns, dperf_window *window, double *marking_ns);
/* Whether the series has got past most of the data that is in use. */
bool dperf_windows_have_levelled(void);
/* The series so far lay in `ns` of work, which is `excess_ns` more than usual. Returns by how much more that makes the
 * marks' cost than was added. */
double dperf_windows_learn(double ns, double excess_ns);
/* Begins a series if one is due, and says so. `has_team` says that other threads go on meanwhile. */
bool dperf_windows_renew(double work_ns, bool has_team);
/* Makes one due at some moment of the next `ns`, unless that has been asked for too often. */
void dperf_windows_hasten(double work_ns, double ns);
void dperf_windows_close(void);

#endif
