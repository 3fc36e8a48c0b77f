/* A recorded run with all its steps in memory, each with what its rank knew at the time. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_RECORDING_H
#define DPERF_PREDICTOR_EXTRAPOLATION_RECORDING_H

#include "predictor/extrapolation/catalogue.h"
#include "predictor/extrapolation/setting.h"

typedef struct {
    uint32_t event; /* in the recording's `events` */
    uint32_t site;  /* in the catalogue */
    int32_t comm_rank;
    uint32_t comm_size;
    int32_t sender; /* see DPERF_VAR_SENDER */
    uint32_t open_requests;
    uint32_t first_position; /* in `positions`, of the requests that it named */
    uint32_t request_count;
    float compute_ns;    /* with what was skipped */
    float off_core_ns;   /* a part of that */
    float measured_ns;   /* in a call that keeps its recorded time */
    uint32_t first_skip; /* in `skips` */
    uint32_t skip_count;
    bool is_cancelled;  /* later */
    bool has_room_left; /* a receive that was posted for more than came */
    bool took_receive;  /* a wait */
    bool took_other;
} dperf_recorded_step;

typedef struct {
    uint32_t block; /* in the catalogue */
    float ns;
} dperf_recorded_skip;

typedef struct {
    const char *path;
    dperf_trace *trace;
    dperf_setting setting;
    double contention; /* by how much others on its cores slowed the probe of runtime/recorder/contention.h; 0 for not
                          at all */
    double pace;       /* its work takes so many times as long with the memory of the recording nearest to the target */
    size_t *rank_starts; /* in `steps`, and the end of the last rank */
    DPERF_ARRAY(dperf_recorded_step) steps;
    DPERF_ARRAY(dperf_event) events;
    DPERF_ARRAY(uint32_t) positions;
    DPERF_ARRAY(dperf_recorded_skip) skips;
    bool is_loaded;
    bool depends_on_arrival; /* some call took whatever came first */
} dperf_recording;

/* Reads the steps of the open trace. How many turns a loop of MPI_Waitsome takes is chance, so it becomes one step. */
bool dperf_recording_load(dperf_recording *recording, dperf_catalogue *catalogue, dperf_error *error);
/* Closes the trace too. */
void dperf_recording_free(dperf_recording *recording);

static inline const dperf_event *dperf_recorded_event(const dperf_recording *recording, size_t step)
{
    return &recording->events.items[recording->steps.items[step].event];
}

/* As the program asked for it, where the event holds what it got. */
dperf_side dperf_posted_receive(const dperf_event *event);

#endif
