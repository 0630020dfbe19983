/* The solvers' results, judged by plain loops and by LAPACK's measures. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/blas/hard.h"

PROPERTY(triangular_solves_leave_small_residuals, 32)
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

PROPERTY(lu_gives_factors_and_solutions, 20)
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

PROPERTY(cholesky_gives_factors_and_solutions, 20)
{
    draw_grain(t);
    dense a = draw_definite(t, draw_size(t));
    check_cholesky(t, a, draw_size(t));
}

PROPERTY(solve_leaves_small_residuals, 12)
{
    draw_grain(t);
    dense a = draw_general(t, draw_size(t)), b = dense_random(t, a.rows, draw_size(t));
    sample *matrix = sample_of(t, a), *given = sample_of(t, b), *x = draw_output(t, given, matrix);
    arch_status status = spread_solve(x->matrix, matrix->matrix, given->matrix);
    if (status == ARCH_ENUMERIC) { /* scaling can make a condition a little worse */
        EXPECT(condition_of(t, a) * epsilon_of(t) > 0.1);
        return;
    }
    EXPECT_OK(status);
    expect_solution(t, a, result_of(t, x), b);
}

/* ---- Leaves of the usual size ---- */

static arch_status solve_large(arch_node *node, void *arg)
{
    int number = *(const int *)arg;
    trial t = numbered_trial(node, number);
    const spread_options options = {.block_rows = number / 2 ? 16 : 0};
    size_t n = test_full() ? 2100 : 530, *order = arch_alloc(node, n, sizeof *order);
    dense a = dense_random(&t, n, n), b = dense_random(&t, n, 2);
    spread_matrix *f = new_matrix(node, t.type, n, n, options);
    sample *given = sample_of(&t, b), *x = sample_new(&t, n, 2);

    set_elements(f, a);
    EXPECT_OK(spread_lu_factor(f, order, f));
    EXPECT_OK(spread_lu_solve(x->matrix, SPREAD_PLAIN, f, order, given->matrix));
    expect_solution(&t, a, result_of(&t, x), b);

    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++)
            AT(a, i, j) = i == j ? floor(1.3 * sqrt((double)n)) : AT(a, j, i);
    set_elements(f, a);
    EXPECT_OK(spread_cholesky_factor(f, f));
    EXPECT_OK(spread_cholesky_solve(x->matrix, f, given->matrix));
    expect_solution(&t, a, result_of(&t, x), b);
    return ARCH_OK;
}

TEST_OVER(large_systems_leave_small_residuals, test_sanitized() ? 1 : 4)
{
    test_run_on(3, 1, solve_large, &_i);
}

static arch_status solve_published(arch_node *node, void *folder)
{
    static const char *const names[] = {"west0067", "LFAT5", "nist_ex1", "full"};
    for (int number = 0; number < 2 * (int)COUNT_OF(names); number++) {
        trial t = numbered_trial(node, number);
        char path[4096];
        snprintf(path, sizeof path, "%s/mtx/%s.mtx", (const char *)folder, names[number / 2]);
        spread_matrix *loaded;
        EXPECT_OK(spread_matrix_load(node, path, t.type, NULL, &loaded));
        sample *s = sample_new(&t, spread_matrix_rows(loaded), spread_matrix_columns(loaded));
        spread_copy(s->matrix, loaded);
        dense a = result_of(&t, s);
        check_lu(&t, a, 3);
        t.count = 0;
        if (number / 2 == 1)
            check_cholesky(&t, a, 3);
    }
    return ARCH_OK;
}

TEST_OVER(published_systems_leave_small_residuals, getenv("DATA") && *getenv("DATA"))
{
    test_run_on(4, 8, solve_published, getenv("DATA"));
}

/* ---- The same bits ---- */

/* Folds into *digest the bits of factors and solutions, on distributions that the trial draws. */
static void digest_results(trial *t, uint64_t *digest)
{
    draw_grain(t);
    dense a = draw_definite(t, 23);
    sample *l = sample_of(t, a), *general = sample_of(t, dense_random(t, 23, 23));
    sample *x = sample_of(t, dense_random(t, 23, 9));
    size_t order[23];
    EXPECT_OK(spread_cholesky_factor(l->matrix, l->matrix));
    EXPECT_OK(spread_cholesky_solve(x->matrix, l->matrix, x->matrix));
    EXPECT_OK(spread_solve(x->matrix, general->matrix, x->matrix));
    EXPECT_OK(spread_lu_factor(general->matrix, order, general->matrix));
    digest_all_samples(t, digest);
}

TEST(results_have_the_same_bits_however_they_are_run)
{
    check_same_bits(8, digest_results);
}

static arch_status factor_under_model(arch_node *node, void *arg)
{
    (void)arg;
    enum { N = 300 };
    size_t order[N];
    spread_matrix *a = new_matrix(node, ARCH_DOUBLE, N, N, (spread_options){0});
    spread_fill_random(a, 1, -1, 1);
    double start = arch_clock(node), flops = 2.0 / 3 * N * N * N;
    EXPECT_OK(spread_lu_factor(a, order, a));
    /* Rows that have given a pivot are still passed over within their leaf. */
    EXPECT_NEAR(arch_clock(node) - start, 1.2 * flops, 0.2 * flops);
    return ARCH_OK;
}

TEST_ALONE(a_model_charges_for_the_arithmetic)
{
    arch_model model = {.scalar_rate = 1, .vector_rate = 1000};
    test_run((&(arch_options){.rows = 1, .machine = &model}), factor_under_model, NULL);
}
