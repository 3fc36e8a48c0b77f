#include "support/system_facts.h"

#include "support/memory.h"

#include <stdio.h>
#include <string.h>

bool dperf_find_line(const char *path, const char *prefix, char *line, int size)
{
    FILE *const file = fopen(path, "re");
    if (!file) {
        return false;
    }
    bool found = false;
    while (!found && fgets(line, size, file)) {
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    }
    fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = '\0';
    }
    return found;
}

char *dperf_cpu_model(void)
{
    static const char *const keys[] = {"model name", "CPU part", "cpu\t"}; /* x86, Arm and POWER */
    char line[256];
    for (size_t i = 0; i < DPERF_COUNT(keys); i++) {
        const char *const colon =
            dperf_find_line("/proc/cpuinfo", keys[i], line, sizeof line) ? strstr(line, ": ") : NULL;
        if (colon) {
            return dperf_copy_string(colon + 2);
        }
    }
    return NULL;
}
