#include "blas/solve/solve_impl.h"

spread_grain *spread_grain_of(arch_node *node)
{
    static const spread_grain usual = {.leaf = 256,
                                       .narrow_band = 96,
                                       .solve_share = 128,
                                       .panel_share = 1024,
                                       .round = 1024,
                                       .band = 128,
                                       .banded_nodes = 64,
                                       .chunk = 512};
    spread_grain *grain = arch_local(node, &usual, sizeof *grain);
    if (grain->leaf == 0)
        *grain = usual;
    return grain;
}

/* Short of all the nodes it takes a power of two, which most numbers of cores divide. */
spread_crew spread_crew_make(const arch_node *node, size_t lines, size_t share)
{
    int nodes = arch_node_count(node), id = arch_node_id(node), size = 1;
    if (lines / share >= (size_t)nodes)
        return (spread_crew){nodes, id};
    while (2 * (size_t)size <= lines / share)
        size *= 2;
    int member = (id * size + nodes - 1) / nodes;
    return (spread_crew){size, member * nodes / size == id ? member : ARCH_NONE};
}

static size_t even_share(spread_crew crew, const spread_axis *axis)
{
    return spread_divide_up(axis->extent, (size_t)crew.size);
}

/* Whether each member takes one part of the axis as it is stored, which spares transfers. */
static bool keeps_parts(spread_crew crew, const spread_axis *axis)
{
    size_t even = even_share(crew, axis);
    return crew.size == axis->parts && spread_axis_share(axis) <= even + even / 4;
}

spread_span spread_crew_span(spread_crew crew, const spread_axis *axis)
{
    if (crew.member == ARCH_NONE)
        return spread_range(0, 0);
    if (keeps_parts(crew, axis))
        return spread_axis_span(axis, crew.member);
    size_t share = even_share(crew, axis);
    return spread_span_slice(spread_range(0, axis->extent), (size_t)crew.member * share, share);
}

size_t spread_crew_most(spread_crew crew, const spread_axis *axis)
{
    return keeps_parts(crew, axis) ? spread_axis_share(axis) : even_share(crew, axis);
}
