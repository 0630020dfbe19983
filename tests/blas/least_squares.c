/* Least squares, by the measures of LAPACK's xQRT16 and xQRT17, and by known solutions. */
#include <math.h>

#include "tests/blas/hard.h"

static const double threshold = 30;

static dense difference(trial *t, dense a, dense b)
{
    dense c = dense_new(t, a.rows, a.columns);
    for (size_t i = 0; i < a.rows * a.columns; i++)
        c.data[i] = a.data[i] - b.data[i];
    return c;
}

/* A and B are each put near overflow or underflow, as far as X stays in range. */
static dense solve(trial *t, dense a, dense b)
{
    double a_scale = draw_scale(t), b_scale = draw(t, 2) ? a_scale : 1;
    if (a_scale < 1)
        b_scale = a_scale;
    sample *matrix = sample_scaled(t, a, a_scale), *given = sample_scaled(t, b, b_scale);
    sample *x = sample_near(t, draw(t, 2) ? given : matrix, a.columns, b.columns);
    EXPECT_OK(spread_least_squares(x->matrix, matrix->matrix, given->matrix));
    return dense_scaled(t, result_of(t, x), a_scale / b_scale);
}

static void draw_shape(trial *t, size_t *longer, size_t *shorter)
{
    *shorter = draw(t, 2) ? draw_size(t) : 1 + draw(t, 5);
    *longer = *shorter + (*shorter <= 5 ? draw(t, 200) : draw_size(t));
}

static double draw_condition(trial *t)
{
    return (double[]){2, 100, 1e-4 / epsilon_of(t)}[draw(t, 3)];
}

PROPERTY(the_residual_of_a_tall_system_is_orthogonal_to_its_columns, 16)
{
    size_t m, n;
    draw_grain(t);
    draw_shape(t, &m, &n);
    dense a = draw_conditioned(t, m, n, draw_condition(t)), b = dense_random(t, m, draw(t, 4));
    bool consistent = draw(t, 2);
    if (consistent)
        b = dense_rounded(t, dense_product(t, a, dense_random(t, n, b.columns)));
    dense x = solve(t, a, b);
    double size = (double)m * (dense_norm(a) * dense_norm(x) + dense_norm(b));
    if (consistent)
        expect_product(t, "A X", b, a, x, size, threshold);
    expect_product(t, "A' (B - A X)", dense_new(t, n, b.columns), dense_transposed(t, a),
                   difference(t, b, dense_product(t, a, x)), size * dense_norm(a), threshold);
}

/* A solution that is made of A's rows is the one of least norm. */
PROPERTY(a_wide_system_gets_the_solution_of_least_norm, 12)
{
    size_t m, n;
    draw_grain(t);
    draw_shape(t, &n, &m);
    double condition = draw_condition(t);
    dense a = draw_conditioned(t, m, n, condition);
    dense least = dense_product(t, dense_transposed(t, a), dense_random(t, m, draw(t, 4)));
    dense b = dense_rounded(t, dense_product(t, a, least)), x = solve(t, a, b);
    expect_product(t, "A X", b, a, x, (double)n * dense_norm(a) * dense_norm(x), threshold);
    EXPECT(dense_norm(difference(t, x, least)) <=
           threshold * condition * epsilon_of(t) * dense_norm(least));
}

PROPERTY(a_matrix_without_full_rank_is_refused, 16)
{
    size_t m, n;
    draw_grain(t);
    draw_shape(t, &m, &n);
    m += 3, n += 2;
    size_t kind = draw(t, 4), j = draw(t, n);
    dense a = dense_random(t, m, kind == 0 ? 1 + draw(t, n - 1) : n);
    if (kind == 0)
        a = dense_product(t, a, dense_random(t, a.columns, n));
    for (size_t i = 0; i < m && kind > 0; i++)
        AT(a, i, j) = kind == 1 ? 0 : AT(a, i, (j + 1) % n) * (kind == 2 ? 1 : 3);
    bool wide = draw(t, 2);
    if (wide)
        a = dense_transposed(t, a);
    sample *matrix = sample_scaled(t, a, draw(t, 2) ? 1 : 0x1p100), *b = sample_new(t, a.rows, 2);
    sample *x = sample_new(t, a.columns, 2); /* which is checked to be as it was */
    EXPECT_STATUS(spread_least_squares(x->matrix, matrix->matrix, b->matrix), ARCH_ENUMERIC,
                  "does not have full rank", wide ? "rows" : "columns");
}

/* The last three columns each mark a category, and so add up to the first, which is constant. Sums
 * of equal terms round with a bias, so this is where a dependence is hardest to see. */
static void mark_categories(spread_matrix *a, size_t categories)
{
    spread_block block = spread_matrix_local(a);
    size_t n = spread_matrix_columns(a);
    spread_fill_random(a, 1, -1, 1);
    for (size_t j = 0; j < block.columns; j++) {
        size_t column = spread_matrix_global_column(a, j);
        for (size_t i = 0; i < block.rows && (column == 0 || column + 3 >= n); i++)
            spread_store(
                spread_matrix_type(a), block.data, i * block.stride + j,
                column == 0 ? 0.1 : spread_matrix_global_row(a, i) % categories == n - 1 - column);
    }
}

static arch_status refuse_categories(arch_node *node, void *arg)
{
    int number = *(const int *)arg;
    arch_type type = number % 2 ? ARCH_FLOAT : ARCH_DOUBLE;
    size_t n = number / 2 ? 42 : 4, most = test_full() ? 500000 : 10000;
    for (size_t m = 100; m < most; m += m / (test_full() ? 8 : 1) + 1) {
        spread_matrix *a = new_matrix(node, type, m, n, (spread_options){0});
        spread_matrix *b = new_matrix(node, type, m, 1, (spread_options){0});
        spread_matrix *x = new_matrix(node, type, n, 1, (spread_options){0});
        spread_fill_random(b, 2, -1, 1);
        mark_categories(a, 3);
        EXPECT_STATUS(spread_least_squares(x, a, b), ARCH_ENUMERIC, "full rank");
        mark_categories(a, 4);
        EXPECT_OK(spread_least_squares(x, a, b));
        spread_matrix_destroy(x);
        spread_matrix_destroy(b);
        spread_matrix_destroy(a);
    }
    return ARCH_OK;
}

TEST_OVER(redundant_categories_are_refused_however_many_rows_there_are, 4)
{
    test_run_on(3, 1, refuse_categories, &_i);
}

static arch_status refuse_numbers(arch_node *node, void *arg)
{
    (void)arg;
    const size_t shapes[][2] = {{5, 2}, {2, 5}, {1500, 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        spread_matrix *a =
            new_matrix(node, ARCH_FLOAT, shapes[i][0], shapes[i][1], (spread_options){0});
        spread_matrix *b = new_matrix(node, ARCH_FLOAT, shapes[i][0], 1, (spread_options){0});
        spread_matrix *x = new_matrix(node, ARCH_FLOAT, shapes[i][1], 1, (spread_options){0});
        spread_fill(x, 1);
        spread_fill_random(a, 1, -1e-30, 1e-30);
        spread_fill(b, 1e30);
        EXPECT_STATUS(spread_least_squares(x, a, b), ARCH_ENUMERIC, "solution is not finite");
        spread_fill(b, NAN);
        EXPECT_STATUS(spread_least_squares(x, a, b), ARCH_ENUMERIC, "solution is not finite");
        spread_fill(a, INFINITY);
        EXPECT_STATUS(spread_least_squares(x, a, b), ARCH_ENUMERIC, "a NaN or an infinity");
        EXPECT(spread_sum_squares(x) == (double)shapes[i][1]);
    }
    return ARCH_OK;
}

TEST(numbers_that_are_not_finite_are_refused)
{
    test_run_on(2, 2, refuse_numbers, NULL);
}
