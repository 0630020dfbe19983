/* Numbers that the solvers refuse. */
#include <math.h>

#include "blas/solve/solve_impl.h"

arch_status spread_refuse_pivot(double pivot, size_t column)
{
    if (pivot == 0)
        return ARCH_FAIL(
            ARCH_ENUMERIC,
            "the matrix is singular: the pivot in column %zu (counting from 0) is zero", column);
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "the pivot in column %zu (counting from 0) is not finite: the matrix holds a "
                     "NaN or an infinity, or is too large in magnitude for its type",
                     column);
}

arch_status spread_refuse_elements(void)
{
    return ARCH_FAIL(ARCH_ENUMERIC, "the matrix holds a NaN or an infinity");
}

/* A finite sum of squares is the quicker proof. */
bool spread_is_finite(const spread_matrix *a)
{
    return isfinite(spread_sum_squares(a)) || isfinite(spread_norm(a, SPREAD_NORM_MAX));
}

/* The lowest of the columns that the nodes have found, with its value. */
static arch_located first_of_all(const spread_matrix *a, size_t column, double value)
{
    arch_located first = {(double)column, arch_node_id(a->node)};
    arch_allreduce(arch_world(a->node), &first, &first, 1, arch_min_location());
    if (first.value < (double)spread_columns(a))
        arch_broadcast(arch_world(a->node), &value, sizeof value, (int)first.location);
    return (arch_located){value, (int64_t)first.value};
}

arch_status spread_accept_diagonal(const spread_matrix *t)
{
    size_t n = spread_rows(t), bad = n;
    spread_span rows = spread_matrix_mine(t).rows;
    double pivot = 1;
    for (size_t i = 0; i < rows.count && bad == n; i++) {
        const void *element = spread_own_diagonal(t, spread_span_index(rows, i));
        pivot = element ? spread_load(t->type, element, 0) : 1;
        if (pivot == 0 || !isfinite(pivot))
            bad = spread_span_index(rows, i);
    }
    arch_located first = first_of_all(t, bad, pivot);
    return (size_t)first.location == n ? ARCH_OK
                                       : spread_refuse_pivot(first.value, (size_t)first.location);
}

arch_status spread_accept_factors(const spread_matrix *lu, double one_norm, double largest)
{
    double epsilon = spread_element_of(lu->type)->epsilon, condition = 0;
    /* Elimination enlarges the elements, and their rounding errors, by less than n as a rule. A few
     * matrices, such as Wilkinson's, double them in every column. */
    double growth = spread_norm(lu, SPREAD_NORM_MAX) / largest;
    ARCH_TRY(spread_estimate_lu(&condition, lu, one_norm));
    if (growth * epsilon < 1 && condition * epsilon >= 1)
        return ARCH_FAIL(ARCH_ENUMERIC,
                         "the matrix is singular to working precision: even with its rows and "
                         "columns scaled, its condition number is about %.1e, so no digit of a "
                         "solution in %s could be trusted",
                         condition, arch_type_name(lu->type));
    if (growth / (double)spread_rows(lu) * condition * epsilon >= 1)
        return ARCH_FAIL(ARCH_ENUMERIC,
                         "elimination enlarges the matrix's elements %.1e times, and its condition "
                         "number is about %.1e, so no digit of a solution in %s could be trusted",
                         growth, condition, arch_type_name(lu->type));
    return ARCH_OK;
}

arch_status spread_accept_solution(const spread_matrix *x)
{
    spread_block block = x->local;
    size_t finite = block.columns; /* leading columns of the block */
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < finite; j++)
            if (!isfinite(spread_load(x->type, block.data, i * block.stride + j)))
                finite = j;
    spread_charge(x, (double)(block.rows * block.columns), block.columns);
    size_t bad =
        finite < block.columns ? spread_matrix_global_column(x, finite) : spread_columns(x);
    bad = (size_t)first_of_all(x, bad, 0).location;
    if (bad == spread_columns(x))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "column %zu (counting from 0) of the solution is not finite: an operand holds "
                     "a NaN or an infinity, or the solution overflows",
                     bad);
}
