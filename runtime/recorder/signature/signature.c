#include "runtime/recorder/signature/signature.h"

#include "common/base/hash.h"
#include "common/probes/memory_speed.h"
#include "common/probes/node_facts.h"
#include "common/probes/system_facts.h"
#include "common/protocol/plan.h"
#include "runtime/recorder/clock.h"
#include "runtime/recorder/hosting.h"
#include "runtime/recorder/inside.h"
#include "runtime/recorder/signature/alarm.h"
#include "runtime/recorder/signature/pages.h"
#include "runtime/recorder/signature/stretches.h"
#include "runtime/recorder/teams.h"
#include "runtime/recorder/timeline.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_PROBING_RANKS = 16, /* the others take over what those find of the same stretches */
    MOST_SAMPLES = 1 << 13,
    SAMPLES_IN_AGE = 150, /* so many, while the run gets e times as old */
    MOST_OPEN_STRETCHES = 256,
    LEAST_FILE_BYTES = 64 << 10,
    KERNEL_LOOK_NS = 1000000,
    WANTED_WINDOWS = 16 /* of a stretch that takes much of the time */
};

static const double shortest_sample_gap_ns = 2e6;
static const double shortest_alarm_ns = 10e3;

typedef struct {
    uintptr_t address;
    double ns;
    uint32_t stretch;
} sample;

/* What the marks cost the program shows in its steps: from the start of a series until most pages are marked, they take
 * longer than is usual for their stretches. */
typedef struct {
    bool is_open;
    double ns;
    double excess_ns;
} marking_trial;

/* Under SMPI the ranks share all this, and their work adds up to one clock. */
static struct {
    bool is_prepared;
    bool is_on;
    bool ranks_share_host;
    dperf_recording_node node;
    double bandwidth;
    double stepped_ns;  /* the work in all steps so far */
    double overhead_ns; /* of alarms, which the timeline has taken for work */
    double stepped_overhead_ns;
    double team_ns;    /* of the other threads, when they were last asked */
    double sampled_ns; /* the main thread's work at the last sample */
    double sample_gap_ns;
    double due_ns; /* of the windows */
    bool needs_alarm;
    double longest_step_ns; /* lately */
    sample *samples;
    size_t sample_count;
    size_t placed_count; /* those after these are of the stretch that is running */
    /* The stretches in the open window, and the part of the running one: */
    uint32_t open[MOST_OPEN_STRETCHES];
    size_t open_count;
    double opened_ns;
    dperf_level_sums running[DPERF_WINDOW_LEVELS];
    bool has_running;
    marking_trial trial;
    double file_bytes;
    double faults;
    struct rusage at_start;
} probe = {.due_ns = INFINITY, .longest_step_ns = 1e6};

static DPERF_RANK_LOCAL struct {
    bool is_running;
    double debt_ns; /* that the measuring has cost, and no step has been spared yet */
    double work_ns;
} own;

bool dperf_signature_is_alert;

static double all_work_ns(double running_ns)
{
    probe.team_ns = dperf_team_work_ns();
    return probe.stepped_ns + running_ns - probe.overhead_ns + probe.team_ns;
}

static bool is_surely_due(void)
{
    return probe.stepped_ns - probe.overhead_ns + probe.team_ns >= probe.due_ns;
}

/* A window counts for each stretch by its time in it. */
static void read_window(double work_ns, double running_ns)
{
    dperf_window window;
    double marking_ns = 0;
    const double before_ns = dperf_windows_due_ns();
    const bool tells = dperf_windows_read(work_ns, &window, &marking_ns);
    if (!tells && before_ns == dperf_windows_due_ns()) {
        return;
    }
    own.debt_ns += marking_ns / dperf_team_size();
    const double running_part = fmax(1, running_ns - probe.opened_ns);
    double whole = running_part;
    for (size_t i = 0; i < probe.open_count; i++) {
        whole += dperf_stretch_numbered(probe.open[i])->open_ns;
    }
    for (size_t i = 0; i < probe.open_count; i++) {
        dperf_stretch_sums *const stretch = dperf_stretch_numbered(probe.open[i]);
        if (tells) {
            dperf_add_window(stretch->levels, &window, stretch->open_ns / whole);
            stretch->windows += window.windows * stretch->open_ns / whole;
        }
        stretch->open_ns = 0;
    }
    if (tells) {
        dperf_add_window(probe.running, &window, running_part / whole);
        probe.has_running = true;
    }
    probe.open_count = 0;
    probe.opened_ns = running_ns;
}

static void charge_overhead(double ns)
{
    probe.overhead_ns += ns;
    own.debt_ns += ns;
}

/* Where calls come closer together than alarms can, they end the windows, and an alarm would mostly ring inside one. */
static bool windows_need_alarms(void)
{
    return probe.longest_step_ns > shortest_alarm_ns;
}

static void set_alarm(double work_ns, double running_ns)
{
    probe.due_ns = dperf_windows_due_ns();
    const double to_sample_ns = probe.sampled_ns + probe.sample_gap_ns - (probe.stepped_ns + running_ns);
    const double to_window_ns = (probe.due_ns - work_ns) / dperf_team_size() + (double)dperf_alarm_cost_ns();
    probe.longest_step_ns = fmax(probe.longest_step_ns, running_ns);
    const double ns =
        windows_need_alarms() ? fmin(to_sample_ns, to_window_ns) : fmax(to_sample_ns, probe.sample_gap_ns / 2);
    probe.needs_alarm = false;
    dperf_signature_is_alert = dperf_windows_are_fresh() || (DPERF_RANKS_SHARE_PROCESS && dperf_windows_are_open());
    const uint64_t start_ns = dperf_wall_ns();
    dperf_alarm_set((uint64_t)fmax(shortest_alarm_ns, ns));
    charge_overhead(fmin((double)(dperf_wall_ns() - start_ns), 2 * (double)dperf_alarm_cost_ns()));
}

/* Resumes the timeline, which has been suspended at `running_ns`. */
static void attend_windows(double running_ns)
{
    const double work_ns = all_work_ns(running_ns);
    const bool is_due = work_ns >= dperf_windows_due_ns() - DPERF_WINDOW_SLACK_NS;
    if (is_due) {
        read_window(work_ns, running_ns);
        if (dperf_windows_renew(work_ns, dperf_team_size() > 1)) {
            probe.trial = (marking_trial){.is_open = dperf_team_size() == 1};
        }
        probe.opened_ns = running_ns;
    }
    dperf_timeline_resume(0);
    set_alarm(work_ns, running_ns);
}

/* Samples grow sparser as the run grows older, and each stands for the time since the last. */
static void take_sample(uintptr_t address, double main_ns)
{
    if (probe.sample_count < MOST_SAMPLES) {
        probe.samples[probe.sample_count++] = (sample){address, main_ns - probe.sampled_ns, 0};
    }
    probe.sampled_ns = main_ns;
    probe.sample_gap_ns =
        fmax(shortest_sample_gap_ns, main_ns / SAMPLES_IN_AGE) * (0.5 + dperf_hash_fraction(1, probe.sample_count));
}

/* Inside a call the recorder's tables may be half changed, and the rank's work stands still. */
static void ring(uintptr_t address)
{
    if (dperf_thread_is_inside || !own.is_running || !dperf_timeline_is_computing()) {
        probe.needs_alarm = windows_need_alarms() && dperf_windows_are_open() &&
                            probe.due_ns - probe.team_ns - probe.stepped_ns < probe.sample_gap_ns;
        dperf_signature_is_alert |= probe.needs_alarm;
        dperf_alarm_set((uint64_t)fmax(probe.sample_gap_ns, shortest_sample_gap_ns));
        return;
    }
    charge_overhead((double)dperf_alarm_cost_ns());
    if (!isfinite(probe.due_ns)) {
        /* The loop sampler may be at work on the timeline, so it is left alone. */
        take_sample(address, probe.sampled_ns + probe.sample_gap_ns);
        dperf_alarm_set((uint64_t)probe.sample_gap_ns);
        return;
    }
    dperf_thread_is_inside = true;
    const double running_ns = (double)dperf_timeline_suspend();
    if (probe.stepped_ns + running_ns - probe.sampled_ns >= probe.sample_gap_ns - shortest_alarm_ns) {
        take_sample(address, probe.stepped_ns + running_ns);
    }
    attend_windows(running_ns);
    dperf_thread_is_inside = false;
}

/* A first window that ends with its stretch has none of MPI's pages in it, and may be shorter than an alarm can be. */
void dperf_signature_enter_call(void)
{
    if (dperf_windows_are_fresh() || DPERF_RANKS_SHARE_PROCESS) {
        const double running_ns = (double)dperf_timeline_unstepped_ns();
        read_window(all_work_ns(running_ns), running_ns);
        if (DPERF_RANKS_SHARE_PROCESS) {
            dperf_windows_close();
        }
        probe.due_ns = dperf_windows_due_ns();
        probe.needs_alarm = dperf_windows_are_open() && !dperf_windows_are_fresh();
        dperf_signature_is_alert = dperf_windows_are_open();
    }
}

void dperf_signature_leave_call(void)
{
    if (own.is_running && dperf_timeline_is_computing() && (probe.needs_alarm || is_surely_due())) {
        attend_windows((double)dperf_timeline_suspend());
    }
}

/* Adds to the stretch the page faults and the bytes of files since the last look. Between nodes, MPI may read and write
 * sockets, which the kernel counts with files, so there only disks' blocks count. */
static void ask_kernel(dperf_stretch_sums *stretch)
{
    enum {
        BLOCK_BYTES = 512
    };
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    char text[256];
    const double bytes = probe.ranks_share_host && dperf_read_kernel_file("/proc/thread-self/io", text, sizeof text)
                             ? dperf_kernel_figure(text, "rchar:") + dperf_kernel_figure(text, "wchar:")
                             : BLOCK_BYTES * (double)(usage.ru_inblock + usage.ru_oublock);
    stretch->file_bytes += bytes - probe.file_bytes >= LEAST_FILE_BYTES ? bytes - probe.file_bytes : 0;
    stretch->faults += (double)usage.ru_minflt - probe.faults;
    probe.file_bytes = bytes;
    probe.faults = (double)usage.ru_minflt;
}

static void place_findings(dperf_stretch_sums *stretch, double work_ns)
{
    if (!stretch->levels) {
        stretch->levels = dperf_alloc(DPERF_WINDOW_LEVELS, sizeof *stretch->levels);
    }
    for (size_t level = 0; probe.has_running && level < DPERF_WINDOW_LEVELS; level++) {
        dperf_level_sums *const sums = &stretch->levels[level];
        const dperf_level_sums *const more = &probe.running[level];
        *sums = (dperf_level_sums){sums->weight + more->weight, sums->windows + more->windows,
                                   sums->bytes + more->bytes, sums->rate + more->rate, sums->squares + more->squares};
        stretch->windows += more->windows;
    }
    if (probe.has_running) {
        memset(probe.running, 0, sizeof probe.running);
        probe.has_running = false;
    }
    if (dperf_windows_are_open() && work_ns > probe.opened_ns &&
        (stretch->open_ns > 0 || probe.open_count < MOST_OPEN_STRETCHES)) {
        if (stretch->open_ns == 0) {
            probe.open[probe.open_count++] = dperf_stretch_number(stretch);
        }
        stretch->open_ns += work_ns - probe.opened_ns;
    }
    probe.opened_ns = 0;
}

/* Under SMPI, the next rank's stretches have other numbers, so its samples are decoded at once. */
static void place_samples(dperf_stretch_sums *stretch)
{
    for (; probe.placed_count < probe.sample_count; probe.placed_count++) {
        sample *const placed = &probe.samples[probe.placed_count];
        placed->stretch = dperf_stretch_number(stretch);
        if (DPERF_RANKS_SHARE_PROCESS) {
            dperf_add_sample(stretch, dperf_original_address(placed->address), placed->ns);
        }
    }
}

/* `usual_ns` is 0 for a stretch that has had no other visits. */
static void follow_trial(double ns, double usual_ns)
{
    static const double negligible = 0.02;
    marking_trial *const trial = &probe.trial;
    trial->ns += ns;
    trial->excess_ns += usual_ns > 0 ? ns - usual_ns : 0;
    trial->is_open = usual_ns > 0 || ns < negligible * trial->ns;
    if (trial->is_open && (dperf_windows_have_levelled() || !dperf_windows_are_open())) {
        own.debt_ns += dperf_windows_learn(trial->ns, trial->excess_ns);
        trial->is_open = false;
    }
}

void dperf_signature_note_step(dperf_step *step)
{
    dperf_timing *const timing = &step->timing;
    dperf_stretch_sums *const stretch = dperf_stretch_ending_at(step->event.site);
    /* A sampler has taken out its own time, which may have been off the core. */
    timing->off_core_ns = timing->off_core_ns < timing->compute_ns ? timing->off_core_ns : timing->compute_ns;
    const double timed_ns = (double)(timing->compute_ns - timing->off_core_ns);
    if (dperf_team_is_alert) {
        const dperf_team_work team = dperf_team_end_stretch(timing);
        stretch->parallel_ns += team.parallel_ns;
        stretch->team_ns += team.work_ns;
        stretch->meetings += team.meetings;
    }
    stretch->work_ns += (double)(timing->compute_ns - timing->off_core_ns);
    if (own.debt_ns > 0) {
        const double paid_ns = floor(fmin(own.debt_ns, timed_ns / 2));
        own.debt_ns -= paid_ns;
        timing->compute_ns -= (uint64_t)paid_ns;
    }
    const double usual_ns = probe.trial.is_open && stretch->visits > 0 && stretch->ns <= stretch->work_ns
                                ? stretch->ns / (double)stretch->visits
                                : 0;
    stretch->visits++;
    stretch->ns += (double)timing->compute_ns;
    if (timing->compute_ns >= KERNEL_LOOK_NS || timing->off_core_ns > 0) {
        ask_kernel(stretch);
    }
    if (!probe.is_on) {
        return;
    }
    static const double forgetting = 0.999;
    probe.longest_step_ns = timed_ns > probe.longest_step_ns ? timed_ns : forgetting * probe.longest_step_ns;
    probe.stepped_ns += timed_ns;
    own.work_ns += timed_ns;
    place_samples(stretch);
    if (isfinite(probe.due_ns)) {
        if (DPERF_RANKS_SHARE_PROCESS) {
            dperf_windows_close();
        }
        if (probe.has_running || dperf_windows_are_open()) {
            place_findings(stretch, timed_ns);
        }
        if (probe.trial.is_open) {
            follow_trial(timed_ns - (probe.overhead_ns - probe.stepped_overhead_ns), usual_ns);
        }
        probe.stepped_overhead_ns = probe.overhead_ns;
        /* The steps of a brief run must not be left with what was found of its start-up. */
        if (stretch->visits > 1 && stretch->windows < WANTED_WINDOWS && stretch->work_ns > own.work_ns / 20 &&
            stretch->visits % 3 == 2 && !probe.trial.is_open && timed_ns > shortest_alarm_ns) {
            dperf_windows_hasten(probe.stepped_ns - probe.overhead_ns + probe.team_ns,
                                 stretch->work_ns / (double)stretch->visits);
            probe.needs_alarm |= dperf_windows_due_ns() < probe.due_ns;
            dperf_signature_is_alert |= probe.needs_alarm;
            probe.due_ns = dperf_windows_due_ns();
        }
        dperf_signature_is_alert |= is_surely_due();
    }
}

/* The first and the last, and others spread so that no stride of the program's grid can keep step with them. */
static bool is_probing(uint32_t rank, uint32_t ranks)
{
    const uint32_t group = (uint32_t)((uint64_t)rank * MOST_PROBING_RANKS / ranks);
    const uint32_t first = (uint32_t)(((uint64_t)group * ranks + MOST_PROBING_RANKS - 1) / MOST_PROBING_RANKS);
    const uint32_t size = ranks / MOST_PROBING_RANKS;
    return size == 0 || rank == first + (group == 0 ? 0 : dperf_hash_mix(0, group) % size);
}

static void measure_node(const dperf_rank_info *info)
{
    const char *const design = dperf_core_design_name();
    const bool has_l3 = dperf_cache_bytes(3) > 0;
    const unsigned l2_sharers = dperf_cache_sharers(2);
    probe.node = (dperf_recording_node){
        .design = design ? dperf_copy_string(design) : NULL,
        .clock_mhz = (uint32_t)lround(dperf_measure_clock() / 1e6),
        .nominal_mhz = dperf_clock.ns_per_cycle > 0 ? (uint32_t)lround(1e3 / dperf_clock.ns_per_cycle) : 0,
        .vector_bits = dperf_vector_bits(),
        .l2_bytes = (uint64_t)(dperf_cache_bytes(2) / l2_sharers),
        .l3_bytes = has_l3 ? (uint64_t)dperf_cache_bytes(3) : 0,
        .cores_per_l3 = dperf_cache_sharers(3),
        .fault_ns = (uint32_t)lround(1e9 * dperf_measure_page_fault()),
        .memory_latency_ns = (uint32_t)lround(1e9 * dperf_measure_memory_latency())};
    probe.bandwidth = info->memory_bandwidth > 0 ? info->memory_bandwidth : dperf_measure_memory_speed(NULL, NULL);
}

static bool has_plan(const char *run_folder)
{
    char *const path = dperf_format("%s/" DPERF_PLAN_FILE, run_folder);
    const bool has = access(path, F_OK) == 0;
    free(path);
    return has;
}

/* Marks on pages would slow the few iterations by which a shortened loop is timed, so such a run has no windows. */
static void begin_probing(const dperf_rank_setup *setup, const dperf_rank_info *info)
{
    measure_node(info);
    probe.samples =
        mmap(NULL, MOST_SAMPLES * sizeof(sample), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    probe.is_on = probe.samples != MAP_FAILED && dperf_alarm_open(ring);
    const bool is_shortened = has_plan(setup->run_folder);
    const double cores = setup->usable_cores ? setup->usable_cores : 1;
    const double probing = setup->host_ranks * fmin(1, (double)MOST_PROBING_RANKS / setup->ranks);
    const double sharers = fmin(probe.node.cores_per_l3, fmin(cores, setup->host_ranks));
    probe.sample_gap_ns = shortest_sample_gap_ns / 4;
    if (probe.is_on && !is_shortened &&
        dperf_windows_prepare((double)probe.node.l3_bytes / sharers, fmin(1, cores / fmax(1, probing)))) {
        probe.due_ns = 0;
    }
}

void dperf_signature_prepare(const dperf_rank_setup *setup, dperf_rank_info *info)
{
    if (!probe.is_prepared && (DPERF_RANKS_SHARE_PROCESS || is_probing(setup->rank, setup->ranks))) {
        begin_probing(setup, info);
    }
    probe.is_prepared = true;
    probe.ranks_share_host = DPERF_RANKS_SHARE_PROCESS || setup->host_ranks == setup->ranks;
    info->recorded_on = probe.node;
    info->recorded_on.usable_cores = setup->usable_cores;
    info->memory_bandwidth = probe.bandwidth;
}

void dperf_signature_start(void)
{
    ask_kernel(&(dperf_stretch_sums){0});
    getrusage(RUSAGE_SELF, &probe.at_start);
    dperf_team_start();
    own.is_running = true;
    if (probe.is_on) {
        dperf_alarm_set((uint64_t)(isfinite(probe.due_ns) ? 5 * shortest_alarm_ns : probe.sample_gap_ns));
    }
}

/* The probe's few pages stay in the cache. Where faults explain much of the time in the kernel, that tells better. */
static uint32_t fault_ns(void)
{
    static const double most_over_probe = 2.5;
    struct rusage now;
    getrusage(RUSAGE_SELF, &now);
    const double kernel_ns = 1e9 * (double)(now.ru_stime.tv_sec - probe.at_start.ru_stime.tv_sec) +
                             1e3 * (double)(now.ru_stime.tv_usec - probe.at_start.ru_stime.tv_usec) -
                             dperf_windows_walked_ns();
    const double each_ns = kernel_ns / fmax(1, (double)(now.ru_minflt - probe.at_start.ru_minflt));
    return each_ns < most_over_probe * probe.node.fault_ns ? (uint32_t)fmax(each_ns, probe.node.fault_ns)
                                                           : probe.node.fault_ns;
}

/* A rank that is cut short may be in a signal handler, and its trace predicts nothing. */
void dperf_signature_describe(dperf_rank_info *info)
{
    own.is_running = false;
    if (!DPERF_RANKS_SHARE_PROCESS && probe.is_on) {
        dperf_alarm_close();
    }
    if (!info->complete) {
        return;
    }
    for (size_t i = 0; !DPERF_RANKS_SHARE_PROCESS && i < probe.placed_count; i++) {
        dperf_add_sample(dperf_stretch_numbered(probe.samples[i].stretch), probe.samples[i].address,
                         probe.samples[i].ns);
    }
    info->team = dperf_team_size();
    info->recorded_on.fault_ns = DPERF_RANKS_SHARE_PROCESS ? probe.node.fault_ns : fault_ns();
    info->turn_ns = (uint32_t)fmin(UINT32_MAX, (double)dperf_timeline_turn_ns());
    dperf_stretches_describe(info->team, &info->signatures);
}
