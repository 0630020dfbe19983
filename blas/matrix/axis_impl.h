/* How one dimension of a matrix is dealt to nodes, and sets of indices along it. Pure arithmetic.
 *
 * Blocks of indices go round the parts in turn; a distribution in blocks is the case of one round.
 * A part numbers its own indices from 0 at the start of the stored matrix: the local indices. */
#ifndef BLAS_MATRIX_AXIS_IMPL_H
#define BLAS_MATRIX_AXIS_IMPL_H

#include "arch/arch.h"

/* The coordinates of the grid that tell the parts apart. A coordinate with one value never does. */
typedef enum {
    SPREAD_OVER_NONE = 0,
    SPREAD_OVER_ROWS = 1,
    SPREAD_OVER_COLUMNS = 2,
    SPREAD_OVER_ALL = SPREAD_OVER_ROWS | SPREAD_OVER_COLUMNS,
} spread_over;

typedef struct {
    size_t extent;
    size_t offset; /* of index 0 in the stored matrix */
    size_t block;
    spread_over over;
    int parts;
    int source; /* the part that has the stored matrix's first block */
    int step;   /* between the node numbers of successive parts */
    int mine;   /* the calling node's part */
} spread_axis;

/* Rising indices: first, first + 1 and so on, or with an axis those that `part` numbers so. */
typedef struct {
    size_t first, count;
    const spread_axis *axis;
    int part;
} spread_span;

/* Successive members of a span that one part stores side by side. */
typedef struct {
    int part;
    size_t local, count;
} spread_run;

static inline size_t spread_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t spread_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t spread_divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

static inline spread_span spread_range(size_t first, size_t count)
{
    return (spread_span){.first = first, .count = count};
}

/* Whether some part has more than one block. */
static inline bool spread_axis_is_cyclic(const spread_axis *axis)
{
    return axis->offset % axis->block + axis->extent > axis->block * (size_t)axis->parts;
}

/* An axis over the caller's grid. A block of zero means one for each part. */
spread_axis spread_axis_make(const arch_node *node, spread_over over, size_t extent, size_t block);

/* The team whose members have one part each. NULL if there is just one. */
arch_team *spread_axis_team(const spread_axis *axis, arch_node *node);

/* The run from an index to the end of its block, which may lie beyond the extent. */
spread_run spread_axis_place(const spread_axis *axis, size_t index);

/* The part that a node has. */
int spread_axis_part_of(const spread_axis *axis, int node);

/* The local index of the first index from `index` on that `part` holds. */
size_t spread_axis_local(const spread_axis *axis, int part, size_t index);

/* The indices that a part holds. The span may point to the axis. */
spread_span spread_axis_span(const spread_axis *axis, int part);

/* No part holds more indices than this. */
size_t spread_axis_share(const spread_axis *axis);

/* Whether two axes of one extent give each index to the same nodes. May err towards false. */
bool spread_axis_alike(const spread_axis *a, const spread_axis *b);

/* The longest run that starts at member `at` of a span. */
spread_run spread_axis_run(const spread_axis *axis, spread_span span, size_t at);

/* Member `at` of a span, and how many members from there on are adjacent indices. */
size_t spread_span_index(spread_span span, size_t at);
size_t spread_span_adjacent(spread_span span, size_t at);

/* Up to `count` members from `at` on: fewer, or none, at the end of the span. */
spread_span spread_span_slice(spread_span span, size_t at, size_t count);

#endif
