/* The element-wise kernels against libm and plain loops. */
#include "tests/blas/kernel_support.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const size_t lengths[] = {0, 1, 3, 7, 8, 9, 16, 17, 31, 33, 100, 4099};

static long double logisticl(long double x)
{
    return 1 / (1 + expl(-x));
}

/* The error of got in units in the last place of want. Denormals count as zero. */
static double ulps(const spread_kernels *kernels, double got, long double want)
{
    double least = kernels->element_size == sizeof(float) ? FLT_MIN : DBL_MIN;
    if (fabsl(want) < 1.001L * least)
        return fabs(got) <= 1.001 * least ? 0 : INFINITY;
    return (double)(fabsl(got - want) / ldexpl(kernel_epsilon(kernels), ilogbl(want)));
}

TEST_ALONE_OVER(functions_are_within_four_ulp, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    double widest = kernels->element_size == sizeof(float) ? 88.7 : 709.7;
    const double ranges[] = {1e-30, 1e-3, 0.4, 1, 3, 25, widest};
    size_t n = test_full() ? 300000 : 4000;
    test_random random = {1};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        kernel_array x = kernel_array_random(kernels, n, -ranges[r], ranges[r], &random);
        kernel_array t = kernel_array_copy(&x, &random), l = kernel_array_copy(&x, &random);
        kernel_array e = kernel_array_copy(&x, &random);
        kernels->activate(SPREAD_UNIT_TANH, n, x.data, t.data);
        kernels->activate(SPREAD_UNIT_LOGISTIC, n, l.data, l.data);
        kernels->exp(n, x.data, 0, e.data);
        for (size_t i = 0; i < n; i++) {
            long double at = kernel_get(&x, i);
            ASSERT_CLOSE(kernels, ulps(kernels, kernel_get(&t, i), tanhl(at)), 0, 4);
            ASSERT_CLOSE(kernels, ulps(kernels, kernel_get(&l, i), logisticl(at)), 0, 4);
            ASSERT_CLOSE(kernels, ulps(kernels, kernel_get(&e, i), expl(at)), 0, 4);
        }
        kernel_array_free(&x);
        kernel_array_free(&t);
        kernel_array_free(&l);
        kernel_array_free(&e);
    }
}

/* Every 1021st float up to 10, where tanh has become 1; all of them in a full run. */
TEST_ALONE(float_tanh_is_within_four_ulp_everywhere)
{
    enum { RUN = 4096, TEN = 0x41200000, TWO_TO_MINUS_14 = 0x38800000 };
    const spread_kernels *kernels = kernel_table(0);
    uint32_t step = test_full() ? 1 : 1021;
    for (uint32_t bits = test_full() ? TWO_TO_MINUS_14 : 1; bits < TEN;) {
        float x[RUN], y[RUN];
        for (size_t i = 0; i < RUN; i++, bits += step)
            memcpy(&x[i], &bits, sizeof bits);
        kernels->activate(SPREAD_UNIT_TANH, RUN, x, y);
        for (size_t i = 0; i < RUN; i++) {
            double want = tanh((double)x[i]);
            ASSERT_CLOSE(kernels, y[i], want, fmax(4 * ldexp(FLT_EPSILON, ilogb(want)), FLT_MIN));
        }
    }
}

TEST_ALONE_OVER(units_saturate_and_pass_nan_on, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    const double inputs[] = {-INFINITY, -1e30, 0, 1e30, INFINITY, NAN};
    const double wanted[][5] = {
        [SPREAD_UNIT_TANH] = {-1, -1, 0, 1, 1},
        [SPREAD_UNIT_LOGISTIC] = {0, 0, 0.5, 1, 1},
        [SPREAD_UNIT_RELU] = {0, 0, 0, 1e30, INFINITY},
        [SPREAD_UNIT_SOFTMAX] = {0, 0, 1, INFINITY, INFINITY}, /* stands for exp */
    };
    test_random random = {2};
    for (spread_unit unit = SPREAD_UNIT_TANH; unit <= SPREAD_UNIT_SOFTMAX; unit++) {
        kernel_array x = kernel_array_random(kernels, COUNT_OF(inputs), 0, 1, &random);
        for (size_t i = 0; i < x.count; i++)
            kernel_set(&x, i, inputs[i]);
        if (unit == SPREAD_UNIT_SOFTMAX)
            kernels->exp(x.count, x.data, 0, x.data);
        else
            kernels->activate(unit, x.count, x.data, x.data);
        for (size_t i = 0; i < 5; i++)
            ASSERT_CLOSE(kernels, kernel_get(&x, i), wanted[unit][i],
                         wanted[unit][i] == 1e30 ? 1e23 : 0);
        ck_assert(isnan(kernel_get(&x, 5)));
        kernel_array_free(&x);
    }
}

TEST_ALONE_OVER(arithmetic_matches_plain_loops, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    double tolerance = 8 * kernel_epsilon(kernels);
    test_random random = {3};
    for (size_t l = 0; l < COUNT_OF(lengths); l++) {
        size_t n = lengths[l];
        kernel_array x = kernel_array_random(kernels, n, -1, 1, &random);
        kernel_array y = kernel_array_random(kernels, n, -1, 1, &random);
        kernel_array line = kernel_array_copy(&x, &random), mix = kernel_array_copy(&y, &random);
        kernel_array both = kernel_array_copy(&y, &random);
        kernels->affine(n, 2, line.data, -0.5, line.data);
        kernels->combine(n, 0.25, x.data, -3, mix.data, mix.data);
        kernels->multiply(n, 1.5, x.data, y.data, both.data);
        long double dot = 0, sum = 0;
        for (size_t i = 0; i < n; i++) {
            double u = kernel_get(&x, i), v = kernel_get(&y, i);
            ASSERT_CLOSE(kernels, kernel_get(&line, i), 2 * u - 0.5, tolerance);
            ASSERT_CLOSE(kernels, kernel_get(&mix, i), 0.25 * u - 3 * v, tolerance);
            ASSERT_CLOSE(kernels, kernel_get(&both, i), 1.5 * u * v, tolerance);
            dot += (long double)u * v;
            sum += u;
        }
        ASSERT_CLOSE(kernels, kernels->dot(n, x.data, y.data), dot, tolerance * sqrt(n));
        ASSERT_CLOSE(kernels, kernels->sum(n, x.data), sum, tolerance * sqrt(n));

        kernel_array moved = kernel_array_copy(&x, &random);
        ASSERT_CLOSE(kernels, kernels->dot(n, moved.data, y.data), kernels->dot(n, x.data, y.data),
                     0);
        kernel_array *all[] = {&x, &y, &line, &mix, &both, &moved};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            kernel_array_free(all[i]);
    }
}

TEST_ALONE_OVER(units_and_slopes_match_the_portable_set, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i), *portable = kernel_portable(kernels);
    test_random random = {4};
    for (spread_unit unit = SPREAD_UNIT_LINEAR; unit <= SPREAD_UNIT_SOFTMAX; unit++) {
        for (size_t l = 0; l < COUNT_OF(lengths); l++) {
            size_t n = lengths[l];
            kernel_array y = kernel_array_random(kernels, n, -3, 3, &random);
            kernel_array delta = kernel_array_random(kernels, n, -1, 1, &random);
            kernel_array y2 = kernel_array_copy(&y, &random);
            kernel_array delta2 = kernel_array_copy(&delta, &random);
            kernels->activate(unit, n, y.data, y.data);
            kernels->derive(unit, n, y.data, delta.data);
            portable->activate(unit, n, y2.data, y2.data);
            portable->derive(unit, n, y2.data, delta2.data);
            double tolerance = 8 * kernel_epsilon(kernels);
            for (size_t i = 0; i < n; i++) {
                ASSERT_CLOSE(kernels, kernel_get(&y, i), kernel_get(&y2, i), tolerance);
                ASSERT_CLOSE(kernels, kernel_get(&delta, i), kernel_get(&delta2, i), tolerance);
            }
            kernel_array *all[] = {&y, &delta, &y2, &delta2};
            for (size_t i = 0; i < COUNT_OF(all); i++)
                kernel_array_free(all[i]);
        }
    }
}

TEST_ALONE_OVER(dropout_depends_on_the_key_and_the_index_alone, kernel_table_count())
{
    enum { N = 20000, CUT = 777 };
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {5};
    kernel_array whole = kernel_array_random(kernels, N, 3, 3, &random);
    kernel_array parts = kernel_array_copy(&whole, &random);
    kernel_array other = kernel_array_copy(&whole, &random);
    kernels->drop(41, 0.25, 0, N, whole.data);
    kernels->drop(42, 0.25, 0, N, other.data);
    kernel_portable(kernels)->drop(41, 0.25, 0, CUT, parts.data);
    kernels->drop(41, 0.25, CUT, N - CUT, (char *)parts.data + CUT * kernels->element_size);
    double dropped = 0, shared = 0;
    for (size_t i = 0; i < N; i++) {
        double value = kernel_get(&whole, i);
        ASSERT_CLOSE(kernels, kernel_get(&parts, i), value, 0);
        ASSERT_CLOSE(kernels, value, value == 0 ? 0 : 4, 1e-6);
        dropped += value == 0;
        shared += value == 0 && kernel_get(&other, i) == 0;
    }
    ASSERT_CLOSE(kernels, dropped / N, 0.25, 0.012);
    ASSERT_CLOSE(kernels, shared / N, 0.0625, 0.007);
    kernel_array_free(&whole);
    kernel_array_free(&parts);
    kernel_array_free(&other);
}

TEST_ALONE_OVER(ramps_rise_between_their_ends, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    const double places[] = {-1e30, -1.5, 0, 0.25, 1.5, 1e30};
    test_random random = {9};
    for (size_t k = 0; k < COUNT_OF(lengths); k++) {
        size_t n = lengths[k];
        kernel_array low = kernel_array_random(kernels, n, -2, 0.5, &random);
        kernel_array high = kernel_array_random(kernels, n, 0.5, 2, &random);
        kernel_array base = kernel_array_random(kernels, n, -1, 1, &random);
        kernel_array slope = kernel_array_random(kernels, n, 0.5, 2, &random);
        kernel_array y = kernel_array_random(kernels, n, -1, 1, &random);
        const spread_ramps ramps = {low.data, high.data, base.data, slope.data};
        for (size_t p = 0; p < COUNT_OF(places); p++) {
            kernels->ramps(n, places[p], &ramps, y.data);
            for (size_t i = 0; i < n; i++) {
                double held = fmin(fmax(places[p], kernel_get(&low, i)), kernel_get(&high, i));
                ASSERT_CLOSE(kernels, kernel_get(&y, i),
                             (held - kernel_get(&base, i)) * kernel_get(&slope, i),
                             8 * kernel_epsilon(kernels));
            }
        }
        kernel_array_free(&low);
        kernel_array_free(&high);
        kernel_array_free(&base);
        kernel_array_free(&slope);
        kernel_array_free(&y);
    }
}
