/* The kernels on matrices against plain loops, over ragged shapes and block boundaries. */
#include "tests/blas/kernel_support.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t m, n, k;
} shape;

static const shape edges[] = {{0, 5, 5},     {5, 0, 5},    {5, 5, 0},     {1, 1, 1},
                              {1, 355, 300}, {13, 270, 7}, {7, 200, 257}, {100, 3, 530},
                              {6, 32, 256},  {40, 98, 67}, {9, 33, 300}};

enum { SHAPES = COUNT_OF(edges) + 24 };

static shape shape_number(size_t index, test_random *random)
{
    if (index < COUNT_OF(edges))
        return edges[index];
    return (shape){1 + index % 14, 1 + test_random_below(random, 120),
                   1 + test_random_below(random, 20)};
}

static double sum_tolerance(const spread_kernels *kernels, size_t terms)
{
    return 2 * kernel_epsilon(kernels) * (double)(terms + 4);
}

static double element(const kernel_array *a, size_t stride, bool transposed, size_t i, size_t j)
{
    return kernel_get(a, transposed ? j * stride + i : i * stride + j);
}

static void check_gemm(const spread_kernels *kernels, bool of_bands, spread_local_gemm job,
                       void *scratch, test_random *random)
{
    job.a_stride = (job.transpose_a ? job.m : job.k) + 1;
    job.b_stride = (job.transpose_b ? job.k : job.n) + 2;
    job.c_stride = job.n + 1;
    size_t a_rows = job.transpose_a ? job.k : job.m, b_rows = job.transpose_b ? job.n : job.k;
    kernel_array a = kernel_array_random(kernels, a_rows * job.a_stride, -1, 1, random);
    kernel_array b = kernel_array_random(kernels, b_rows * job.b_stride, -1, 1, random);
    kernel_array old = kernel_array_random(kernels, job.m * job.c_stride, -1, 1, random);
    kernel_array c = kernel_array_copy(&old, random);
    if (job.beta == 0 && job.m > 0 && job.n > 0)
        kernel_set(&c, 0, NAN);
    job.a = a.data;
    job.b = b.data;
    job.c = c.data;
    (of_bands ? kernels->band_gemm : kernels->gemm)(&job, scratch);
    for (size_t at = 0; at < c.count; at++) {
        size_t i = at / job.c_stride, j = at % job.c_stride;
        double sum = 0, want = kernel_get(&old, at);
        for (size_t p = 0; p < job.k && j < job.n; p++)
            sum += element(&a, job.a_stride, job.transpose_a, i, p) *
                   element(&b, job.b_stride, job.transpose_b, p, j);
        if (j < job.n)
            want = job.alpha * sum + job.beta * want;
        ASSERT_CLOSE(kernels, kernel_get(&c, at), want, sum_tolerance(kernels, job.k));
    }
    kernel_array *all[] = {&a, &b, &old, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}

TEST_ALONE_OVER(gemm_matches_plain_loops, 2 * kernel_table_count())
{
    const double factors[] = {1, 0, -0.5};
    void *scratch = malloc(SPREAD_GEMM_SCRATCH);
    ck_assert_ptr_nonnull(scratch);
    test_random random = {1};
    for (size_t s = 0; s < SHAPES; s++) {
        shape size = shape_number(s, &random);
        for (size_t form = 0; form < 4; form++) {
            spread_local_gemm job = {form % 2,
                                     form / 2,
                                     size.m,
                                     size.n,
                                     size.k,
                                     .alpha = factors[(s + form) % 2 * 2],
                                     .beta = factors[(s + form) % 3]};
            check_gemm(kernel_table(_i / 2), _i % 2, job, scratch, &random);
        }
    }
    free(scratch);
}

/* Where element (i, j) lies. */
static size_t place(const spread_kernels *kernels, spread_panels panels, size_t i, size_t j)
{
    return j / kernels->panel * panels.panel_stride + i * panels.row_stride + j % kernels->panel;
}

static void check_product(const spread_kernels *kernels, spread_product job, bool packed_c,
                          test_random *random)
{
    size_t panel = kernels->panel, width = (job.n + panel - 1) / panel * panel, rows = job.k + 1;
    kernel_array a = kernel_array_random(kernels, job.m * job.k, -1, 1, random);
    kernel_array b = kernel_array_random(kernels, rows * job.n, -1, 1, random);
    kernel_array panels = kernel_array_random(kernels, rows * width, 9, 9, random);
    kernel_array y = kernel_array_random(kernels, job.m * width, -1, 1, random);
    kernel_array old = kernel_array_random(kernels, job.m * width, -1, 1, random);
    kernel_array c = kernel_array_copy(&old, random);
    job.a = a.data;
    job.b = (spread_panels){panels.data, panel, rows * panel};
    job.c = packed_c ? (spread_panels){c.data, panel, job.m * panel}
                     : (spread_panels){c.data, width, panel};
    job.outputs = y.data;
    kernels->pack(true, rows, job.n, b.data, rows, &job.b);
    kernels->product(&job);
    for (size_t i = 0; i < job.m; i++) {
        for (size_t j = 0; j < width; j++) {
            size_t at = place(kernels, job.c, i, j);
            double sum = job.accumulate ? kernel_get(&old, at) : 0;
            for (size_t p = 0; p < job.k && j < job.n; p++)
                sum += kernel_get(&a, i * job.a_row_stride + p * job.a_column_stride) *
                       kernel_get(&b, j * rows + p);
            if (job.biased && j < job.n)
                sum += kernel_get(&b, j * rows + job.k);
            if (job.unit == SPREAD_UNIT_TANH)
                sum = tanh(sum);
            if (job.slope == SPREAD_UNIT_TANH)
                sum *= 1 - pow(kernel_get(&y, at), 2);
            ASSERT_CLOSE(kernels, kernel_get(&c, at), sum, sum_tolerance(kernels, job.k));
        }
    }
    kernel_array *all[] = {&a, &b, &panels, &y, &old, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}

TEST_ALONE_OVER(the_three_products_of_a_layer_match_plain_loops, kernel_table_count())
{
    test_random random = {2};
    for (size_t s = 0; s < SHAPES; s++) {
        shape size = shape_number(s, &random);
        spread_product forward = {size.m, size.n, size.k, .a_row_stride = size.k,
                                  .a_column_stride = 1};
        spread_product backward = forward, gradient = forward;
        forward.biased = true;
        forward.unit = backward.slope = SPREAD_UNIT_TANH;
        gradient.a_row_stride = 1;
        gradient.a_column_stride = size.m;
        gradient.accumulate = s % 2;
        check_product(kernel_table(_i), forward, s % 3 == 0, &random);
        check_product(kernel_table(_i), backward, s % 3 == 1, &random);
        check_product(kernel_table(_i), gradient, true, &random);
    }
}

TEST_ALONE_OVER(transposing_moves_every_element_and_no_other, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {3};
    for (size_t s = 0; s < SHAPES; s++) {
        shape size = shape_number(s, &random);
        size_t rows = size.n, columns = size.k;
        kernel_array a = kernel_array_random(kernels, rows * columns, -1, 1, &random);
        kernel_array b = kernel_array_random(kernels, columns * (rows + 1), 9, 9, &random);
        kernels->transpose(rows, columns, a.data, columns, b.data, rows + 1);
        for (size_t j = 0; j < columns; j++)
            for (size_t i = 0; i <= rows; i++)
                ASSERT_CLOSE(kernels, kernel_get(&b, j * (rows + 1) + i),
                             i < rows ? kernel_get(&a, i * columns + j) : 9, 0);
        kernel_array_free(&a);
        kernel_array_free(&b);
    }
}

static void check_skipping(const spread_kernels *kernels, shape size, bool accumulate,
                           size_t dense_from, test_random *random)
{
    size_t panel = kernels->panel, width = (size.n + panel - 1) / panel * panel;
    kernel_array a = kernel_array_random(kernels, size.k * size.m, -1, 1, random);
    kernel_array b = kernel_array_random(kernels, size.k * width, -1, 1, random);
    kernel_array old = kernel_array_random(kernels, size.m * width, -1, 1, random);
    kernel_array c = kernel_array_copy(&old, random);
    for (size_t at = 0; at < b.count && at < dense_from * width; at++)
        if (test_random_below(random, 10) > 0 || at % width == 1)
            kernel_set(&b, at, 0);
    for (size_t at = 0; at < b.count; at++)
        if (at % width >= size.n)
            kernel_set(&b, at, 0);
    spread_product job = {size.m,
                          size.n,
                          size.k,
                          a.data,
                          1,
                          size.m,
                          {b.data, width, panel},
                          {c.data, panel, size.m * panel},
                          .accumulate = accumulate};
    kernels->product_skipping_zeros(&job);
    for (size_t i = 0; i < size.m; i++) {
        for (size_t j = 0; j < width; j++) {
            size_t at = place(kernels, job.c, i, j);
            double sum = accumulate ? kernel_get(&old, at) : 0;
            for (size_t p = 0; p < size.k; p++)
                sum += kernel_get(&a, p * size.m + i) * kernel_get(&b, p * width + j);
            ASSERT_CLOSE(kernels, kernel_get(&c, at), sum, sum_tolerance(kernels, size.k));
        }
    }

    /* Column 1 is zero, so only a product that really skips can pass over a NaN. */
    if (dense_from >= size.k && size.m >= 4 * panel && size.k >= 20) {
        kernel_set(&a, 0, NAN);
        kernels->product_skipping_zeros(&job);
        ck_assert(!isnan(kernel_get(&c, 1)));
    }
    kernel_array *all[] = {&a, &b, &old, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}

TEST_ALONE_OVER(skipping_zeros_matches_plain_loops_at_any_density, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    size_t stretch = 4 * kernels->panel;
    const shape shapes[] = {{stretch - 1, 5, 40},      {stretch, 5, 0},    {stretch, 3, 64},
                            {2 * stretch - 3, 33, 70}, {stretch, 515, 21}, {stretch + 9, 2, 131}};
    test_random random = {5};
    for (size_t s = 0; s < COUNT_OF(shapes); s++) {
        check_skipping(kernels, shapes[s], s % 2, shapes[s].k, &random);
        if (shapes[s].k > 64) {
            check_skipping(kernels, shapes[s], s % 2 == 0, shapes[s].k / 2, &random);
            check_skipping(kernels, shapes[s], s % 2, 0, &random);
        }
    }
}

TEST_ALONE_OVER(sparse_products_have_the_bits_of_dense_ones, kernel_table_count())
{
    enum { ROWS = 5, COLUMNS = 131 };
    const spread_kernels *kernels = kernel_table(_i);
    size_t starts[ROWS + 1], panel = kernels->panel;
    uint32_t columns[ROWS * COLUMNS];
    test_random random = {4};
    for (size_t n = panel; n <= 8 * panel; n += panel) {
        kernel_array a = kernel_array_random(kernels, ROWS * COLUMNS, -1, 1, &random);
        kernel_array values = kernel_array_copy(&a, &random);
        for (size_t i = COLUMNS; i < a.count; i++) /* a full row, an empty one, and others */
            if (i < 2 * COLUMNS || test_random_below(&random, 10) > 0)
                kernel_set(&a, i, 0);
        spread_nonzeros s = {ROWS, starts, columns, values.data};
        kernels->compress(COLUMNS, a.data, COLUMNS, &s);
        ck_assert(starts[1] == COLUMNS && starts[2] == COLUMNS && starts[ROWS] < 2 * COLUMNS);

        kernel_array w = kernel_array_random(kernels, (COLUMNS + 1) * n, -1, 1, &random);
        kernel_array y = kernel_array_random(kernels, ROWS * n, 9, 9, &random);
        kernel_array w2 = kernel_array_copy(&w, &random), y2 = kernel_array_copy(&y, &random);
        spread_panels weights = {w.data, panel, (COLUMNS + 1) * panel}, sums = {y.data, n, panel};
        kernels->gather(&s, n, COLUMNS, &weights, &sums);
        kernels->scatter(&s, n, &sums, &weights);
        weights.data = w2.data;
        sums.data = y2.data;
        kernels->product(
            &(spread_product){ROWS, n, COLUMNS, a.data, COLUMNS, 1, weights, sums, .biased = true});
        kernels->product(&(spread_product){COLUMNS, n, ROWS, a.data, 1, COLUMNS, sums, weights,
                                           .accumulate = true});
        for (size_t i = 0; i < y.count; i++)
            ASSERT_CLOSE(kernels, kernel_get(&y, i), kernel_get(&y2, i), 0);
        for (size_t i = 0; i < w.count; i++)
            ASSERT_CLOSE(kernels, kernel_get(&w, i), kernel_get(&w2, i), 0);
        kernel_array *all[] = {&a, &values, &w, &y, &w2, &y2};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            kernel_array_free(all[i]);
    }
}
