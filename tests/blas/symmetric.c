/* The symmetric product. */
#include "tests/blas/hard.h"

typedef struct {
    const sample *d, *a;
    double u, v;
    bool transposed;
} terms;

static double syrk_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    double sum = 0;
    for (size_t p = 0; p < (x->transposed ? x->a->rows : x->a->columns) && x->v != 0; p++)
        sum +=
            x->transposed ? *at(x->a, p, i) * *at(x->a, p, j) : *at(x->a, i, p) * *at(x->a, j, p);
    return (x->u == 0 ? 0 : x->u * *at(x->d, i > j ? i : j, i > j ? j : i)) + x->v * sum;
}

static void check_syrk(trial *t, size_t n, size_t k)
{
    terms x = {.transposed = draw(t, 2)};
    x.u = draw_factor(t);
    x.v = draw_factor(t);
    sample *c = sample_new(t, n, n), *d = draw(t, 2) ? c : sample_near(t, c, n, n);
    sample *a = x.transposed ? sample_near(t, c, k, n) : sample_near(t, c, n, k);
    if (x.u == 0)
        sample_spoil(d);
    if (x.v == 0)
        sample_spoil(a);
    x.d = d, x.a = a;
    spread_syrk(c->matrix, x.u, x.u == 0 && draw(t, 2) ? NULL : d->matrix, x.v,
                (spread_op)x.transposed, a->matrix);
    sample_expect(t, c, syrk_at, &x);
}

PROPERTY(the_symmetric_product_matches_loops, 32)
{
    size_t n = draw_size(t);
    check_syrk(t, n, draw_size(t));
}

PROPERTY(so_does_one_of_several_tiles_or_slabs, 4)
{
    bool is_long = draw(t, 2);
    size_t n = is_long ? 1 + draw(t, 40) : 100 + draw(t, 70);
    check_syrk(t, n, is_long ? 600 + draw(t, 900) : draw(t, 20));
}

static void digest_results(trial *t, uint64_t *digest)
{
    size_t n = t->number ? 131 : 65, k = t->number ? 300 : 2100;
    sample *a = sample_of(t, dense_random(t, k, n)), *c = sample_new(t, n, n);
    spread_syrk(c->matrix, 0.3, c->matrix, 0.7, SPREAD_TRANSPOSED, a->matrix);
    digest_sample(t, c, digest);
}

TEST(results_have_the_same_bits_however_they_are_run)
{
    check_same_bits(2, digest_results);
}
