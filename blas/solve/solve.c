/* The public calls: they check their operands, and put the input where the output is wanted. */
#include "blas/solve/bands_impl.h"

static void check_square(const char *call, const spread_matrix *a)
{
    if (spread_rows(a) != spread_columns(a))
        ARCH_MISUSE("%s: a %zu x %zu matrix is not square", call, SPREAD_SHAPE(a));
}

static void check_system(const char *call, spread_side side, const spread_matrix *x,
                         const spread_matrix *a, const spread_matrix *b)
{
    spread_check_shapes(call, x, b);
    spread_check_pair(call, x, a);
    check_square(call, a);
    if (spread_rows(a) != (side == SPREAD_LEFT ? spread_rows(b) : spread_columns(b)))
        ARCH_MISUSE("%s: the matrix on the %s is %zu x %zu, but B is %zu x %zu", call,
                    side == SPREAD_LEFT ? "left" : "right", SPREAD_SHAPE(a), SPREAD_SHAPE(b));
}

/* Nodes that shared one list, such as a global, would each exchange its entries. */
static void check_own_order(const char *call, arch_node *node, size_t *order)
{
    size_t mark = SIZE_MAX - (size_t)arch_node_id(node); /* which no row has */
    order[0] = mark;
    arch_barrier(arch_world(node));
    if (order[0] != mark)
        ARCH_MISUSE("%s: nodes share one array for the order, but each needs its own", call);
}

/* Returns the list that undoes `order`, to be freed. */
static size_t *inverse_order(const char *call, const spread_matrix *a, const size_t *order)
{
    size_t n = spread_rows(a);
    spread_check_list(call, a, order, spread_range(0, n));
    size_t *inverse = spread_alloc(a->node, n * sizeof *inverse);
    for (size_t i = 0; i < n; i++)
        inverse[order[i]] = i;
    for (size_t i = 0; i < n; i++)
        if (inverse[order[i]] != i)
            ARCH_MISUSE("%s: the order lists row %zu twice", call, order[i]);
    return inverse;
}

arch_status(spread_triangular_solve)(spread_matrix *x, spread_side side, spread_triangle triangle,
                                     spread_diagonal diagonal, spread_op op, const spread_matrix *t,
                                     const spread_matrix *b)
{
    SPREAD_IS_SECOND(__func__, side, SPREAD_LEFT, SPREAD_RIGHT);
    spread_form form = {
        SPREAD_IS_SECOND(__func__, triangle, SPREAD_LOWER, SPREAD_UPPER),
        SPREAD_IS_SECOND(__func__, diagonal, SPREAD_STORED_DIAGONAL, SPREAD_UNIT_DIAGONAL),
        SPREAD_IS_SECOND(__func__, op, SPREAD_PLAIN, SPREAD_TRANSPOSED)};
    check_system(__func__, side, x, t, b);
    spread_check_same(__func__, (spread_arguments){{x, t, b}, {side, triangle, diagonal, op}});
    if (!form.unit)
        ARCH_TRY(spread_accept_diagonal(t));
    spread_matrix *copy = spread_separate(&t, x);
    spread_copy(x, b);
    spread_substitute(side, form, t, x);
    spread_matrix_destroy(copy);
    return spread_accept_solution(x);
}

arch_status(spread_cholesky_factor)(spread_matrix *l, const spread_matrix *a)
{
    spread_check_shapes(__func__, l, a);
    check_square(__func__, a);
    spread_check_same(__func__, (spread_arguments){.operands = {l, a}});
    if (spread_prefers_bands(l))
        return spread_band_cholesky(l, a);
    spread_copy(l, a);
    return spread_cholesky(l);
}

arch_status(spread_cholesky_solve)(spread_matrix *x, const spread_matrix *l, const spread_matrix *b)
{
    check_system(__func__, SPREAD_LEFT, x, l, b);
    spread_check_same(__func__, (spread_arguments){.operands = {x, l, b}});
    ARCH_TRY(spread_accept_diagonal(l));
    spread_matrix *copy = spread_separate(&l, x);
    spread_copy(x, b);
    spread_cholesky_substitute(l, x);
    spread_matrix_destroy(copy);
    return spread_accept_solution(x);
}

arch_status(spread_lu_factor)(spread_matrix *lu, size_t *order, const spread_matrix *a)
{
    spread_check_shapes(__func__, lu, a);
    check_square(__func__, a);
    spread_check_same(__func__, (spread_arguments){.operands = {lu, a}});
    if (spread_rows(a) > 0) {
        ARCH_REQUIRE(order);
        check_own_order(__func__, a->node, order);
    }
    for (size_t i = 0; i < spread_rows(a); i++)
        order[i] = i;
    if (spread_prefers_bands(lu))
        return spread_band_lu(lu, order, a);
    spread_copy(lu, a);
    return spread_lu(lu, order);
}

arch_status(spread_lu_solve)(spread_matrix *x, spread_op op, const spread_matrix *lu,
                             const size_t *order, const spread_matrix *b)
{
    bool transposed = SPREAD_IS_SECOND(__func__, op, SPREAD_PLAIN, SPREAD_TRANSPOSED);
    check_system(__func__, SPREAD_LEFT, x, lu, b);
    spread_check_same(__func__, (spread_arguments){{x, lu, b}, {op}});
    ARCH_TRY(spread_accept_diagonal(lu));
    size_t *inverse = inverse_order(__func__, lu, order);
    arch_require_same(lu->node, __func__, order, spread_rows(lu) * sizeof *order);
    spread_matrix *copy = spread_separate(&lu, x);
    if (transposed)
        spread_copy(x, b);
    else
        spread_select_rows(x, b, order);
    spread_lu_substitute(lu, transposed, x);
    if (transposed)
        spread_select_rows(x, x, inverse);
    spread_matrix_destroy(copy);
    arch_free(inverse);
    return spread_accept_solution(x);
}

/* Checks the factors for an estimate, and makes it if they are empty. */
static bool needs_estimate(const char *call, double *condition, const spread_matrix *factors,
                           double norm)
{
    spread_check(call, factors);
    check_square(call, factors);
    spread_check_same(call, (spread_arguments){{factors}, {norm}});
    if (!condition)
        arch_abort_null(call, "the condition");
    *condition = 1;
    return spread_rows(factors) > 0;
}

arch_status(spread_lu_condition)(double *condition, const spread_matrix *lu, double norm)
{
    if (norm < 0)
        ARCH_MISUSE("%s: a norm cannot be %g", __func__, norm);
    return needs_estimate(__func__, condition, lu, norm) ? spread_estimate_lu(condition, lu, norm)
                                                         : ARCH_OK;
}

arch_status(spread_cholesky_condition)(double *condition, const spread_matrix *l)
{
    return needs_estimate(__func__, condition, l, 0) ? spread_estimate_cholesky(condition, l)
                                                     : ARCH_OK;
}

/* Solves (R A C) Y = R B and takes X = C Y, where the diagonal R and C equilibrate A. `lu` holds A,
 * and `factors` has room for both diagonals. */
static arch_status solve_scaled(spread_matrix *x, spread_matrix *lu, const spread_matrix *b,
                                size_t *order, double *factors)
{
    double *row_factors = factors, *column_factors = factors + spread_rows(lu);
    spread_equilibrate(lu, SPREAD_ROW, row_factors);
    spread_equilibrate(lu, SPREAD_COLUMN, column_factors);
    double one_norm = spread_norm(lu, SPREAD_NORM_ONE), largest = spread_norm(lu, SPREAD_NORM_MAX);
    ARCH_TRY(spread_lu_factor(lu, order, lu));
    ARCH_TRY(spread_accept_factors(lu, one_norm, largest));

    spread_copy(x, b);
    spread_scale_lines(x, SPREAD_ROW, row_factors);
    spread_select_rows(x, x, order);
    spread_lu_substitute(lu, false, x);
    spread_scale_lines(x, SPREAD_ROW, column_factors);
    return spread_accept_solution(x);
}

arch_status(spread_solve)(spread_matrix *x, const spread_matrix *a, const spread_matrix *b)
{
    check_system(__func__, SPREAD_LEFT, x, a, b);
    spread_check_same(__func__, (spread_arguments){.operands = {x, a, b}});
    size_t n = spread_rows(a);
    if (n == 0)
        return ARCH_OK;
    size_t block = spread_grid_suits_bands(a->node, n) ? 0 : 64;
    const spread_options options = {.block_rows = block, .block_columns = block};
    size_t *order = arch_alloc(a->node, n, sizeof *order);
    double *factors = arch_alloc(a->node, 2 * n, sizeof *factors);
    spread_matrix *lu = NULL;
    arch_status status = arch_agree(arch_world(a->node), order && factors ? ARCH_OK : ARCH_ENOMEM);
    if (status == ARCH_OK)
        status = spread_matrix_create(a->node, a->type, n, n, &options, &lu);
    if (status == ARCH_OK) {
        lu->storage->space = a->storage->space;
        spread_copy(lu, a);
        status = solve_scaled(x, lu, b, order, factors);
    }
    spread_matrix_destroy(lu);
    arch_free(factors);
    arch_free(order);
    return status;
}
