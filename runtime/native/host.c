#include "runtime/recorder/host.h"

#include "common/base/paths.h"
#include "common/probes/system_facts.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void dperf_host_describe(dperf_rank_info *info)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    info->host = dperf_copy_string(name);
    info->cpu_model = dperf_cpu_model();
    info->host_cores = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static uint64_t to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_usec * 1000U;
}

void dperf_host_read_usage(dperf_rank_info *info)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0) {
        info->user_ns = to_ns(usage.ru_utime);
        info->system_ns = to_ns(usage.ru_stime);
        info->peak_memory_bytes = (uint64_t)usage.ru_maxrss * 1024;
    }
}

/* A container may show every core of its host, and grant the time of only a few. */
static bool exceeds_cpu_quota(uint32_t ranks)
{
    char line[64];
    if (!dperf_find_line("/sys/fs/cgroup/cpu.max", "", line, sizeof line)) {
        return false;
    }
    char *rest = NULL;
    const double quota = strtod(line, &rest);
    return rest != line && quota < ranks * strtod(rest, NULL);
}

bool dperf_host_is_crowded(uint32_t ranks, const cpu_set_t *cores)
{
    const uint32_t usable = (uint32_t)CPU_COUNT(cores);
    return (usable > 0 && ranks > usable) || exceeds_cpu_quota(ranks);
}

static int note_candidate(struct dl_phdr_info *module, size_t size, void *candidates)
{
    (void)size;
    if (strncmp(dperf_base_name(module->dlpi_name), "libmpi", strlen("libmpi")) == 0) {
        dperf_strings_add(candidates, module->dlpi_name);
    }
    return 0;
}

/* Tells an MPI itself from its language bindings, and from tools with such names. */
static bool defines_mpi(const char *path, bool only_initialized)
{
    void *const library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        return false;
    }
    const void *const function = dlsym(library, "PMPI_Initialized");
    Dl_info owner;
    int defines = function && dladdr(function, &owner) && strcmp(owner.dli_fname, path) == 0;
    if (defines && only_initialized) {
        int (*ask)(int *is_initialized);
        memcpy(&ask, &function, sizeof ask);
        ask(&defines);
    }
    dlclose(library);
    return defines != 0;
}

void dperf_host_list_mpis(dperf_strings *paths, bool only_initialized)
{
    dperf_strings candidates = {0};
    dl_iterate_phdr(note_candidate, &candidates);
    DPERF_EACH (path, candidates) {
        if (defines_mpi(*path, only_initialized)) {
            dperf_strings_add(paths, *path);
        }
    }
    dperf_strings_free(&candidates);
}
