/* The product in 16-bit fixed point, against plain loops and from set to set. */
#include "tests/blas/kernel_support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* C = A B + bias, or with `added` the old C in place of the bias, on ordinary rows. */
typedef struct {
    size_t m, n, k;
    bool transposed, added;
    float *a, *b, *c; /* b has a last row of biases */
} problem;

static float *random_floats(size_t count, test_random *random)
{
    float *values = calloc(count + 1, sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)test_random_below(random, 2000001) / 1e6F - 1;
    return values;
}

static problem problem_of(size_t m, size_t n, size_t k, size_t form, test_random *random)
{
    problem p = {m, n, k, .transposed = form % 2, .added = form / 2 % 2};
    p.a = random_floats(m * k, random);
    p.b = random_floats((k + 1) * n, random);
    p.c = random_floats(m * n, random);
    return p;
}

static void release(problem *p)
{
    free(p->a);
    free(p->b);
    free(p->c);
}

static float *a_at(const problem *p, size_t i, size_t term)
{
    return &p->a[p->transposed ? term * p->m + i : i * p->k + term];
}

typedef enum { IN_FLOAT, AS_IT_GOES, ROUNDED_BEFORE, WITHOUT_VNNI } way;

/* Returns C as ordinary rows, for the caller to free. */
static float *solve(const spread_kernels *kernels, const problem *p, way how)
{
    size_t panel = kernels->panel, width = (p->n + panel - 1) / panel * panel;
    float *b = calloc((p->k + 1) * width + 1, sizeof *b), *c = calloc(p->m * width + 1, sizeof *c);
    void *rounded = malloc(spread_fixed_bytes(p->k, width) + 1);
    spread_fixed fixed = {malloc(SPREAD_FIXED_SCRATCH), .without_vnni = how == WITHOUT_VNNI};
    float *result = calloc(p->m * p->n + 1, sizeof *result);
    ck_assert(b && c && rounded && fixed.scratch && result);
    spread_product job = {
        .m = p->m,
        .n = p->n,
        .k = p->k,
        .a = p->a,
        .a_row_stride = p->transposed ? 1 : p->k,
        .a_column_stride = p->transposed ? p->m : 1,
        .b = {b, panel, (p->k + 1) * panel},
        .c = {c, p->transposed ? panel : width, p->transposed ? p->m * panel : panel},
        .accumulate = p->added,
        .biased = !p->added,
    };
    kernels->pack(false, p->k + 1, p->n, p->b, p->n, &job.b);
    kernels->pack(false, p->m, p->n, p->c, p->n, &job.c);
    if (how == ROUNDED_BEFORE) {
        kernels->quantise(p->k, p->n, &job.b, rounded);
        fixed.b = rounded;
    }
    if (how == IN_FLOAT)
        kernels->product(&job);
    else
        kernels->fixed_product(&job, &fixed);
    kernels->unpack(false, p->m, p->n, &job.c, result, p->n);
    free(b);
    free(c);
    free(rounded);
    free(fixed.scratch);
    return result;
}

static double exact(const problem *p, size_t i, size_t j)
{
    double sum = p->added ? p->c[i * p->n + j] : p->b[p->k * p->n + j];
    for (size_t term = 0; term < p->k; term++)
        sum += (double)*a_at(p, i, term) * p->b[term * p->n + j];
    return sum;
}

/* Every element is within `share` of the largest in its row or, if that is less, in its column. */
static void check(const spread_kernels *kernels, const problem *p, double share)
{
    float *got = solve(kernels, p, AS_IT_GOES);
    double *want = calloc((p->m + 1) * (p->n + 1), sizeof *want);
    ck_assert_ptr_nonnull(want);
    double *in_row = want + p->m * p->n, *in_column = in_row + p->m;
    for (size_t at = 0; at < p->m * p->n; at++) {
        size_t i = at / p->n, j = at % p->n;
        want[at] = exact(p, i, j);
        in_row[i] = fmax(in_row[i], fabs(want[at]));
        in_column[j] = fmax(in_column[j], fabs(want[at]));
    }
    for (size_t at = 0; at < p->m * p->n; at++) {
        double size = p->m < 8 ? in_row[at / p->n] : fmin(in_row[at / p->n], in_column[at % p->n]);
        ASSERT_CLOSE(kernels, got[at], want[at], share * size);
    }
    free(got);
    free(want);
}

static const spread_kernels *float_table(int index)
{
    for (int i = 0;; i++)
        if (kernel_table(i)->type == ARCH_FLOAT && index-- == 0)
            return kernel_table(i);
}

#define FLOAT_TABLES (kernel_table_count() / 2)

/* Around the ends of tiles, panels, blocks of terms and columns, and the scratch memory. */
static const size_t shapes[][3] = {{0, 40, 9},    {9, 0, 9},      {9, 40, 0},    {1, 300, 67},
                                   {9, 40, 1},    {17, 33, 31},   {8, 64, 512},  {13, 21, 513},
                                   {33, 257, 32}, {10, 20, 1100}, {390, 17, 500}};

TEST_ALONE_OVER(fixed_point_matches_plain_loops, FLOAT_TABLES)
{
    test_random random = {1};
    for (size_t s = 0; s < 2 * COUNT_OF(shapes); s++) {
        const size_t *size = shapes[s / 2];
        problem p = problem_of(size[0], size[1], size[2], s, &random);
        check(float_table(_i), &p, 1e-3);
        release(&p);
    }
}

TEST_ALONE_OVER(every_set_gives_the_same_sums_in_fixed_point, FLOAT_TABLES)
{
    const spread_kernels *kernels = float_table(_i);
    test_random random = {2};
    for (size_t s = 0; s < 12; s++) {
        problem p =
            problem_of(1 + test_random_below(&random, 20), 40 + test_random_below(&random, 60),
                       s < 2 ? 601 : 2 + test_random_below(&random, 150), s, &random);
        size_t bytes = p.m * p.n * sizeof(float);
        float *plain = solve(kernel_portable(kernels), &p, AS_IT_GOES);
        for (way how = IN_FLOAT; how <= WITHOUT_VNNI; how++) {
            float *got = solve(kernels, &p, how);
            ck_assert((memcmp(got, plain, bytes) == 0) == (how != IN_FLOAT));
            free(got);
        }
        free(plain);
        release(&p);
    }
}

TEST_ALONE_OVER(a_row_in_fixed_point_has_the_same_bits_alone, FLOAT_TABLES)
{
    test_random random = {3};
    problem all = problem_of(19, 70, 130, 0, &random), one = all;
    all.a[5 * all.k] = 1e30F; /* so that this row falls back on float */
    float *together = solve(float_table(_i), &all, ROUNDED_BEFORE);
    one.m = 1;
    for (size_t i = 0; i < all.m; i++, one.a += all.k) {
        float *alone = solve(float_table(_i), &one, ROUNDED_BEFORE);
        for (size_t j = 0; j < all.n; j++)
            ASSERT_CLOSE(float_table(_i), alone[j], together[i * all.n + j], 0);
        free(alone);
    }
    free(together);
    release(&all);
}

/* Parallel lines have the largest sums. Their terms are rounded the same way, so errors add up. */
TEST_ALONE_OVER(parallel_lines_do_not_overflow, FLOAT_TABLES)
{
    const size_t depths[] = {1, 2, 3, 100, 511, 512, 2000};
    test_random random = {4};
    for (size_t s = 0; s < 4 * COUNT_OF(depths); s++) {
        problem p = problem_of(2, 8, depths[s / 4], s % 2, &random);
        for (size_t term = 0; term < p.k; term++) {
            float value = s / 2 % 2 ? -0.3F : *a_at(&p, 0, term);
            *a_at(&p, 0, term) = value;
            *a_at(&p, 1, term) = -value;
            for (size_t j = 0; j < p.n; j++)
                p.b[term * p.n + j] = 100 * value;
        }
        check(float_table(_i), &p, 1e-3);
        release(&p);
    }
}

typedef enum { ROWS, COLUMNS, TERMS, ONE_TERM, DIRECTIONS } direction;

/* Lines of any size stand side by side; or the terms of one factor grow as the other's shrink. */
TEST_ALONE_OVER(values_of_very_different_sizes_keep_their_digits, FLOAT_TABLES)
{
    static const float sizes[] = {1, 1e-30F, 1e30F, 0, 1e-20F, 1e20F, 1e-6F, 1e6F};
    test_random random = {5};
    for (size_t s = 0; s < 2 * DIRECTIONS; s++) {
        problem p = problem_of(24, 40, 90, s % 2, &random);
        direction along = (direction)(s / 2);
        memset(p.b + p.k * p.n, 0, p.n * sizeof *p.b);
        for (size_t term = 0; term < p.k; term++) {
            float shift = along == TERMS && term % 2   ? 1e-5F
                          : along == ONE_TERM && !term ? 1e7F
                                                       : 1;
            for (size_t i = 0; i < p.m; i++)
                *a_at(&p, i, term) *= along == ROWS ? sizes[i % COUNT_OF(sizes)] : shift;
            for (size_t j = 0; j < p.n; j++)
                p.b[term * p.n + j] *= along == COLUMNS ? sizes[j % COUNT_OF(sizes)] : 1 / shift;
        }
        check(float_table(_i), &p, 2e-3);
        release(&p);
    }
}

TEST_ALONE_OVER(nan_and_infinity_arrive_where_they_do_in_float, FLOAT_TABLES)
{
    const float specials[] = {NAN, INFINITY, -INFINITY};
    const spread_kernels *kernels = float_table(_i);
    test_random random = {6};
    for (size_t s = 0; s < 4 * COUNT_OF(specials); s++) {
        problem p = problem_of(11, 40, 70, s % 2, &random);
        size_t term = test_random_below(&random, p.k), unusual = 0;
        *(s / 2 % 2 ? a_at(&p, 9, term) : &p.b[term * p.n + 35]) = specials[s / 4];
        for (size_t other = 0; other < p.k; other++)
            *a_at(&p, 2, other) = 0;
        float *want = solve(kernels, &p, IN_FLOAT), *got = solve(kernels, &p, ROUNDED_BEFORE);
        for (size_t at = 0; at < p.m * p.n; at++) {
            unusual += !isfinite(want[at]);
            if (isfinite(want[at]))
                ASSERT_CLOSE(kernels, got[at], want[at], at / p.n == 2 ? 0 : 2e-3);
            else
                ck_assert(isnan(want[at]) ? isnan(got[at]) : got[at] == want[at]);
        }
        ck_assert(unusual == (s / 2 % 2 ? p.n : p.m));
        free(want);
        free(got);
        release(&p);
    }
}
