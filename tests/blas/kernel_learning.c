/* The kernels' losses against finite differences, and their rules against textbook formulas. */
#include "tests/blas/kernel_support.h"

#include <float.h>
#include <math.h>

enum { MOST_COLUMNS = 19 };

static double plain_loss(const spread_loss *job, bool entropy, const double *z, const double *t)
{
    double loss = 0, total = 0;
    for (size_t j = 0; j < job->columns; j++)
        total += exp(z[j]);
    for (size_t j = 0; j < job->columns; j++) {
        const double outputs[] = {z[j], tanh(z[j]), 1 / (1 + exp(-z[j])), fmax(z[j], 0),
                                  exp(z[j]) / total};
        double y = outputs[job->unit];
        if (!entropy)
            loss += (y - t[j]) * (y - t[j]);
        else if (job->unit == SPREAD_UNIT_SOFTMAX)
            loss -= t[j] * log(y);
        else
            loss -= t[j] * log(y) + (1 - t[j]) * log(1 - y);
    }
    return loss;
}

static void check_loss(const spread_kernels *kernels, spread_loss job, bool entropy,
                       test_random *random)
{
    kernel_array sums = kernel_array_random(kernels, job.rows * job.sums_stride, -3, 3, random);
    kernel_array targets = kernel_array_random(kernels, job.rows * job.columns, 0, 1, random);
    kernel_array weights = kernel_array_random(kernels, job.rows, 0.5, 2, random);
    kernel_array deltas = kernel_array_copy(&sums, random);
    job.sums = deltas.data;
    job.targets = targets.data;
    job.weights = weights.data;
    double got = (entropy ? kernels->cross_entropy : kernels->squared_error)(&job), want = 0,
           h = 1e-6;

    for (size_t i = 0; i < job.rows; i++) {
        double z[MOST_COLUMNS], t[MOST_COLUMNS], weight = kernel_get(&weights, i);
        size_t row = i * job.sums_stride;
        for (size_t j = 0; j < job.columns; j++) {
            z[j] = kernel_get(&sums, row + j);
            t[j] = kernel_get(&targets, i * job.columns + j);
        }
        want += weight * plain_loss(&job, entropy, z, t);
        for (size_t j = 0; j < job.columns; j++) {
            z[j] += h;
            double above = plain_loss(&job, entropy, z, t);
            z[j] -= 2 * h;
            double slope = (above - plain_loss(&job, entropy, z, t)) / (2 * h);
            z[j] += h;
            ASSERT_CLOSE(kernels, kernel_get(&deltas, row + j), job.scale * weight * slope,
                         1e-7 + 30 * kernel_epsilon(kernels));
        }
        ASSERT_CLOSE(kernels, kernel_get(&deltas, row + job.columns),
                     kernel_get(&sums, row + job.columns), 0);
    }
    ASSERT_CLOSE(kernels, got, want, 16 * kernel_epsilon(kernels) * (1 + want));
    kernel_array *all[] = {&sums, &targets, &weights, &deltas};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}

TEST_ALONE_OVER(deltas_are_the_slopes_of_the_loss, kernel_table_count())
{
    test_random random = {1};
    for (size_t columns = 1; columns <= MOST_COLUMNS; columns += 3) {
        spread_loss job = {.rows = 3,
                           .columns = columns,
                           .sums_stride = columns + 1,
                           .targets_stride = columns,
                           .scale = 0.5};
        for (job.unit = SPREAD_UNIT_LINEAR; job.unit <= SPREAD_UNIT_SOFTMAX; job.unit++) {
            check_loss(kernel_table(_i), job, false, &random);
            if (job.unit == SPREAD_UNIT_LOGISTIC || job.unit == SPREAD_UNIT_SOFTMAX)
                check_loss(kernel_table(_i), job, true, &random);
        }
    }
}

TEST_ALONE_OVER(cross_entropy_of_a_confident_mistake_is_finite, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    const spread_unit units[] = {SPREAD_UNIT_LOGISTIC, SPREAD_UNIT_SOFTMAX};
    test_random random = {2};
    for (size_t u = 0; u < COUNT_OF(units); u++) {
        kernel_array z = kernel_array_random(kernels, 2, 1e4, 1e4, &random);
        kernel_array t = kernel_array_random(kernels, 2, 0, 0, &random);
        kernel_set(&z, 1, -1e4);
        kernel_set(&t, 1, 1);
        spread_loss job = {units[u], .rows = 1, 2, z.data, 2, t.data, 2, NULL, 1, false};
        ASSERT_CLOSE(kernels, kernels->cross_entropy(&job), 2e4, 0);
        ASSERT_CLOSE(kernels, kernel_get(&z, 0), 1, 0);
        ASSERT_CLOSE(kernels, kernel_get(&z, 1), -1, 0);
        kernel_array_free(&z);
        kernel_array_free(&t);
    }
}

typedef struct {
    double w, s0, s1;
} parameter;

static void plain_update(const spread_update *u, double g, parameter *p)
{
    g += u->decay * p->w;
    p->w *= 1 - u->rate * u->shrink;
    if (u->rule == SPREAD_RULE_MOMENTUM) {
        p->s0 = u->momentum * p->s0 - u->rate * g;
        p->w += p->s0;
    } else if (u->rule == SPREAD_RULE_ADAM) {
        p->s0 = u->momentum * p->s0 + (1 - u->momentum) * g;
        p->s1 = u->momentum2 * p->s1 + (1 - u->momentum2) * g * g;
        double mean = p->s0 / (1 - pow(u->momentum, (double)u->step));
        double square = p->s1 / (1 - pow(u->momentum2, (double)u->step));
        p->w -= u->rate * mean / (sqrt(square) + u->epsilon);
        p->w = copysign(fmax(fabs(p->w) - u->rate * u->lasso, 0), p->w);
    } else {
        double trend = g * p->s0;
        p->s1 = (u->step == 1 ? u->rate : p->s1) * (trend > 0 ? 1.2 : trend < 0 ? 0.5 : 1);
        p->s0 = trend < 0 ? 0 : g;
        p->w -= ((p->s0 > 0) - (p->s0 < 0)) * p->s1;
    }
}

TEST_ALONE_OVER(rules_match_their_formulas, kernel_table_count())
{
    enum { N = 37 };
    const spread_kernels *kernels = kernel_table(_i);
    test_random random = {3};
    for (spread_rule rule = SPREAD_RULE_MOMENTUM; rule <= SPREAD_RULE_RPROP; rule++) {
        spread_update update = {rule, 0.05, 0.9, 0.99, 1e-3, 0.01, 0.1, .lasso = _i % 2 * 0.3};
        kernel_array w = kernel_array_random(kernels, N, -1, 1, &random);
        kernel_array s0 = kernel_array_random(kernels, N, 0, 0, &random);
        kernel_array s1 = kernel_array_copy(&s0, &random);
        parameter plain[N];
        kernel_set(&w, 0, 0); /* as padding is */
        for (size_t i = 0; i < N; i++)
            plain[i] = (parameter){kernel_get(&w, i), 0, 0};
        for (update.step = 1; update.step <= 12; update.step++) {
            kernel_array g = kernel_array_random(kernels, N, -1, 1, &random);
            kernel_set(&g, 0, 0);
            kernels->update(&update, N, g.data, w.data, s0.data, s1.data);
            for (size_t i = 0; i < N; i++) {
                plain_update(&update, kernel_get(&g, i), &plain[i]);
                ASSERT_CLOSE(kernels, kernel_get(&w, i), plain[i].w,
                             i == 0 ? 0 : 40 * kernel_epsilon(kernels));
            }
            kernel_array_free(&g);
        }
        kernel_array_free(&w);
        kernel_array_free(&s0);
        kernel_array_free(&s1);
    }
}

TEST_ALONE_OVER(state_that_dies_away_never_becomes_denormal, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    double least = kernels->element_size == sizeof(float) ? FLT_MIN : DBL_MIN;
    test_random random = {4};
    for (spread_rule rule = SPREAD_RULE_MOMENTUM; rule <= SPREAD_RULE_ADAM; rule++) {
        spread_update update = {rule, 0.1, 0.5, 0.5, .epsilon = 1e-8};
        kernel_array g = kernel_array_random(kernels, 1, 0, 0, &random);
        kernel_array planes[3];
        for (size_t p = 0; p < 3; p++)
            planes[p] = kernel_array_random(kernels, 1, 1, 1, &random);
        for (update.step = 1; update.step < 1100; update.step++) {
            kernels->update(&update, 1, g.data, planes[0].data, planes[1].data, planes[2].data);
            for (size_t p = 0; p < 3; p++)
                if (fabs(kernel_get(&planes[p], 0)) < least)
                    ASSERT_CLOSE(kernels, kernel_get(&planes[p], 0), 0, 0);
        }
        ASSERT_CLOSE(kernels, kernel_get(&planes[1], 0), 0, 0);
        kernel_array_free(&g);
        for (size_t p = 0; p < 3; p++)
            kernel_array_free(&planes[p]);
    }
}

TEST_ALONE_OVER(an_online_step_is_a_backward_pass_and_an_update, kernel_table_count())
{
    const spread_kernels *kernels = kernel_table(_i);
    size_t panel = kernels->panel, units = 2 * panel;
    double tolerance = kernel_epsilon(kernels);
    test_random random = {5};
    for (size_t inputs = 1; inputs < 40; inputs += 3) {
        spread_update rule = {SPREAD_RULE_MOMENTUM, 0.1, 0.9, .decay = 0.01, .step = inputs * 8};
        kernel_array x = kernel_array_random(kernels, inputs, -1, 1, &random);
        kernel_array delta = kernel_array_random(kernels, units, -1, 1, &random);
        kernel_array old_w = kernel_array_random(kernels, (inputs + 1) * units, -1, 1, &random);
        kernel_array old_v = kernel_array_random(kernels, old_w.count, -1, 1, &random);
        kernel_array w = kernel_array_copy(&old_w, &random), v = kernel_array_copy(&old_v, &random);
        kernel_array back = kernel_array_copy(&x, &random);
        spread_online layer = {inputs, units, x.data, delta.data, w.data, v.data, NULL, NULL, NULL};
        layer.back = inputs % 4 ? back.data : NULL;
        kernels->learn(&layer, &rule);
        for (size_t i = 0; i <= inputs; i++) {
            double sum = 0, input = i < inputs ? kernel_get(&x, i) : 1;
            for (size_t j = 0; j < units; j++) {
                size_t at = (j / panel * (inputs + 1) + i) * panel + j % panel;
                parameter p = {kernel_get(&old_w, at), kernel_get(&old_v, at), 0};
                sum += p.w * kernel_get(&delta, j);
                plain_update(&rule, input * kernel_get(&delta, j), &p);
                ASSERT_CLOSE(kernels, kernel_get(&w, at), p.w, 4 * tolerance);
                ASSERT_CLOSE(kernels, kernel_get(&v, at), p.s0, 4 * tolerance);
            }
            if (layer.back && i < inputs)
                ASSERT_CLOSE(kernels, kernel_get(&back, i), sum, (double)units * tolerance);
        }
        kernel_array *all[] = {&x, &delta, &old_w, &old_v, &w, &v, &back};
        for (size_t i = 0; i < COUNT_OF(all); i++)
            kernel_array_free(all[i]);
    }
}

TEST_ALONE_OVER(an_online_step_begins_the_next_with_the_bits_of_a_product, kernel_table_count())
{
    enum { INPUTS = 21 };
    const spread_kernels *kernels = kernel_table(_i);
    size_t panel = kernels->panel, units = 2 * panel;
    test_random random = {6};
    kernel_array x = kernel_array_random(kernels, INPUTS, -1, 1, &random);
    kernel_array next = kernel_array_random(kernels, INPUTS, -1, 1, &random);
    kernel_array w = kernel_array_random(kernels, (INPUTS + 1) * units, -1, 1, &random);
    kernel_array v = kernel_array_random(kernels, w.count, -1, 1, &random);
    kernel_array delta = kernel_array_random(kernels, units, -1, 1, &random);
    kernel_array sums = kernel_array_copy(&delta, &random);
    kernels->learn(&(spread_online){INPUTS, units, x.data, delta.data, w.data, v.data, NULL,
                                    next.data, delta.data},
                   &(spread_update){SPREAD_RULE_MOMENTUM, 0.1, 0.9, .step = 1});
    kernels->product(&(spread_product){1,
                                       units,
                                       INPUTS,
                                       next.data,
                                       INPUTS,
                                       1,
                                       {w.data, panel, (INPUTS + 1) * panel},
                                       {sums.data, units, panel},
                                       .biased = true});
    for (size_t j = 0; j < units; j++)
        ASSERT_CLOSE(kernels, kernel_get(&delta, j), kernel_get(&sums, j), 0);
    kernel_array *all[] = {&x, &next, &w, &v, &delta, &sums};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kernel_array_free(all[i]);
}
