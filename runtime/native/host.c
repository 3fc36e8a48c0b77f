#include "runtime/recorder/host.h"

#include "common/base/paths.h"
#include "common/probes/system_facts.h"
#include "runtime/recorder/signature/pages.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <math.h>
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
    char status[4096];
    dperf_read_kernel_file("/proc/self/status", status, sizeof status);
    const double of_files =
        1024 * (dperf_kernel_figure(status, "RssFile:\t") + dperf_kernel_figure(status, "RssShmem:\t"));
    info->data_bytes = (uint64_t)fmax(0, (double)info->peak_memory_bytes - of_files);
}

/* A container may show every core of its host, and grant the time of only a few. */
static double granted_cores(const cpu_set_t *cores)
{
    char line[64];
    char *rest = line;
    const double quota = dperf_find_line("/sys/fs/cgroup/cpu.max", "", line, sizeof line) ? strtod(line, &rest) : 0;
    return fmin(CPU_COUNT(cores) > 0 ? (double)CPU_COUNT(cores) : INFINITY,
                rest != line ? quota / strtod(rest, NULL) : INFINITY);
}

uint32_t dperf_host_usable_cores(const cpu_set_t *cores)
{
    return CPU_COUNT(cores) > 0 ? (uint32_t)fmax(1, granted_cores(cores)) : 0;
}

bool dperf_host_is_crowded(uint32_t ranks, const cpu_set_t *cores)
{
    return ranks > granted_cores(cores);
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
