/* QR, by the measures and the threshold of LAPACK's xQRT01 and xQRT03. */
#include <float.h>
#include <math.h>

#include "tests/blas/hard.h"

static const double threshold = 30;

static void check_qr(trial *t, size_t m, size_t n, size_t sides)
{
    size_t k = m < n ? m : n;
    double scale = draw_scale(t);
    dense a = draw_hard(t, m, n, false);
    sample *input = sample_scaled(t, a, scale);
    spread_qr *qr = NULL;
    EXPECT_OK(spread_qr_factor(&qr, input->matrix));

    sample *r = sample_near(t, input, k, n);
    sample_spoil(r);
    EXPECT_OK(spread_qr_form_r(r->matrix, qr));
    dense got_r = dense_scaled(t, result_of(t, r), 1 / scale);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < i; j++)
            EXPECT(AT(got_r, i, j) == 0);

    sample *q = sample_new(t, m, m <= 40 ? m : k);
    EXPECT_OK(spread_qr_form_q(q->matrix, qr));
    dense got_q = result_of(t, q);
    expect_orthonormal(t, "Q", got_q, threshold);
    expect_product(t, "Q R", a, dense_columns(t, got_q, k), got_r, (double)m * dense_norm(a),
                   threshold);

    dense b = dense_random(t, m, sides);
    sample *given = sample_of(t, b), *c = draw_output(t, given, given);
    double size = (double)m * dense_norm(b);
    EXPECT_OK(spread_qr_apply(c->matrix, SPREAD_TRANSPOSED, qr, given->matrix));
    dense there = result_of(t, c);
    there.rows = got_q.columns;
    expect_product(t, "Q' B", there, dense_transposed(t, got_q), b, size, threshold);
    EXPECT_OK(spread_qr_apply(c->matrix, SPREAD_PLAIN, qr, c->matrix));
    dense back = result_of(t, c);
    for (size_t i = 0; i < m * sides; i++)
        EXPECT_NEAR(back.data[i], b.data[i], threshold * size * epsilon_of(t));
    spread_qr_destroy(qr);
}

PROPERTY(qr_gives_orthogonal_and_triangular_factors, 16)
{
    draw_grain(t);
    size_t m = draw_size(t), n = draw_size(t);
    check_qr(t, m, n, draw_size(t));
}

PROPERTY(tall_matrices_go_through_the_tree, 8)
{
    draw_grain(t);
    size_t m = 60 + draw(t, 200), n = 1 + draw(t, 7);
    check_qr(t, m, n, draw(t, 4));
}

static arch_status factor_large(arch_node *node, void *arg)
{
    int number = *(const int *)arg;
    trial t = numbered_trial(node, number);
    size_t more = test_full() ? 8 : 1;
    check_qr(&t, number / 2 ? 1100 * more : 110 * more, number / 2 ? 41 : 101 * more, 2);
    return ARCH_OK;
}

TEST_OVER(bands_and_chunks_of_the_usual_size_work, 4)
{
    test_run_on(3, 1, factor_large, &_i);
}

static arch_status refuse(arch_node *node, void *arg)
{
    (void)arg;
    for (size_t rows = 9; rows < 2000; rows *= 200) {
        spread_matrix *a = new_matrix(node, ARCH_FLOAT, rows, 3, (spread_options){0});
        spread_matrix *r = new_matrix(node, ARCH_FLOAT, 3, 3, (spread_options){0});
        spread_qr *qr = NULL;
        spread_fill(a, FLT_MAX / 2);
        EXPECT_OK(spread_qr_factor(&qr, a));
        EXPECT_STATUS(spread_qr_form_r(r, qr), ARCH_ENUMERIC, "R overflows");
        spread_qr_destroy(qr);
        for (int i = 0; i < 2; i++) {
            if (arch_node_id(node) == spread_matrix_owner(a, rows - 1, 2))
                spread_matrix_put(a, rows - 1, 2, i ? NAN : INFINITY);
            EXPECT_STATUS(spread_qr_factor(&qr, a), ARCH_ENUMERIC, "a NaN or an infinity");
            EXPECT(!qr);
        }
    }
    return ARCH_OK;
}

TEST(numbers_that_are_not_finite_are_refused)
{
    test_run_on(2, 2, refuse, NULL);
}

static void digest_results(trial *t, uint64_t *digest)
{
    draw_grain(t);
    size_t m = t->number / 2 ? 300 : 70, n = t->number / 2 ? 5 : 67;
    sample *a = sample_of(t, dense_random(t, m, n)), *x = sample_new(t, n, n);
    sample *b = sample_of(t, dense_random(t, m, n));
    spread_qr *qr = NULL;
    EXPECT_OK(spread_least_squares(x->matrix, a->matrix, b->matrix));
    digest_sample(t, x, digest);
    EXPECT_OK(spread_qr_factor(&qr, a->matrix));
    EXPECT_OK(spread_qr_form_r(x->matrix, qr));
    EXPECT_OK(spread_qr_form_q(a->matrix, qr));
    EXPECT_OK(spread_qr_apply(b->matrix, SPREAD_TRANSPOSED, qr, b->matrix));
    digest_all_samples(t, digest);
}

TEST(results_have_the_same_bits_however_they_are_run)
{
    check_same_bits(4, digest_results);
}
