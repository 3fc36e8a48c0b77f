/* What the tests of predictor/ share: a scratch folder, small platforms, and traces written step by step. */
#ifndef DPERF_TESTS_PREDICTOR_FIXTURE_H
#define DPERF_TESTS_PREDICTOR_FIXTURE_H

#include "predictor/predict.h"
#include "tests/unit/trace_fixture.h"

#include <math.h>
#include <stdarg.h>
#include <unistd.h>

/* Between any two nodes of test_scenario's platform. */
#define LATENCY 1e-3
#define BANDWIDTH 1e6

#define ASSERT_NEAR(actual, expected, tolerance) CU_ASSERT(is_near(actual, expected, tolerance))
#define ASSERT_SAYS(text, part) CU_ASSERT(says(text, part))

static inline bool is_near(double actual, double expected, double tolerance)
{
    const bool near = fabs(actual - expected) <= tolerance * fabs(expected) + 1e-9;
    if (!near) {
        fprintf(stderr, "got %.9g, expected %.9g\n", actual, expected);
    }
    return near;
}

static inline bool says(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fprintf(stderr, "'%s' is not in: %s\n", part, text);
    }
    return strstr(text, part);
}

static char *scratch_folder;

static inline void leave_scratch(void)
{
    dperf_remove_scratch(scratch_folder);
}

static inline void enter_scratch(void)
{
    dperf_error error;
    if (!scratch_folder) {
        scratch_folder = dperf_make_scratch(NULL, &error);
        CU_ASSERT_FATAL(scratch_folder && chdir(scratch_folder) == 0);
        atexit(leave_scratch);
    }
}

static inline void put_file(const char *name, const char *text)
{
    dperf_error error;
    enter_scratch();
    CU_ASSERT(dperf_write_file(name, text, strlen(text), &error));
}

static inline dperf_scenario test_scenario(void)
{
    put_file("slow.xml", "<platform version='4.1'><zone id='z' routing='Full'>"
                         "<prop id='dperf/cores' value='recording'/><prop id='dperf/grow' value='yes'/>"
                         "<cluster id='c' prefix='n' suffix='' radical='0-1' speed='3Gf' bw='1MBps' lat='0.5ms'/>"
                         "</zone></platform>");
    dperf_scenario scenario = dperf_scenario_new();
    scenario.platform = "slow.xml";
    return scenario;
}

/* The rank whose steps are being written. */
typedef struct {
    dperf_writer *writer;
    int32_t rank;
    int32_t ranks;
    dperf_rank_info *info;
    dperf_timing timing; /* of the next step */
} actor;

typedef void scene(actor *self);

static inline void work(actor *self, double seconds)
{
    self->timing.compute_ns += (uint64_t)llround(seconds * 1e9);
}

static inline void emit(actor *self, dperf_event event)
{
    dperf_writer_append(self->writer, &(dperf_step){event, self->timing});
    self->timing = (dperf_timing){0};
}

static inline dperf_event sending(dperf_call call, int32_t to, int32_t tag, uint64_t bytes, uint32_t request)
{
    dperf_event event = plain_event(call, 1);
    event.send = (dperf_side){to, tag, bytes};
    event.created = request;
    return event;
}

static inline dperf_event receiving(dperf_call call, int32_t from, int32_t tag, uint64_t bytes, uint32_t request)
{
    dperf_event event = plain_event(call, 2);
    event.receive = (dperf_side){from, tag, bytes};
    event.created = request;
    return event;
}

static inline dperf_event collective(dperf_call call, uint64_t bytes)
{
    dperf_event event = plain_event(call, 3);
    event.send.bytes = event.receive.bytes = bytes;
    return event;
}

static inline void emit_on_request(actor *self, dperf_call call, dperf_request_ref request)
{
    dperf_event event = plain_event(call, 4);
    event.request_count = 1;
    event.requests = &request;
    emit(self, event);
}

/* Waits for the requests from `first` to `last`, at most 8. */
static inline void emit_wait(actor *self, uint32_t first, uint32_t last)
{
    dperf_request_ref requests[8];
    dperf_event event = plain_event(DPERF_MPI_Waitall, 5);
    for (uint32_t id = first; id <= last; id++) {
        requests[event.request_count++] = (dperf_request_ref){.id = id, .matched.rank = DPERF_NO_RANK};
    }
    event.requests = requests;
    emit(self, event);
}

/* Writes scene.dperf, with MPI_Init and MPI_Finalize round each rank's scene. */
static inline void record_scene(scene *play, int32_t ranks)
{
    dperf_error error;
    enter_scratch();
    dperf_merger *const merger = dperf_merger_new();
    for (int32_t rank = 0; rank < ranks; rank++) {
        dperf_rank_info info = fixture_rank_info();
        actor self = {dperf_writer_new(&(dperf_writer_options){(uint32_t)rank, (uint32_t)ranks, .exact_times = true}),
                      rank,
                      ranks,
                      &info,
                      {0}};
        emit(&self, plain_event(DPERF_MPI_Init, 0));
        play(&self);
        emit(&self, plain_event(DPERF_MPI_Finalize, 0));
        CU_ASSERT(dperf_merger_add(merger, self.writer, &info, &error));
        dperf_writer_free(self.writer);
        dperf_rank_info_free(&info);
    }
    dperf_run_info run = {.complete = true};
    CU_ASSERT(dperf_merger_write(merger, &run, "scene.dperf", true, &error));
    dperf_run_info_free(&run);
    dperf_merger_free(merger);
}

/* The last prediction, or why there was none. */
static dperf_prediction result;
static dperf_error failure;

static inline bool try_predict(const dperf_scenario *scenario, const char *timeline)
{
    dperf_prediction_free(&result);
    dperf_trace *const trace = dperf_trace_open("scene.dperf", &failure);
    const bool done = trace && dperf_predict(&(dperf_question){trace, "scene.dperf", scenario, .timeline = timeline},
                                             &result, &failure);
    if (trace) {
        dperf_trace_close(trace);
    }
    return done;
}

/* Also checks what must hold of every prediction. */
static inline double predict(const dperf_scenario *scenario)
{
    if (!try_predict(scenario, NULL)) {
        fprintf(stderr, "%s\n", failure.message);
        CU_FAIL_FATAL("no prediction");
    }
    DPERF_EACH (times, result.outcome.ranks) {
        ASSERT_NEAR(times->compute + times->transfer + times->waiting, times->total, 1e-9);
        CU_ASSERT(times->compute >= 0 && times->transfer >= 0 && times->waiting >= 0);
    }
    CU_ASSERT(result.interval.low <= result.seconds && result.seconds <= result.interval.high);
    return result.seconds;
}

static inline double predict_scene(scene *play, int32_t ranks)
{
    record_scene(play, ranks);
    const dperf_scenario scenario = test_scenario();
    return predict(&scenario);
}

static inline const char *failure_of(scene *play, int32_t ranks)
{
    record_scene(play, ranks);
    const dperf_scenario scenario = test_scenario();
    return try_predict(&scenario, NULL) ? "no failure" : failure.message;
}

static inline bool warns(const char *part)
{
    DPERF_EACH (warning, result.warnings) {
        if (strstr(*warning, part)) {
            return true;
        }
    }
    return false;
}

static inline const dperf_times *times_of(size_t rank)
{
    return &result.outcome.ranks.items[rank];
}

#endif
