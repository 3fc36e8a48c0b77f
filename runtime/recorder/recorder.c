#include "runtime/recorder/recorder.h"

#include "runtime/recorder/clock.h"
#include "runtime/recorder/counters.h"
#include "runtime/recorder/endings.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/sampler.h"
#include "runtime/recorder/signature/signature.h"
#include "runtime/recorder/sites.h"
#include "runtime/recorder/status.h"
#include "runtime/recorder/timeline.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    POLL_ATTEMPTS = 4,
    POLLS_PER_ATTEMPT = 64
};

DPERF_THREAD_LOCAL bool dperf_thread_is_inside;
bool dperf_calls_may_overlap;

static DPERF_THREAD_LOCAL const dperf_frame *current_frame;

static DPERF_RANK_LOCAL struct {
    atomic_bool is_recording;
    pid_t process;
    uint64_t started_ns;
    uint64_t work_ns; /* inside calls, that no step holds yet */
    uint32_t counter_count;
    pthread_mutex_t turn;           /* taken only where calls may overlap */
    volatile sig_atomic_t is_busy;  /* some thread has the turn */
    volatile sig_atomic_t deferred; /* a signal that came meanwhile */
    dperf_frame *announced_sends;
} recorder = {.turn = PTHREAD_MUTEX_INITIALIZER};

static bool is_recording(void)
{
    return atomic_load_explicit(&recorder.is_recording, memory_order_relaxed);
}

static void take_turn(dperf_frame *frame)
{
    if (dperf_calls_may_overlap) {
        pthread_mutex_lock(&recorder.turn);
    }
    frame->has_turn = true;
    recorder.is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
}

static void end_turn(dperf_frame *frame)
{
    atomic_signal_fence(memory_order_seq_cst);
    recorder.is_busy = false;
    frame->has_turn = false;
    if (dperf_calls_may_overlap) {
        pthread_mutex_unlock(&recorder.turn);
    }
    if (recorder.deferred) {
        const int signal_number = recorder.deferred;
        recorder.deferred = 0;
        raise(signal_number);
    }
}

static bool counts_here(void)
{
    return recorder.counter_count > 0 && dperf_timeline_on_main_thread();
}

/* Copying this is several times faster than the string instruction that compilers choose for zeroing so much. */
static dperf_step blank_step;

static void begin_step(dperf_step *step, dperf_call call)
{
    *step = blank_step;
    step->event.call = call;
}

static void append(dperf_step *step, const void *return_address, uint64_t now_ns)
{
    step->event.site = dperf_site_of(return_address, &dperf_part_info);
    dperf_signature_note_step(step);
    if (recorder.counter_count > 0) {
        step->timing.counter_count = recorder.counter_count;
        step->timing.counters = dperf_counters_take();
    }
    dperf_part_append(step, now_ns);
}

/* Such calls return at once, so they can keep the other threads waiting until they are in the trace. */
static bool starts_a_send(dperf_call call)
{
    const dperf_call_info *const info = &dperf_calls[call];
    return info->kind == DPERF_KIND_START ||
           (info->trait == DPERF_TRAIT_TRANSLATED && info->mode == DPERF_CALL_NONBLOCKING) ||
           (call >= DPERF_MPI_Pready && call <= DPERF_MPI_Pready_list) ||
           (info->kind == DPERF_KIND_SEND && info->mode == DPERF_CALL_NONBLOCKING);
}

bool dperf_frame_enter(dperf_frame *frame, dperf_call call, const void *return_address)
{
    if (dperf_thread_is_inside || !is_recording()) {
        return false;
    }
    dperf_thread_is_inside = true;
    take_turn(frame);
    frame->entered_ns = dperf_timeline_enter();
    if (counts_here()) {
        dperf_counters_pause();
    }
    if (dperf_signature_is_alert && dperf_timeline_on_main_thread()) {
        dperf_signature_enter_call();
    }
    begin_step(&frame->step, call);
    frame->outcome = DPERF_FRAME_STEP;
    frame->subject = 0;
    frame->return_address = return_address;
    frame->work_before_ns = frame->work_after_ns = 0;
    frame->was_sent = false;
    current_frame = frame;
    if (!dperf_calls_may_overlap || !starts_a_send(call)) {
        end_turn(frame);
    }
    return true;
}

void dperf_frame_resume(dperf_frame *frame)
{
    if (!frame->has_turn) {
        take_turn(frame);
    }
}

void dperf_frame_pause(dperf_frame *frame)
{
    end_turn(frame);
}

void dperf_frame_announce_send(dperf_frame *frame)
{
    if (frame->step.event.send.rank != DPERF_NO_RANK) {
        frame->next_send = recorder.announced_sends;
        recorder.announced_sends = frame;
    }
    end_turn(frame);
}

static void withdraw_send(const dperf_frame *frame)
{
    for (dperf_frame **link = &recorder.announced_sends; *link; link = &(*link)->next_send) {
        if (*link == frame) {
            *link = frame->next_send;
            return;
        }
    }
}

/* Puts the sends that other threads are still in ahead of `own`, with the compute that led up to them. */
static void append_announced_sends(dperf_frame *own)
{
    for (dperf_frame *frame = recorder.announced_sends; frame; frame = frame->next_send) {
        dperf_step step = {.event = frame->step.event, .timing.compute_ns = own->step.timing.compute_ns};
        own->step.timing.compute_ns = 0;
        step.event.flags |= DPERF_CONCURRENT;
        append(&step, frame->return_address, own->entered_ns);
        frame->was_sent = true;
    }
    recorder.announced_sends = NULL;
}

/* Of a call whose send is in the trace, only the receiving half of a Sendrecv can remain. */
static void drop_sent_half(dperf_frame *frame)
{
    dperf_event *const event = &frame->step.event;
    if (dperf_calls[event->call].kind == DPERF_KIND_SEND) {
        frame->outcome = DPERF_FRAME_NOTHING;
    } else {
        event->call = DPERF_MPI_Recv;
        event->send = (dperf_side){.rank = DPERF_NO_RANK};
    }
}

static void record_step(dperf_frame *frame)
{
    dperf_step *const step = &frame->step;
    dperf_timeline_step(frame->entered_ns, frame->subject, &step->timing);
    if (dperf_timeline_on_main_thread()) {
        dperf_sampler_end_stretch(&step->timing);
    }
    const uint64_t own_ns = frame->work_before_ns + frame->work_after_ns;
    step->timing.call_ns -= own_ns < step->timing.call_ns ? own_ns : step->timing.call_ns;
    step->timing.compute_ns += recorder.work_ns + frame->work_before_ns;
    recorder.work_ns = frame->work_before_ns = 0;
    if (dperf_calls_may_overlap && dperf_timeline_threads() > 1) {
        append_announced_sends(frame);
        const dperf_call_kind kind = dperf_calls[step->event.call].kind;
        if (kind == DPERF_KIND_SEND || kind == DPERF_KIND_SENDRECV) {
            step->event.flags |= DPERF_CONCURRENT;
        }
    }
    append(step, frame->return_address, frame->entered_ns);
}

void dperf_frame_split(dperf_frame *frame, dperf_call call)
{
    if (is_recording()) {
        record_step(frame);
    }
    begin_step(&frame->step, call);
}

void dperf_frame_leave(dperf_frame *frame)
{
    withdraw_send(frame);
    if (frame->was_sent) {
        drop_sent_half(frame);
    }
    if (frame->outcome == DPERF_FRAME_STEP && is_recording()) {
        record_step(frame);
    }
    recorder.work_ns += frame->work_after_ns;
    if (counts_here()) {
        dperf_counters_resume();
    }
    if (frame->outcome == DPERF_FRAME_FAILED_POLL) {
        dperf_timeline_leave_failed_poll(frame->entered_ns, frame->subject);
    } else {
        dperf_timeline_leave(frame->entered_ns);
    }
    if (dperf_signature_is_alert && dperf_timeline_on_main_thread()) {
        dperf_signature_leave_call();
    }
    current_frame = NULL;
    end_turn(frame);
    dperf_thread_is_inside = false;
}

bool dperf_recorder_prepare(const dperf_rank_setup *setup)
{
    if (!dperf_status_open(setup->run_folder, setup->rank, setup->mpi_library)) {
        dperf_status_refuse(setup->run_folder,
                            "two processes were rank %u, so the command ran more than one MPI job, or its launcher "
                            "belongs to another MPI; record one job, with the launcher of the program's MPI",
                            setup->rank);
        return false;
    }
    dperf_clock_start(setup->cores_are_shared);
    dperf_part_open(setup);
    blank_step.event.root = blank_step.event.send.rank = blank_step.event.receive.rank = DPERF_NO_RANK;
    recorder.process = getpid();
    recorder.counter_count = (uint32_t)dperf_part_info.counters.count;
    dperf_calls_may_overlap = setup->calls_may_overlap;
    dperf_endings_watch();
    dperf_signature_prepare(setup, &dperf_part_info);
    return true;
}

/* The least of a few attempts, each short enough to fit between two interrupts. */
static uint64_t time_poll(void (*poll)(void), bool is_recorded)
{
    uint64_t best_ns = UINT64_MAX;
    dperf_thread_is_inside = !is_recorded;
    for (int attempt = 0; attempt < POLL_ATTEMPTS; attempt++) {
        const uint64_t start_ns = dperf_wall_ns();
        for (int turn = 0; turn < POLLS_PER_ATTEMPT; turn++) {
            poll();
        }
        const uint64_t each_ns = (dperf_wall_ns() - start_ns) / POLLS_PER_ATTEMPT;
        best_ns = each_ns < best_ns ? each_ns : best_ns;
    }
    dperf_thread_is_inside = true;
    return best_ns;
}

static uint64_t measure_poll_overhead(void (*poll)(void))
{
    dperf_timeline_start(0);
    const uint64_t bare_ns = time_poll(poll, false);
    const uint64_t recorded_ns = time_poll(poll, true);
    return recorded_ns > bare_ns ? recorded_ns - bare_ns : 0;
}

void dperf_recorder_start(const dperf_rank_setup *setup, dperf_call call, const void *return_address)
{
    recorder.is_recording = true;
    const uint64_t poll_overhead_ns = setup->failing_poll ? measure_poll_overhead(setup->failing_poll) : 0;
    dperf_counters_take();
    dperf_step first;
    begin_step(&first, call);
    append(&first, return_address, 0);
    dperf_sampler_start(setup->run_folder, setup->rank, setup->ranks, setup->host_ranks);
    dperf_signature_start();
    dperf_counters_resume();
    recorder.started_ns = dperf_wall_ns();
    dperf_timeline_start(poll_overhead_ns);
}

static void note_threads(void)
{
    dperf_part_info.threads = dperf_timeline_threads();
    if (dperf_part_info.threads > 1) {
        dperf_part_warn("several threads of a rank called MPI: the prediction assumes that their calls keep the "
                        "recorded order, that they compute side by side, and that overlapping sends do not block");
    }
}

void dperf_recorder_finish(const void *return_address)
{
    dperf_frame frame;
    if (!dperf_recorder_is_running() || !dperf_frame_enter(&frame, DPERF_MPI_Finalize, return_address)) {
        return;
    }
    dperf_frame_resume(&frame);
    record_step(&frame);
    dperf_part_info.wall_ns = frame.entered_ns - recorder.started_ns;
    recorder.is_recording = false;
    note_threads();
    dperf_error error;
    if (dperf_part_close(true, &error)) {
        dperf_status_set(DPERF_RANK_FINISHED, 0, "finished");
    } else {
        dperf_status_set(DPERF_RANK_FAILED, 0, "rank %u could not save its trace: %s", dperf_part_rank(),
                         error.message);
    }
    frame.outcome = DPERF_FRAME_NOTHING;
    dperf_frame_leave(&frame);
}

bool dperf_recorder_abandon(dperf_rank_state state, int exit_status, const char *cause)
{
    const bool was_inside = dperf_thread_is_inside;
    dperf_thread_is_inside = true;
    dperf_status_set(state, exit_status, "rank %u %s%s%s", dperf_part_rank(), cause, current_frame ? ", in " : "",
                     current_frame ? dperf_call_name(current_frame->step.event.call) : "");
    const bool has_turn = dperf_calls_may_overlap ? pthread_mutex_trylock(&recorder.turn) == 0 : !recorder.is_busy;
    if (has_turn) {
        recorder.is_recording = false;
        note_threads();
        dperf_error ignored;
        dperf_part_close(false, &ignored);
        if (dperf_calls_may_overlap) {
            pthread_mutex_unlock(&recorder.turn);
        }
    }
    dperf_thread_is_inside = was_inside;
    return has_turn;
}

bool dperf_recorder_is_running(void)
{
    return is_recording() && getpid() == recorder.process;
}

void dperf_recorder_raise_later(int signal_number)
{
    recorder.deferred = signal_number;
}
