#include "common/trace/import/ipm.h"

#include <libxml/xmlreader.h>
#include <math.h>
#include <string.h>

#define EACH_ELEMENT(child, parent, name)                                                                              \
    for (const xmlNode *child = next_named((parent) ? (parent)->children : NULL, name); child;                         \
         child = next_named(child->next, name))

static const double most_seconds = 1e8;
static const double most_calls = 1e12;

typedef struct {
    const char *name;
    dperf_builder builder;
    dperf_rank_builder rank;
    uint64_t call_ns; /* of the rank so far */
    bool *seen;
    uint32_t tasks;
} ipm_reader;

static const xmlNode *next_named(const xmlNode *node, const char *name)
{
    while (node && (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name) != 0)) {
        node = node->next;
    }
    return node;
}

static const xmlNode *child_of(const xmlNode *parent, const char *name)
{
    return next_named(parent ? parent->children : NULL, name);
}

/* Of an attribute, or with NULL of the element itself; "" if there is none. */
static const char *text_of(const xmlNode *element, const char *attribute)
{
    const xmlAttr *const found = element && attribute ? xmlHasProp(element, (const xmlChar *)attribute) : NULL;
    const xmlNode *const text = found ? found->children : element && !attribute ? element->children : NULL;
    return text && text->type == XML_TEXT_NODE ? (const char *)text->content : "";
}

static void refuse(ipm_reader *self, const xmlNode *element, const char *problem)
{
    if (!self->builder.failed) {
        dperf_fail(self->builder.error, "%s:%ld: <%s> %s", self->name, xmlGetLineNo(element), element->name, problem);
    }
    self->builder.failed = true;
}

static double number_of(ipm_reader *self, const xmlNode *element, const char *attribute, double most)
{
    const char *const text = text_of(element, attribute);
    char *end = NULL;
    const double number = strtod(text, &end);
    if (!(number >= 0 && number <= most) || (*end && !strchr(" \t\r\n", *end)) || (end == text && *text)) {
        char *const problem =
            dperf_format("has %s that is no number from 0 to %g", attribute ? attribute : "a time", most);
        refuse(self, element, problem);
        free(problem);
        return 0;
    }
    return number;
}

static uint64_t ns_of(ipm_reader *self, const xmlNode *element, const char *attribute)
{
    return (uint64_t)llround(1e9 * number_of(self, element, attribute, most_seconds));
}

static void repeat(ipm_reader *self, const dperf_step *steps, uint32_t step_count, uint64_t rounds)
{
    const float *const no_noise[2] = {0};
    for (uint32_t i = 0; rounds == 1 && i < step_count; i++) {
        dperf_writer_append(self->rank.writer, &steps[i]);
    }
    if (rounds > 1) {
        dperf_writer_repeat(self->rank.writer,
                            &(dperf_rounds){steps, step_count, no_noise, 0, &(dperf_series_level){rounds, 1}, 1});
    }
}

/* Some calls get a byte or a nanosecond more than the others, so that the totals are the log's. */
static void add_calls(ipm_reader *self, dperf_step step, uint64_t count, uint64_t bytes, uint64_t ns)
{
    const dperf_call_kind kind = dperf_event_kind(&step.event);
    const bool receives = kind == DPERF_KIND_RECEIVE || kind == DPERF_KIND_GET;
    const bool has_bytes = dperf_kind_is_collective(kind) || (kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_SENDRECV) ||
                           (kind >= DPERF_KIND_PUT && kind <= DPERF_KIND_FETCH);
    for (uint64_t done = 0; done < count;) {
        uint64_t end = count;
        end = done < bytes % count ? bytes % count : end;
        end = done < ns % count && ns % count < end ? ns % count : end;
        (receives ? &step.event.receive : &step.event.send)->bytes =
            has_bytes ? bytes / count + (done < bytes % count) : 0;
        step.timing.call_ns = ns / count + (done < ns % count);
        repeat(self, &step, 1, end - done);
        done = end;
    }
}

/* A <func> has the totals of a call, and a <hent> those of one size and partner. */
static void add_entry(ipm_reader *self, const xmlNode *entry, bool is_detailed)
{
    dperf_call call;
    if (!dperf_call_find(text_of(entry, is_detailed ? "call" : "name"), &call) ||
        dperf_calls[call].kind <= DPERF_KIND_MARK) {
        return;
    }
    dperf_step step = {.event = dperf_blank_event(call)};
    step.event.comm = DPERF_COMM_WORLD;
    const double count = floor(number_of(self, entry, "count", most_calls));
    const double bytes = number_of(self, entry, "bytes", (double)DPERF_MAX_IMPORTED) * (is_detailed ? count : 1);
    const long partner = is_detailed ? strtol(text_of(entry, "orank"), NULL, 10) : -1;
    const dperf_call_kind kind = dperf_calls[call].kind;
    if (partner >= 0 && partner < self->builder.run.ranks && kind >= DPERF_KIND_SEND && kind <= DPERF_KIND_SENDRECV) {
        (kind == DPERF_KIND_RECEIVE ? &step.event.receive : &step.event.send)->rank = (int32_t)partner;
    }
    const uint64_t ns = count > 0 ? ns_of(self, entry, NULL) : 0;
    if (bytes > (double)DPERF_MAX_IMPORTED || (self->call_ns += ns) > DPERF_MAX_IMPORTED) {
        refuse(self, entry, "has more bytes or time than dperf can add up");
    } else {
        add_calls(self, step, (uint64_t)count, (uint64_t)llround(bytes), ns);
    }
}

/* Returns the time that it added. */
static uint64_t add_region(ipm_reader *self, const xmlNode *region, unsigned long position, const xmlNode *hash)
{
    const char *const label = text_of(region, "label");
    const bool is_named = strcmp(label, "ipm_noregion") != 0;
    dperf_step marks[2] = {{.event = dperf_blank_event(DPERF_MPI_Pcontrol)}};
    if (is_named) {
        dperf_strings_add(&self->rank.info.regions, label);
        marks[0].event.created = (uint32_t)self->rank.info.regions.count;
        marks[1] = marks[0];
        marks[0].event.send.tag = 1;
        marks[1].event.send.tag = -1;
        repeat(self, marks, 2, (uint64_t)fmax(number_of(self, region, "nexits", most_calls) - 1, 0));
        dperf_builder_add(&self->rank, &marks[0].event, 0);
    }
    const uint64_t before = self->call_ns;
    bool is_detailed = false;
    EACH_ELEMENT (entry, hash, "hent") {
        if (strtoul(text_of(entry, "region"), NULL, 10) == position) {
            add_entry(self, entry, is_detailed = true);
        }
    }
    EACH_ELEMENT (entry, is_detailed ? NULL : region, "func") {
        add_entry(self, entry, false);
    }
    const uint64_t calls_ns = self->call_ns - before;
    const uint64_t wall_ns = is_named ? ns_of(self, region, "wtime") : 0;
    if (is_named) {
        self->rank.compute_ns = wall_ns > calls_ns ? wall_ns - calls_ns : 0;
        dperf_builder_add(&self->rank, &marks[1].event, 0);
    }
    return wall_ns > calls_ns ? wall_ns : calls_ns;
}

static void describe_run(ipm_reader *self, const xmlNode *task)
{
    dperf_run_info *const run = &self->builder.run;
    run->ranks = (uint32_t)number_of(self, task, "mpi_size", DPERF_MAX_RANKS);
    run->start_date = (uint64_t)number_of(self, task, "stamp_init", 1e12);
    run->stop_date = (uint64_t)number_of(self, task, "stamp_final", 1e12);
    self->seen = dperf_alloc(run->ranks, sizeof *self->seen);
    char *const command = dperf_copy_string(text_of(child_of(task, "cmdline"), NULL));
    char *rest = NULL;
    for (const char *word = strtok_r(command, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest)) {
        dperf_strings_add(&run->command, word);
    }
    free(command);
}

static void add_task(ipm_reader *self, const xmlNode *task)
{
    if (!self->seen) {
        describe_run(self, task);
    }
    const uint32_t rank = (uint32_t)number_of(self, task, "mpi_rank", DPERF_MAX_RANKS);
    const xmlNode *const usage = child_of(task, "perf");
    if (rank >= self->builder.run.ranks || self->seen[rank] || !usage) {
        refuse(self, task, usage ? "has a rank that came before, or that is not below mpi_size" : "has no <perf>");
        return;
    }
    self->seen[rank] = true;
    self->tasks++;
    self->call_ns = 0;
    dperf_builder_start_rank(&self->builder, &self->rank, rank, 0);
    self->rank.info = (dperf_rank_info){.host = dperf_copy_string(text_of(child_of(task, "host"), NULL)),
                                        .wall_ns = ns_of(self, usage, "wtime"),
                                        .user_ns = ns_of(self, usage, "utime"),
                                        .system_ns = ns_of(self, usage, "stime"),
                                        .peak_memory_bytes = (uint64_t)(number_of(self, usage, "gbyte", 1e6) * 0x1p30)};
    uint64_t left_ns = self->rank.info.wall_ns;
    unsigned long position = 0;
    EACH_ELEMENT (region, child_of(task, "regions"), "region") {
        const uint64_t ns = add_region(self, region, position++, child_of(task, "hash"));
        left_ns -= ns < left_ns ? ns : left_ns;
    }
    self->rank.compute_ns = left_ns;
    dperf_builder_end_rank(&self->builder, &self->rank);
}

static void note_problem(void *context, const char *message, xmlParserSeverities severity,
                         xmlTextReaderLocatorPtr place)
{
    ipm_reader *const self = context;
    if (severity == XML_PARSER_SEVERITY_ERROR && !self->builder.failed) {
        dperf_fail(self->builder.error, "%s:%d: %.*s", self->name, xmlTextReaderLocatorLineNumber(place),
                   (int)strcspn(message, "\n"), message);
        self->builder.failed = true;
    }
}

dperf_trace *dperf_read_ipm(const dperf_source *source, dperf_error *error)
{
    ipm_reader self = {.name = source->name, .builder = dperf_builder_new(true, error)};
    xmlTextReader *const reader = xmlReaderForFile(source->path, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlTextReaderSetErrorHandler(reader, note_problem, &self);
    for (int more = xmlTextReaderRead(reader); more > 0 && !self.builder.failed;) {
        const bool is_task = xmlTextReaderNodeType(reader) == XML_READER_TYPE_ELEMENT &&
                             strcmp((const char *)xmlTextReaderConstName(reader), "task") == 0;
        const xmlNode *const task = is_task ? xmlTextReaderExpand(reader) : NULL;
        if (task) {
            add_task(&self, task);
        }
        more = task ? xmlTextReaderNext(reader) : xmlTextReaderRead(reader);
    }
    xmlFreeTextReader(reader);
    if (!self.builder.failed && (self.tasks == 0 || self.tasks < self.builder.run.ranks)) {
        self.builder.failed = !dperf_fail(error, "%s has %u tasks of %u; the log may be cut short", self.name,
                                          self.tasks, self.builder.run.ranks);
    }
    free(self.seen);
    self.builder.run.complete = false;
    self.builder.run.failure = dperf_copy_string("an IPM log has the totals of calls, but not their order");
    return dperf_builder_finish(&self.builder, source->name);
}
