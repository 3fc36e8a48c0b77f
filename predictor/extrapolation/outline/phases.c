#include "predictor/extrapolation/outline/phases.h"

typedef struct {
    DPERF_ARRAY(uint32_t) followers;
    bool follows_itself;
    uint32_t arrival; /* from 1, in the order of the stretches; 0 for a site that they lack */
    /* Tarjan's numbers. */
    uint32_t number;
    uint32_t lowest;
    size_t followed;
    bool is_placed;
} node;

typedef DPERF_ARRAY(uint32_t) site_list;

typedef struct {
    node *nodes;
    site_list arrivals;
    site_list unplaced;
    uint32_t numbered;
    dperf_phases phases; /* the last first */
} graph;

static void add_edges(graph *self, const dperf_learner *learner, const dperf_stretches *stretches)
{
    dperf_map edges = {0};
    DPERF_EACH (stretch, *stretches) {
        node *previous = NULL;
        for (uint32_t step = stretch->begin; step < stretch->end; step++) {
            const uint32_t site = dperf_stretch_site(learner, stretch, step);
            if (!self->nodes[site].arrival) {
                DPERF_PUSH(self->arrivals, site);
                self->nodes[site].arrival = (uint32_t)self->arrivals.count;
            }
            const uint32_t fresh = (uint32_t)edges.count;
            if (previous && dperf_map_intern(&edges, (uint64_t)(previous - self->nodes) << 32 | site, fresh) == fresh) {
                DPERF_PUSH(previous->followers, site);
                previous->follows_itself |= previous == &self->nodes[site];
            }
            previous = &self->nodes[site];
        }
    }
    dperf_map_free(&edges);
}

static void close_phase(graph *self, uint32_t root)
{
    dperf_phase phase = {.first_site = root, .is_loop = self->nodes[root].follows_itself};
    for (uint32_t site = UINT32_MAX; site != root; phase.site_count++) {
        site = self->unplaced.items[--self->unplaced.count];
        self->nodes[site].is_placed = true;
        self->phases.of_site[site] = (uint32_t)self->phases.in_order.count;
        phase.first_site = self->nodes[site].arrival < self->nodes[phase.first_site].arrival ? site : phase.first_site;
    }
    phase.is_loop |= phase.site_count > 1;
    DPERF_PUSH(self->phases.in_order, phase);
}

static void explore(graph *self, uint32_t start)
{
    site_list path = {0};
    DPERF_PUSH(path, start);
    while (path.count > 0) {
        const uint32_t site = path.items[path.count - 1];
        node *const here = &self->nodes[site];
        if (!here->number) {
            here->number = here->lowest = ++self->numbered;
            DPERF_PUSH(self->unplaced, site);
        }
        if (here->followed == here->followers.count) {
            path.count--;
            if (here->lowest == here->number) {
                close_phase(self, site);
            }
            continue;
        }
        const node *const next = &self->nodes[here->followers.items[here->followed]];
        if (!next->number) {
            DPERF_PUSH(path, here->followers.items[here->followed]);
            continue;
        }
        here->lowest = !next->is_placed && next->lowest < here->lowest ? next->lowest : here->lowest;
        here->followed++;
    }
    free(path.items);
}

dperf_phases dperf_find_phases(const dperf_learner *learner, const dperf_stretches *stretches)
{
    const size_t sites = learner->study->catalogue.sites.count;
    graph self = {.nodes = dperf_alloc(sites, sizeof(node)), .phases.of_site = dperf_alloc(sites, sizeof(uint32_t))};
    add_edges(&self, learner, stretches);
    DPERF_EACH (site, self.arrivals) {
        if (!self.nodes[*site].number) {
            explore(&self, *site);
        }
    }
    dperf_phase *const phases = self.phases.in_order.items;
    const size_t count = self.phases.in_order.count;
    for (size_t i = 0; i < count / 2; i++) {
        const dperf_phase early = phases[count - 1 - i];
        phases[count - 1 - i] = phases[i];
        phases[i] = early;
    }
    DPERF_EACH (site, self.arrivals) {
        self.phases.of_site[*site] = (uint32_t)count - 1 - self.phases.of_site[*site];
        free(self.nodes[*site].followers.items);
    }
    free(self.nodes);
    free(self.arrivals.items);
    free(self.unplaced.items);
    return self.phases;
}

void dperf_phases_free(dperf_phases *phases)
{
    free(phases->in_order.items);
    free(phases->of_site);
}
