/* A recorded run with its steps in memory, each linked to the steps of other ranks that it goes with. */
#ifndef DPERF_PREDICTOR_EXTRAPOLATION_STEPS_COURSE_H
#define DPERF_PREDICTOR_EXTRAPOLATION_STEPS_COURSE_H

#include "common/base/hash.h"
#include "common/trace/store/reader.h"

#define DPERF_NO_LINK UINT32_MAX

enum {
    DPERF_MOST_COURSE_STEPS = 50000000 /* over all ranks; each takes up to 60 bytes */
};

/* A distinct event of one rank. The hashes are the same in every run of the program. */
typedef struct {
    dperf_event event;
    uint64_t site;          /* of its call and its place in the code */
    uint64_t shape;         /* of those and its partners, but not of its sizes and tags */
    const int32_t *members; /* of its communicator, as ranks of the world; NULL for the world itself */
    uint32_t member_count;
} dperf_course_event;

typedef struct {
    uint32_t event;
    /* In `links`: the message of each request that it names, or else the one that it sends and the one that it
     * receives, or else its meeting. */
    uint32_t first_link;
    uint32_t state;    /* a hash of the rank's open requests and communicators before the call */
    float compute_ns;  /* with what was skipped */
    float off_core_ns; /* a part of that */
    float measured_ns; /* in a call that keeps its recorded time */
} dperf_course_step;

/* A one-sided transfer counts as a message from its origin that nobody receives. */
typedef struct {
    uint32_t from; /* ranks of the world */
    uint32_t to;
    uint32_t sent; /* steps, or DPERF_NO_LINK */
    uint32_t received;
    uint64_t recorded_bytes;
    double bytes;
    bool is_persistent;
} dperf_course_message;

/* A collective call, on all its members. */
typedef struct {
    uint32_t first_member; /* in `attendances` */
    uint32_t step;         /* of the member with the lowest rank */
    double bytes;          /* that they all send */
    double scale;          /* of its sizes; 1 as recorded */
} dperf_course_meeting;

typedef struct {
    uint32_t rank;
    uint32_t step;
    uint32_t next; /* of the same meeting, or DPERF_NO_LINK */
} dperf_attendance;

typedef struct {
    const dperf_trace *trace;
    uint32_t ranks;
    uint32_t *starts; /* of each rank in `steps`, and the end of the last */
    DPERF_ARRAY(dperf_course_event) events;
    DPERF_ARRAY(dperf_course_step) steps;
    DPERF_ARRAY(uint32_t) links;
    DPERF_ARRAY(dperf_course_message) messages;
    DPERF_ARRAY(dperf_course_meeting) meetings;
    DPERF_ARRAY(dperf_attendance) attendances;
    bool has_two_sides; /* some communicator joins two groups */
} dperf_course;

/* The trace must outlive it, and have at most DPERF_MOST_COURSE_STEPS. */
dperf_course dperf_course_load(const dperf_trace *trace);
void dperf_course_free(dperf_course *course);

static inline const dperf_course_event *dperf_event_at(const dperf_course *course, uint32_t step)
{
    return &course->events.items[course->steps.items[step].event];
}

static inline const uint32_t *dperf_links_at(const dperf_course *course, uint32_t step)
{
    return course->links.items + course->steps.items[step].first_link;
}

/* Whether its one link is a meeting. */
bool dperf_is_meeting(const dperf_event *event);
/* How many of its links are messages. */
uint32_t dperf_message_links(const dperf_event *event);

/* A transfer that a step begins: a message that it sends, or a meeting of which it is the first member. */
typedef struct {
    uint64_t site;
    double bytes;
    dperf_course_message *message; /* one of these is NULL */
    dperf_course_meeting *meeting;
} dperf_begun_transfer;

typedef void dperf_transfer_visitor(void *context, const dperf_begun_transfer *transfer);
void dperf_each_transfer(const dperf_course *course, uint32_t begin, uint32_t end, dperf_transfer_visitor *visit,
                         void *context);
void dperf_scale_transfer(const dperf_begun_transfer *transfer, double factor);

/* Such as "MPI_Send at halo.c:42", or with the function where there are no lines. The caller frees it. */
char *dperf_step_name(const dperf_course *course, uint32_t step);

#endif
