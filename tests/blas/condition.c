/* Condition numbers, and the systems that spread_solve refuses or must not refuse. */
#include <math.h>

#include "tests/blas/system.h"

/* The factors' rounding errors show in an estimate once the condition nears 1 / epsilon. */
static void expect_estimate(trial *t, double estimate, dense a)
{
    double exact = a.rows ? condition_of(t, a) : 1;
    double slack = 1.001 + 30 * exact * epsilon_of(t);
    EXPECT_MSG(estimate <= exact * slack && estimate >= exact / 10 / slack, "%g for %g", estimate,
               exact);
}

PROPERTY(lu_gives_an_estimate_of_the_condition, 8)
{
    draw_grain(t);
    dense a = draw_general(t, draw_size(t));
    sample *matrix = sample_of(t, a);
    size_t *order = arch_alloc(t->node, a.rows, sizeof *order);
    double estimate, norm = spread_norm(matrix->matrix, SPREAD_NORM_ONE);
    EXPECT_OK(spread_lu_factor(matrix->matrix, order, matrix->matrix));
    EXPECT_OK(spread_lu_condition(&estimate, matrix->matrix, norm));
    expect_estimate(t, estimate, a);
    sample_spoil(matrix);
}

PROPERTY(cholesky_gives_an_estimate_of_the_condition, 8)
{
    draw_grain(t);
    dense a = draw_definite(t, draw_size(t));
    sample *matrix = sample_of(t, a);
    double estimate;
    EXPECT_OK(spread_cholesky_factor(matrix->matrix, matrix->matrix));
    EXPECT_OK(spread_cholesky_condition(&estimate, matrix->matrix));
    expect_estimate(t, estimate, a);
    sample_spoil(matrix);
}

/* Also expects X to stay as it was. */
static void expect_refusal(trial *t, dense a, const char *cause, const char *detail)
{
    sample *matrix = sample_of(t, a), *b = sample_new(t, a.rows, 1), *x = sample_new(t, a.rows, 1);
    EXPECT_STATUS(spread_solve(x->matrix, matrix->matrix, b->matrix), ARCH_ENUMERIC, cause, detail);
}

PROPERTY(one_to_nine_is_singular, 2)
{
    expect_refusal(t, (dense){3, 3, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9}}, "singular", NULL);
}

PROPERTY(a_row_that_depends_on_others_is_refused_whatever_the_rounding, 40)
{
    size_t n = 3 + draw(t, draw(t, 4) ? 4 : 40);
    dense a = dense_new(t, n, n);
    for (size_t i = 0; i + 1 < n; i++) {
        double weight = (double)draw(t, 7) - 3;
        for (size_t j = 0; j < n; j++) {
            AT(a, i, j) = (double)draw(t, 199) - 99;
            AT(a, n - 1, j) += weight * AT(a, i, j);
        }
    }
    expect_refusal(t, a, "singular", NULL);
}

PROPERTY(hilberts_matrix_is_refused_with_its_condition, 2)
{
    dense a = dense_new(t, 20, 20);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.rows; j++)
            AT(a, i, j) =
                (t->type == ARCH_FLOAT ? 1 / (float)(i + j + 1) : 1 / (double)(i + j + 1));
    expect_refusal(t, a, "singular to working precision", "condition number is about");
}

PROPERTY(wilkinsons_matrix_is_refused_for_its_growth, 1)
{
    dense a = dense_new(t, 70, 70);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.rows; j++)
            AT(a, i, j) = i == j || j + 1 == a.rows ? 1 : -(j < i);
    expect_refusal(t, a, "elimination enlarges", NULL);
}

/* A = R M C with a dominant diagonal in M, and X = C^-1 times ones. */
PROPERTY(a_system_that_is_only_badly_scaled_is_solved, 8)
{
    size_t n = 1 + draw(t, 12);
    bool diagonal = draw(t, 3) == 0;
    dense a = dense_random(t, n, n), b = dense_new(t, n, 1), scales = dense_new(t, 2, n);
    for (size_t i = 0; i < 2 * n; i++)
        scales.data[i] = ldexp(1, (int)draw(t, 101) - 50);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double m = i == j ? 4 * (double)n : diagonal ? 0 : AT(a, i, j) < 0 ? -1 : 1;
            AT(a, i, j) = AT(scales, 0, i) * m * AT(scales, 1, j);
            AT(b, i, 0) += AT(scales, 0, i) * m;
        }
    }
    sample *matrix = sample_of(t, a), *x = sample_of(t, b);
    EXPECT_OK(spread_solve(x->matrix, matrix->matrix, x->matrix));
    dense solution = result_of(t, x);
    for (size_t j = 0; j < n; j++)
        EXPECT_NEAR(AT(solution, j, 0) * AT(scales, 1, j), 1, 1000 * epsilon_of(t));
}
