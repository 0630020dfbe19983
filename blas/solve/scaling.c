/* Equilibration, as in LAPACK's geequb: first the rows and then the columns of a matrix are scaled
 * so that their largest elements are near 1. The factors are powers of two, which round nothing. */
#include <math.h>
#include <string.h>

#include "blas/solve/solve_impl.h"

void spread_scale_lines(spread_matrix *a, int dimension, const double *factors)
{
    spread_patch mine = spread_matrix_mine(a);
    spread_block block = a->local;
    void *across = spread_workspace(a->node, block.columns * a->element_size);
    for (size_t j = 0; dimension == SPREAD_COLUMN && j < block.columns; j++)
        spread_store(a->type, across, j, factors[spread_span_index(mine.columns, j)]);
    for (size_t i = 0; block.data && i < block.rows; i++) {
        void *row = spread_block_at(a, block, i, 0);
        if (dimension == SPREAD_COLUMN)
            a->kernels->multiply(block.columns, 1, row, across, row);
        else
            a->kernels->affine(block.columns, factors[spread_span_index(mine.rows, i)], row, -0.0,
                               row);
    }
    spread_charge(a, (double)(block.rows * block.columns), block.columns);
}

static double largest_of(const spread_matrix *a, const void *row, size_t count)
{
    double most = 0;
    for (size_t j = 0; j < count; j++) {
        double size = fabs(spread_load(a->type, row, j));
        most = size > most ? size : most;
    }
    return most;
}

/* Sets the entries of `largest`, which has one for each row or column, on every node. */
static void find_largest(const spread_matrix *a, int dimension, double *largest)
{
    spread_patch mine = spread_matrix_mine(a);
    spread_span lines = dimension == SPREAD_ROW ? mine.rows : mine.columns;
    spread_block block = a->local;
    size_t bytes = lines.count * a->element_size;
    void *own = memset(spread_workspace(a->node, bytes), 0, bytes);
    for (size_t i = 0; block.data && i < block.rows; i++) {
        void *row = spread_block_at(a, block, i, 0);
        if (dimension == SPREAD_COLUMN)
            a->kernels->raise(block.columns, row, own);
        else
            spread_store(a->type, own, i, largest_of(a, row, block.columns));
    }
    spread_charge(a, (double)(block.rows * block.columns), block.columns);
    size_t count = a->axis[dimension].extent;
    memset(largest, 0, count * sizeof *largest);
    for (size_t i = 0; i < lines.count; i++)
        largest[spread_span_index(lines, i)] = spread_load(a->type, own, i);
    arch_allreduce(arch_world(a->node), largest, largest, count, arch_max(ARCH_DOUBLE));
}

double spread_scale_for(arch_type type, double largest)
{
    int limit = spread_element_of(type)->max_exponent - 2;
    /* Zeros and infinities stay as they are, for the factorisation to refuse. */
    int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    return ldexp(1, exponent > limit ? -limit : exponent < -limit ? limit : -exponent);
}

void spread_find_scales(const spread_matrix *a, int dimension, double *factors)
{
    find_largest(a, dimension, factors);
    for (size_t i = 0; i < a->axis[dimension].extent; i++)
        factors[i] = spread_scale_for(a->type, factors[i]);
}

void spread_equilibrate(spread_matrix *a, int dimension, double *factors)
{
    spread_find_scales(a, dimension, factors);
    spread_scale_lines(a, dimension, factors);
}
