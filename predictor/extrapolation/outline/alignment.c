#include "predictor/extrapolation/outline/alignment.h"

#include "common/base/elf_file.h"
#include "predictor/extrapolation/outline/structure.h"

#include <math.h>
#include <string.h>

enum {
    MOST_WIDTHS = 8
};

/* An outline that takes no more than this for a site leaves nothing for another grid to explain. */
static const double PLAIN_SITE_BITS = 8;
/* How much shorter an outline must be, to be preferred to one on a more common grid. */
static const double MARGIN_BITS = 4;

/* A second of searching is about 150 million. */
static const uint64_t QUICK_EFFORT = 120000000;
static const uint64_t THOROUGH_EFFORT = 360000000;

typedef DPERF_ARRAY(dperf_grid) grid_list;

static void note_dims_create(void *found, const char *name, bool defined)
{
    *(bool *)found |= !defined && strcasestr(name, "MPI_Dims_create");
}

/* MPICH's MPI_Dims_create gives the evenest grid, as hand-made code does. */
static dperf_grid_kind likeliest_kind(const dperf_trace_study *study)
{
    const char *const library = dperf_trace_run(study->recordings.items[0].trace)->mpi_library;
    bool asks_library = false;
    bool makes_grid = false;
    DPERF_EACH (site, study->catalogue.sites) {
        makes_grid |= site->call == DPERF_MPI_Cart_create;
    }
    dperf_elf elf;
    if (study->catalogue.common.sites.count && dperf_elf_open(&elf, study->catalogue.common.sites.items[0].module)) {
        dperf_elf_dynamic_symbols(&elf, note_dims_create, &asks_library);
        dperf_elf_close(&elf);
    } else {
        asks_library = makes_grid;
    }
    return !asks_library || (library && strcasestr(library, "MPICH")) ? DPERF_GRID_EVEN : DPERF_GRID_BY_PRIMES;
}

static void add_both_ways(grid_list *grids, dperf_grid grid)
{
    DPERF_PUSH(*grids, grid);
    grid.is_reversed = true;
    DPERF_PUSH(*grids, grid);
}

static void add_fixed_widths(const dperf_trace_study *study, grid_list *grids)
{
    dperf_map widths = {0};
    static const uint32_t usual[] = {2, 4};
    const dperf_recording *const first = study->recordings.items;
    for (size_t i = 0; i < DPERF_COUNT(usual) + first->events.count && widths.count < MOST_WIDTHS; i++) {
        const dperf_event *const event = i < DPERF_COUNT(usual) ? NULL : &first->events.items[i - DPERF_COUNT(usual)];
        /* Groups show their size, and on a grid the first rank's neighbours show its width. */
        const uint32_t width = !event                                              ? usual[i]
                               : dperf_event_kind(event) == DPERF_KIND_COMM_CREATE ? event->member_count
                               : event->send.rank > 0                              ? (uint32_t)event->send.rank
                                                                                   : 0;
        const uint32_t fresh = (uint32_t)widths.count;
        if (width > 1 && dperf_map_intern(&widths, width, fresh) == fresh) {
            add_both_ways(grids, (dperf_grid){DPERF_GRID_FIXED, 2, .width = width});
        }
    }
    dperf_map_free(&widths);
}

/* The likeliest first. */
static grid_list list_grids(const dperf_trace_study *study)
{
    grid_list grids = {0};
    DPERF_PUSH(grids, {DPERF_GRID_LINE, .axes = 1});
    for (uint32_t i = 1; i < study->design.names.count; i++) {
        if (study->design.is_whole[i] && study->design.varies[i] && study->design.varies[0]) {
            add_both_ways(&grids, (dperf_grid){DPERF_GRID_GIVEN, 2, .width = i});
        }
    }
    const dperf_grid_kind likeliest = likeliest_kind(study);
    for (uint32_t axes = 2; axes <= DPERF_MOST_AXES; axes++) {
        add_both_ways(&grids, (dperf_grid){likeliest, .axes = axes});
        for (dperf_grid_kind kind = DPERF_GRID_EVEN; kind <= DPERF_GRID_BY_PRIMES; kind++) {
            if (kind != likeliest) {
                add_both_ways(&grids, (dperf_grid){kind, .axes = axes});
            }
        }
    }
    add_fixed_widths(study, &grids);
    return grids;
}

static bool are_alike_in_recordings(const dperf_trace_study *study, const dperf_grid *one, const dperf_grid *other)
{
    DPERF_EACH (recording, study->recordings) {
        dperf_shape shapes[2];
        if (!dperf_grid_shape(one, &recording->setting, &shapes[0]) ||
            !dperf_grid_shape(other, &recording->setting, &shapes[1]) || !dperf_shapes_equal(&shapes[0], &shapes[1])) {
            return false;
        }
    }
    return true;
}

bool dperf_find_rival_shape(const dperf_outline *outline, dperf_shape *shape)
{
    const dperf_trace_study *const study = outline->study;
    dperf_shape own;
    dperf_grid_shape(&outline->grid, &study->target, &own);
    const grid_list grids = list_grids(study);
    bool found = false;
    for (size_t i = 0; !found && outline->grid.axes > 1 && i < grids.count; i++) {
        found = are_alike_in_recordings(study, &outline->grid, &grids.items[i]) &&
                dperf_grid_shape(&grids.items[i], &study->target, shape) && !dperf_shapes_equal(shape, &own);
    }
    free(grids.items);
    return found;
}

/* Replaces the outline by one that is shorter than `bits`, if the learner finds one. */
static void improve(dperf_learner *learner, dperf_outline *outline, double *bits)
{
    const dperf_stretches runs = dperf_whole_runs(learner);
    dperf_statements body = {0};
    learner->calls_learnt = 0;
    const double found = dperf_learn_statements(learner, &runs, *bits - MARGIN_BITS, &body);
    free(runs.items);
    if (found < INFINITY) {
        dperf_statements_free(&outline->body);
        *outline = (dperf_outline){learner->study, learner->runs, learner->likeness, learner->grid, body};
        *bits = found;
    }
}

static size_t distinct_sites(const dperf_trace_study *study, dperf_likeness likeness)
{
    size_t count = 0;
    for (uint32_t site = 0; site < study->catalogue.sites.count; site++) {
        count += dperf_like_site(study, likeness, site) == site;
    }
    return count;
}

/* When there is an outline already. */
static bool is_worth_trying(const dperf_outline *outline, double bits, const dperf_grid *grid)
{
    const bool is_plain = bits < PLAIN_SITE_BITS * (double)distinct_sites(outline->study, outline->likeness);
    return bits >= DPERF_HISTORY_BITS
               ? grid->kind != DPERF_GRID_FIXED && outline->grid.axes == 1
               : !is_plain && grid->kind != DPERF_GRID_FIXED && (grid->axes < 3 || outline->grid.axes == 3);
}

static void try_grids(dperf_learner *learner, const grid_list *grids, dperf_outline *outline, double *bits)
{
    for (size_t i = 0; i < grids->count && !dperf_learner_is_spent(learner); i++) {
        if (*bits < INFINITY && !is_worth_trying(outline, *bits, &grids->items[i])) {
            continue;
        }
        size_t first = 0;
        while (first < i && !are_alike_in_recordings(learner->study, &grids->items[first], &grids->items[i])) {
            first++;
        }
        if (first == i && dperf_learner_use_grid(learner, &grids->items[i])) {
            improve(learner, outline, bits);
        }
    }
}

static bool refuse(const dperf_trace_study *study, dperf_obstacle obstacle, dperf_error *error)
{
    char *const name = dperf_known_site_name(&study->catalogue, obstacle.site);
    const dperf_known_site *const site = &study->catalogue.sites.items[obstacle.site];
    const bool lacks_line = site->place && !study->catalogue.lines.places.items[site->place].line;
    dperf_fail(error, "%s %s follows no pattern that holds on all ranks of all traces, and may depend on the data%s",
               obstacle.what ? obstacle.what : "the order of", name,
               lacks_line ? " (compile with -g to see the line)" : "");
    free(name);
    return false;
}

static dperf_learner *new_learner(const dperf_trace_study *study, dperf_run_set runs, dperf_expressions *pool)
{
    dperf_learner *const learner = dperf_alloc(1, sizeof *learner);
    learner->study = study;
    learner->pool = pool;
    learner->runs = runs;
    return learner;
}

bool dperf_find_outline(const dperf_trace_study *study, bool is_thorough, dperf_expressions *pool,
                        dperf_outline *outline, dperf_error *error)
{
    *outline = (dperf_outline){0};
    const grid_list grids = list_grids(study);
    dperf_learner *const learner = new_learner(study, UINT64_MAX >> (64 - study->recordings.count), pool);
    dperf_obstacle obstacle = {0};
    double bits = INFINITY;
    /* Most programs need only brief formulas, and a wrong grid is soon given up on those. */
    for (int turn = 0; turn < (1 + is_thorough) * DPERF_LIKENESS_COUNT && bits == INFINITY; turn++) {
        const dperf_likeness by = (dperf_likeness)(turn % DPERF_LIKENESS_COUNT);
        if (by == 0 || distinct_sites(study, by) != distinct_sites(study, by - 1)) {
            learner->is_thorough = turn >= DPERF_LIKENESS_COUNT;
            learner->likeness = by;
            /* Each turn leaves some for the next. */
            const uint64_t most = learner->is_thorough ? THOROUGH_EFFORT
                                  : is_thorough        ? THOROUGH_EFFORT / 2
                                                       : QUICK_EFFORT;
            learner->most_effort = learner->effort < most ? most - (most - learner->effort) / 3 : most;
            learner->obstacle = (dperf_obstacle){0};
            try_grids(learner, &grids, outline, &bits);
            obstacle = turn % DPERF_LIKENESS_COUNT == 0 && learner->obstacle.what ? learner->obstacle : obstacle;
        }
    }
    free(learner);
    free(grids.items);
    return bits < INFINITY || refuse(study, obstacle, error);
}

bool dperf_relearn_outline(const dperf_outline *like, dperf_run_set runs, dperf_expressions *pool,
                           dperf_outline *outline, dperf_error *error)
{
    *outline = (dperf_outline){0};
    dperf_learner *const learner = new_learner(like->study, runs, pool);
    learner->likeness = like->likeness;
    dperf_learner_use_grid(learner, &like->grid);
    double bits = INFINITY;
    for (int turn = 0; turn < 2 && bits == INFINITY; turn++) {
        learner->is_thorough = turn == 1;
        learner->most_effort = learner->effort + THOROUGH_EFFORT / 4;
        learner->obstacle = (dperf_obstacle){0};
        improve(learner, outline, &bits);
    }
    const dperf_obstacle obstacle = learner->obstacle;
    free(learner);
    return bits < INFINITY || refuse(like->study, obstacle, error);
}
