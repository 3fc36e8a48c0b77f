#include "common/trace/import/otf2.h"

#include "common/trace/import/paraver.h"
#include "common/trace/import/text.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    SPREAD,
    THREADED,
    UNFINISHED,
    DOUBT_COUNT
} doubt;

static const char *const doubts[DOUBT_COUNT] = {
    [SPREAD] = "calls of MPI_Alltoallv and MPI_Alltoallw whose sizes were spread from totals",
    [THREADED] = "ranks with several threads, of which only the first was read",
    [UNFINISHED] = "ranks whose trace lacks MPI_Init or MPI_Finalize, and counts from its first record to its last"};

/* A communicator as one rank sees it. */
typedef struct {
    dperf_otf2_comm group;
    uint32_t id;
    uint32_t own;
    uint64_t vectors; /* collectives with a size for each rank, so far */
} comm_view;

typedef struct {
    dperf_otf2 *archive;
    const char *name;
    dperf_builder builder;
    uint64_t counts[DOUBT_COUNT];
    dperf_map nodes;

    /* A rank's record of a collective with a size for each rank has only its own share. */
    bool has_shares;
    dperf_map first_share; /* by communicator and count */
    DPERF_ARRAY(dperf_prv_share) shares;
    dperf_prv_lists lists;

    uint32_t rank;
    dperf_otf2_events events;
    dperf_rank_builder out;
    dperf_map comm_index;
    DPERF_ARRAY(comm_view) comms;
    DPERF_ARRAY(dperf_request_ref) completed;
} importer;

static bool is_transfer(const dperf_otf2_record *record)
{
    return record->kind <= DPERF_OTF2_RECEIVE ||
           (record->kind == DPERF_OTF2_COLLECTIVE && record->call < DPERF_CALL_COUNT);
}

static uint32_t index_in(const dperf_otf2_comm *group, uint32_t world_rank)
{
    uint32_t index = 0;
    while (group->members && index < group->size && (uint32_t)group->members[index] != world_rank) {
        index++;
    }
    return index;
}

static comm_view *comm_of(const importer *self, const dperf_otf2_record *record)
{
    const uint32_t *const index = is_transfer(record) ? dperf_map_find(&self->comm_index, record->comm) : NULL;
    return index ? &self->comms.items[*index] : NULL;
}

static bool load_rank(importer *self, uint32_t rank)
{
    self->rank = rank;
    self->comms.count = 0;
    dperf_map_free(&self->comm_index);
    if (!dperf_otf2_read_rank(self->archive, rank, &self->events, self->builder.error)) {
        return false;
    }
    DPERF_EACH (record, self->events.records) {
        comm_view comm = {0};
        if (is_transfer(record) && !comm_of(self, record) &&
            dperf_otf2_comm_of(self->archive, record->comm, &comm.group) &&
            (comm.own = index_in(&comm.group, rank)) < comm.group.size) {
            comm.id = !comm.group.members   ? DPERF_COMM_SELF
                      : comm.group.is_world ? DPERF_COMM_WORLD
                                            : DPERF_COMM_SELF + 1 + comm.group.number;
            dperf_map_put(&self->comm_index, record->comm, (uint32_t)self->comms.count);
            DPERF_PUSH(self->comms, comm);
        }
        const comm_view *const known = comm_of(self, record);
        if (known && known->group.names_world_ranks && record->peer < self->builder.run.ranks) {
            record->peer = index_in(&known->group, record->peer);
        }
        if (known && ((record->kind != DPERF_OTF2_COLLECTIVE && record->peer >= known->group.size) ||
                      record->sent / known->group.size > DPERF_MAX_BLOCK_BYTES ||
                      record->received / known->group.size > DPERF_MAX_BLOCK_BYTES)) {
            return dperf_fail(
                self->builder.error,
                "%s: rank %u has a partner outside its communicator, or a message past the limit of 4 TiB", self->name,
                rank);
        }
    }
    if (self->events.stray_records > 0 || self->events.has_gap) {
        return dperf_fail(
            self->builder.error,
            "%s: %s, so its calls cannot be replayed; trace the whole run, without filtering MPI's functions",
            self->name,
            self->events.has_gap ? "measuring was switched off for a time" : "messages lie outside any MPI function");
    }
    return true;
}

static bool is_vector(const dperf_otf2_record *record)
{
    return record->kind == DPERF_OTF2_COLLECTIVE && is_transfer(record) &&
           dperf_calls[record->call].trait == DPERF_TRAIT_VECTOR;
}

/* Score-P counts a block for each rank, and under MPI_IN_PLACE leaves out the rank's own. */
static uint64_t block_of(uint64_t total, uint64_t ranks)
{
    return total % ranks != 0 && total % (ranks - 1) == 0 ? total / (ranks - 1) : total / ranks;
}

static dperf_prv_share *next_shares(importer *self, const dperf_otf2_record *record, comm_view *comm)
{
    const uint64_t key =
        dperf_hash_mix(dperf_hash_mix(record->comm, comm->group.members ? 0 : self->rank + 1), comm->vectors++);
    const uint32_t first = dperf_map_intern(&self->first_share, key, (uint32_t)self->shares.count);
    while (self->shares.count < (size_t)first + comm->group.size) {
        DPERF_PUSH(self->shares, {0});
    }
    return &self->shares.items[first];
}

static bool gather_shares(importer *self)
{
    self->has_shares = true;
    for (uint32_t rank = 0; rank < self->builder.run.ranks; rank++) {
        if (!load_rank(self, rank)) {
            return false;
        }
        DPERF_EACH (record, self->events.records) {
            comm_view *const comm = is_vector(record) ? comm_of(self, record) : NULL;
            const dperf_call_kind kind = comm ? dperf_calls[record->call].kind : DPERF_KIND_UNMODELLED;
            if (comm) {
                next_shares(self, record, comm)[comm->own] = (dperf_prv_share){
                    kind == DPERF_KIND_ALLGATHER ? block_of(record->sent, comm->group.size) : record->sent,
                    kind == DPERF_KIND_REDUCE_SCATTER ? block_of(record->received, comm->group.size)
                                                      : record->received};
            }
        }
    }
    return true;
}

static uint64_t find_block(const dperf_otf2_record *record, uint64_t size, uint64_t own)
{
    const uint64_t others = size > 1 ? size - 1 : 1;
    switch (dperf_calls[record->call].kind) {
    case DPERF_KIND_BCAST:
    case DPERF_KIND_SCATTER:
        return record->received ? record->received : record->sent / others;
    case DPERF_KIND_REDUCE:
    case DPERF_KIND_GATHER:
        return record->sent ? record->sent : record->received / others;
    case DPERF_KIND_SCAN:
        return own + 1 < size ? record->sent / (size - own) : record->received / size;
    case DPERF_KIND_EXSCAN:
        return (record->sent + record->received) / others;
    default:
        return block_of(record->received, size);
    }
}

static dperf_event collective_event(importer *self, const dperf_otf2_record *record, comm_view *comm)
{
    /* The table of calls has each nonblocking collective after its blocking form. */
    dperf_event event = dperf_blank_event(record->call + record->is_nonblocking);
    const dperf_call_kind kind = dperf_event_kind(&event);
    const uint32_t size = comm->group.size;
    const bool has_root = kind == DPERF_KIND_BCAST || kind == DPERF_KIND_SCATTER || kind == DPERF_KIND_REDUCE ||
                          kind == DPERF_KIND_GATHER;
    event.root = has_root ? (int32_t)(record->peer < size ? record->peer : 0) : DPERF_NO_RANK;
    if (is_vector(record)) {
        DPERF_RESERVE(self->lists.shares, size);
        DPERF_RESERVE(self->lists.sizes, 2 * (size_t)size);
        self->lists.shares.count = size;
        memcpy(self->lists.shares.items, next_shares(self, record, comm), size * sizeof(dperf_prv_share));
        dperf_prv_describe_vector(&self->lists, comm->own, &event);
        self->counts[SPREAD] += kind == DPERF_KIND_ALLTOALL && comm->own == 0;
    } else if (kind != DPERF_KIND_BARRIER && kind != DPERF_KIND_COMM_CREATE) {
        dperf_set_blocks(&event, find_block(record, size, comm->own), size, event.root == (int32_t)comm->own);
    }
    return event;
}

static dperf_side side_of(const dperf_otf2_record *record)
{
    return (dperf_side){(int32_t)record->peer, (int32_t)(record->tag & INT32_MAX), record->sent};
}

/* The function's own name is kept where it fits the record, as MPI_Issend does and MPI_Startall does not. */
static dperf_event message_event(dperf_call named, const dperf_otf2_record *record)
{
    const bool sends = record->kind == DPERF_OTF2_SEND;
    const dperf_call plain = sends ? (record->is_nonblocking ? DPERF_MPI_Isend : DPERF_MPI_Send)
                                   : (record->is_nonblocking ? DPERF_MPI_Irecv : DPERF_MPI_Recv);
    const bool fits = named < DPERF_CALL_COUNT && dperf_calls[named].kind == dperf_calls[plain].kind &&
                      dperf_calls[named].mode == dperf_calls[plain].mode;
    dperf_event event = dperf_blank_event(fits ? named : plain);
    *(sends ? &event.send : &event.receive) = side_of(record);
    return event;
}

static void note_completion(importer *self, const dperf_otf2_record *started)
{
    if (started->id) {
        dperf_request_ref request = dperf_blank_request(started->id);
        request.matched = started->kind == DPERF_OTF2_RECEIVE ? side_of(started) : request.matched;
        DPERF_PUSH(self->completed, request);
    }
}

static void add_wait(importer *self, dperf_call named, uint64_t call_ns)
{
    const dperf_call_kind kind = named < DPERF_CALL_COUNT ? dperf_calls[named].kind : DPERF_KIND_UNMODELLED;
    const bool fits = (kind == DPERF_KIND_WAIT && dperf_calls[named].trait != DPERF_TRAIT_TRANSLATED) ||
                      (kind == DPERF_KIND_REQUEST_FREE && self->completed.count == 1);
    dperf_event event = dperf_blank_event(fits ? named : DPERF_MPI_Waitall);
    event.requests = self->completed.items;
    event.request_count = (uint32_t)self->completed.count;
    dperf_builder_add(&self->out, &event, call_ns);
    DPERF_EACH (request, self->completed) {
        dperf_builder_release_id(&self->out, request->id);
    }
}

static bool is_blocking(const dperf_otf2_record *record, dperf_otf2_record_kind kind)
{
    return record->kind == kind && !record->is_nonblocking;
}

static bool makes_comm(const dperf_otf2_record *record)
{
    return record->kind == DPERF_OTF2_COLLECTIVE && record->call == DPERF_MPI_Comm_split;
}

/* Such a call costs what it does for a rank that gets no new communicator from it. */
static bool is_made_by_all(dperf_call call)
{
    return call < DPERF_CALL_COUNT && dperf_calls[call].kind == DPERF_KIND_COMM_CREATE &&
           dperf_calls[call].mode == DPERF_CALL_BLOCKING && dperf_calls[call].trait == DPERF_TRAIT_NONE;
}

/* A call whose arguments are unknown keeps its time. Polls, and calls with MPI_PROC_NULL, move nothing. */
static void add_bare_call(importer *self, const dperf_otf2_call *call, bool moves_data)
{
    if (call->call == DPERF_CALL_COUNT) {
        self->out.compute_ns += call->call_ns;
        return;
    }
    const dperf_call_kind kind = dperf_calls[call->call].kind;
    dperf_event event = dperf_blank_event(call->call);
    event.flags = kind == DPERF_KIND_IO ? 0 : DPERF_FOREIGN;
    if (moves_data || (kind > DPERF_KIND_REQUEST_FREE && kind != DPERF_KIND_COMM_FREE)) {
        dperf_builder_add(&self->out, &event, call->call_ns);
    }
}

static void add_call(importer *self, const dperf_otf2_call *call)
{
    dperf_otf2_record *const records = self->events.records.items + call->first_record;
    uint64_t call_ns = call->call_ns;
    bool has_step = false;
    bool moves_data = false;
    self->completed.count = 0;
    for (size_t i = 0; i < call->record_count; i++) {
        dperf_otf2_record *const record = &records[i];
        comm_view *const comm = comm_of(self, record);
        moves_data |= is_transfer(record);
        if (record->kind == DPERF_OTF2_COMPLETION) {
            note_completion(self, &self->events.records.items[record->peer]);
        }
        if (!comm || (makes_comm(record) && !is_made_by_all(call->call))) {
            continue;
        }
        dperf_event event = record->kind == DPERF_OTF2_COLLECTIVE ? collective_event(self, record, comm)
                                                                  : message_event(call->call, record);
        if (is_blocking(record, DPERF_OTF2_SEND) && i + 1 < call->record_count &&
            is_blocking(record + 1, DPERF_OTF2_RECEIVE) && record[1].comm == record->comm) {
            event.call = DPERF_MPI_Sendrecv;
            event.receive = side_of(&records[++i]);
        }
        event.call = makes_comm(record) ? call->call : event.call;
        event.comm = comm->id;
        event.created = record->id = record->is_nonblocking ? dperf_builder_take_id(&self->out) : DPERF_NO_ID;
        dperf_builder_add(&self->out, &event, call_ns);
        call_ns = 0;
        has_step = true;
    }
    if (self->completed.count > 0) {
        add_wait(self, call->call, call_ns);
    } else if (!has_step) {
        add_bare_call(self, call, moves_data);
    }
}

static int by_id(const void *one, const void *other)
{
    return (int)((const comm_view *)one)->id - (int)((const comm_view *)other)->id;
}

/* Each communicator is made at the start, at no cost. Those with the same members are told apart by their order. */
static void declare_comms(importer *self)
{
    comm_view *const ordered = dperf_alloc(self->comms.count, sizeof *ordered);
    for (size_t i = 0; i < self->comms.count; i++) {
        ordered[i] = self->comms.items[i];
    }
    qsort(ordered, self->comms.count, sizeof *ordered, by_id);
    for (const comm_view *comm = ordered; comm < ordered + self->comms.count; comm++) {
        dperf_event event = dperf_blank_event(DPERF_MPI_Comm_create);
        event.comm = DPERF_COMM_SELF;
        event.created = comm->id;
        event.members = comm->group.members;
        event.member_count = comm->group.size;
        if (comm->id > DPERF_COMM_SELF) {
            dperf_builder_add(&self->out, &event, 0);
        }
    }
    free(ordered);
}

static size_t find_call(const dperf_otf2_events *events, dperf_call_kind kind)
{
    size_t index = 0;
    while (index < events->calls.count && (events->calls.items[index].call == DPERF_CALL_COUNT ||
                                           dperf_calls[events->calls.items[index].call].kind != kind)) {
        index++;
    }
    return index;
}

static void add_rank(importer *self)
{
    const dperf_otf2_events *const events = &self->events;
    const size_t init = find_call(events, DPERF_KIND_INIT);
    const size_t end = find_call(events, DPERF_KIND_FINALIZE);
    const bool has_init = init < end;
    const bool has_end = end < events->calls.count;
    const dperf_otf2_process process = dperf_otf2_process_of(self->archive, self->rank);
    dperf_builder_start_rank(&self->builder, &self->out, self->rank,
                             (has_init ? events->calls.items[init].compute_ns : 0) +
                                 (has_end ? events->last_compute_ns : 0));
    self->out.info =
        (dperf_rank_info){.host = *process.host ? dperf_copy_string(process.host) : NULL,
                          .threads = process.threads,
                          .node = dperf_map_intern(&self->nodes, process.node, (uint32_t)self->nodes.count + 1)};
    self->counts[THREADED] += process.threads > 1;
    self->counts[UNFINISHED] += !has_init || !has_end;
    declare_comms(self);
    for (size_t i = has_init ? init + 1 : 0; i < end; i++) {
        self->out.compute_ns += events->calls.items[i].compute_ns;
        add_call(self, &events->calls.items[i]);
    }
    self->out.compute_ns += has_end ? events->calls.items[end].compute_ns : events->last_compute_ns;
    dperf_builder_end_rank(&self->builder, &self->out);
}

static bool needs_shares(const importer *self)
{
    DPERF_EACH (record, self->events.records) {
        if (!self->has_shares && is_vector(record)) {
            return true;
        }
    }
    return false;
}

static dperf_trace *read_records(dperf_otf2 *archive, const dperf_source *source, dperf_error *error)
{
    importer self = {.archive = archive, .name = source->name, .builder = dperf_builder_new(source->is_small, error)};
    self.builder.run.ranks = dperf_otf2_ranks(archive);
    for (uint32_t rank = 0; !self.builder.failed && rank < self.builder.run.ranks; rank++) {
        self.builder.failed =
            !load_rank(&self, rank) || (needs_shares(&self) && !(gather_shares(&self) && load_rank(&self, rank)));
        if (!self.builder.failed) {
            add_rank(&self);
        }
    }
    dperf_report_counts(&self.builder.run.warnings, self.counts, doubts, DOUBT_COUNT);
    dperf_map_free(&self.nodes);
    dperf_map_free(&self.first_share);
    dperf_map_free(&self.comm_index);
    void *const arrays[] = {self.shares.items,       self.lists.shares.items,   self.lists.sizes.items,
                            self.events.calls.items, self.events.records.items, self.comms.items,
                            self.completed.items};
    for (size_t i = 0; i < DPERF_COUNT(arrays); i++) {
        free(arrays[i]);
    }
    return dperf_builder_finish(&self.builder, source->name);
}

static void put_text(const dperf_otf2_events *events, uint32_t rank, dperf_spill *text)
{
    dperf_bytes lines = {0};
    DPERF_EACH (call, events->calls) {
        lines.count = 0;
        dperf_bytes_printf(&lines, "p%u compute %" PRIu64 " off_core=%" PRIu64 "\np%u %s ns=%" PRIu64 "\n", rank,
                           call->compute_ns,
                           call->off_core_ns < call->compute_ns ? call->off_core_ns : call->compute_ns, rank,
                           call->text ? call->text : "unknown", call->call_ns);
        dperf_spill_add(text, lines.items, lines.count);
    }
    free(lines.items);
}

/* The calls are as dperf's text has them, and the times are OTF2's. */
static dperf_trace *read_own(dperf_otf2 *archive, const dperf_source *source, dperf_error *error)
{
    static const char start[] = DPERF_TEXT_SIGNATURE " 1\n";
    dperf_spill text = {0};
    dperf_spill_add(&text, start, strlen(start));
    dperf_otf2_events events = {0};
    bool is_read = true;
    for (uint32_t rank = 0; is_read && rank < dperf_otf2_ranks(archive); rank++) {
        const char *const info = dperf_otf2_process_of(archive, rank).info;
        dperf_spill_add(&text, info, strlen(info));
        is_read = dperf_otf2_read_rank(archive, rank, &events, error);
        put_text(&events, rank, &text);
    }
    dperf_spill_add(&text, "end\n", strlen("end\n"));
    char *const path = is_read && dperf_spill_check(&text, error) ? dperf_spill_path(&text) : NULL;
    dperf_trace *const trace =
        path ? dperf_read_dperf_text(&(dperf_source){.path = path, .name = source->name}, error) : NULL;
    free(path);
    free(events.calls.items);
    free(events.records.items);
    dperf_spill_free(&text);
    return trace;
}

dperf_trace *dperf_read_otf2(const dperf_source *source, dperf_error *error)
{
    dperf_otf2 *const archive = dperf_otf2_open(source->path, error);
    if (!archive) {
        return NULL;
    }
    dperf_trace *const trace = (dperf_otf2_is_dperfs(archive) ? read_own : read_records)(archive, source, error);
    dperf_otf2_close(archive);
    return trace;
}
