/* The solvers' results, judged by plain loops and by LAPACK's measures. */
#include <math.h>

#include "tests/blas/system.h"

PROPERTY(triangular_solves_leave_small_residuals, 48)
{
    draw_grain(t);
    /* The cases run through all sixteen forms, from a different one in each setting. */
    int form = t->number * 5 + arch_node_count(t->node);
    bool right = form & 1, upper = form & 2, unit = form & 4, transposed = form & 8;
    size_t n = draw_size(t), sides = draw_size(t);
    dense a = dense_random(t, n, n), stored = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            bool used = i == j ? !unit : (i < j) == upper;
            if (i == j)
                AT(a, i, j) = unit ? 1 : (float)(AT(a, i, j) + copysign(0.5, AT(a, i, j)));
            else if (!used)
                AT(a, i, j) = 0;
            AT(stored, i, j) = used ? AT(a, i, j) : NAN;
        }
    }
    dense b = right ? dense_random(t, sides, n) : dense_random(t, n, sides);
    sample *triangle = sample_of(t, stored), *given = sample_of(t, b);
    sample *x = draw_output(t, given, triangle);
    EXPECT_OK(spread_triangular_solve(x->matrix, (spread_side)right, (spread_triangle)upper,
                                      (spread_diagonal)unit, (spread_op)transposed,
                                      triangle->matrix, given->matrix));
    dense got = result_of(t, x);
    if (right)
        expect_solution(t, transposed ? a : dense_transposed(t, a), dense_transposed(t, got),
                        dense_transposed(t, b));
    else
        expect_solution(t, transposed ? dense_transposed(t, a) : a, got, b);
}

/* Multipliers of at most 1 are what partial pivoting means. */
static void expect_lu(trial *t, dense a, dense lu, const size_t *order)
{
    size_t n = a.rows;
    dense l = dense_new(t, n, n), u = dense_new(t, n, n), moved = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++) {
        EXPECT(order[i] < n);
        for (size_t j = 0; j < n; j++) {
            EXPECT(i == j || order[i] != order[j]);
            AT(moved, i, j) = AT(a, order[i], j);
            AT(l, i, j) = j < i ? AT(lu, i, j) : i == j;
            AT(u, i, j) = j < i ? 0 : AT(lu, i, j);
            EXPECT(fabs(AT(l, i, j)) <= 1);
        }
    }
    expect_factors(t, moved, l, u);
}

static void check_lu(trial *t, dense a, size_t sides)
{
    size_t n = a.rows, *order = arch_alloc(t->node, n, sizeof *order);
    EXPECT(order);
    sample *input = sample_of(t, a), *lu = draw_output(t, input, input);
    EXPECT_OK(spread_lu_factor(lu->matrix, order, input->matrix));
    expect_lu(t, a, result_of(t, lu), order);

    dense b = dense_random(t, n, sides);
    spread_op op = (spread_op)draw(t, 2);
    sample *given = sample_of(t, b), *x = draw_output(t, given, lu);
    EXPECT_OK(spread_lu_solve(x->matrix, op, lu->matrix, order, given->matrix));
    expect_solution(t, op == SPREAD_PLAIN ? a : dense_transposed(t, a), result_of(t, x), b);
}

PROPERTY(lu_gives_factors_and_solutions, 32)
{
    draw_grain(t);
    dense a = draw_general(t, draw_size(t));
    check_lu(t, a, draw_size(t));
}

static void check_cholesky(trial *t, dense a, size_t sides)
{
    size_t n = a.rows;
    dense stored = dense_transposed(t, a);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            AT(stored, i, j) = NAN;
    sample *input = sample_of(t, stored), *l = draw_output(t, input, input);
    EXPECT_OK(spread_cholesky_factor(l->matrix, input->matrix));
    dense factor = result_of(t, l);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++)
            EXPECT(i == j ? AT(factor, i, j) > 0 : AT(factor, i, j) == 0);
    expect_factors(t, a, factor, dense_transposed(t, factor));

    dense b = dense_random(t, n, sides);
    sample *given = sample_of(t, b), *x = draw_output(t, given, l);
    EXPECT_OK(spread_cholesky_solve(x->matrix, l->matrix, given->matrix));
    expect_solution(t, a, result_of(t, x), b);
}

PROPERTY(cholesky_gives_factors_and_solutions, 32)
{
    draw_grain(t);
    dense a = draw_definite(t, draw_size(t));
    check_cholesky(t, a, draw_size(t));
}

PROPERTY(solve_leaves_small_residuals, 24)
{
    draw_grain(t);
    dense a = draw_general(t, draw_size(t)), b = dense_random(t, a.rows, draw_size(t));
    sample *matrix = sample_of(t, a), *given = sample_of(t, b), *x = draw_output(t, given, matrix);
    EXPECT_OK(spread_solve(x->matrix, matrix->matrix, given->matrix));
    expect_solution(t, a, result_of(t, x), b);
}
