#include "runtime/recorder/signature/windows.h"

#include "common/base/hash.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/signature/pages.h"

#include <math.h>

static const double first_window_ns = 8e3;
static const double growth = 4;
static const double shortest_window_ns = 1.5e3;
static const double shortest_period_ns = 1e6;
static const double periods_in_age = 12;    /* at most so many series, while the run gets e times as old */
static const double huge_window_ns = 500e3; /* in which a loop gets through a few huge pages */

/* What the series may cost: a share of the work, and a sum that is paid out over the first part of it. */
static const double budget_share = 0.035;
static const double late_budget_share = 0.01;
static const double late_ns = 10e9;
static const double opening_budget_ns = 50e6;
static const double opening_ns = 600e6;
static const double haste_budget_ns = 40e6;

/* A series that has found less than this shows work in the core alone. It stays open, and no other is paid for. */
static const double idle_bytes = 160e3;
static const double walks_between_idle_series = 3000;

static struct {
    bool is_ready;
    double share;
    double spent_ns;
    double walked_ns; /* the part of that which was spent in the kernel */
    double hastened_ns;
    double walk_ns; /* of the last reading */
    double next_series_ns;
    uint64_t count;
    dperf_page_reading last;
} all;

static struct {
    bool is_open;
    bool is_fresh;
    double began_ns;
    double period_ns; /* until the next, which is what this one stands for */
    double baseline;
    double bytes;
    double read_ns; /* when it was last read */
    double due_ns;
    double marking_ns;
    double rate; /* of the last window, and of the best */
    double best_rate;
} series;

bool dperf_windows_prepare(double cache_bytes, double share)
{
    all.share = share;
    all.is_ready = dperf_pages_prepare(cache_bytes);
    return all.is_ready;
}

static double next_series_ns(void)
{
    const bool is_idle = all.count > 0 && !series.is_fresh && series.bytes < idle_bytes;
    return is_idle ? fmax(all.next_series_ns,
                          series.began_ns + walks_between_idle_series * all.walk_ns / (series.is_open ? 1 : 5))
                   : all.next_series_ns;
}

double dperf_windows_walked_ns(void)
{
    return all.walked_ns;
}

double dperf_windows_due_ns(void)
{
    return !all.is_ready ? INFINITY : series.is_open ? fmin(series.due_ns, next_series_ns()) : next_series_ns();
}

bool dperf_windows_are_open(void)
{
    return series.is_open;
}

bool dperf_windows_are_fresh(void)
{
    return series.is_open && series.is_fresh;
}

static bool take_reading(void)
{
    const uint64_t start_ns = dperf_cpu_ns();
    all.is_ready = dperf_pages_read(&all.last);
    all.walk_ns = (double)(dperf_cpu_ns() - start_ns);
    all.spent_ns += all.walk_ns;
    all.walked_ns += all.walk_ns;
    series.is_open &= all.is_ready;
    return all.is_ready;
}

static bool has_huge_pages(void)
{
    return all.last.huge > all.last.data / 3;
}

/* Memory that was freed meanwhile no longer counts, and what takes its place is mostly the same again. */
bool dperf_windows_read(double work_ns, dperf_window *window, double *marking_ns)
{
    const double ns = work_ns - series.read_ns;
    if (!series.is_open || ns < shortest_window_ns || !take_reading()) {
        return false;
    }
    const double added = fmax(0, all.last.touched - series.baseline - series.bytes);
    const double marking = dperf_marking_ns(&all.last, added, ns);
    const double age_ns = work_ns - series.began_ns;
    const double level = fmax(0, fmin(DPERF_WINDOW_LEVELS - 1, round(log(age_ns / first_window_ns) / log(growth))));
    const double whole = series.is_fresh ? 1 : fmin(1, ns / (series.due_ns - series.read_ns));
    const bool tells = !(series.is_fresh && has_huge_pages());
    *window =
        (dperf_window){(uint32_t)level, series.bytes + added, added / (ns - marking), whole * series.period_ns, whole};
    *marking_ns += marking;
    all.spent_ns += marking;
    series.marking_ns += marking;
    series.rate = window->rate;
    series.best_rate = fmax(series.best_rate, series.rate);
    series.bytes += added;
    series.read_ns = work_ns;
    series.due_ns =
        series.began_ns + first_window_ns * pow(growth, level + (series.bytes < idle_bytes / 4 && level > 0 ? 2 : 1));
    series.is_fresh = false;
    return tells;
}

bool dperf_windows_have_levelled(void)
{
    static const double levelled = 0.4;
    return series.rate < levelled * series.best_rate;
}

double dperf_windows_learn(double ns, double excess_ns)
{
    dperf_marking_learn(&all.last, series.bytes, ns, excess_ns);
    return dperf_marking_ns(&all.last, series.bytes, ns) - series.marking_ns;
}

static double allowance_ns(double work_ns)
{
    return budget_share * fmin(work_ns, late_ns) + late_budget_share * fmax(0, work_ns - late_ns) +
           all.share * opening_budget_ns * sqrt(fmin(1, work_ns / opening_ns));
}

/* The next begins when this one has been paid for, at a moment that no period of the program can keep step with. */
static double choose_period(double work_ns)
{
    static const double walks_in_series = 11; /* with the marking */
    static const double step = 1.2;
    double period_ns = fmax(shortest_period_ns, work_ns / periods_in_age);
    while (allowance_ns(work_ns + period_ns) + all.hastened_ns < all.spent_ns + walks_in_series * all.walk_ns) {
        period_ns *= step;
    }
    return period_ns * (0.7 + 0.6 * dperf_hash_fraction(0, all.count++));
}

bool dperf_windows_renew(double work_ns, bool has_team)
{
    static const double walks_for_window = 30; /* a shorter first window is not worth its reading */
    static const double walks_beside_team = 2;
    if (!all.is_ready || work_ns < next_series_ns() - DPERF_WINDOW_SLACK_NS) {
        return false;
    }
    all.is_ready = dperf_pages_clear() && take_reading();
    all.spent_ns += all.walk_ns;
    const double first_ns = fmax(has_huge_pages() ? huge_window_ns : first_window_ns,
                                 has_team ? all.walk_ns * walks_beside_team : all.walk_ns / walks_for_window);
    series = (__typeof__(series)){
        .is_open = all.is_ready,
        .is_fresh = true,
        .began_ns = work_ns,
        .period_ns = choose_period(work_ns),
        .baseline = all.last.touched,
        .read_ns = work_ns,
        .due_ns = work_ns + first_window_ns * pow(growth, round(log(first_ns / first_window_ns) / log(growth)))};
    all.next_series_ns = work_ns + series.period_ns;
    return true;
}

void dperf_windows_hasten(double work_ns, double ns)
{
    static const double walks_in_short_series = 8;
    if (all.hastened_ns < haste_budget_ns * all.share || all.hastened_ns == 0) {
        all.hastened_ns += walks_in_short_series * all.walk_ns;
        all.next_series_ns = fmin(all.next_series_ns, work_ns + ns * dperf_hash_fraction(0, all.count++));
    }
}

void dperf_windows_close(void)
{
    series.is_open = false;
}
