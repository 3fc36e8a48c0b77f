/* The first pass over a Paraver trace: from its records to items. */
#include "common/trace/import/paraver.h"

#include <inttypes.h>
#include <string.h>

enum {
    OBJECT_FIELDS = 4 /* cpu, application, task, thread */
};

typedef struct {
    uint32_t rank;
    bool is_master;
    bool in_call;
    bool has_called;
    bool has_states;
    dperf_prv_call call;
    uint64_t time;        /* of its last event */
    uint64_t pause_begin; /* a state of waiting, which needs no item if a call turns out to cover it */
    uint64_t pause_end;
    uint64_t flush_begin;
    uint64_t run_begin; /* its last running state */
    uint64_t run_end;
} thread_state;

typedef struct {
    dperf_prv *prv;
    uint64_t most_time;
    DPERF_ARRAY(thread_state) threads; /* the masters, in the order of the ranks, then the others */
    dperf_map thread_index;
    uint64_t last_time;
} first_pass;

static bool next_field(const char **text, uint64_t *number)
{
    if (**text != ':') {
        return false;
    }
    ++*text;
    return dperf_prv_number(text, number);
}

typedef struct {
    uint64_t size;
    bool negative;
} signed_number;

typedef struct {
    uint64_t type;
    signed_number value;
} event_pair;

/* Counters may take all 64 bits, so it is left to the user of a value to check its range. */
static bool next_signed(const char **text, signed_number *number)
{
    if (**text != ':') {
        return false;
    }
    number->negative = (*text)[1] == '-';
    *text += 1 + number->negative;
    const char *const digits = *text;
    number->size = dperf_prv_number(text, &number->size) ? number->size : UINT64_MAX;
    return *text > digits;
}

static bool next_fields(const char **text, uint64_t *numbers, size_t count)
{
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++) {
        valid = next_field(text, &numbers[i]);
    }
    return valid;
}

static uint64_t nanoseconds(first_pass *pass, uint64_t time)
{
    if (time > pass->most_time) {
        dperf_lines_fail(&pass->prv->lines, "the time %" PRIu64 " is past the limit of 9 years", time);
        return 0;
    }
    pass->last_time = time > pass->last_time ? time : pass->last_time;
    return time * pass->prv->unit_ns;
}

/* NULL for a record of another application or of none, or after a failure. */
static thread_state *find_thread(first_pass *pass, const uint64_t *object)
{
    dperf_prv *const prv = pass->prv;
    const uint64_t rank = object[2] - 1;
    const uint64_t thread = object[3] - 1;
    if (object[1] != prv->application && object[1] <= prv->applications) {
        return NULL;
    }
    if (object[1] != prv->application || rank >= prv->tasks.count || thread >= prv->tasks.items[rank].threads) {
        dperf_lines_fail(&prv->lines, "the header has no thread %" PRIu64 ".%" PRIu64 ".%" PRIu64, object[1], object[2],
                         object[3]);
        return NULL;
    }
    const size_t index =
        thread ? dperf_map_intern(&pass->thread_index, thread << 32 | rank, (uint32_t)pass->threads.count) : rank;
    if (index == pass->threads.count) {
        DPERF_PUSH(pass->threads, {.rank = (uint32_t)rank});
    }
    return &pass->threads.items[index];
}

static void settle_pause(dperf_prv *prv, thread_state *thread)
{
    if (!thread->in_call) {
        dperf_prv_add_pause(prv, thread->rank, thread->pause_begin, thread->pause_end);
    }
    thread->pause_end = 0;
}

/* Notes that the thread has a record from `begin` to `end`. */
static void reach(dperf_prv *prv, thread_state *thread, uint64_t begin, uint64_t end)
{
    dperf_prv_task *const task = &prv->tasks.items[thread->rank];
    task->first_time = task->seen && task->first_time < begin ? task->first_time : begin;
    task->last_time = task->last_time > end ? task->last_time : end;
    task->seen = true;
    if (thread->pause_end && thread->pause_begin < begin) {
        settle_pause(prv, thread);
    }
}

/* Whether the state is time that a replay must not spend as compute. Threads also wait for each other. */
static bool is_waiting(uint64_t state, bool threaded)
{
    switch (state) {
    case DPERF_STATE_IDLE:
    case DPERF_STATE_SYNCHRONISATION:
    case DPERF_STATE_BLOCKED:
        return !threaded;
    case DPERF_STATE_RUNNING:
    case DPERF_STATE_FORK_JOIN:
    case DPERF_STATE_IO:
    case DPERF_STATE_NOT_TRACING:
    case DPERF_STATE_OTHER:
        return false;
    default:
        return state < DPERF_STATE_COUNT || (state > DPERF_STATE_ONE_SIDED && state <= DPERF_STATE_ROUND_TRIP);
    }
}

/* Counts the last running state once it is known on which side of MPI_Init and MPI_Finalize it lies. */
static void count_outside(dperf_prv *prv, thread_state *thread)
{
    dperf_prv_task *const task = &prv->tasks.items[thread->rank];
    const bool before = task->has_init ? thread->run_end <= task->init_end : !thread->has_called;
    const bool after = task->has_finalize && thread->run_begin >= task->finalize_begin;
    uint64_t *const total = before ? &task->before_ns : &task->after_ns;
    if ((before || after) && *total < DPERF_MAX_IMPORTED) {
        *total += thread->run_end - thread->run_begin;
    }
}

static bool read_state(first_pass *pass, const char *text)
{
    dperf_prv *const prv = pass->prv;
    uint64_t fields[OBJECT_FIELDS + 3];
    if (!next_fields(&text, fields, DPERF_COUNT(fields)) || *text) {
        return false;
    }
    const uint64_t begin = nanoseconds(pass, fields[OBJECT_FIELDS]);
    const uint64_t end = nanoseconds(pass, fields[OBJECT_FIELDS + 1]);
    const uint64_t state = fields[OBJECT_FIELDS + 2];
    thread_state *const thread = find_thread(pass, fields);
    if (end < begin) {
        dperf_lines_fail(&prv->lines, "this state ends before it begins");
    }
    if (!thread || !thread->is_master || end <= begin) {
        return true;
    }
    reach(prv, thread, begin, end);
    thread->has_states = true;
    prv->counts[DPERF_PRV_NOT_TRACING] += state == DPERF_STATE_NOT_TRACING;
    if (state == DPERF_STATE_RUNNING) {
        count_outside(prv, thread);
        thread->run_begin = begin;
        thread->run_end = end;
    } else if (is_waiting(state, prv->tasks.items[thread->rank].threads > 1)) {
        settle_pause(prv, thread);
        thread->pause_begin = begin;
        thread->pause_end = end;
    }
    return true;
}

static void leave_call(dperf_prv *prv, thread_state *thread, uint64_t time)
{
    dperf_prv_task *const task = &prv->tasks.items[thread->rank];
    dperf_prv_call *const call = &thread->call;
    thread->in_call = false;
    call->end = time;
    call->line = prv->lines.number;
    if (call->call >= DPERF_CALL_COUNT) {
        prv->counts[DPERF_PRV_LOCAL_CALL]++;
        dperf_prv_add_pause(prv, thread->rank, call->begin,
                            call->call == DPERF_PRV_QUERY && call->on_master ? time : 0);
        return;
    }
    const dperf_call_kind kind = dperf_calls[call->call].kind;
    const bool meets = (dperf_kind_is_collective(kind) && kind != DPERF_KIND_NEIGHBOR) ||
                       (kind == DPERF_KIND_COMM_CREATE && call->has_comm);
    task->concurrent = task->concurrent || !call->on_master;
    if (call->on_master && task->threads > 1) {
        dperf_prv_add_pause(prv, thread->rank, call->begin, time); /* other threads' calls may end meanwhile */
    }
    if (kind == DPERF_KIND_INIT && !thread->has_called && !task->has_init) {
        task->has_init = true;
        task->init_end = time;
    } else if (kind == DPERF_KIND_FINALIZE) {
        task->has_finalize = true;
        task->finalize_begin = call->begin;
    } else if (!meets || !dperf_prv_add_collective(prv, thread->rank, call)) {
        dperf_prv_add_item(prv, thread->rank,
                           &(dperf_prv_item){.begin = call->begin,
                                             .end = time,
                                             .kind = DPERF_PRV_CALL,
                                             .on_master = call->on_master,
                                             .call = call->call},
                           call->line);
    }
    thread->has_called = true;
}

static void read_call_event(dperf_prv *prv, thread_state *thread, uint32_t type, uint64_t value)
{
    const bool was_in_call = thread->in_call;
    if (was_in_call && (value || type == thread->call.type)) {
        prv->counts[DPERF_PRV_CUT_CALL] += value != 0;
        leave_call(prv, thread, thread->time);
    }
    if (value) {
        prv->has_mpi = thread->in_call = true;
        thread->call = (dperf_prv_call){.begin = thread->time,
                                        .type = type,
                                        .call = value < DPERF_CALL_VALUES ? prv->call_of_value[value] : DPERF_PRV_LOCAL,
                                        .on_master = thread->is_master};
    } else if (!was_in_call && !thread->has_called) {
        prv->counts[DPERF_PRV_CUT_CALL]++;
        dperf_prv_add_pause(prv, thread->rank, 0, thread->is_master && !thread->has_states ? thread->time : 0);
    }
}

/* Extrae cuts sizes to a C int. */
static uint64_t size_of(dperf_prv *prv, signed_number bytes)
{
    if (bytes.size > DPERF_MAX_BLOCK_BYTES) {
        dperf_lines_fail(&prv->lines, "this size is past the limit of 4 TiB");
        return 0;
    }
    prv->counts[DPERF_PRV_OVERFLOW] += bytes.negative;
    return bytes.negative ? (uint32_t)-bytes.size : bytes.size;
}

static void read_argument(dperf_prv *prv, dperf_prv_call *call, const event_pair *pair)
{
    if (pair->type == DPERF_EVENT_SENT || pair->type == DPERF_EVENT_RECEIVED) {
        *(pair->type == DPERF_EVENT_SENT ? &call->bytes.sent : &call->bytes.received) = size_of(prv, pair->value);
        call->has_sizes = true;
    } else if (pair->type == DPERF_EVENT_IS_ROOT) {
        call->is_root = pair->value.size != 0;
    } else {
        call->comm_id = pair->value.size;
        call->has_comm = true;
    }
}

static void read_other_event(dperf_prv *prv, thread_state *thread, uint64_t type, uint64_t value)
{
    dperf_prv_task *const task = &prv->tasks.items[thread->rank];
    if (type == DPERF_EVENT_FLUSH && thread->is_master && !thread->in_call) {
        prv->counts[DPERF_PRV_FLUSH] += value != 0;
        dperf_prv_add_pause(prv, thread->rank, thread->flush_begin, !value && thread->flush_begin ? thread->time : 0);
        thread->flush_begin = value ? thread->time : 0;
    } else if (type == DPERF_EVENT_CORE_SPEED) {
        task->core_flops = value;
    } else if (type == DPERF_EVENT_CPU_MODEL) {
        task->cpu_model = value;
    } else if (type == DPERF_EVENT_UNPLACED) {
        task->unplaced = value != 0;
    } else if (type == DPERF_EVENT_COUNTS_FLOPS) {
        prv->builder.run.counts_flops = value != 0;
    }
}

static bool read_events(first_pass *pass, const char *text)
{
    dperf_prv *const prv = pass->prv;
    uint64_t fields[OBJECT_FIELDS + 1];
    if (!next_fields(&text, fields, DPERF_COUNT(fields))) {
        return false;
    }
    const uint64_t time = nanoseconds(pass, fields[OBJECT_FIELDS]);
    thread_state *const thread = find_thread(pass, fields);
    if (thread) {
        if (time < thread->time) {
            dperf_lines_fail(&prv->lines, "this event is earlier than its thread's last; sort the records by time");
            return true;
        }
        reach(prv, thread, time, time);
        thread->time = time;
    }
    event_pair arguments[DPERF_EVENT_COMMUNICATOR - DPERF_EVENT_SENT + 1] = {0};
    for (event_pair pair; *text;) {
        if (!next_field(&text, &pair.type) || !next_signed(&text, &pair.value)) {
            return false;
        }
        const bool is_call = pair.type >= DPERF_EVENT_POINT_TO_POINT && pair.type <= DPERF_EVENT_FILE;
        if (!thread) {
            prv->counts[DPERF_PRV_OTHER_APPLICATION] += is_call && pair.value.size;
            prv->other_mpi = is_call && pair.value.size && !prv->other_mpi ? fields[1] : prv->other_mpi;
        } else if (is_call) {
            read_call_event(prv, thread, (uint32_t)pair.type, pair.value.size);
        } else if (pair.type - DPERF_EVENT_SENT < DPERF_COUNT(arguments)) {
            arguments[pair.type - DPERF_EVENT_SENT] = pair;
        } else {
            read_other_event(prv, thread, pair.type, pair.value.size);
        }
    }
    for (size_t i = 0; thread && thread->in_call && i < DPERF_COUNT(arguments); i++) {
        if (arguments[i].type) {
            read_argument(prv, &thread->call, &arguments[i]);
        }
    }
    return true;
}

static bool read_message(first_pass *pass, const char *text)
{
    dperf_prv *const prv = pass->prv;
    uint64_t from[OBJECT_FIELDS + 2];
    uint64_t to[OBJECT_FIELDS + 2];
    signed_number bytes;
    signed_number tag;
    if (!next_fields(&text, from, DPERF_COUNT(from)) || !next_fields(&text, to, DPERF_COUNT(to)) ||
        !next_signed(&text, &bytes) || !next_signed(&text, &tag) || *text) {
        return false;
    }
    const bool has_sender = find_thread(pass, from);
    const bool has_receiver = find_thread(pass, to);
    prv->counts[DPERF_PRV_OTHER_APPLICATION] += has_sender != has_receiver;
    if (has_sender && has_receiver) {
        dperf_prv_add_message(prv, &(dperf_message){.from = (uint32_t)from[2] - 1,
                                                    .to = (uint32_t)to[2] - 1,
                                                    .tag = (int32_t)((tag.negative ? -tag.size : tag.size) & INT32_MAX),
                                                    .bytes = size_of(prv, bytes),
                                                    .sent = nanoseconds(pass, from[OBJECT_FIELDS]),
                                                    .posted = nanoseconds(pass, to[OBJECT_FIELDS]),
                                                    .received = nanoseconds(pass, to[OBJECT_FIELDS + 1])});
    }
    return true;
}

static void read_record(first_pass *pass, const char *line)
{
    dperf_lines *const lines = &pass->prv->lines;
    if (*line == '1' && !read_state(pass, line + 1)) {
        dperf_lines_fail(lines, "a state is 1:CPU:APPLICATION:TASK:THREAD:BEGIN:END:STATE, in whole numbers");
    } else if (*line == '2' && !read_events(pass, line + 1)) {
        dperf_lines_fail(lines,
                         "an event is 2:CPU:APPLICATION:TASK:THREAD:TIME and pairs TYPE:VALUE, in whole numbers");
    } else if (*line == '3' && !read_message(pass, line + 1)) {
        dperf_lines_fail(lines,
                         "a message is 3, a thread and two times for each end, a size and a tag: 15 whole numbers");
    } else if (*line == 'c' || *line == 'C') {
        dperf_prv_read_communicator(pass->prv, line);
    } else if (*line && !strchr("1234iI#", *line)) {
        dperf_lines_fail(lines, "this is no record of a Paraver trace");
    }
}

static void finish_threads(first_pass *pass)
{
    dperf_prv *const prv = pass->prv;
    DPERF_EACH (thread, pass->threads) {
        settle_pause(prv, thread);
        if (thread->in_call) {
            prv->counts[DPERF_PRV_CUT_CALL]++;
            leave_call(prv, thread, prv->tasks.items[thread->rank].last_time);
        }
        count_outside(prv, thread);
    }
}

void dperf_prv_read_records(dperf_prv *prv)
{
    first_pass pass = {.prv = prv, .most_time = DPERF_MAX_IMPORTED / prv->unit_ns};
    for (uint32_t rank = 0; rank < prv->tasks.count; rank++) {
        DPERF_PUSH(pass.threads, {.rank = rank, .is_master = true});
    }
    for (const char *line; (line = dperf_lines_next(&prv->lines));) {
        read_record(&pass, line);
    }
    finish_threads(&pass);
    if (pass.last_time == 0) {
        dperf_lines_fail(&prv->lines, "the trace has no records that take time");
    } else if (pass.last_time < prv->declared_end - prv->declared_end / 100) {
        dperf_strings_addf(&prv->builder.run.warnings,
                           "the records end at %.0f%% of the time that the header gives, so the file may be cut short",
                           100 * (double)pass.last_time / (double)prv->declared_end);
    }
    free(pass.threads.items);
    dperf_map_free(&pass.thread_index);
}
