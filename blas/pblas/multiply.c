/* Takes ScaLAPACK's arrays as spread matrices, where they lie, and multiplies them. They are
 * transposed on the way, so the product is C' = B' A'. */
#include "blas/pblas/pblas_impl.h"
#include "blas/product/local_impl.h"

/* Up to so many multiply-adds, moving operands takes as long as sharing the work saves. */
static const double SMALL_PRODUCT = 1 << 22;

/* Processes that disagreed on this would reach outside each other's arrays. */
static uint64_t digest_of(const pblas_product *p, const pblas_layout layouts[])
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
                                const pblas_layout layouts[])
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

static bool is_transposed(const pblas_product *p, int which)
{
    return p->operands[which].dimension[SPREAD_ROW] != (which == SPREAD_A ? SPREAD_M : SPREAD_K);
}

static bool is_replicated(const spread_matrix *x)
{
    return x->axis[SPREAD_ROW].parts * x->axis[SPREAD_COLUMN].parts < arch_node_count(x->node);
}

/* The node that has all of a matrix, if just one does; otherwise ARCH_NONE. */
static int sole_owner(const spread_matrix *x)
{
    spread_run row = spread_axis_place(&x->axis[SPREAD_ROW], 0);
    spread_run column = spread_axis_place(&x->axis[SPREAD_COLUMN], 0);
    bool whole = row.count >= spread_rows(x) && column.count >= spread_columns(x);
    return whole && !is_replicated(x) ? spread_matrix_node(x, row, column) : ARCH_NONE;
}

static bool is_for_one_node(const pblas_product *p, const spread_matrix x[])
{
    int owner = sole_owner(&x[SPREAD_C]);
    return (double)p->size[SPREAD_M] * p->size[SPREAD_N] * p->size[SPREAD_K] <= SMALL_PRODUCT &&
           owner != ARCH_NONE && sole_owner(&x[SPREAD_A]) == owner &&
           sole_owner(&x[SPREAD_B]) == owner;
}

static void multiply_alone(const pblas_product *p, const spread_matrix x[])
{
    spread_block a = x[SPREAD_B].local, b = x[SPREAD_A].local, c = x[SPREAD_C].local;
    spread_local_gemm gemm = {
        .transpose_a = is_transposed(p, SPREAD_B),
        .transpose_b = is_transposed(p, SPREAD_A),
        .alpha = p->alpha,
        .beta = p->beta,
    };
    gemm.m = c.rows, gemm.n = c.columns, gemm.k = (size_t)p->size[SPREAD_K];
    gemm.a = a.data, gemm.a_stride = a.stride;
    gemm.b = b.data, gemm.b_stride = b.stride;
    gemm.c = c.data, gemm.c_stride = c.stride;
    if (c.data)
        spread_local_product(&x[SPREAD_C], &gemm);
}

/* A replicated C is computed once, in its first copy, from where the others get it. */
static void multiply_together(const pblas_product *p, const spread_matrix x[])
{
    const spread_matrix *own = &x[SPREAD_C];
    spread_matrix c = *own;
    c.origin = 0;
    spread_gemm(&c, p->beta, &c, p->alpha, (spread_op)is_transposed(p, SPREAD_B), &x[SPREAD_B],
                (spread_op)is_transposed(p, SPREAD_A), &x[SPREAD_A]);
    if (!is_replicated(own))
        return;
    if (own->origin != 0)
        spread_patch_get(&c, spread_matrix_mine(own), own->local.data, own->local.stride, NULL);
    arch_barrier(arch_world(c.node));
}

static void multiply_regular(arch_node *node, const pblas_product *p)
{
    pblas_grid *grid = p->grid;
    pblas_layout layouts[SPREAD_OPERANDS];
    spread_storage storages[SPREAD_OPERANDS];
    spread_matrix x[SPREAD_OPERANDS];
    for (int i = 0; i < SPREAD_OPERANDS; i++) {
        layouts[i] = pblas_layout_of(node, p, i);
        grid->placements[i][arch_node_id(node)] = layouts[i].placement;
        storages[i] = (spread_storage){
            .segment = grid->memory, .lent = grid->placements[i], .host_gemm = pblas_host_gemm};
        x[i] =
            spread_matrix_borrow(node, p->type, &storages[i], layouts[i].axis, layouts[i].own_copy);
    }
    if (!pblas_has_terms(p)) {
        spread_scale(&x[SPREAD_C], p->beta, &x[SPREAD_C]);
    } else if (is_for_one_node(p, x)) {
        multiply_alone(p, x);
    } else {
        exchange_placements(node, p, layouts);
        multiply_together(p, x);
    }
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
            int length = pblas_longest_axis(node, &p->operands[i], d, p->size[dimension]);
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
