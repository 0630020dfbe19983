#include "tests/blas/system.h"

#include <float.h>
#include <math.h>

#include "blas/solve/solve_impl.h"

static const double threshold = 30;

/* LAPACK's is the unit of rounding. */
double epsilon_of(const trial *t)
{
    return (t->type == ARCH_FLOAT ? FLT_EPSILON : DBL_EPSILON) / 2;
}

dense dense_new(trial *t, size_t rows, size_t columns)
{
    dense a = {rows, columns, arch_alloc(t->node, rows * columns, sizeof(double))};
    EXPECT(a.data);
    return a;
}

dense dense_transposed(trial *t, dense a)
{
    dense b = dense_new(t, a.columns, a.rows);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            AT(b, j, i) = AT(a, i, j);
    return b;
}

dense dense_rounded(const trial *t, dense a)
{
    for (size_t i = 0; i < a.rows * a.columns && t->type == ARCH_FLOAT; i++)
        a.data[i] = (float)a.data[i];
    return a;
}

dense dense_random(trial *t, size_t rows, size_t columns)
{
    dense a = dense_new(t, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        a.data[i] = test_random_uniform(&t->random, -1, 1);
    return dense_rounded(t, a);
}

dense dense_reflected(trial *t, dense a, dense v)
{
    dense b = dense_transposed(t, a);
    for (size_t i = 0; i < b.rows; i++) {
        double product = 0, square = 0;
        for (size_t j = 0; j < b.columns; j++) {
            product += AT(b, i, j) * v.data[j];
            square += v.data[j] * v.data[j];
        }
        for (size_t j = 0; j < b.columns; j++)
            AT(b, i, j) -= 2 * product / square * v.data[j];
    }
    return b;
}

/* A full matrix whose singular values fall geometrically from 1 to 1 / condition. */
static dense conditioned(trial *t, size_t n, double condition, bool symmetric)
{
    dense a = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++)
        AT(a, i, i) = pow(condition, -(double)i / fmax((double)n - 1, 1));
    for (int pass = 0; pass < 2; pass++) {
        dense v = dense_random(t, n, 1);
        a = dense_reflected(t, a, v);
        a = dense_reflected(t, a, symmetric ? v : dense_random(t, n, 1));
    }
    for (size_t i = 0; i < n && symmetric; i++)
        for (size_t j = 0; j < i; j++)
            AT(a, j, i) = AT(a, i, j);
    return dense_rounded(t, a);
}

/* A triangle of 0, 1 and -1 with its rows shuffled. */
static dense shuffled_triangle(trial *t, size_t n)
{
    dense a = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++) {
        size_t other = draw(t, i + 1);
        for (size_t j = 0; j <= i; j++) {
            AT(a, i, j) = AT(a, other, j);
            AT(a, other, j) = j == i ? 1 : draw(t, 4) ? 0 : (double)draw(t, 3) - 1;
        }
    }
    return a;
}

dense draw_general(trial *t, size_t n)
{
    size_t kind = draw(t, 5);
    if (kind == 0)
        return shuffled_triangle(t, n);
    if (kind <= 2)
        return conditioned(t, n, kind == 1 ? sqrt(0.1 / epsilon_of(t)) : 0.1 / epsilon_of(t),
                           false);
    dense a = dense_random(t, n, n);
    for (size_t i = 0; i < n && kind == 3; i++) {
        int exponent = (int)draw(t, 61) - 30;
        for (size_t j = 0; j < n; j++)
            AT(a, i, j) = ldexp(AT(a, i, j), exponent);
    }
    return a;
}

dense draw_definite(trial *t, size_t n)
{
    const double conditions[] = {2, sqrt(0.1 / epsilon_of(t)), 0.1 / epsilon_of(t)};
    return conditioned(t, n, conditions[draw(t, COUNT_OF(conditions))], true);
}

/* Gauss and Jordan's elimination on rows of [A I], which leaves the inverse on the right. */
static void invert(size_t n, long double *rows)
{
    for (size_t k = 0; k < n; k++) {
        long double *pivot = rows + k * 2 * n, *best = pivot;
        for (long double *row = pivot; row < rows + n * 2 * n; row += 2 * n)
            best = fabsl(row[k]) > fabsl(best[k]) ? row : best;
        long double divisor = best[k];
        for (size_t j = 0; j < 2 * n; j++) {
            long double element = best[j];
            best[j] = pivot[j];
            pivot[j] = element / divisor;
        }
        for (long double *row = rows; row < rows + n * 2 * n; row += 2 * n)
            for (size_t j = 2 * n; row != pivot && j-- > k;)
                row[j] -= row[k] * pivot[j];
    }
}

double condition_of(trial *t, dense a)
{
    size_t n = a.rows;
    long double *rows = arch_alloc(t->node, 2 * n * n, sizeof *rows), norms[2] = {0, 0};
    EXPECT(rows);
    for (size_t i = 0; i < n * n; i++) {
        rows[i / n * 2 * n + i % n] = a.data[i];
        rows[i / n * 2 * n + n + i % n] = i / n == i % n;
    }
    invert(n, rows);
    for (size_t j = 0; j < n; j++) {
        long double sums[2] = {0, 0};
        for (size_t i = 0; i < n; i++) {
            sums[0] += fabs(AT(a, i, j));
            sums[1] += fabsl(rows[i * 2 * n + n + j]);
        }
        norms[0] = fmaxl(norms[0], sums[0]);
        norms[1] = fmaxl(norms[1], sums[1]);
    }
    arch_free(rows);
    return (double)(norms[0] * norms[1]);
}

void draw_grain(trial *t)
{
    static const size_t leaves[] = {2, 5, 8, 16, 64}, shares[] = {1, 3, 8, 64};
    spread_grain *grain = spread_grain_of(t->node);
    grain->leaf = leaves[draw(t, COUNT_OF(leaves))];
    grain->narrow_band = leaves[draw(t, COUNT_OF(leaves))];
    grain->solve_share = shares[draw(t, COUNT_OF(shares))];
    grain->panel_share = shares[draw(t, COUNT_OF(shares))];
    grain->round = draw(t, 4) ? 64 : 7;
    grain->band = leaves[draw(t, COUNT_OF(leaves))];
    grain->banded_nodes = draw(t, 2) ? 64 : 0;
    grain->chunk = shares[draw(t, COUNT_OF(shares))];
}

void set_elements(spread_matrix *matrix, dense a)
{
    spread_block block = spread_matrix_local(matrix);
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            spread_store(
                spread_matrix_type(matrix), block.data, i * block.stride + j,
                AT(a, spread_matrix_global_row(matrix, i), spread_matrix_global_column(matrix, j)));
}

sample *sample_of(trial *t, dense a)
{
    sample *s = sample_new(t, a.rows, a.columns);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            *at(s, i, j) = AT(a, i, j);
    set_elements(s->matrix, a);
    return s;
}

sample *draw_output(trial *t, sample *input, const sample *other)
{
    size_t choice = draw(t, 3);
    if (choice == 0)
        return input;
    return sample_near(t, choice == 1 ? input : other, input->rows, input->columns);
}

dense result_of(trial *t, sample *s)
{
    dense a = dense_new(t, s->rows, s->columns), raw = dense_new(t, s->rows, s->columns);
    spread_matrix_gather(s->matrix, arch_node_id(t->node) == 0 ? raw.data : NULL, s->columns);
    arch_broadcast(arch_world(t->node), raw.data, s->rows * s->columns * sizeof(double), 0);
    for (size_t i = 0; i < s->rows; i++)
        for (size_t j = 0; j < s->columns; j++)
            *at(s, i, j) = AT(a, i, j) = spread_load(t->type, raw.data, i * s->columns + j);
    arch_free(raw.data);
    return a;
}

static double column_norm(dense a, size_t j)
{
    double sum = 0;
    for (size_t i = 0; i < a.rows; i++)
        sum += fabs(AT(a, i, j));
    return sum;
}

double dense_norm(dense a)
{
    double largest = 0;
    for (size_t j = 0; j < a.columns; j++)
        largest = fmax(largest, column_norm(a, j));
    return largest;
}

/* The norm of column j of C - A B. */
static double residual(dense c, dense a, dense b, size_t j)
{
    double sum = 0;
    for (size_t i = 0; i < c.rows; i++) {
        long double rest = AT(c, i, j);
        for (size_t k = 0; k < a.columns; k++)
            rest -= (long double)AT(a, i, k) * AT(b, k, j);
        sum += fabs((double)rest);
    }
    return sum;
}

/* The nodes take turns with the columns. */
static void expect_small(trial *t, dense c, dense a, dense b, bool factors)
{
    double size = factors ? (double)c.rows * dense_norm(c) : dense_norm(a);
    size_t step = (size_t)arch_node_count(t->node);
    for (size_t j = (size_t)arch_node_id(t->node); j < c.columns && c.rows > 0; j += step) {
        double scaled = residual(c, a, b, j) / size / epsilon_of(t);
        if (!factors)
            scaled /= column_norm(b, j);
        EXPECT_MSG(scaled < threshold, "case %d: column %zu of the %zu x %zu %s has residual %g",
                   t->number, j, c.rows, c.columns, factors ? "factors" : "solution", scaled);
    }
}

void expect_solution(trial *t, dense a, dense x, dense b)
{
    expect_small(t, b, a, x, false);
}

void expect_factors(trial *t, dense a, dense l, dense u)
{
    expect_small(t, a, l, u, true);
}
