#include "runtime/native/sampler_windows.h"

#include "common/base/hash.h"

#include <math.h>

static const double LEAST_WINDOW_NS = 4e6;
static const double LONGEST_WINDOW_NS = 60e6;
static const double WARM_UP_NS = 300e3;
/* Once costs are settled, the gap between windows is at least this share of the run so far. */
static const double SETTLED_GAP = 0.04;

/* An announcement, from the low bits up: first call, calls, loop, serial number. */
enum {
    FIRST_BITS = 26,
    CALLS_BITS = 14,
    LOOP_BITS = 18
};

static uint64_t field(uint64_t word, uint32_t shift, uint32_t bits)
{
    return (word >> shift) & ((UINT64_C(1) << bits) - 1);
}

void dperf_windows_start(dperf_windows *windows, dperf_node_board *board, double share, uint64_t seed)
{
    *windows = (dperf_windows){.board = board, .share = share, .seed = seed, .gap = LEAST_WINDOW_NS / share};
    /* The first window comes early, since the first samples were taken while each loop was still being learnt. */
    windows->due = windows->gap / 2;
}

static void announce(dperf_windows *windows, dperf_window_progress *loop)
{
    const double period = (windows->now - loop->time_at_mark) / (double)(loop->calls - loop->calls_at_mark);
    const double calls = fmin(ceil((LEAST_WINDOW_NS + WARM_UP_NS) / fmax(period, 1)), (1 << CALLS_BITS) - 1);
    const uint32_t serial_shift = FIRST_BITS + CALLS_BITS + LOOP_BITS;
    const uint64_t word = field(loop->calls + 1, 0, FIRST_BITS) | (uint64_t)calls << FIRST_BITS |
                          field(loop->index, 0, LOOP_BITS) << (FIRST_BITS + CALLS_BITS) |
                          ((windows->seen >> serial_shift) + 1) << serial_shift;
    uint64_t expected = windows->seen;
    atomic_compare_exchange_strong(&windows->board->announcement, &expected, word);
}

static void close_window(dperf_windows *windows)
{
    /* At random, so that windows do not fall in step with anything periodic in the program. */
    const double jitter = 0.5 + dperf_hash_fraction(windows->seed++, 0);
    windows->is_open = false;
    windows->due = windows->now + jitter * windows->gap;
}

void dperf_windows_update(dperf_windows *windows, dperf_window_progress *loop)
{
    if (windows->is_open) {
        const bool is_over = loop->index == windows->loop && windows->calls_left-- == 0;
        if (is_over || windows->spent > LONGEST_WINDOW_NS) {
            close_window(windows);
        }
        return;
    }
    if (windows->now >= windows->due) {
        announce(windows, loop);
    }
    const uint64_t word = atomic_load_explicit(&windows->board->announcement, memory_order_relaxed);
    if (word != windows->seen) {
        windows->seen = word;
        windows->is_pending = true;
        windows->loop = (uint32_t)field(word, FIRST_BITS + CALLS_BITS, LOOP_BITS);
        /* If that loop is not called again soon, or never on this rank, another is announced. */
        windows->due = fmin(fmax(windows->due, windows->now + windows->gap / 2), windows->now + 2 * windows->gap);
    }
    if (!windows->is_pending || field(loop->index, 0, LOOP_BITS) != windows->loop) {
        return;
    }
    /* A rank whose count is far from the announcer's is not in step with it anyway, and joins at once. */
    const uint64_t calls = field(word, FIRST_BITS, CALLS_BITS);
    const uint64_t ahead = field(word - loop->calls, 0, FIRST_BITS);
    if (ahead == 0 || ahead > 2 * calls + 2) {
        windows->is_pending = false;
        windows->is_open = true;
        windows->loop = loop->index;
        windows->calls_left = calls - 1;
        windows->spent = 0;
        loop->calls_at_mark = loop->calls - 1;
        loop->time_at_mark = windows->now;
    }
}

void dperf_windows_charge(dperf_windows *windows, double ns, double real_ns, bool is_settled)
{
    windows->now += ns;
    if (windows->is_open) {
        windows->spent += real_ns;
        windows->gap =
            fmax(fmax(windows->spent, LEAST_WINDOW_NS) / windows->share, is_settled ? SETTLED_GAP * windows->now : 0);
    } else if (!windows->is_pending) {
        windows->due += ns; /* only skipped time calls for a window */
    }
}

bool dperf_window_is_cold(const dperf_windows *windows)
{
    return windows->is_open && windows->spent < WARM_UP_NS;
}
