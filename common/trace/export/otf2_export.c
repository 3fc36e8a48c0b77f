#include "common/trace/export/otf2_export.h"

#include "common/base/files.h"
#include "common/base/paths.h"
#include "common/trace/export/follower.h"
#include "common/trace/export/otf2_events.h"
#include "common/trace/export/text.h"
#include "common/trace/store/metadata_text.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ATTRIBUTE_CALL,
    ATTRIBUTE_OFF_CORE,
    REGION_COMPUTE = DPERF_CALL_COUNT,
    GROUP_LOCATIONS = 0,
    FIRST_COMM_GROUP = 1,
    MOST_CHUNKS = 2 /* of a rank's events in memory */
};

typedef struct {
    dperf_canvas canvas; /* first, so that a pen can find the rest */
    const dperf_trace *trace;
    const dperf_predicted_run *predicted;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    OTF2_AttributeList *attributes;
    dperf_otf2_rank *ranks;
    dperf_map strings;
    bool has_failed;
} exporter;

static OTF2_ErrorCode note_error(void *context, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list values)
{
    (void)file, (void)line, (void)function;
    dperf_error *const error = context;
    if (error && !*error->message && code > OTF2_SUCCESS) {
        char detail[512];
        vsnprintf(detail, sizeof detail, format ? format : "", values); // NOLINT(clang-diagnostic-format-nonliteral)
        dperf_fail(error, "%s: %s", OTF2_Error_GetDescription(code), detail);
    }
    return code;
}

void dperf_otf2_catch_errors(dperf_error *error)
{
    if (error) {
        *error->message = '\0';
    }
    OTF2_Error_RegisterCallback(note_error, error);
}

static void check(exporter *self, OTF2_ErrorCode code)
{
    self->has_failed |= code != OTF2_SUCCESS;
}

static OTF2_StringRef string(exporter *self, const char *text)
{
    const uint32_t fresh = (uint32_t)self->strings.count;
    const OTF2_StringRef number = dperf_map_intern(&self->strings, dperf_hash_string(text), fresh);
    if (number == fresh) {
        check(self, OTF2_GlobalDefWriter_WriteString(self->definitions, number, text));
    }
    return number;
}

/* Frees the text. */
static OTF2_StringRef own_string(exporter *self, char *text)
{
    const OTF2_StringRef number = string(self, text ? text : "");
    free(text);
    return number;
}

static void put_state(dperf_canvas *canvas, dperf_drawn_stretch stretch, uint32_t state)
{
    (void)state;
    exporter *const self = (exporter *)canvas;
    check(self, OTF2_EvtWriter_Enter(self->ranks[stretch.rank].writer, NULL, stretch.begin, REGION_COMPUTE));
    check(self, OTF2_EvtWriter_Leave(self->ranks[stretch.rank].writer, NULL, stretch.end, REGION_COMPUTE));
}

/* The times of a prediction are the target's, so nothing that describes the recording goes with them. */
static void annotate(exporter *self, const dperf_step *step)
{
    dperf_step bare = {.event = step->event};
    bare.event.site = self->predicted ? 0 : bare.event.site;
    char *text = NULL;
    size_t size = 0;
    FILE *const stream = open_memstream(&text, &size);
    dperf_text_put_call(stream, bare);
    fclose(stream);
    check(self, OTF2_AttributeList_AddStringRef(self->attributes, ATTRIBUTE_CALL, own_string(self, text)));
    if (step->timing.off_core_ns && !self->predicted) {
        check(self, OTF2_AttributeList_AddUint64(self->attributes, ATTRIBUTE_OFF_CORE, step->timing.off_core_ns));
    }
}

static void put_call(dperf_canvas *canvas, const dperf_drawn_call *call)
{
    exporter *const self = (exporter *)canvas;
    dperf_otf2_rank *const rank = &self->ranks[call->stretch.rank];
    if (!self->has_failed) {
        annotate(self, call->step);
        check(self, OTF2_EvtWriter_Enter(rank->writer, self->attributes, call->stretch.begin, call->call));
        self->has_failed |= !dperf_otf2_put_records(rank, canvas, call);
        check(self, OTF2_EvtWriter_Leave(rank->writer, NULL, call->stretch.end, call->call));
    }
}

/* Readers pair the two ends themselves. */
static void skip_message(dperf_canvas *canvas, const dperf_message *message)
{
    (void)canvas, (void)message;
}

static OTF2_RegionRole role_of(dperf_call_kind kind)
{
    return kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_REQUEST_FREE ? OTF2_REGION_ROLE_POINT2POINT
           : kind == DPERF_KIND_BARRIER                               ? OTF2_REGION_ROLE_BARRIER
           : kind == DPERF_KIND_BCAST || kind == DPERF_KIND_SCATTER   ? OTF2_REGION_ROLE_COLL_ONE2ALL
           : kind == DPERF_KIND_REDUCE || kind == DPERF_KIND_GATHER   ? OTF2_REGION_ROLE_COLL_ALL2ONE
           : dperf_kind_is_collective(kind)                           ? OTF2_REGION_ROLE_COLL_ALL2ALL
           : kind == DPERF_KIND_IO                                    ? OTF2_REGION_ROLE_FILE_IO
                                                                      : OTF2_REGION_ROLE_FUNCTION;
}

static void define_regions(exporter *self)
{
    const OTF2_StringRef nothing = string(self, "");
    const OTF2_StringRef mpi = string(self, "MPI");
    check(self,
          OTF2_GlobalDefWriter_WriteParadigm(self->definitions, OTF2_PARADIGM_MPI, mpi, OTF2_PARADIGM_CLASS_PROCESS));
    for (uint32_t region = 0; region <= REGION_COMPUTE; region++) {
        const bool is_mpi = region < REGION_COMPUTE;
        const OTF2_StringRef name = string(self, is_mpi ? dperf_calls[region].name : "compute");
        check(self, OTF2_GlobalDefWriter_WriteRegion(self->definitions, region, name, name, nothing,
                                                     is_mpi ? role_of(dperf_calls[region].kind) : OTF2_REGION_ROLE_CODE,
                                                     is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER,
                                                     OTF2_REGION_FLAG_NONE, is_mpi ? mpi : nothing, 0, 0));
    }
    check(self, OTF2_GlobalDefWriter_WriteAttribute(self->definitions, ATTRIBUTE_CALL, string(self, DPERF_OTF2_CALL),
                                                    nothing, OTF2_TYPE_STRING));
    check(self, OTF2_GlobalDefWriter_WriteAttribute(self->definitions, ATTRIBUTE_OFF_CORE,
                                                    string(self, DPERF_OTF2_OFF_CORE), nothing, OTF2_TYPE_UINT64));
}

static OTF2_StringRef info_of(exporter *self, uint32_t rank)
{
    char *text = NULL;
    size_t size = 0;
    FILE *const stream = open_memstream(&text, &size);
    dperf_run_info run = *dperf_trace_run(self->trace);
    run.counts_flops &= !self->predicted;
    if (rank == 0) {
        dperf_run_info_print(&run, "run", stream);
    }
    const dperf_rank_info *const recorded = dperf_trace_rank(self->trace, rank);
    const dperf_rank_info predicted = {.regions = recorded->regions, .complete = recorded->complete};
    char *const prefix = dperf_format("p%u info", rank);
    dperf_rank_info_print(self->predicted ? &predicted : recorded, prefix, stream);
    free(prefix);
    fclose(stream);
    return own_string(self, text);
}

static void define_rank(exporter *self, uint32_t rank, uint64_t events, dperf_map *nodes)
{
    const char *host =
        self->predicted ? self->predicted->hosts->items[rank] : dperf_trace_rank(self->trace, rank)->host;
    const OTF2_StringRef name = string(self, host ? host : "node");
    const uint32_t fresh = (uint32_t)nodes->count + 1;
    const OTF2_SystemTreeNodeRef node = dperf_map_intern(nodes, name, fresh);
    if (node == fresh) {
        check(self, OTF2_GlobalDefWriter_WriteSystemTreeNode(self->definitions, node, name, string(self, "node"), 0));
    }
    check(self, OTF2_GlobalDefWriter_WriteLocationGroup(
                    self->definitions, rank, own_string(self, dperf_format("MPI Rank %u", rank)),
                    OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP));
    check(self, OTF2_GlobalDefWriter_WriteLocation(self->definitions, rank, string(self, "Master thread"),
                                                   OTF2_LOCATION_TYPE_CPU_THREAD, events, rank));
    const OTF2_AttributeValue info = {.stringRef = info_of(self, rank)};
    check(self, OTF2_GlobalDefWriter_WriteLocationProperty(self->definitions, rank, string(self, DPERF_OTF2_INFO),
                                                           OTF2_TYPE_STRING, info));
}

static void define_ranks(exporter *self)
{
    check(self, OTF2_GlobalDefWriter_WriteSystemTreeNode(self->definitions, 0, string(self, "cluster"),
                                                         string(self, "machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    dperf_map nodes = {0};
    check(self, OTF2_Archive_OpenDefFiles(self->archive));
    for (uint32_t rank = 0; !self->has_failed && rank < self->canvas.ranks; rank++) {
        uint64_t events = 0;
        check(self, OTF2_EvtWriter_GetNumberOfEvents(self->ranks[rank].writer, &events));
        check(self, OTF2_Archive_CloseEvtWriter(self->archive, self->ranks[rank].writer));
        /* Readers expect a file of local definitions, even an empty one. */
        check(self, OTF2_Archive_CloseDefWriter(self->archive, OTF2_Archive_GetDefWriter(self->archive, rank)));
        define_rank(self, rank, events, &nodes);
    }
    check(self, OTF2_Archive_CloseDefFiles(self->archive));
    check(self, OTF2_Archive_CloseEvtFiles(self->archive));
    dperf_map_free(&nodes);
}

static void define_group(exporter *self, OTF2_GroupRef group, OTF2_GroupType type, const dperf_members *members)
{
    uint64_t *const wide = dperf_alloc(members->count, sizeof *wide);
    for (size_t i = 0; i < members->count; i++) {
        wide[i] = (uint64_t)members->items[i];
    }
    check(self, OTF2_GlobalDefWriter_WriteGroup(self->definitions, group, string(self, ""), type, OTF2_PARADIGM_MPI,
                                                OTF2_GROUP_FLAG_NONE, (uint32_t)members->count, wide));
    free(wide);
}

static void define_comms(exporter *self)
{
    define_group(self, GROUP_LOCATIONS, OTF2_GROUP_TYPE_COMM_LOCATIONS, &self->canvas.comms.items[0]);
    for (uint32_t comm = 0; comm < self->canvas.comms.count; comm++) {
        define_group(self, FIRST_COMM_GROUP + comm, OTF2_GROUP_TYPE_COMM_GROUP, &self->canvas.comms.items[comm]);
        const OTF2_StringRef name =
            comm ? own_string(self, dperf_format("Comm %u", comm)) : string(self, "MPI_COMM_WORLD");
        check(self, OTF2_GlobalDefWriter_WriteComm(self->definitions, comm, name, FIRST_COMM_GROUP + comm,
                                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    }
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

typedef struct {
    void *chunks[MOST_CHUNKS];
    size_t count;
} chunk_list;

/* Left to itself, the library keeps 128 MiB for each rank before it writes any. */
static void *take_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **list, uint64_t size)
{
    (void)context, (void)type, (void)location;
    chunk_list *const taken = *list = *list ? *list : dperf_alloc(1, sizeof *taken);
    return taken->count < MOST_CHUNKS ? taken->chunks[taken->count++] = dperf_alloc(1, size) : NULL;
}

static void free_chunks(void *context, OTF2_FileType type, OTF2_LocationRef location, void **list, bool is_last)
{
    (void)context, (void)type, (void)location, (void)is_last;
    chunk_list *const taken = *list;
    for (size_t i = 0; taken && i < taken->count; i++) {
        free(taken->chunks[i]);
    }
    free(taken);
    *list = NULL;
}

static bool open_archive(exporter *self, const char *folder, const char *name)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {take_chunk, free_chunks};
    self->archive = OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX,
                                      OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    bool is_open = self->archive && !OTF2_Archive_SetFlushCallbacks(self->archive, &flushing, NULL) &&
                   !OTF2_Archive_SetMemoryCallbacks(self->archive, &memory, NULL) &&
                   !OTF2_Archive_SetSerialCollectiveCallbacks(self->archive) &&
                   !OTF2_Archive_SetCreator(self->archive, DPERF_OTF2_CREATOR DPERF_VERSION) &&
                   !OTF2_Archive_OpenEvtFiles(self->archive) &&
                   (self->definitions = OTF2_Archive_GetGlobalDefWriter(self->archive));
    for (uint32_t rank = 0; is_open && rank < self->canvas.ranks; rank++) {
        is_open = (self->ranks[rank].writer = OTF2_Archive_GetEvtWriter(self->archive, rank));
    }
    return is_open;
}

static bool write_archive(const dperf_trace *trace, const dperf_export_options *options, const char *folder,
                          const char *name, dperf_strings *notes, dperf_error *error)
{
    static const dperf_pen pen = {put_state, put_call, skip_message, .needs_every_comm = true};
    const uint32_t ranks = dperf_trace_run(trace)->ranks;
    exporter self = {.canvas = dperf_canvas_new(&pen, ranks),
                     .trace = trace,
                     .predicted = options->predicted,
                     .attributes = OTF2_AttributeList_New(),
                     .ranks = dperf_alloc(ranks, sizeof *self.ranks)};
    dperf_error cause;
    dperf_otf2_catch_errors(&cause);
    self.has_failed = !open_archive(&self, folder, name);
    const bool is_drawn = self.has_failed || dperf_draw_run(trace, options, &self.canvas, notes, error);
    if (is_drawn && !self.has_failed) {
        check(&self, OTF2_GlobalDefWriter_WriteClockProperties(self.definitions, 1000000000, 0, self.canvas.end + 1,
                                                               OTF2_UNDEFINED_TIMESTAMP));
        define_regions(&self);
        define_ranks(&self);
        define_comms(&self);
    }
    check(&self, OTF2_Archive_Close(self.archive));
    dperf_otf2_catch_errors(NULL);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        dperf_map_free(&self.ranks[rank].request_of_id);
        free(self.ranks[rank].requests.items);
    }
    free(self.ranks);
    OTF2_AttributeList_Delete(self.attributes);
    dperf_map_free(&self.strings);
    dperf_canvas_free(&self.canvas);
    return is_drawn && (!(self.has_failed || *cause.message) ||
                        dperf_fail(error, "cannot write %s: %s", options->path, cause.message));
}

/* The anchor comes last, so that no reader finds half an archive. */
static const char *const part_endings[] = {"", ".def", ".otf2"};

static bool holds_only_events(const char *path)
{
    DIR *const folder = opendir(path);
    bool only = folder;
    for (const struct dirent *entry; only && (entry = readdir(folder));) {
        const char *const ending = entry->d_name + strspn(entry->d_name, "0123456789.");
        only = strcmp(ending, "evt") == 0 || strcmp(ending, "def") == 0 || strcmp(entry->d_name, ".") == 0 ||
               strcmp(entry->d_name, "..") == 0;
    }
    if (folder) {
        closedir(folder);
    }
    return only;
}

/* A folder of the archive's name is replaced only if it is the events of an earlier one. */
static bool may_write(const char *stem, bool replace, dperf_error *error)
{
    bool exists[DPERF_COUNT(part_endings)];
    for (size_t i = 0; i < DPERF_COUNT(part_endings); i++) {
        char *const path = dperf_format("%s%s", stem, part_endings[i]);
        exists[i] = access(path, F_OK) == 0;
        free(path);
        if (exists[i] && !replace) {
            return dperf_fail(error, "%s%s exists; choose another name, or replace it with --force", stem,
                              part_endings[i]);
        }
    }
    return !exists[0] || holds_only_events(stem) ||
           dperf_fail(error, "%s is in the way, and is no part of an OTF2 archive; choose another name", stem);
}

static bool move_parts(const char *scratch, const char *stem, dperf_error *error)
{
    bool moved = true;
    dperf_remove_scratch(dperf_copy_string(stem));
    for (size_t i = 0; moved && i < DPERF_COUNT(part_endings); i++) {
        char *const from = dperf_format("%s/%s%s", scratch, dperf_base_name(stem), part_endings[i]);
        char *const to = dperf_format("%s%s", stem, part_endings[i]);
        moved = rename(from, to) == 0 || dperf_fail(error, "cannot write %s: %s", to, strerror(errno));
        free(from);
        free(to);
    }
    return moved;
}

bool dperf_export_otf2(const dperf_trace *trace, const dperf_export_options *options, dperf_strings *notes,
                       dperf_error *error)
{
    const char *const ending = strrchr(dperf_base_name(options->path), '.');
    const bool names_anchor = ending && ending > dperf_base_name(options->path) && strcmp(ending, ".otf2") == 0;
    const bool is_new = !names_anchor && mkdir(options->path, ACCESSPERMS) == 0;
    char *const stem = names_anchor ? dperf_format("%.*s", (int)(ending - options->path), options->path)
                                    : dperf_format("%s/traces", options->path);
    char *const folder = dperf_format("%.*s.", (int)(dperf_base_name(stem) - stem), stem);
    char *const scratch = may_write(stem, options->replace, error) ? dperf_make_scratch(folder, error) : NULL;
    const bool written = scratch && write_archive(trace, options, scratch, dperf_base_name(stem), notes, error) &&
                         move_parts(scratch, stem, error);
    dperf_remove_scratch(scratch);
    if (written) {
        dperf_strings_addf(notes, "open %s.otf2 in Vampir; it needs %s.def and the folder %s beside it", stem,
                           dperf_base_name(stem), dperf_base_name(stem));
    } else if (is_new) {
        rmdir(options->path);
    }
    free(folder);
    free(stem);
    return written;
}
