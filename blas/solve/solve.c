/* The public calls: they check their operands, and put the input where the output is wanted. */
#include "blas/solve/solve_impl.h"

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

/* Whether a value of an enumeration of two is the second. */
static bool is_second(const char *call, int value, const char *first, const char *second)
{
    if (value != 0 && value != 1)
        ARCH_MISUSE("%s: %d is neither %s nor %s", call, value, first, second);
    return value == 1;
}

#define IS_SECOND(value, first, second) is_second(__func__, (int)(value), #first, #second)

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
    IS_SECOND(side, SPREAD_LEFT, SPREAD_RIGHT);
    spread_form form = {IS_SECOND(triangle, SPREAD_LOWER, SPREAD_UPPER),
                        IS_SECOND(diagonal, SPREAD_STORED_DIAGONAL, SPREAD_UNIT_DIAGONAL),
                        IS_SECOND(op, SPREAD_PLAIN, SPREAD_TRANSPOSED)};
    check_system(__func__, side, x, t, b);
    arch_status status = form.unit ? ARCH_OK : spread_accept_diagonal(t);
    if (status != ARCH_OK)
        return status;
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
    spread_copy(l, a);
    return spread_cholesky(l);
}

arch_status(spread_cholesky_solve)(spread_matrix *x, const spread_matrix *l, const spread_matrix *b)
{
    check_system(__func__, SPREAD_LEFT, x, l, b);
    arch_status status = spread_accept_diagonal(l);
    if (status != ARCH_OK)
        return status;
    spread_matrix *copy = spread_separate(&l, x);
    spread_copy(x, b);
    spread_substitute(SPREAD_LEFT, (spread_form){0}, l, x);
    spread_substitute(SPREAD_LEFT, (spread_form){.transposed = true}, l, x);
    spread_matrix_destroy(copy);
    return spread_accept_solution(x);
}

arch_status(spread_lu_factor)(spread_matrix *lu, size_t *order, const spread_matrix *a)
{
    spread_check_shapes(__func__, lu, a);
    check_square(__func__, a);
    if (spread_rows(a) > 0) {
        ARCH_REQUIRE(order);
        check_own_order(__func__, a->node, order);
    }
    for (size_t i = 0; i < spread_rows(a); i++)
        order[i] = i;
    spread_copy(lu, a);
    return spread_lu(lu, order);
}

arch_status(spread_lu_solve)(spread_matrix *x, spread_op op, const spread_matrix *lu,
                             const size_t *order, const spread_matrix *b)
{
    bool transposed = IS_SECOND(op, SPREAD_PLAIN, SPREAD_TRANSPOSED);
    check_system(__func__, SPREAD_LEFT, x, lu, b);
    arch_status status = spread_accept_diagonal(lu);
    if (status != ARCH_OK)
        return status;
    size_t *inverse = inverse_order(__func__, lu, order);
    spread_matrix *copy = spread_separate(&lu, x);
    const spread_form l = {.unit = true, .transposed = transposed};
    const spread_form u = {.upper = true, .transposed = transposed};
    if (transposed)
        spread_copy(x, b);
    else
        spread_select_rows(x, b, order);
    spread_substitute(SPREAD_LEFT, transposed ? u : l, lu, x);
    spread_substitute(SPREAD_LEFT, transposed ? l : u, lu, x);
    if (transposed)
        spread_select_rows(x, x, inverse);
    spread_matrix_destroy(copy);
    arch_free(inverse);
    return spread_accept_solution(x);
}

arch_status(spread_solve)(spread_matrix *x, const spread_matrix *a, const spread_matrix *b)
{
    check_system(__func__, SPREAD_LEFT, x, a, b);
    const spread_options well_mixed = {.block_rows = 64, .block_columns = 64};
    size_t n = spread_rows(a), *order = arch_alloc(a->node, n, sizeof *order);
    spread_matrix *lu = NULL;
    arch_status status = arch_agree(arch_world(a->node), order ? ARCH_OK : ARCH_ENOMEM);
    if (status == ARCH_OK)
        status = spread_matrix_create(a->node, a->type, n, n, &well_mixed, &lu);
    if (status == ARCH_OK) {
        lu->storage->space = a->storage->space;
        status = spread_lu_factor(lu, order, a);
    }
    if (status == ARCH_OK)
        status = spread_lu_solve(x, SPREAD_PLAIN, lu, order, b);
    spread_matrix_destroy(lu);
    arch_free(order);
    return status;
}
