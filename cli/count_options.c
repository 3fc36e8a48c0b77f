#include "cli/count_options.h"

#include <string.h>

enum {
    MOST_COUNTS = 200
};

static void add_count(dperf_rank_counts *counts, uint32_t count)
{
    size_t place = 0;
    while (place < counts->count && counts->items[place] < count) {
        place++;
    }
    if (place == counts->count || counts->items[place] != count) {
        DPERF_PUSH(*counts, 0);
        memmove(&counts->items[place + 1], &counts->items[place], (counts->count - 1 - place) * sizeof count);
        counts->items[place] = count;
    }
}

/* 0 for anything but a count. */
static uint32_t read_count(const char **text, uint32_t most)
{
    const size_t digits = strspn(*text, "0123456789");
    const unsigned long long count = digits ? strtoull(*text, NULL, 10) : 0;
    *text += digits;
    return count <= most ? (uint32_t)count : 0;
}

static bool read_list(const char *text, uint32_t most, dperf_rank_counts *counts)
{
    do {
        const uint32_t first = read_count(&text, most);
        const bool is_range = strncmp(text, "..", 2) == 0;
        text += is_range ? 2 : 0;
        const uint32_t last = is_range ? read_count(&text, most) : first;
        if (first == 0 || last < first || (*text && *text != ',') || counts->count >= MOST_COUNTS) {
            return false;
        }
        for (uint32_t count = first; count < last; count *= 2) {
            add_count(counts, count);
        }
        add_count(counts, last);
    } while (*text++);
    return true;
}

bool dperf_option_counts(const dperf_arguments *arguments, const char *name, uint32_t most, dperf_rank_counts *counts)
{
    DPERF_EACH (option, arguments->options) {
        if (strcmp(option->name, name) == 0 && !read_list(option->value, most, counts)) {
            dperf_usage_error(arguments, "--%s takes up to %d counts from 1 to %u, such as 1,4,16 or 8..1024, not '%s'",
                              name, MOST_COUNTS, most, option->value);
            return false;
        }
    }
    return true;
}
