/* Estimates of condition numbers in the 1-norm, by Hager's method with Higham's refinements (ACM
 * TOMS 14, 1988), which LAPACK uses too. It needs only a few products with the inverse. */
#include <math.h>

#include "blas/solve/solve_impl.h"

enum { MOST_STEPS = 5 };

/* Replaces x by M x or M' x, for a matrix M that is known through its factors. */
typedef void product(const spread_matrix *factors, bool transposed, spread_vector *x);

typedef struct {
    const spread_matrix *factors;
    product *multiply;
    double scale; /* of every vector, so that a product with a huge M does not overflow */
    spread_vector *x;
    void *whole; /* every node's own copy of x */
    size_t n;
} estimator;

static double element(const estimator *e, size_t i)
{
    return spread_load(e->x->type, e->whole, i);
}

static void set_element(const estimator *e, size_t i, double value)
{
    spread_store(e->x->type, e->whole, i, e->scale * value);
}

/* Multiplies the vector in `whole`, and returns the 1-norm of the result. */
static double apply(const estimator *e, bool transposed)
{
    spread_span mine = spread_matrix_mine(e->x).rows;
    for (size_t i = 0; i < mine.count; i++)
        spread_store(e->x->type, e->x->local.data, i, element(e, spread_span_index(mine, i)));
    e->multiply(e->factors, transposed, e->x);
    spread_matrix_gather(e->x, e->whole, 1);
    double sum = 0;
    for (size_t i = 0; i < e->n; i++)
        sum += fabs(element(e, i));
    return isnan(sum) ? INFINITY : sum;
}

/* Given M x, finds the column of M towards which that norm rises most steeply. */
static size_t steepest_column(const estimator *e)
{
    for (size_t i = 0; i < e->n; i++)
        set_element(e, i, element(e, i) < 0 ? -1 : 1);
    apply(e, true);
    size_t best = 0;
    for (size_t i = 1; i < e->n; i++)
        if (fabs(element(e, i)) > fabs(element(e, best)))
            best = i;
    return best;
}

/* A lower bound on scale times the 1-norm of M, and nearly always within a factor of three. */
static double estimate_norm(const estimator *e)
{
    size_t n = e->n, column = n;
    for (size_t i = 0; i < n; i++)
        set_element(e, i, 1 / (double)n);
    double estimate = apply(e, false);
    for (int step = 1; step < MOST_STEPS; step++) {
        size_t next = steepest_column(e);
        if (next == column)
            break;
        column = next;
        for (size_t i = 0; i < n; i++)
            set_element(e, i, i == column);
        double norm = apply(e, false);
        if (norm <= estimate)
            break;
        estimate = norm;
    }
    /* This vector catches the matrices on which the search stops short. */
    for (size_t i = 0; i < n; i++)
        set_element(e, i, (i % 2 ? -1 : 1) * (1 + (double)i / (double)spread_max(n - 1, 1)));
    return fmax(estimate, apply(e, false) / (1.5 * (double)n));
}

static arch_status estimate(double *norm, const spread_matrix *factors, product *multiply,
                            double scale)
{
    arch_node *node = factors->node;
    estimator e = {factors, multiply, scale, .n = spread_rows(factors)};
    ARCH_TRY(spread_temporary(factors, e.n, 1, SPREAD_ROWS, &e.x));
    e.whole = spread_alloc(node, e.n * factors->element_size);
    *norm = estimate_norm(&e);
    arch_free(e.whole);
    spread_matrix_destroy(e.x);
    return ARCH_OK;
}

static arch_status condition_of(double *condition, const spread_matrix *factors, product *inverse,
                                double norm)
{
    double scale = fmin(norm, 1), inverse_norm = 0;
    ARCH_TRY(estimate(&inverse_norm, factors, inverse, scale));
    *condition = norm > 0 ? norm / scale * inverse_norm : INFINITY;
    return ARCH_OK;
}

/* The order of the rows only exchanges columns of the inverse, which leaves its norm alone. */
static void lu_inverse(const spread_matrix *lu, bool transposed, spread_vector *x)
{
    spread_lu_substitute(lu, transposed, x);
}

arch_status spread_estimate_lu(double *condition, const spread_matrix *lu, double norm)
{
    return condition_of(condition, lu, lu_inverse, norm);
}

static void cholesky_inverse(const spread_matrix *l, bool transposed, spread_vector *x)
{
    (void)transposed;
    spread_cholesky_substitute(l, x);
}

static void cholesky_product(const spread_matrix *l, bool transposed, spread_vector *x)
{
    (void)transposed;
    spread_gemv(x, 0, NULL, 1, SPREAD_TRANSPOSED, l, x);
    spread_gemv(x, 0, NULL, 1, SPREAD_PLAIN, l, x);
}

arch_status spread_estimate_cholesky(double *condition, const spread_matrix *l)
{
    double norm = 0;
    ARCH_TRY(estimate(&norm, l, cholesky_product, 1));
    return condition_of(condition, l, cholesky_inverse, norm);
}

static void upper_inverse(const spread_matrix *r, bool transposed, spread_vector *x)
{
    spread_substitute(SPREAD_LEFT, (spread_form){.upper = true, .transposed = transposed}, r, x);
}

arch_status spread_estimate_upper(double *condition, const spread_matrix *r)
{
    return condition_of(condition, r, upper_inverse, spread_norm(r, SPREAD_NORM_ONE));
}
