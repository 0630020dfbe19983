/* Takes ScaLAPACK's arrays as spread matrices, where they lie, and multiplies them.
 *
 * An array that is stored by columns is its own transpose stored by rows. So each operand becomes
 * the transposed matrix, and the product is C' = B' A'. */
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

/* An axis may start with a short block but not with a long one, so it must then end there too. */
static int longest_axis(side s, int extent)
{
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

/* An operand's transpose, as far as this process knows it. */
typedef struct {
    spread_axis axis[2];
    int own_copy;
    spread_placement placement;
} layout;

static layout layout_of(const arch_node *node, const pblas_product *p, int which)
{
    const pblas_operand *x = &p->operands[which];
    layout l = {.placement.stride = (size_t)x->descriptor.leading};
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

/* Processes that disagreed on this would reach outside each other's arrays. */
static uint64_t digest_of(const pblas_product *p, const layout layouts[])
{
    uint64_t digest = p->type;
    for (int i = 0; i < SPREAD_OPERANDS; i++) {
        for (int d = SPREAD_ROW; d <= SPREAD_COLUMN; d++) {
            const spread_axis *axis = &layouts[i].axis[d];
            size_t facts[] = {(size_t)p->operands[i].dimension[d],
                              axis->extent,
                              axis->over,
                              axis->block,
                              axis->offset,
                              (size_t)axis->source};
            size_t count = axis->parts > 1 ? sizeof facts / sizeof *facts : 3;
            for (size_t j = 0; j < count; j++)
                digest = (digest ^ facts[j]) * 0x100000001B3U;
        }
    }
    return digest;
}

/* Tells every process where the others' arrays lie. */
static void exchange_placements(const arch_node *node, const pblas_product *p,
                                const layout layouts[])
{
    pblas_grid *grid = p->grid;
    pblas_notice own = {.digest = digest_of(p, layouts)};
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        own.placements[i] = layouts[i].placement;
    MPI_Allgather(&own, sizeof own, MPI_BYTE, grid->notices, sizeof own, MPI_BYTE,
                  grid->communicator);
    for (int other = 0; other < arch_node_count(node); other++) {
        if (grid->notices[other].digest != own.digest)
            ARCH_MISUSE("node %d was given other sizes, transposes, offsets or blocks", other);
        for (int i = 0; i < SPREAD_OPERANDS; i++)
            grid->placements[i][other] = grid->notices[other].placements[i];
    }
}

static spread_op op_of(const pblas_operand *x, int rows)
{
    return x->dimension[SPREAD_ROW] == rows ? SPREAD_PLAIN : SPREAD_TRANSPOSED;
}

static void multiply_regular(arch_node *node, const pblas_product *p)
{
    layout layouts[SPREAD_OPERANDS];
    spread_storage storages[SPREAD_OPERANDS];
    spread_matrix own[SPREAD_OPERANDS];
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        layouts[i] = layout_of(node, p, i);
    exchange_placements(node, p, layouts);
    for (int i = 0; i < SPREAD_OPERANDS; i++) {
        storages[i] = (spread_storage){.segment = p->grid->memory, .lent = p->grid->placements[i]};
        own[i] =
            spread_matrix_borrow(node, p->type, &storages[i], layouts[i].axis, layouts[i].own_copy);
    }
    spread_matrix *c = &own[SPREAD_C];
    if (!pblas_has_terms(p)) {
        spread_scale(c, p->beta, c);
        return;
    }

    /* A replicated C is computed once, in its first copy, from where the others get it. */
    spread_matrix first = *c;
    first.origin = 0;
    spread_gemm(&first, p->beta, &first, p->alpha, op_of(&p->operands[SPREAD_B], SPREAD_K),
                &own[SPREAD_B], op_of(&p->operands[SPREAD_A], SPREAD_M), &own[SPREAD_A]);
    if (c->axis[SPREAD_ROW].parts * c->axis[SPREAD_COLUMN].parts == arch_node_count(node))
        return;
    if (c->origin != 0)
        spread_patch_get(&first, spread_matrix_mine(c), c->local.data, c->local.stride, NULL);
    arch_barrier(arch_world(node));
}

/* Cuts a product in two after `length` indices of a dimension, and returns the second part. */
static pblas_product cut(pblas_product *p, int dimension, int length)
{
    pblas_product rest = *p;
    p->size[dimension] = length;
    rest.size[dimension] -= length;
    if (dimension == SPREAD_K)
        rest.beta = 1;
    for (int i = 0; i < SPREAD_OPERANDS; i++)
        for (int d = SPREAD_ROW; d <= SPREAD_COLUMN; d++)
            if (rest.operands[i].dimension[d] == dimension)
                rest.operands[i].first[d] += length;
    return rest;
}

arch_status pblas_multiply(arch_node *node, void *arg)
{
    pblas_product *p = arg;
    for (int i = 0; i < SPREAD_OPERANDS; i++) {
        for (int d = SPREAD_ROW; d <= SPREAD_COLUMN; d++) {
            int dimension = p->operands[i].dimension[d];
            int length = longest_axis(side_of(node, &p->operands[i], d), p->size[dimension]);
            if (length < p->size[dimension]) {
                pblas_product rest = cut(p, dimension, length);
                pblas_multiply(node, p);
                return pblas_multiply(node, &rest);
            }
        }
    }
    multiply_regular(node, p);
    return ARCH_OK;
}
