#include "tests/blas/hard.h"

#include <math.h>

static dense mixed(trial *t, dense a, bool symmetric)
{
    for (int pass = 0; pass < 3; pass++) {
        dense v = dense_random(t, a.rows, 1);
        a = dense_reflected(t, a, v);
        a = dense_reflected(t, a, symmetric ? v : dense_random(t, a.rows, 1));
    }
    return a;
}

static size_t rank_of(dense a)
{
    return a.rows < a.columns ? a.rows : a.columns;
}

static double fraction(size_t i, size_t count)
{
    return (double)i / fmax((double)count - 1, 1);
}

dense draw_conditioned(trial *t, size_t rows, size_t columns, double condition)
{
    dense a = dense_new(t, rows, columns);
    for (size_t i = 0; i < rank_of(a); i++)
        AT(a, i, i) = pow(condition, -fraction(i, rank_of(a)));
    return dense_rounded(t, mixed(t, a, false));
}

enum { EVEN, GEOMETRIC, ONE_LARGE, ONE_SMALL, CLUSTERS, HALF_ZERO, SPECTRA };
enum { ZERO = SPECTRA, ONES, RANDOM, GRADED, WILKINSON, KINDS };

static double spectrum_at(size_t kind, size_t i, size_t count, double epsilon)
{
    switch (kind) {
    case EVEN:
        return 1 - fraction(i, count) * (1 - epsilon);
    case GEOMETRIC:
        return pow(epsilon, fraction(i, count));
    case ONE_LARGE:
        return i == 0 ? 1 : epsilon;
    case ONE_SMALL:
        return i == 1 ? epsilon : 1;
    case CLUSTERS:
        return (double)(1 + i % 3) / 3 + 8 * epsilon * (double)i;
    default:
        return i % 2 ? 0 : 1 - fraction(i, count) / 2;
    }
}

/* Wilkinson's tridiagonal matrices have close pairs of eigenvalues. Glued, they have clusters. */
static double wilkinson_at(size_t i, size_t j, double glue)
{
    enum { SIZE = 11 };
    if (i == j)
        return fabs((double)(i % SIZE) - 5) / 8;
    return i + 1 != j && j + 1 != i ? 0 : i / SIZE == j / SIZE ? 0.125 : glue;
}

dense draw_hard(trial *t, size_t rows, size_t columns, bool symmetric)
{
    size_t kind = draw(t, KINDS);
    double epsilon = epsilon_of(t);
    dense a = kind == RANDOM || kind == GRADED ? dense_random(t, rows, columns)
                                               : dense_new(t, rows, columns);
    for (size_t i = 0; i < rank_of(a) && kind < SPECTRA; i++)
        AT(a, i, i) = spectrum_at(kind, i, rank_of(a), epsilon) * (draw(t, 2) ? 1 : -1);
    if (kind < SPECTRA && draw(t, 6))
        a = mixed(t, a, symmetric);
    double ends = draw(t, 2) ? epsilon : 1 / epsilon, most = fmax(ends, 1);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            if (kind == ONES || kind == WILKINSON)
                AT(a, i, j) = kind == ONES ? 1 : wilkinson_at(i, j, sqrt(epsilon));
            if (kind == GRADED)
                AT(a, i, j) *= pow(ends, fraction(i, rows) + fraction(j, columns)) / most / most;
            if (symmetric && j < i)
                AT(a, i, j) = AT(a, j, i);
        }
    }
    return dense_rounded(t, a);
}

double draw_scale(trial *t)
{
    int exponent = t->type == ARCH_FLOAT ? 104 : 971; /* as LAPACK's: epsilon from the limits */
    return ldexp(1, (int[]){0, 0, exponent, -exponent}[draw(t, 4)]);
}

dense dense_scaled(trial *t, dense a, double scale)
{
    dense b = dense_new(t, a.rows, a.columns);
    for (size_t i = 0; i < a.rows * a.columns; i++)
        b.data[i] = a.data[i] * scale;
    return b;
}

sample *sample_scaled(trial *t, dense a, double scale)
{
    dense stored = dense_rounded(t, dense_scaled(t, a, scale));
    for (size_t i = 0; i < a.rows * a.columns; i++)
        a.data[i] = stored.data[i] / scale;
    return sample_of(t, stored);
}

static long double product_at(dense a, dense b, size_t i, size_t j)
{
    long double sum = 0;
    for (size_t k = 0; k < a.columns; k++)
        sum += (long double)AT(a, i, k) * AT(b, k, j);
    return sum;
}

dense dense_product(trial *t, dense a, dense b)
{
    dense c = dense_new(t, a.rows, b.columns);
    size_t count = c.rows * c.columns, step = (size_t)arch_node_count(t->node);
    for (size_t i = (size_t)arch_node_id(t->node); i < count; i += step)
        c.data[i] = (double)product_at(a, b, i / c.columns, i % c.columns);
    arch_allreduce(arch_world(t->node), c.data, c.data, count, arch_sum(ARCH_DOUBLE));
    return c;
}

dense dense_columns(trial *t, dense a, size_t count)
{
    dense b = dense_new(t, a.rows, count);
    for (size_t i = 0; i < a.rows * count; i++)
        b.data[i] = AT(a, i / count, i % count);
    return b;
}

dense dense_diagonal(trial *t, dense values)
{
    size_t n = values.rows * values.columns;
    dense d = dense_new(t, n, n);
    for (size_t i = 0; i < n; i++)
        AT(d, i, i) = values.data[i];
    return d;
}

void expect_product(trial *t, const char *what, dense c, dense a, dense b, double size,
                    double threshold)
{
    size_t step = (size_t)arch_node_count(t->node);
    for (size_t j = (size_t)arch_node_id(t->node); j < c.columns; j += step) {
        double sum = 0;
        for (size_t i = 0; i < c.rows; i++)
            sum += fabs((double)(AT(c, i, j) - product_at(a, b, i, j)));
        EXPECT_MSG(sum <= threshold * size * epsilon_of(t),
                   "case %d, %s: column %zu of %zu x %zu is off by %g, or %g units", t->number,
                   what, j, c.rows, c.columns, sum, sum / size / epsilon_of(t));
    }
}

void expect_orthonormal(trial *t, const char *what, dense q, double threshold)
{
    dense identity = dense_new(t, q.columns, q.columns);
    for (size_t i = 0; i < q.columns; i++)
        AT(identity, i, i) = 1;
    expect_product(t, what, identity, dense_transposed(t, q), q, (double)q.rows, threshold);
}

void digest_sample(trial *t, sample *s, uint64_t *digest)
{
    dense got = result_of(t, s);
    for (size_t i = 0; i < got.rows * got.columns * sizeof(double); i++)
        *digest = *digest * 1000003 + ((const unsigned char *)got.data)[i];
}

void digest_all_samples(trial *t, uint64_t *digest)
{
    for (size_t s = 0; s < t->count; s++)
        digest_sample(t, &t->samples[s], digest);
}

typedef struct {
    int cases;
    void (*fold)(trial *t, uint64_t *digest);
    uint64_t *digest;
} digest_job;

static arch_status digest_cases(arch_node *node, void *arg)
{
    const digest_job *job = arg;
    uint64_t sum = 0;
    for (int number = 0; number < job->cases; number++) {
        trial t = numbered_trial(node, number);
        job->fold(&t, &sum);
    }
    __atomic_store_n(job->digest, sum, __ATOMIC_RELAXED);
    return ARCH_OK;
}

/* Under a launcher, the first run is each rank's own and the others are spread over the ranks. */
void check_same_bits(int cases, void (*fold)(trial *t, uint64_t *digest))
{
    const arch_options ways[] = {{2, 3, .workers = 1, .mpi = ARCH_OFF},
                                 {2, 3, .workers = 2},
                                 {2, 3, .workers = 3},
                                 {2, 3, .private_memory = ARCH_ON, .shuffle = 5},
                                 {2, 3, .model = "ipsc2", .mpi = ARCH_OFF}};
    uint64_t digests[COUNT_OF(ways)] = {0};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        digest_job job = {cases, fold, &digests[i]};
        if (test_run(&ways[i], digest_cases, &job))
            ck_assert_uint_eq(digests[i], digests[0]);
        ck_assert_uint_ne(digests[0], 0);
    }
}
