#include "predictor/calibration/topology.h"

#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

enum {
    LARGEST_TWO_LEVEL_TREE = 1 << 10
};

static uint32_t divide_up(uint32_t count, uint32_t parts)
{
    return (count + parts - 1) / parts;
}

/* The smallest side, of at least 2, of a square or cube that holds so many. */
static uint32_t side_for(uint32_t count, bool is_cube)
{
    uint32_t side = 2;
    while (side * side * (is_cube ? side : 1) < count) {
        side++;
    }
    return side;
}

/* Every switch has as many links up as down, so the tree has full bisection. */
static void shape_fat_tree(dperf_topology *tree)
{
    const bool is_tall = tree->nodes > LARGEST_TWO_LEVEL_TREE;
    const uint32_t fan = side_for(tree->nodes, is_tall);
    const uint32_t branch = is_tall ? fan * fan : fan;
    const uint32_t top = divide_up(tree->nodes, branch);
    if (is_tall) {
        snprintf(tree->parameters, sizeof tree->parameters, "3;%u,%u,%u;1,%u,%u;1,1,1", fan, fan, top, fan, fan);
    } else {
        snprintf(tree->parameters, sizeof tree->parameters, "2;%u,%u;1,%u;1,1", fan, top, fan);
    }
    tree->nodes = branch * top;
}

static void shape_torus(dperf_topology *torus)
{
    const uint32_t x = side_for(torus->nodes, true);
    const uint32_t y = side_for(divide_up(torus->nodes, x), false);
    const uint32_t z = divide_up(torus->nodes, x * y);
    if (z > 1) {
        snprintf(torus->parameters, sizeof torus->parameters, "%u,%u,%u", x, y, z);
    } else {
        snprintf(torus->parameters, sizeof torus->parameters, "%u,%u", x, y);
    }
    torus->nodes = x * y * z;
}

/* SimGrid needs a router in each group for each group. The links between groups carry a group's nodes at full rate. */
static void shape_dragonfly(dperf_topology *fly)
{
    const uint32_t routers = side_for(fly->nodes, true);
    const uint32_t per_router = side_for(divide_up(fly->nodes, routers), false);
    const uint32_t groups = divide_up(fly->nodes, routers * per_router);
    snprintf(fly->parameters, sizeof fly->parameters, "%u,%u;1,1;%u,2;%u", groups,
             divide_up(routers * per_router, groups), routers, per_router);
    fly->nodes = groups * routers * per_router;
}

bool dperf_topology_make(dperf_topology *topology, const char *name, uint32_t nodes, dperf_error *error)
{
    static const struct {
        const char *name;
        const char *simgrid_name;
        uint32_t neighbour_links;
        void (*shape)(dperf_topology *topology);
    } kinds[] = {{"flat", NULL, 2, NULL},
                 {"fat-tree", "FAT_TREE", 2, shape_fat_tree},
                 {"torus", "TORUS", 1, shape_torus},
                 {"dragonfly", "DRAGONFLY", 2, shape_dragonfly}};
    for (size_t i = 0; i < DPERF_COUNT(kinds); i++) {
        if (strcmp(name, kinds[i].name) != 0) {
            continue;
        }
        *topology = (dperf_topology){kinds[i].name, kinds[i].simgrid_name, "", nodes, kinds[i].neighbour_links};
        if (kinds[i].shape && nodes == 0) {
            return dperf_fail(error, "a %s needs a size: give --nodes", name);
        }
        if (kinds[i].shape) {
            kinds[i].shape(topology);
        }
        return true;
    }
    return dperf_fail(error, "unknown topology '%s'; the topologies are flat, fat-tree, torus and dragonfly", name);
}
