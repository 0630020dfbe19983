/* The kernels for linear systems, in every set. */
#include <math.h>

#include "tests/blas/kernel_support.h"

/* Puts the solution back into each equation. What must not be read is NaN. */
static void check_substitution(const spread_kernels *kernels, spread_substitution job,
                               test_random *random)
{
    size_t n = job.n, lines = job.transpose_b ? job.sides : n;
    job.t_stride = n + 1;
    job.b_stride = (job.transpose_b ? n : job.sides) + 2;
    kernel_array t = kernel_array_random(kernels, n * job.t_stride, 0.5, 1, random);
    kernel_array b = kernel_array_random(kernels, lines * job.b_stride, -1, 1, random);
    kernel_array x = kernel_array_copy(&b, random);
    kernel_array scratch = kernel_array_random(kernels, n * SPREAD_SUBSTITUTE_WIDTH, 0, 1, random);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            if (i == j ? job.unit : (i < j) != job.upper)
                kernel_set(&t, i * job.t_stride + j, NAN);
    job.t = t.data;
    job.b = x.data;
    kernels->substitute(&job, scratch.data);

    for (size_t at = 0; at < b.count; at++) {
        size_t line = at / job.b_stride, along = at % job.b_stride;
        size_t i = job.transpose_b ? along : line, side = job.transpose_b ? line : along;
        double sum = i < n && side < job.sides ? 0 : kernel_get(&x, at), size = 0;
        for (size_t k = 0; k < n && i < n && side < job.sides; k++) {
            double factor =
                kernel_get(&t, job.transpose_t ? k * job.t_stride + i : i * job.t_stride + k);
            double term =
                (isnan(factor) ? i == k : factor) *
                kernel_get(&x, job.transpose_b ? side * job.b_stride + k : k * job.b_stride + side);
            sum += term;
            size += fabs(term);
        }
        ASSERT_CLOSE(kernels, sum, kernel_get(&b, at),
                     (double)(n + 1) * kernel_epsilon(kernels) * size);
    }
    kernel_array_free(&scratch);
    kernel_array_free(&x);
    kernel_array_free(&b);
    kernel_array_free(&t);
}

TEST_ALONE_OVER(substitution_satisfies_the_equations, kernel_table_count())
{
    static const size_t shapes[][2] = {{0, 3}, {3, 0}, {1, 1}, {6, 33}, {17, 5}, {13, 70}};
    test_random random = {1};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
        for (int form = 0; form < 16; form++)
            check_substitution(kernel_table(_i),
                               (spread_substitution){form & 1, form & 2, form & 4, form & 8,
                                                     .n = shapes[shape][0],
                                                     .sides = shapes[shape][1]},
                               &random);
}

TEST_ALONE_OVER(the_first_largest_is_found_and_divided_by, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {2};
    for (size_t n = 2; n < 100; n++) {
        size_t first = test_random_below(&random, n - 1), panel = kernels->panel;
        kernel_array row = kernel_array_random(kernels, n, -48, 48, &random);
        kernel_array room = kernel_array_random(kernels, 3 * (n + panel), 50, 60, &random);
        const spread_panels packed = {room.data, panel, 3 * panel};
        kernel_set(&row, first, -49);
        kernel_set(&row, n - 1, n % 2 ? 49 : NAN);
        kernels->pack(false, 1, n, row.data, n, &packed);
        ck_assert_uint_eq(kernels->largest(n, &packed), n % 2 ? first : n - 1);
        kernels->divide(n, &packed, 49);
        kernel_array quotients = kernel_array_copy(&row, &random);
        kernels->unpack(false, 1, n, &packed, quotients.data, n);
        for (size_t i = 0; i < n - 1; i++)
            ASSERT_CLOSE(kernels, kernel_get(&quotients, i), kernel_get(&row, i) / 49,
                         i == first ? 0 : kernel_epsilon(kernels));
        kernel_array_free(&quotients);
        kernel_array_free(&room);
        kernel_array_free(&row);
    }
}
