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
    double count = (double)(block.rows * block.columns);
    spread_charge(a, count, block.columns, count);
}

/* Sets the entries of `largest`, which has one for each row or column, on every node. */
static void find_largest(const spread_matrix *a, int dimension, double *largest)
{
    spread_patch mine = spread_matrix_mine(a);
    spread_span lines = dimension == SPREAD_ROW ? mine.rows : mine.columns;
    spread_block block = a->local;
    double *own = spread_workspace(a->node, lines.count * sizeof *own);
    memset(own, 0, lines.count * sizeof *own);
    for (size_t i = 0; i < block.rows; i++) {
        for (size_t j = 0; j < block.columns; j++) {
            double size = fabs(spread_load(a->type, block.data, i * block.stride + j));
            double *most = &own[dimension == SPREAD_ROW ? i : j];
            *most = size > *most ? size : *most;
        }
    }
    size_t elements = block.rows * block.columns;
    spread_charge_scalar(a, (arch_work){.scalar_flops = 2 * (double)elements}, elements);
    size_t count = a->axis[dimension].extent;
    memset(largest, 0, count * sizeof *largest);
    for (size_t i = 0; i < lines.count; i++)
        largest[spread_span_index(lines, i)] = own[i];
    arch_allreduce(arch_world(a->node), largest, largest, count, arch_max(ARCH_DOUBLE));
}

void spread_equilibrate(spread_matrix *a, int dimension, double *factors)
{
    int limit = spread_element_of(a->type)->max_exponent - 2;
    find_largest(a, dimension, factors);
    for (size_t i = 0; i < a->axis[dimension].extent; i++) {
        /* Zeros and infinities stay as they are, for the factorisation to refuse. */
        int exponent = factors[i] > 0 && isfinite(factors[i]) ? ilogb(factors[i]) : 0;
        factors[i] = ldexp(1, exponent > limit ? -limit : exponent < -limit ? limit : -exponent);
    }
    spread_scale_lines(a, dimension, factors);
}
