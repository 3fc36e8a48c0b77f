#include "common/trace/export/otf2_format.h"
#include "common/trace/import/otf2.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" /* the library fixes those of its callbacks */
// NOLINTBEGIN(misc-unused-parameters)

typedef struct {
    OTF2_GroupType type;
    bool names_world_ranks;
    DPERF_ARRAY(int32_t) members;
} group;

/* Each map leads from a definition's reference. */
struct dperf_otf2 {
    OTF2_Reader *reader;
    const char *name;
    dperf_error cause;
    bool is_dperfs;
    double ns_per_tick;
    dperf_strings texts;
    dperf_map text_index;
    dperf_map region_call; /* of MPI's regions alone */
    dperf_map context_region;
    dperf_map node_name;
    dperf_map process_node;
    dperf_map process_threads;
    dperf_map location_process;
    dperf_map location_info;
    dperf_map group_index;
    dperf_map comm_group;
    dperf_map comm_number;
    OTF2_CommRef world;
    DPERF_ARRAY(group) groups;
    DPERF_ARRAY(uint64_t) locations;    /* of each rank */
    DPERF_ARRAY(uint64_t) main_threads; /* of each process, for a trace without MPI */
    dperf_map prepared;                 /* locations whose own definitions have been read */
    OTF2_AttributeRef call_attribute;
    OTF2_AttributeRef off_core_attribute;
};

static uint32_t look_up(const dperf_map *map, uint64_t key)
{
    const uint32_t *const value = dperf_map_find(map, key);
    return value ? *value : OTF2_UNDEFINED_UINT32;
}

static const char *text_of(const dperf_otf2 *self, OTF2_StringRef reference)
{
    const uint32_t index = look_up(&self->text_index, reference);
    return index < self->texts.count ? self->texts.items[index] : "";
}

static OTF2_CallbackCode on_clock(void *self, uint64_t resolution, uint64_t offset, uint64_t length, uint64_t date)
{
    ((dperf_otf2 *)self)->ns_per_tick = resolution ? 1e9 / (double)resolution : 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef reference, const char *text)
{
    dperf_otf2 *const self = context;
    dperf_map_put(&self->text_index, reference, (uint32_t)self->texts.count);
    dperf_strings_add(&self->texts, text);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_attribute(void *context, OTF2_AttributeRef reference, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type)
{
    dperf_otf2 *const self = context;
    if (strcmp(text_of(self, name), DPERF_OTF2_CALL) == 0) {
        self->call_attribute = reference;
    } else if (strcmp(text_of(self, name), DPERF_OTF2_OFF_CORE) == 0) {
        self->off_core_attribute = reference;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *self, OTF2_SystemTreeNodeRef reference, OTF2_StringRef name, OTF2_StringRef kind,
                                 OTF2_SystemTreeNodeRef parent)
{
    dperf_map_put(&((dperf_otf2 *)self)->node_name, reference, name);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_process(void *self, OTF2_LocationGroupRef reference, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    dperf_map_put(&((dperf_otf2 *)self)->process_node, reference, node);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef reference, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef process)
{
    dperf_otf2 *const self = context;
    dperf_map_put(&self->location_process, reference, process);
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD) {
        const uint32_t earlier = dperf_map_intern(&self->process_threads, process, 0);
        dperf_map_put(&self->process_threads, process, earlier + 1);
        if (earlier == 0) {
            DPERF_PUSH(self->main_threads, reference);
        }
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_property(void *context, OTF2_LocationRef location, OTF2_StringRef name, OTF2_Type type,
                                     OTF2_AttributeValue value)
{
    dperf_otf2 *const self = context;
    if (type == OTF2_TYPE_STRING && strcmp(text_of(self, name), DPERF_OTF2_INFO) == 0) {
        dperf_map_put(&self->location_info, location, value.stringRef);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef reference, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description, OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm, OTF2_RegionFlag flags, OTF2_StringRef file,
                                   uint32_t first_line, uint32_t last_line)
{
    dperf_otf2 *const self = context;
    /* TAU and EZTrace add parentheses, or mark no paradigm. */
    const char *const text = text_of(self, name);
    char *const bare = dperf_format("%.*s", (int)strcspn(text, "( "), text);
    dperf_call call = DPERF_CALL_COUNT;
    const bool is_known = dperf_call_find(bare, &call);
    if (is_known || paradigm == OTF2_PARADIGM_MPI) {
        dperf_map_put(&self->region_call, reference, is_known ? call : DPERF_CALL_COUNT);
    }
    free(bare);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context(void *self, OTF2_CallingContextRef reference, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef place, OTF2_CallingContextRef parent)
{
    dperf_map_put(&((dperf_otf2 *)self)->context_region, reference, region);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef reference, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count, const uint64_t *members)
{
    dperf_otf2 *const self = context;
    if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
        self->locations.count = 0;
        for (uint32_t i = 0; i < count; i++) {
            DPERF_PUSH(self->locations, members[i]);
        }
    } else if (paradigm == OTF2_PARADIGM_MPI) {
        group made = {.type = type, .names_world_ranks = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS};
        for (uint32_t i = 0; i < count; i++) {
            DPERF_PUSH(made.members, members[i] < DPERF_MAX_RANKS ? (int32_t)members[i] : DPERF_MAX_RANKS);
        }
        dperf_map_put(&self->group_index, reference, (uint32_t)self->groups.count);
        DPERF_PUSH(self->groups, made);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *context, OTF2_CommRef reference, OTF2_StringRef name, OTF2_GroupRef members,
                                 OTF2_CommRef parent, OTF2_CommFlag flags)
{
    dperf_otf2 *const self = context;
    dperf_map_put(&self->comm_number, reference, (uint32_t)self->comm_number.count);
    dperf_map_put(&self->comm_group, reference, members);
    if (strcmp(text_of(self, name), "MPI_COMM_WORLD") == 0 && self->world == OTF2_UNDEFINED_COMM) {
        self->world = reference;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static bool read_definitions(dperf_otf2 *self)
{
    OTF2_GlobalDefReaderCallbacks *const callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(callbacks, on_property);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    OTF2_GlobalDefReader *const reader = OTF2_Reader_GetGlobalDefReader(self->reader);
    uint64_t count = 0;
    const bool done = reader && !OTF2_Reader_RegisterGlobalDefCallbacks(self->reader, reader, callbacks, self) &&
                      !OTF2_Reader_ReadAllGlobalDefinitions(self->reader, reader, &count);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return done;
}

static bool groups_are_sound(const dperf_otf2 *self)
{
    DPERF_EACH (each, self->groups) {
        DPERF_EACH (member, each->members) {
            if (each->type == OTF2_GROUP_TYPE_COMM_GROUP && (size_t)*member >= self->locations.count) {
                return false;
            }
        }
    }
    return true;
}

static bool prepare(dperf_otf2 *self)
{
    char *creator = NULL;
    if (!self->reader || OTF2_Reader_SetSerialCollectiveCallbacks(self->reader) ||
        OTF2_Reader_GetCreator(self->reader, &creator)) {
        return false;
    }
    self->is_dperfs = creator && strncmp(creator, DPERF_OTF2_CREATOR, strlen(DPERF_OTF2_CREATOR)) == 0;
    free(creator);
    if (!read_definitions(self)) {
        return false;
    }
    if (self->locations.count == 0 && self->main_threads.count == 1) {
        DPERF_PUSH(self->locations, self->main_threads.items[0]);
    }
    if (self->locations.count == 0 || self->locations.count > DPERF_MAX_RANKS) {
        return dperf_fail(&self->cause, "it must have from 1 to %d MPI ranks", DPERF_MAX_RANKS);
    }
    if (self->ns_per_tick == 0 || !groups_are_sound(self)) {
        return dperf_fail(&self->cause, "its clock or its communicators are not defined");
    }
    DPERF_EACH (location, self->locations) {
        OTF2_Reader_SelectLocation(self->reader, *location);
    }
    return !OTF2_Reader_OpenDefFiles(self->reader) && !OTF2_Reader_OpenEvtFiles(self->reader);
}

dperf_otf2 *dperf_otf2_open(const char *anchor, dperf_error *error)
{
    dperf_otf2 *const self = dperf_alloc(1, sizeof *self);
    self->name = anchor;
    self->world = OTF2_UNDEFINED_COMM;
    self->call_attribute = self->off_core_attribute = OTF2_UNDEFINED_ATTRIBUTE;
    dperf_otf2_catch_errors(&self->cause);
    self->reader = OTF2_Reader_Open(anchor);
    if (!prepare(self)) {
        dperf_fail(error, "cannot read the OTF2 archive %s: %s", anchor, self->cause.message);
        dperf_otf2_close(self);
        return NULL;
    }
    return self;
}

void dperf_otf2_close(dperf_otf2 *archive)
{
    dperf_otf2_catch_errors(NULL);
    OTF2_Reader_Close(archive->reader);
    dperf_map *const maps[] = {&archive->text_index,    &archive->region_call,      &archive->context_region,
                               &archive->node_name,     &archive->process_node,     &archive->process_threads,
                               &archive->location_info, &archive->location_process, &archive->group_index,
                               &archive->comm_group,    &archive->prepared,         &archive->comm_number};
    for (size_t i = 0; i < DPERF_COUNT(maps); i++) {
        dperf_map_free(maps[i]);
    }
    DPERF_EACH (each, archive->groups) {
        free(each->members.items);
    }
    free(archive->groups.items);
    free(archive->locations.items);
    free(archive->main_threads.items);
    dperf_strings_free(&archive->texts);
    free(archive);
}

uint32_t dperf_otf2_ranks(const dperf_otf2 *archive)
{
    return (uint32_t)archive->locations.count;
}

bool dperf_otf2_is_dperfs(const dperf_otf2 *archive)
{
    return archive->is_dperfs;
}

dperf_otf2_process dperf_otf2_process_of(const dperf_otf2 *archive, uint32_t rank)
{
    const uint64_t location = archive->locations.items[rank];
    const uint32_t process = look_up(&archive->location_process, location);
    const uint32_t node = look_up(&archive->process_node, process);
    const uint32_t *const threads = dperf_map_find(&archive->process_threads, process);
    return (dperf_otf2_process){text_of(archive, look_up(&archive->node_name, node)),
                                text_of(archive, look_up(&archive->location_info, location)), node,
                                threads ? *threads : 1};
}

bool dperf_otf2_comm_of(const dperf_otf2 *archive, uint32_t reference, dperf_otf2_comm *comm)
{
    const uint32_t index = look_up(&archive->group_index, look_up(&archive->comm_group, reference));
    if (index >= archive->groups.count) {
        return false;
    }
    const group *const found = &archive->groups.items[index];
    const bool is_self = found->type == OTF2_GROUP_TYPE_COMM_SELF;
    *comm = is_self ? (dperf_otf2_comm){.size = 1}
                    : (dperf_otf2_comm){found->members.items, (uint32_t)found->members.count,
                                        look_up(&archive->comm_number, reference),
                                        reference == archive->world && found->members.count == archive->locations.count,
                                        found->names_world_ranks};
    return is_self || (found->type == OTF2_GROUP_TYPE_COMM_GROUP && comm->size > 0);
}

typedef struct {
    const dperf_otf2 *archive;
    dperf_otf2_events *events;
    dperf_map pending; /* a request's id -> the record that started it */
    uint32_t depth;    /* in MPI's regions */
    bool has_begun;
    uint64_t mark; /* when the last call began or ended */
    uint64_t last;
} rank_reader;

#define EVENT                                                                                                          \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *context, OTF2_AttributeList *attributes

/* The time since the mark, which then moves. */
static uint64_t elapse(rank_reader *self, uint64_t time)
{
    const double ns = time > self->mark ? (double)(time - self->mark) * self->archive->ns_per_tick : 0;
    self->mark = time > self->mark ? time : self->mark;
    return ns < (double)DPERF_MAX_IMPORTED ? (uint64_t)(ns + 0.5) : DPERF_MAX_IMPORTED;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    rank_reader *const self = context;
    self->mark = self->has_begun ? self->mark : time;
    self->has_begun = true;
    const uint32_t *const call = dperf_map_find(&self->archive->region_call, region);
    if (!call || self->depth++ > 0) {
        return OTF2_CALLBACK_SUCCESS;
    }
    dperf_otf2_call entered = {
        .call = *call, .compute_ns = elapse(self, time), .first_record = self->events->records.count};
    OTF2_StringRef text;
    if (OTF2_AttributeList_TestAttributeByID(attributes, self->archive->call_attribute) &&
        !OTF2_AttributeList_GetStringRef(attributes, self->archive->call_attribute, &text)) {
        entered.text = text_of(self->archive, text);
    }
    if (OTF2_AttributeList_TestAttributeByID(attributes, self->archive->off_core_attribute)) {
        OTF2_AttributeList_GetUint64(attributes, self->archive->off_core_attribute, &entered.off_core_ns);
    }
    DPERF_PUSH(self->events->calls, entered);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    rank_reader *const self = context;
    self->last = time;
    const bool leaves_call = self->depth > 0 && dperf_map_find(&self->archive->region_call, region);
    if (leaves_call && --self->depth == 0) {
        self->events->calls.items[self->events->calls.count - 1].call_ns = elapse(self, time);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef entered, uint32_t distance)
{
    return on_enter(location, time, position, context, attributes,
                    look_up(&((rank_reader *)context)->archive->context_region, entered));
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef left)
{
    return on_leave(location, time, position, context, attributes,
                    look_up(&((rank_reader *)context)->archive->context_region, left));
}

/* Writing the trace to disk is no work of the program's. */
static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp stop)
{
    rank_reader *const self = context;
    self->mark += stop > time ? stop - time : 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode)
{
    ((rank_reader *)context)->events->has_gap |= mode == OTF2_MEASUREMENT_OFF;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add(rank_reader *self, dperf_otf2_record record)
{
    if (self->depth == 0) {
        self->events->stray_records++;
    } else {
        DPERF_PUSH(self->events->records, record);
        self->events->calls.items[self->events->calls.count - 1].record_count++;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode start(rank_reader *self, uint64_t request, dperf_otf2_record record)
{
    if (self->depth > 0) {
        dperf_map_put(&self->pending, request, (uint32_t)self->events->records.count);
    }
    record.is_nonblocking = true;
    return add(self, record);
}

/* `arguments` replace those that the request started with, unless NULL. */
static OTF2_CallbackCode complete(rank_reader *self, uint64_t request, const dperf_otf2_record *arguments)
{
    const uint32_t index = look_up(&self->pending, request);
    if (index >= self->events->records.count) {
        return arguments ? add(self, *arguments) : OTF2_CALLBACK_SUCCESS;
    }
    dperf_map_remove(&self->pending, request);
    if (arguments) {
        self->events->records.items[index] = *arguments;
        self->events->records.items[index].is_nonblocking = true;
    }
    return add(self, (dperf_otf2_record){.kind = DPERF_OTF2_COMPLETION, .peer = index});
}

#define MESSAGE uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes
#define COLLECTIVE OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root, uint64_t sent, uint64_t received

static dperf_otf2_record message(dperf_otf2_record_kind kind, MESSAGE)
{
    return (dperf_otf2_record){.kind = kind, .comm = comm, .peer = peer, .tag = tag, .sent = bytes};
}

static dperf_otf2_record collective(COLLECTIVE)
{
    static const dperf_call calls[] = {DPERF_MPI_Barrier,
                                       DPERF_MPI_Bcast,
                                       DPERF_MPI_Gather,
                                       DPERF_MPI_Gatherv,
                                       DPERF_MPI_Scatter,
                                       DPERF_MPI_Scatterv,
                                       DPERF_MPI_Allgather,
                                       DPERF_MPI_Allgatherv,
                                       DPERF_MPI_Alltoall,
                                       DPERF_MPI_Alltoallv,
                                       DPERF_MPI_Alltoallw,
                                       DPERF_MPI_Allreduce,
                                       DPERF_MPI_Reduce,
                                       DPERF_MPI_Reduce_scatter,
                                       DPERF_MPI_Scan,
                                       DPERF_MPI_Exscan,
                                       DPERF_MPI_Reduce_scatter_block,
                                       DPERF_MPI_Comm_split};
    return (dperf_otf2_record){.kind = DPERF_OTF2_COLLECTIVE,
                               .call = operation < DPERF_COUNT(calls) ? calls[operation] : DPERF_CALL_COUNT,
                               .comm = comm,
                               .peer = root,
                               .sent = sent,
                               .received = received};
}

static OTF2_CallbackCode on_send(EVENT, MESSAGE)
{
    return add(context, message(DPERF_OTF2_SEND, peer, comm, tag, bytes));
}

static OTF2_CallbackCode on_receive(EVENT, MESSAGE)
{
    return add(context, message(DPERF_OTF2_RECEIVE, peer, comm, tag, bytes));
}

static OTF2_CallbackCode on_collective(EVENT, COLLECTIVE)
{
    return add(context, collective(operation, comm, root, sent, received));
}

static OTF2_CallbackCode on_started_send(EVENT, MESSAGE, uint64_t request)
{
    return start(context, request, message(DPERF_OTF2_SEND, peer, comm, tag, bytes));
}

static OTF2_CallbackCode on_request(EVENT, uint64_t request)
{
    return start(context, request, (dperf_otf2_record){.kind = DPERF_OTF2_NOTHING});
}

static OTF2_CallbackCode on_completed_send(EVENT, uint64_t request)
{
    return complete(context, request, NULL);
}

static OTF2_CallbackCode on_completed_receive(EVENT, MESSAGE, uint64_t request)
{
    const dperf_otf2_record arguments = message(DPERF_OTF2_RECEIVE, peer, comm, tag, bytes);
    return complete(context, request, &arguments);
}

static OTF2_CallbackCode on_completed_collective(EVENT, COLLECTIVE, uint64_t request)
{
    const dperf_otf2_record arguments = collective(operation, comm, root, sent, received);
    return complete(context, request, operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE ? &arguments : NULL);
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
{
    return complete(context, request, &(dperf_otf2_record){.kind = DPERF_OTF2_NOTHING});
}

static OTF2_EvtReaderCallbacks *event_callbacks(void)
{
    OTF2_EvtReaderCallbacks *const callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_started_send);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_completed_send);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_completed_receive);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_completed_collective);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    return callbacks;
}

/* They map a rank's references to the global ones, and correct its clock. A rank need not have any. */
static bool read_own_definitions(dperf_otf2 *self, uint64_t location)
{
    OTF2_DefReader *const reader =
        dperf_map_find(&self->prepared, location) ? NULL : OTF2_Reader_GetDefReader(self->reader, location);
    dperf_map_put(&self->prepared, location, 0);
    *self->cause.message = '\0';
    uint64_t count = 0;
    return !reader || (!OTF2_Reader_ReadAllLocalDefinitions(self->reader, reader, &count) &&
                       !OTF2_Reader_CloseDefReader(self->reader, reader));
}

bool dperf_otf2_read_rank(dperf_otf2 *archive, uint32_t rank, dperf_otf2_events *events, dperf_error *error)
{
    events->calls.count = events->records.count = events->stray_records = 0;
    rank_reader self = {.archive = archive, .events = events};
    const uint64_t location = archive->locations.items[rank];
    OTF2_EvtReaderCallbacks *const callbacks = event_callbacks();
    OTF2_EvtReader *const reader =
        read_own_definitions(archive, location) ? OTF2_Reader_GetEvtReader(archive->reader, location) : NULL;
    uint64_t count = 0;
    const bool done = reader && !OTF2_Reader_RegisterEvtCallbacks(archive->reader, reader, callbacks, &self) &&
                      !OTF2_Reader_ReadAllLocalEvents(archive->reader, reader, &count) &&
                      !OTF2_Reader_CloseEvtReader(archive->reader, reader);
    events->last_compute_ns = elapse(&self, self.last);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    dperf_map_free(&self.pending);
    return done || dperf_fail(error, "cannot read rank %u of %s: %s", rank, archive->name, archive->cause.message);
}
// NOLINTEND(misc-unused-parameters)
