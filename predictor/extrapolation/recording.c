#include "predictor/extrapolation/recording.h"

#include "common/trace/store/ledger.h"
#include "predictor/extrapolation/requests.h"

typedef struct {
    dperf_recording *recording;
    dperf_catalogue *catalogue;
    dperf_map event_numbers;
    /* Of the rank being read. */
    uint32_t rank;
    const dperf_rank_info *info;
    dperf_map sites;
    dperf_ledger *ledger;
    dperf_request_list requests;
    int32_t sender;
} loader;

dperf_side dperf_posted_receive(const dperf_event *event)
{
    return (dperf_side){event->flags & DPERF_ANY_SOURCE ? DPERF_ANY_RANK : event->receive.rank,
                        event->flags & DPERF_ANY_TAGGED ? DPERF_ANY_TAG : event->receive.tag, event->receive.bytes};
}

/* The lists of equal events of a rank have one address, which stands for them here. */
static uint32_t event_number(loader *self, const dperf_event *event)
{
    const uint32_t fresh = (uint32_t)self->recording->events.count;
    const uint32_t number = dperf_map_intern(&self->event_numbers, dperf_hash_bytes(0, event, sizeof *event), fresh);
    if (number == fresh) {
        DPERF_PUSH(self->recording->events, *event);
    }
    return number;
}

static uint32_t site_number(loader *self, const dperf_event *event)
{
    const uint64_t key = (uint64_t)event->site << 32 | event->call;
    const uint32_t *const known = dperf_map_find(&self->sites, key);
    if (known && dperf_calls[event->call].kind != DPERF_KIND_MARK) {
        return *known;
    }
    const uint32_t site = dperf_catalogue_site(self->catalogue, self->info, event);
    dperf_map_put(&self->sites, key, site);
    return site;
}

static void note_skips(loader *self, const dperf_timing *timing, dperf_recorded_step *step)
{
    const dperf_block_table *const table = &self->info->block_table;
    step->first_skip = (uint32_t)self->recording->skips.count;
    for (uint32_t i = 0; i < timing->skip_count; i++) {
        const dperf_skip *const skip = &timing->skips[i];
        const dperf_estimate *const estimate =
            skip->estimate < table->estimates.count ? &table->estimates.items[skip->estimate] : NULL;
        if (estimate && estimate->block < table->blocks.count) {
            DPERF_PUSH(self->recording->skips,
                       {dperf_catalogue_block(self->catalogue, &table->blocks.items[estimate->block]),
                        (float)(self->recording->pace * estimate->ns_per_unit * (double)skip->units)});
            step->skip_count++;
        }
    }
}

static void note_created(loader *self, const dperf_event *event)
{
    const dperf_call_kind kind = dperf_event_kind(event);
    dperf_ledger_enter(self->ledger, event);
    if (dperf_makes_request(event->call)) {
        const uint32_t id =
            kind == DPERF_KIND_COMM_CREATE && event->request_count ? event->requests[0].id : event->created;
        dperf_requests_add(&self->requests, event, id, (uint32_t)self->recording->steps.count);
    }
}

static void note_outcome(loader *self, const dperf_event *event, const dperf_request_ref *named,
                         const dperf_living_request *request, dperf_recorded_step *step)
{
    dperf_recorded_step *const origin = &self->recording->steps.items[request->origin];
    origin->is_cancelled |= named->cancelled;
    step->took_receive |= request->kind == DPERF_KIND_RECEIVE;
    step->took_other |= request->kind != DPERF_KIND_RECEIVE;
    if (named->matched.rank >= 0) {
        origin->has_room_left |= named->matched.bytes != request->posted.bytes;
        if (request->posted.rank == DPERF_ANY_RANK || dperf_takes_any_request(event->call)) {
            self->sender = named->matched.rank;
            self->recording->depends_on_arrival = true;
        }
    }
}

static int lowest_first(const void *one, const void *other)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) - (*(const uint32_t *)one < *(const uint32_t *)other);
}

static void note_named(loader *self, const dperf_event *event, dperf_recorded_step *step)
{
    dperf_recording *const recording = self->recording;
    dperf_requests_open(&self->requests, event->call);
    const size_t open = self->requests.open.count;
    step->open_requests = (uint32_t)open;
    step->first_position = (uint32_t)recording->positions.count;
    size_t position = 0;
    for (uint32_t i = 0; i < event->request_count; i++) {
        size_t tried = 0;
        for (; tried < open && self->requests.open.items[position]->id != event->requests[i].id; tried++) {
            position = (position + 1) % open;
        }
        if (tried < open) {
            dperf_living_request *const request = self->requests.open.items[position];
            note_outcome(self, event, &event->requests[i], request, step);
            dperf_request_apply(request, event->call);
            DPERF_PUSH(recording->positions, (uint32_t)position);
            step->request_count++;
        }
    }
    if (step->request_count > 1) {
        qsort(recording->positions.items + step->first_position, step->request_count, sizeof(uint32_t), lowest_first);
    }
}

static void add_step(dperf_recording *recording, dperf_call call, const dperf_recorded_step *step)
{
    dperf_recorded_step *const last =
        recording->steps.count ? &recording->steps.items[recording->steps.count - 1] : NULL;
    if (last && last->site == step->site && (call == DPERF_MPI_Waitsome || call == DPERF_MPI_Testsome)) {
        last->request_count += step->request_count;
        last->skip_count += step->skip_count;
        last->compute_ns += step->compute_ns;
        last->took_receive |= step->took_receive;
        last->took_other |= step->took_other;
    } else {
        DPERF_PUSH(recording->steps, *step);
    }
}

static bool load_step(loader *self, const dperf_step *read, dperf_error *error)
{
    const dperf_event *const event = &read->event;
    const dperf_comm_view *const comm = dperf_ledger_comm(self->ledger, event->comm);
    const double off_core_ns = (double)read->timing.off_core_ns;
    dperf_recorded_step step = {
        .event = event_number(self, event),
        .site = site_number(self, event),
        .comm_rank = (int32_t)(comm->size ? comm->own : self->rank),
        .comm_size = comm->size ? comm->size : dperf_setting_ranks(&self->recording->setting),
        .sender = self->sender,
        .compute_ns = (float)(off_core_ns + self->recording->pace * ((double)read->timing.compute_ns - off_core_ns +
                                                                     dperf_skipped_ns(self->info, &read->timing))),
        .off_core_ns = (float)off_core_ns,
        .measured_ns = dperf_keeps_measured_time(event) ? (float)read->timing.call_ns : 0};
    note_skips(self, &read->timing, &step);
    const bool joins_groups = dperf_event_kind(event) == DPERF_KIND_COMM_CREATE && event->root >= 0;
    if (joins_groups || event->flags & DPERF_FOREIGN) {
        char *const name = dperf_known_site_name(self->catalogue, step.site);
        dperf_fail(error, "%s in %s %s, which cannot be extrapolated", name, self->recording->path,
                   joins_groups ? "makes an intercommunicator" : "reaches outside the run");
        free(name);
        return false;
    }
    if (dperf_names_requests(event->call)) {
        note_named(self, event, &step);
    }
    if (event->flags & DPERF_ANY_SOURCE) {
        self->sender = event->receive.rank;
        self->recording->depends_on_arrival = true;
    }
    note_created(self, event);
    add_step(self->recording, event->call, &step);
    return true;
}

static bool load_rank(loader *self, dperf_error *error)
{
    const dperf_trace *const trace = self->recording->trace;
    self->info = dperf_trace_rank(trace, self->rank);
    self->sender = DPERF_NO_RANK;
    self->requests.living.count = 0;
    self->ledger = dperf_ledger_new(self->rank, dperf_trace_run(trace)->ranks);
    DPERF_EACH (block, self->info->block_table.blocks) {
        dperf_catalogue_block(self->catalogue, block);
    }
    bool loaded = true;
    dperf_cursor *const cursor = dperf_cursor_open(trace, self->rank);
    for (const dperf_step *step; loaded && (step = dperf_cursor_next(cursor));) {
        loaded = load_step(self, step, error);
    }
    dperf_cursor_close(cursor);
    dperf_ledger_free(self->ledger);
    dperf_map_free(&self->sites);
    self->sites = (dperf_map){0};
    return loaded;
}

bool dperf_recording_load(dperf_recording *recording, dperf_catalogue *catalogue, dperf_error *error)
{
    const uint32_t ranks = dperf_trace_run(recording->trace)->ranks;
    free(recording->rank_starts);
    recording->steps.count = 0;
    recording->rank_starts = dperf_alloc(ranks + 1, sizeof *recording->rank_starts);
    loader self = {.recording = recording, .catalogue = catalogue};
    bool loaded = true;
    for (; loaded && self.rank < ranks; self.rank++) {
        loaded = load_rank(&self, error);
        recording->rank_starts[self.rank + 1] = recording->steps.count;
    }
    dperf_map_free(&self.event_numbers);
    dperf_request_list_free(&self.requests);
    recording->is_loaded = loaded;
    return loaded;
}

void dperf_recording_free(dperf_recording *recording)
{
    dperf_trace_close(recording->trace);
    free(recording->rank_starts);
    free(recording->steps.items);
    free(recording->events.items);
    free(recording->positions.items);
    free(recording->skips.items);
}
