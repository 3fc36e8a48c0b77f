#include "common/probes/system_facts.h"

#include "common/base/memory.h"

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

static bool read_cache_fact(int index, const char *name, char *line, int size)
{
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
    return dperf_find_line(path, "", line, size);
}

double dperf_cache_bytes(int level)
{
    char line[32];
    for (int index = 0; read_cache_fact(index, "level", line, sizeof line); index++) {
        if (strtol(line, NULL, 10) == level && read_cache_fact(index, "size", line, sizeof line)) {
            return 1024 * strtod(line, NULL);
        }
    }
    return 0;
}

static unsigned count_cpus(int index)
{
    char mask[1024];
    unsigned count = 0;
    for (const char *digit = read_cache_fact(index, "shared_cpu_map", mask, sizeof mask) ? mask : ""; *digit; digit++) {
        count += (unsigned)__builtin_popcountl(strtoul((char[]){*digit, '\0'}, NULL, 16));
    }
    return count ? count : 1;
}

/* The first cache is one core's, and so tells how many of the kernel's CPUs make a core. */
unsigned dperf_cache_sharers(int level)
{
    char line[32];
    for (int index = 0; read_cache_fact(index, "level", line, sizeof line); index++) {
        if (strtol(line, NULL, 10) == level && count_cpus(index) > count_cpus(0)) {
            return count_cpus(index) / count_cpus(0);
        }
    }
    return 1;
}
