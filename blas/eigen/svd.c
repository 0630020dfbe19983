/* Singular values, by way of A = Q R and the symmetric matrix [0 R'; R 0]. Its eigenvalues are the
 * singular values and their negatives, and each eigenvector is a right singular vector above a left
 * one. Unlike A'A, it does not square the condition number. */
#include <math.h>

#include "blas/eigen/eigen_impl.h"

/* The work on a tall matrix, with all that it owns. */
typedef struct {
    size_t n, k;
    spread_matrix *transpose, *joined, *vectors;
    spread_qr *qr;
    double *values;
} decomposition;

/* Gives each column of Q the sign of that of A, whose factors these are. */
static void restore_signs(spread_matrix *q, const spread_qr *qr)
{
    size_t k = spread_columns(q);
    double *signs = spread_alloc(q->node, k * sizeof *signs);
    for (size_t j = 0; j < k; j++) {
        const void *element = spread_own_diagonal(qr->r, j);
        if (element)
            signs[j] = spread_load(q->type, element, 0) < 0 ? -1 : 1;
    }
    arch_allreduce(arch_world(q->node), signs, signs, k, arch_sum(ARCH_DOUBLE));
    spread_scale_lines(q, SPREAD_COLUMN, signs);
    arch_free(signs);
}

/* Where a singular value is tiny, its eigenvector mixes with that of its negative, and the halves
 * are then not orthonormal by themselves. QR mends them, from the largest value down. It moves a
 * vector by about epsilon over its value, which leaves the residual as small as it was. */
static arch_status take_half(const decomposition *d, size_t first, spread_matrix *result)
{
    spread_matrix half = spread_matrix_part(d->vectors, first, 0, d->n, d->k);
    spread_qr *qr = NULL;
    ARCH_TRY(spread_qr_create(&qr, &half));
    arch_status status = spread_qr_form_q(result, qr);
    if (status == ARCH_OK)
        restore_signs(result, qr);
    spread_qr_destroy(qr);
    return status;
}

static arch_status find_left(const decomposition *d, spread_matrix *u)
{
    spread_matrix top = spread_matrix_part(u, 0, 0, d->n, d->k);
    spread_fill(u, 0);
    ARCH_TRY(take_half(d, d->n, &top));
    return spread_qr_apply(u, SPREAD_PLAIN, d->qr, u);
}

static arch_status decompose_tall(decomposition *d, spread_vector *values, spread_matrix *u,
                                  spread_matrix *v, const spread_matrix *a)
{
    size_t n = d->n;
    ARCH_TRY(spread_qr_factor(&d->qr, a));
    ARCH_TRY(spread_temporary(a, 2 * n, 2 * n, SPREAD_GRID, &d->joined));
    spread_matrix r = spread_matrix_part(d->joined, n, 0, n, n);
    ARCH_TRY(spread_qr_form_r(&r, d->qr));
    if (u || v)
        ARCH_TRY(spread_temporary(a, 2 * n, d->k, SPREAD_GRID, &d->vectors));
    ARCH_TRY(spread_diagonalize(d->values, d->vectors, true, d->joined));

    for (size_t i = 0; i < d->k; i++)
        d->values[i] = d->values[2 * n - 1 - i] > 0 ? d->values[2 * n - 1 - i] : 0;
    ARCH_TRY(spread_store_values(values, d->values));
    if (v)
        ARCH_TRY(take_half(d, 0, v));
    return u ? find_left(d, u) : ARCH_OK;
}

static arch_status decompose(decomposition *d, spread_vector *values, spread_matrix *u,
                             spread_matrix *v, const spread_matrix *a)
{
    if (spread_rows(a) >= spread_columns(a))
        return decompose_tall(d, values, u, v, a);
    ARCH_TRY(spread_temporary(a, spread_columns(a), spread_rows(a), SPREAD_GRID, &d->transpose));
    spread_transpose(d->transpose, a);
    return decompose_tall(d, values, v, u, d->transpose);
}

static void check_vectors(const char *call, const char *name, const spread_matrix *vectors,
                          size_t rows, const spread_vector *values)
{
    size_t k = spread_check_vector(call, values);
    if (!vectors)
        return;
    spread_check_pair(call, values, vectors);
    spread_check_apart(call, values, vectors);
    if (spread_rows(vectors) != rows || spread_columns(vectors) != k)
        ARCH_MISUSE("%s: %s is %zu x %zu, but must be %zu x %zu", call, name, SPREAD_SHAPE(vectors),
                    rows, k);
}

arch_status(spread_svd)(spread_vector *values, spread_matrix *u, spread_matrix *v,
                        const spread_matrix *a)
{
    spread_check_pair(__func__, values, a);
    decomposition d = {spread_min(SPREAD_SHAPE(a)), .k = spread_check_vector(__func__, values)};
    if (d.k > d.n)
        ARCH_MISUSE("%s: a %zu x %zu matrix has %zu singular values, not %zu", __func__,
                    SPREAD_SHAPE(a), d.n, d.k);
    check_vectors(__func__, "U", u, spread_rows(a), values);
    check_vectors(__func__, "V", v, spread_columns(a), values);
    spread_check_apart(__func__, u, v);
    spread_check_same(__func__, (spread_arguments){{values, u, v, a}, {u != NULL}});
    if (d.k == 0)
        return ARCH_OK;
    d.values = spread_alloc(a->node, 2 * d.n * sizeof *d.values);
    arch_status status = decompose(&d, values, u, v, a);
    arch_free(d.values);
    spread_qr_destroy(d.qr);
    spread_matrix_destroy(d.vectors);
    spread_matrix_destroy(d.joined);
    spread_matrix_destroy(d.transpose);
    return status;
}
