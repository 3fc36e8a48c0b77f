/* The .pcf and .row beside a Paraver trace. Neither is needed, so what cannot be read in them is passed over. */
#include "common/trace/import/paraver.h"

#include <string.h>
#include <unistd.h>

static void label_call(dperf_prv *prv, uint64_t value, const char *label)
{
    dperf_call call;
    /* Extrae has the labels of two one-sided calls the wrong way round, which makes no difference here. */
    if (value > 0 && value < DPERF_CALL_VALUES && dperf_call_find(label, &call)) {
        prv->call_of_value[value] = (uint16_t)call;
    }
}

/* The rest of the line from its second word on. */
static const char *after_first_word(const char *line)
{
    line += strcspn(line, " \t");
    return line + strspn(line, " \t");
}

/* A block of event types is followed by the values that they share. */
static void read_pcf(dperf_prv *prv, dperf_lines *lines)
{
    bool in_values = false;
    uint64_t type = 0;
    for (const char *line; (line = dperf_lines_next(lines));) {
        const char *const rest = after_first_word(line);
        const char *second = rest;
        uint64_t value = 0;
        if (!dperf_prv_number(&line, &value)) {
            in_values = *line ? strcmp(line, "VALUES") == 0 : in_values;
        } else if (!in_values) {
            dperf_prv_number(&second, &type);
        } else if (type >= DPERF_EVENT_POINT_TO_POINT && type <= DPERF_EVENT_FILE) {
            label_call(prv, value, rest);
        } else if (type == DPERF_EVENT_CPU_MODEL && value == prv->cpu_models.count + 1) {
            dperf_strings_add(&prv->cpu_models, rest);
        }
    }
}

static void read_row(dperf_prv *prv, dperf_lines *lines)
{
    bool in_nodes = false;
    for (const char *line; (line = dperf_lines_next(lines));) {
        if (strncmp(line, "LEVEL", strlen("LEVEL")) == 0) {
            in_nodes = strncmp(after_first_word(line), "NODE", strlen("NODE")) == 0;
        } else if (in_nodes && *line) {
            dperf_strings_add(&prv->node_names, line);
        }
    }
}

static void read_beside(dperf_prv *prv, const char *name, const char *extension,
                        void (*read)(dperf_prv *, dperf_lines *))
{
    const char *stem_end = NULL;
    for (const char *found = name; (found = strstr(found, ".prv")); found++) {
        stem_end = found;
    }
    if (!stem_end) {
        return;
    }
    char *const path = dperf_format("%.*s.%s", (int)(stem_end - name), name, extension);
    if (access(path, F_OK) == 0) {
        dperf_error error;
        dperf_lines lines;
        dperf_lines_open(&lines, path, path, &error);
        read(prv, &lines);
        if (!dperf_lines_close(&lines)) {
            dperf_strings_addf(&prv->builder.run.warnings, "labels were passed over: %s", error.message);
        }
    }
    free(path);
}

void dperf_prv_read_labels(dperf_prv *prv, const char *name)
{
    for (size_t value = 0; value < DPERF_CALL_VALUES; value++) {
        prv->call_of_value[value] = DPERF_PRV_LOCAL;
    }
    for (dperf_call call = 0; call < DPERF_CALL_COUNT; call++) {
        prv->call_of_value[dperf_extrae_value(call)] = (uint16_t)call;
    }
    prv->call_of_value[DPERF_VALUE_COMM_RANK] = prv->call_of_value[DPERF_VALUE_COMM_SIZE] = DPERF_PRV_QUERY;
    read_beside(prv, name, "pcf", read_pcf);
    read_beside(prv, name, "row", read_row);
}
