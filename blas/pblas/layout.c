/* ScaLAPACK's descriptors in terms of axes. */
#include "blas/pblas/pblas_impl.h"

/* The rows or the columns of a submatrix. */
typedef struct {
    spread_axis axis; /* of the whole matrix, if its first block were like the others */
    size_t first, first_block;
    int copy; /* what this process adds to the origin of the copy that it has a part of */
} side;

static side side_of(const arch_node *node, const pblas_operand *x, int which)
{
    const pblas_descriptor *d = &x->descriptor;
    bool rows = which == SPREAD_ROW;
    side s = {spread_axis_make(node, rows ? SPREAD_OVER_ROWS : SPREAD_OVER_COLUMNS, 1, 1),
              (size_t)x->first[which], (size_t)d->first_block[which], 0};
    if (d->source[which] < 0) {
        s.copy = s.axis.mine * s.axis.step;
        s.axis = spread_axis_make(node, SPREAD_OVER_NONE, 1, 1);
    } else {
        s.axis.source = d->source[which];
    }
    s.axis.block = (size_t)d->block[which];
    if (s.axis.parts == 1)
        s.first_block = (size_t)d->extent[which];
    return s;
}

int pblas_longest_axis(const arch_node *node, const pblas_operand *x, int which, int extent)
{
    side s = side_of(node, x, which);
    bool starts_long = s.first + s.axis.block < s.first_block;
    return starts_long ? (int)spread_min((size_t)extent, s.first_block - s.first) : extent;
}

/* The axis of a submatrix. Sets shift to what the array's local indices have more than its. */
static spread_axis axis_of(side s, int extent, size_t *shift)
{
    spread_axis axis = s.axis;
    axis.extent = (size_t)extent;
    bool has_first_block = axis.mine == axis.source;
    if (s.first < s.first_block) {
        size_t left = s.first_block - s.first;
        axis.block = spread_max(axis.block, left);
        axis.offset = axis.block - left;
        *shift = has_first_block ? s.first - axis.offset : 0;
    } else {
        axis.source = (axis.source + 1) % axis.parts;
        axis.offset = s.first - s.first_block;
        *shift = has_first_block ? s.first_block : 0;
    }
    return axis;
}

pblas_layout pblas_layout_of(const arch_node *node, const pblas_product *p, int which)
{
    const pblas_operand *x = &p->operands[which];
    pblas_layout l = {.placement.stride = (size_t)x->descriptor.leading};
    size_t shift[2];
    for (int i = SPREAD_ROW; i <= SPREAD_COLUMN; i++) {
        side s = side_of(node, x, i);
        l.axis[!i] = axis_of(s, p->size[x->dimension[i]], &shift[i]);
        l.own_copy += s.copy;
    }
    size_t index = shift[SPREAD_COLUMN] * l.placement.stride + shift[SPREAD_ROW];
    l.placement.start = (uintptr_t)x->data - PBLAS_LOWEST_ADDRESS + index * arch_type_size(p->type);
    return l;
}
