#include "runtime/sampler/sampler_pages.h"

#include "common/base/files.h"
#include "common/probes/system_facts.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* The kernel's count of resident pages lags by about this many. */
    RESIDENT_SLACK = 256,
    LARGEST_LISTING = 64 << 20,
    /* Ranges past this many pages are reservations, such as a sanitizer's. */
    LARGEST_RANGE = 1 << 28
};

static bool can_see_footprint;

static uint64_t resident_pages(void)
{
    dperf_bytes text = {0};
    dperf_error ignored;
    const char *const second =
        dperf_read_file("/proc/self/statm", LARGEST_LISTING, &text, &ignored) ? strchr(text.items, ' ') : NULL;
    const uint64_t pages = second ? strtoull(second, NULL, 10) : 0;
    free(text.items);
    return pages;
}

uint64_t dperf_pages_touched(void)
{
    static uint64_t faults, touched, faults_at_check, resident;
    static bool faults_recur;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const uint64_t now = (uint64_t)usage.ru_minflt;
    if (now - faults_at_check >= RESIDENT_SLACK) {
        const uint64_t before = resident;
        resident = resident_pages();
        faults_recur =
            resident > 0 && (resident > before ? resident - before : before - resident) < (now - faults_at_check) / 4;
        faults_at_check = now;
    }
    touched += faults_recur ? 0 : now - faults;
    faults = now;
    return touched;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void dperf_page_map_take(dperf_page_map *map)
{
    dperf_bytes listing = {0};
    dperf_error ignored;
    char *rest = dperf_read_file("/proc/self/maps", LARGEST_LISTING, &listing, &ignored) ? listing.items : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        void *start = NULL;
        void *end = NULL;
        char rights[5] = "";
        if (sscanf(line, "%p-%p %4s", &start, &end, rights) != 3 || strcmp(rights, "rw-p") != 0 || strchr(line, '/')) {
            continue;
        }
        const size_t bytes = (size_t)((char *)end - (char *)start);
        const dperf_page_range range = {start, bytes / page_size(),
                                        bytes / page_size() <= LARGEST_RANGE ? dperf_alloc(bytes / page_size(), 1)
                                                                             : NULL};
        if (range.resident && mincore(start, bytes, range.resident) == 0) {
            DPERF_PUSH(*map, range);
        } else {
            free(range.resident);
        }
    }
    free(listing.items);
}

typedef struct {
    char *start;
    size_t pages;
    bool is_open_below; /* only its upper end touches a new page */
} gap;

typedef DPERF_ARRAY(gap) gaps;

static void find_gaps(const dperf_page_range *range, gaps *found)
{
    unsigned char *const now = dperf_alloc(range->pages, 1);
    const bool is_mapped = mincore(range->start, range->pages * page_size(), now) == 0;
    for (size_t start = 0, end = 0; is_mapped && start < range->pages; start = end + 1) {
        for (end = start; end < range->pages && !(now[end] & 1); end++) {
        }
        const bool new_below = start > 0 && !(range->resident[start - 1] & 1);
        const bool new_above = end < range->pages && !(range->resident[end] & 1);
        if (end > start && (new_below || new_above)) {
            DPERF_PUSH(*found, (gap){range->start + start * page_size(), end - start, !new_below});
        }
    }
    free(now);
}

static int by_size(const void *a, const void *b)
{
    return (((const gap *)a)->pages > ((const gap *)b)->pages) - (((const gap *)a)->pages < ((const gap *)b)->pages);
}

static void touch(char *start, size_t pages)
{
#ifdef MADV_POPULATE_WRITE
    if (madvise(start, pages * page_size(), MADV_POPULATE_WRITE) == 0) {
        return;
    }
#endif
    for (size_t i = 0; i < pages; i++) {
        __atomic_fetch_add((volatile char *)start + i * page_size(), 0, __ATOMIC_RELAXED);
    }
}

void dperf_page_map_fill(dperf_page_map *map, double expected)
{
    gaps found = {0};
    DPERF_EACH (range, *map) {
        if (expected >= 1) {
            find_gaps(range, &found);
        }
        free(range->resident);
    }
    free(map->items);
    *map = (dperf_page_map){0};
    /* Narrow gaps lie between the chunks in one array; wide ones may be memory that the loop never touches. */
    if (found.count) {
        qsort(found.items, found.count, sizeof *found.items, by_size);
    }
    size_t budget = (size_t)(1.3 * expected);
    DPERF_EACH (each, found) {
        const size_t pages = each->pages < budget ? each->pages : budget;
        touch(each->start + (each->is_open_below ? (each->pages - pages) * page_size() : 0), pages);
        budget -= pages;
    }
    free(found.items);
}

void dperf_footprint_start(void)
{
    /* 2 is for anonymous memory. */
    const int descriptor = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    can_see_footprint = descriptor >= 0 && write(descriptor, "2", 1) == 1;
    if (descriptor >= 0) {
        close(descriptor);
    }
}

static double bytes_after(const char *text, const char *label)
{
    const char *const found = strstr(text, label);
    return found ? 1024 * strtod(found + strlen(label), NULL) : 0;
}

/* Marks every page as used again, so that no later sample pays for that. */
static void use_all_pages(void)
{
    dperf_page_map map = {0};
    dperf_page_map_take(&map);
    const size_t size = page_size();
    DPERF_EACH (range, map) {
        for (size_t i = 0; i < range->pages; i++) {
            if (range->resident[i] & 1) {
                (void)((const volatile char *)range->start)[i * size];
            }
        }
    }
    dperf_page_map_fill(&map, 0);
}

double dperf_footprint_end(uint32_t ranks_on_node)
{
    dperf_bytes text = {0};
    dperf_error ignored;
    double used = 0;
    double held = 0;
    char *rest =
        can_see_footprint && dperf_read_file("/proc/self/smaps", LARGEST_LISTING, &text, &ignored) ? text.items : NULL;
    /* Each range's entry ends with its flags. Those of files were not cleared. */
    for (char *end; rest && (end = strstr(rest, "VmFlags:")); rest = end + 1) {
        *end = '\0';
        if (!strchr(rest, '/')) {
            used += bytes_after(rest, "Referenced:");
            held += bytes_after(rest, "Anonymous:");
        }
    }
    free(text.items);
    if (can_see_footprint) {
        use_all_pages();
    }
    const double own_cache = (double)dperf_cache_bytes(2);
    const double shared_cache = (double)dperf_cache_bytes(3) / ranks_on_node;
    return used > own_cache && held > fmax(own_cache, shared_cache) ? used : 0;
}

double dperf_footprint_cost_ns(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 2e6 + 25 * (double)usage.ru_maxrss;
}
