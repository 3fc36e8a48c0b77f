#include "runtime/recorder/counters.h"

#include "common/protocol/counter_groups.h"
#include "common/trace/store/writer.h"
#include "runtime/recorder/clock.h"

#include <sys/resource.h>

static const char *const software_names[] = {"cpu_ns", "page_faults", "context_switches"};

enum {
    MAX_EVENTS = DPERF_MAX_COUNTERS - DPERF_COUNT(software_names)
};

/* PAPI's events come first in each list. */
static struct {
    int event_set;
    size_t event_count;
    bool has_software;
    size_t count;
    long long resumed_at[DPERF_MAX_COUNTERS];
    uint64_t gathered[DPERF_MAX_COUNTERS];
    uint64_t taken[DPERF_MAX_COUNTERS];
} counters = {.event_set = PAPI_NULL};

static bool open_event_set(void)
{
    if (counters.event_set != PAPI_NULL) {
        return true;
    }
    return (PAPI_is_initialized() || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT) &&
           PAPI_create_eventset(&counters.event_set) == PAPI_OK;
}

/* Only adding an event tells whether it works: in virtual machines, PAPI_query_event agrees to more. */
static void add_events(const char *events, dperf_strings *names)
{
    char *const list = dperf_copy_string(events);
    char *rest = NULL;
    for (const char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        if (names->count < MAX_EVENTS && open_event_set() &&
            PAPI_add_named_event(counters.event_set, name) == PAPI_OK) {
            dperf_strings_add(names, name);
        }
    }
    free(list);
}

static void fall_back(const char *name, dperf_rank_info *info)
{
    counters.has_software = true;
    dperf_strings_addf(&info->warnings, "PAPI could not count '%s' here, so the trace has software counters instead",
                       name);
}

void dperf_counters_start(const char *choice, dperf_rank_info *info)
{
    char *const list = dperf_copy_string(choice);
    char *rest = NULL;
    for (const char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        const char *const group = dperf_counter_group(name);
        const size_t before = info->counters.count;
        add_events(group ? group : name, &info->counters);
        if (strcmp(name, DPERF_SOFTWARE_GROUP) == 0) {
            counters.has_software = true;
        } else if (info->counters.count == before) {
            fall_back(name, info);
        }
    }
    free(list);
    if (info->counters.count > 0 && PAPI_start(counters.event_set) != PAPI_OK) {
        dperf_strings_free(&info->counters);
        fall_back(choice, info);
    }
    counters.event_count = info->counters.count;
    for (size_t i = 0; counters.has_software && i < DPERF_COUNT(software_names); i++) {
        dperf_strings_add(&info->counters, software_names[i]);
    }
    counters.count = info->counters.count;
}

static void read_all(long long *values)
{
    if (counters.event_count > 0) {
        PAPI_read(counters.event_set, values);
    }
    struct rusage usage;
    if (counters.has_software && getrusage(RUSAGE_THREAD, &usage) == 0) {
        long long *const software = values + counters.event_count;
        software[0] = (long long)dperf_cpu_ns();
        software[1] = usage.ru_minflt + usage.ru_majflt;
        software[2] = usage.ru_nvcsw + usage.ru_nivcsw;
    }
}

void dperf_counters_resume(void)
{
    read_all(counters.resumed_at);
}

void dperf_counters_pause(void)
{
    long long now[DPERF_MAX_COUNTERS] = {0};
    read_all(now);
    for (size_t i = 0; i < counters.count; i++) {
        counters.gathered[i] += now[i] > counters.resumed_at[i] ? (uint64_t)(now[i] - counters.resumed_at[i]) : 0;
    }
}

const uint64_t *dperf_counters_take(void)
{
    memcpy(counters.taken, counters.gathered, sizeof counters.taken);
    memset(counters.gathered, 0, sizeof counters.gathered);
    return counters.taken;
}
