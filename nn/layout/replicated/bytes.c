/* The replicated layout's memory, and the nets that it suits. */
#include "nn/layout/replicated/replicated_impl.h"

double nn_replicated_bytes(const nn_design *design, const spread_kernels *kernels,
                           const nn_demand *demand, int processes)
{
    enum { TILE_ROWS = 96 };
    double nodes = arch_node_count(arch_self()), batch = fmax(1, (double)demand->batch);
    double plane = nn_packing_elements(design, kernels), units = (double)nn_design_units(design);

    /* Each node that gets rows keeps a gradient and a tile of units, unless the batch is so small
     * that they share all its units instead. */
    double learners = fmax(1, fmin(nodes, floor(batch / NN_LEARNER_ROWS)));
    double tile = 2 * units * fmin(batch / learners, TILE_ROWS);
    double step = fmin(learners * (plane + tile), plane + 2 * units * batch);

    double own = (double)demand->node_planes * plane +
                 (double)demand->node_vectors * (double)nn_design_parameters(design);
    double elements = (processes + (double)demand->states) * plane + step + nodes * own;
    return elements * (double)kernels->element_size;
}

/* The bytes that pass through a node's cache in a step, however few its rows: the weights, their
 * transpose, the gradient, two states, and the tiles. */
static double step_traffic(const nn_design *design)
{
    enum { PLANES = 5, TILE_ROWS = 3 * 256, PADDING = 32 };
    double elements = TILE_ROWS * (double)design->widths[0];
    for (size_t l = 0; l < design->layers; l++)
        elements += (PLANES * (double)design->widths[l] + TILE_ROWS) *
                    ((double)design->widths[l + 1] + PADDING);
    return elements * (double)arch_type_size(design->type);
}

bool nn_replicated_preferred(const nn_design *design, const spread_kernels *kernels,
                             size_t patterns, double memory)
{
    /* Every node counts as a process, so that the choice does not depend on the ranks. Their
     * weights and gradients must leave four fifths of the memory to states and data. */
    int nodes = arch_node_count(arch_self());
    double copies = nn_replicated_bytes(design, kernels, &(nn_demand){.batch = patterns}, nodes);
    bool too_large = copies > memory / 5;

    /* With few patterns a node, adding up large gradients takes longer than computing them. */
    bool too_thin = patterns / (size_t)nodes < 64 && step_traffic(design) * nodes > 0x1p30;
    return nodes == 1 || !(too_large || too_thin);
}
