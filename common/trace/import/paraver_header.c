/* The first line of a Paraver trace, and its communicators. */
#include "common/trace/import/paraver.h"

#include <inttypes.h>
#include <string.h>

/* Moves past `mark` if that comes next. */
static bool take(const char **text, const char *mark)
{
    const char *const at = *text + strspn(*text, " \t");
    const bool found = strncmp(at, mark, strlen(mark)) == 0;
    *text = found ? at + strlen(mark) : *text;
    return found;
}

static bool take_number(const char **text, uint64_t *number)
{
    return take(text, "") && dperf_prv_number(text, number);
}

static bool read_duration(dperf_prv *prv, const char **text)
{
    if (!take(text, ":") || !take_number(text, &prv->declared_end)) {
        return false;
    }
    prv->unit_ns = take(text, "_ns") ? 1 : take(text, "_ms") ? 1000000 : 1000;
    if (prv->unit_ns == 1000 && !take(text, "_us") && **text == '_') {
        dperf_strings_add(&prv->builder.run.warnings,
                          "the header's time unit is not _ns, _us or _ms; like Paraver, dperf takes microseconds");
    }
    *text += strcspn(*text, ":");
    return take(text, ":");
}

static bool skip_nodes(const char **text)
{
    uint64_t nodes = 0;
    if (!take_number(text, &nodes)) {
        return false;
    }
    *text += take(text, "(") ? strcspn(*text, ")") : 0;
    take(text, ")");
    return take(text, ":");
}

static bool read_application(dperf_prv *prv, const char **text, bool is_wanted)
{
    uint64_t tasks = 0;
    if (!take_number(text, &tasks) || !take(text, "(")) {
        return false;
    }
    if (is_wanted && tasks > DPERF_MAX_RANKS) {
        return dperf_lines_fail(&prv->lines, "%" PRIu64 " tasks are more than the limit of %d", tasks, DPERF_MAX_RANKS);
    }
    for (uint64_t task = 0; task < tasks; task++) {
        uint64_t threads = 0;
        uint64_t node = 0;
        if ((task > 0 && !take(text, ",")) || !take_number(text, &threads) || !take(text, ":") ||
            !take_number(text, &node) || threads > UINT32_MAX || node > UINT32_MAX) {
            return false;
        }
        if (is_wanted) {
            DPERF_PUSH(prv->tasks, {.threads = threads, .node = (uint32_t)node});
        }
    }
    return take(text, ")");
}

static void add_member(dperf_prv *prv, uint32_t rank)
{
    dperf_prv_comm *const comm = &prv->comms.items[prv->comms.count - 1];
    const uint32_t self = (uint32_t)comm->members.count;
    if (dperf_map_intern(&prv->self_in_comm, (prv->comms.count - 1) << 32 | rank, self) == self) {
        DPERF_PUSH(comm->members, (int32_t)rank);
        comm->is_world = comm->is_world && rank == self;
    }
}

void dperf_prv_read_header(dperf_prv *prv)
{
    const char *text;
    while ((text = dperf_lines_next(&prv->lines)) && strncmp(text, "#Paraver", strlen("#Paraver")) != 0) {
    }
    text = text ? strchr(text, ')') : NULL; /* the date holds a colon */
    bool valid = text && take(&text, ")") && read_duration(prv, &text) && skip_nodes(&text) &&
                 take_number(&text, &prv->applications);
    for (uint64_t application = 1; valid && application <= prv->applications; application++) {
        valid = (take(&text, ":") || take(&text, ",")) && read_application(prv, &text, application == prv->application);
    }
    if (!valid) {
        dperf_lines_fail(&prv->lines,
                         "the header is not #Paraver (DATE):END:NODES:APPLICATIONS:TASKS(THREADS:NODE,...)");
    } else if (!prv->tasks.count) {
        dperf_lines_fail(&prv->lines, "the header has no tasks for application %" PRIu64, prv->application);
    }
    prv->builder.run.ranks = (uint32_t)prv->tasks.count;
    DPERF_PUSH(prv->comms, {.is_world = true});
    for (uint32_t rank = 0; rank < prv->tasks.count; rank++) {
        add_member(prv, rank);
    }
}

void dperf_prv_read_communicator(dperf_prv *prv, const char *line)
{
    uint64_t application = 0;
    uint64_t id = 0;
    uint64_t size = 0;
    line++;
    bool valid = take(&line, ":") && take_number(&line, &application) && take(&line, ":") && take_number(&line, &id) &&
                 take(&line, ":") && take_number(&line, &size);
    if (valid && application != prv->application) {
        return;
    }
    dperf_map_put(&prv->comm_of_id, id, (uint32_t)prv->comms.count);
    DPERF_PUSH(prv->comms, {.is_world = true});
    for (uint64_t task = 0; valid && size > 0; size--) {
        valid = take(&line, ":") && take_number(&line, &task);
        /* Extrae lists the tasks of the largest application. */
        if (task - 1 < prv->tasks.count) {
            add_member(prv, (uint32_t)task - 1);
        }
    }
    dperf_prv_comm *const comm = &prv->comms.items[prv->comms.count - 1];
    comm->is_world = comm->is_world && comm->members.count == prv->tasks.count;
    if (!valid) {
        dperf_lines_fail(&prv->lines, "a communicator is c:APPLICATION:ID:SIZE and as many tasks");
    }
}
