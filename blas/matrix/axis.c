#include "blas/matrix/axis_impl.h"

spread_axis spread_axis_make(const arch_node *node, spread_over over, size_t extent, size_t block)
{
    int rows = over & SPREAD_OVER_ROWS ? arch_grid_rows(node) : 1;
    int columns = over & SPREAD_OVER_COLUMNS ? arch_grid_columns(node) : 1;
    spread_axis axis = {
        .extent = extent,
        .over = (rows > 1 ? SPREAD_OVER_ROWS : 0) | (columns > 1 ? SPREAD_OVER_COLUMNS : 0),
        .parts = rows * columns,
        .step = over == SPREAD_OVER_ROWS ? arch_grid_columns(node) : 1,
    };
    if (block == 0 || axis.parts == 1)
        block = spread_divide_up(extent, (size_t)axis.parts);
    axis.block = spread_max(1, spread_min(block, extent));
    axis.mine = spread_axis_part_of(&axis, arch_node_id(node));
    return axis;
}

arch_team *spread_axis_team(const spread_axis *axis, arch_node *node)
{
    switch (axis->over) {
    case SPREAD_OVER_ROWS:
        return arch_column_team(node);
    case SPREAD_OVER_COLUMNS:
        return arch_row_team(node);
    case SPREAD_OVER_ALL:
        return arch_world(node);
    default:
        return NULL;
    }
}

spread_run spread_axis_place(const spread_axis *axis, size_t index)
{
    size_t stored = axis->offset + index, parts = (size_t)axis->parts;
    size_t blocks = stored / axis->block, within = stored % axis->block;
    size_t round = blocks < parts ? 0 : blocks / parts; /* mostly saves the division */
    size_t part = blocks - round * parts + (size_t)axis->source;
    return (spread_run){(int)(part < parts ? part : part - parts), round * axis->block + within,
                        axis->block - within};
}

int spread_axis_part_of(const spread_axis *axis, int node)
{
    return node / axis->step % axis->parts;
}

/* How many blocks of each round are dealt before the one for `part`. */
static size_t turn_of(const spread_axis *axis, int part)
{
    int turn = part - axis->source + (part < axis->source ? axis->parts : 0);
    return (size_t)turn;
}

size_t spread_axis_local(const spread_axis *axis, int part, size_t index)
{
    size_t stored = axis->offset + index, round = axis->block * (size_t)axis->parts;
    size_t within = stored % round, before = turn_of(axis, part) * axis->block;
    return stored / round * axis->block +
           (within > before ? spread_min(within - before, axis->block) : 0);
}

/* A span within one block is a plain range, which is quicker to work with. */
static spread_span simplified(spread_span span)
{
    if (span.count == 0)
        return spread_range(0, 0);
    if (span.axis && spread_span_adjacent(span, 0) == span.count)
        return spread_range(spread_span_index(span, 0), span.count);
    return span;
}

spread_span spread_axis_span(const spread_axis *axis, int part)
{
    size_t first = spread_axis_local(axis, part, 0);
    size_t end = spread_axis_local(axis, part, axis->extent);
    return simplified((spread_span){first, end - first, axis, part});
}

size_t spread_axis_share(const spread_axis *axis)
{
    size_t round = axis->block * (size_t)axis->parts;
    return axis->extent / round * axis->block + spread_min(axis->extent % round, axis->block);
}

bool spread_axis_alike(const spread_axis *a, const spread_axis *b)
{
    if (a->over != b->over)
        return false;
    return a->parts == 1 || (a->block == b->block && a->offset % a->block == b->offset % b->block &&
                             spread_axis_place(a, 0).part == spread_axis_place(b, 0).part);
}

spread_run spread_axis_run(const spread_axis *axis, spread_span span, size_t at)
{
    spread_run run = spread_axis_place(axis, spread_span_index(span, at));
    if (span.axis && spread_axis_alike(span.axis, axis))
        run.count = span.count - at;
    else
        run.count = spread_min(run.count, spread_span_adjacent(span, at));
    return run;
}

size_t spread_span_index(spread_span span, size_t at)
{
    const spread_axis *axis = span.axis;
    size_t local = span.first + at;
    if (!axis)
        return local;
    size_t blocks = local / axis->block * (size_t)axis->parts + turn_of(axis, span.part);
    return blocks * axis->block + local % axis->block - axis->offset;
}

size_t spread_span_adjacent(spread_span span, size_t at)
{
    if (!span.axis)
        return span.count - at;
    return spread_min(span.count - at, span.axis->block - (span.first + at) % span.axis->block);
}

spread_span spread_span_slice(spread_span span, size_t at, size_t count)
{
    span.count = at < span.count ? spread_min(count, span.count - at) : 0;
    span.first += at;
    return simplified(span);
}
