/* The factors as a whole, and their public calls. */
#include <math.h>

#include "blas/qr/qr_impl.h"

static arch_status factor_root(spread_qr *qr, const spread_matrix *a, const double *scales)
{
    qr->root = spread_reflector_bands(qr->r, SPREAD_SHAPE(a),
                                      spread_band_width(a->node, spread_columns(a)));
    ARCH_TRY(spread_bands_create(&qr->root));
    spread_bands_load(&qr->root, a);
    spread_bands_scale(&qr->root, scales);
    ARCH_TRY(spread_bands_sweep(&qr->root, &spread_householder_elimination));
    spread_bands_put_r(&qr->root, qr->r);
    arch_barrier(arch_world(a->node));
    return ARCH_OK;
}

static arch_status factor_levels(spread_qr *qr, const spread_matrix *a, const double *scales)
{
    spread_level *level = &qr->levels[qr->depth];
    *level = spread_level_for(qr->r, a);
    if (level->chunks == 0)
        return factor_root(qr, a, scales);
    qr->depth++;
    spread_matrix *stack = NULL;
    arch_status status = spread_level_factor(level, &stack, a, NULL, scales);
    if (status == ARCH_OK)
        status = factor_levels(qr, stack, NULL);
    spread_matrix_destroy(stack);
    return status;
}

arch_status spread_qr_create(spread_qr **out, const spread_matrix *a)
{
    size_t m = spread_rows(a), n = spread_columns(a);
    spread_qr *qr = spread_alloc(a->node, sizeof *qr + n * sizeof *qr->scales);
    qr->rows = m;
    spread_find_scales(a, SPREAD_COLUMN, qr->scales);
    arch_status status = spread_temporary(a, spread_min(m, n), n, SPREAD_GRID, &qr->r);
    if (status == ARCH_OK)
        status = factor_levels(qr, a, qr->scales);
    if (status != ARCH_OK)
        spread_qr_destroy(qr);
    *out = status == ARCH_OK ? qr : NULL;
    return status;
}

void(spread_qr_destroy)(spread_qr *qr)
{
    if (!qr)
        return;
    for (size_t i = 0; i < qr->depth; i++)
        arch_free(qr->levels[i].memory);
    spread_bands_destroy(&qr->root);
    spread_matrix_destroy(qr->r);
    arch_free(qr);
}

arch_status(spread_qr_factor)(spread_qr **qr, const spread_matrix *a)
{
    ARCH_REQUIRE(qr);
    spread_check(__func__, a);
    spread_check_same(__func__, (spread_arguments){.operands = {a}});
    ARCH_TRY(spread_qr_create(qr, a));
    if (spread_is_finite((*qr)->r))
        return ARCH_OK;
    spread_qr_destroy(*qr);
    *qr = NULL;
    return spread_refuse_elements();
}

static void check_factors(const char *call, const spread_matrix *result, const spread_qr *qr)
{
    if (!qr)
        arch_abort_null(call, "the factorisation");
    spread_check_pair(call, result, qr->r);
}

arch_status(spread_qr_form_r)(spread_matrix *r, const spread_qr *qr)
{
    check_factors(__func__, r, qr);
    spread_check_shapes(__func__, r, qr->r);
    spread_check_same(__func__, (spread_arguments){.operands = {r, qr->r}});
    double *factors = spread_alloc(r->node, spread_columns(r) * sizeof *factors);
    for (size_t j = 0; j < spread_columns(r); j++)
        factors[j] = 1 / qr->scales[j];
    spread_copy(r, qr->r);
    spread_scale_lines(r, SPREAD_COLUMN, factors);
    arch_free(factors);
    if (spread_is_finite(r))
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENUMERIC, "R overflows: the norm of a column is too large for %s",
                     arch_type_name(r->type));
}

/* Q is a level's reflectors times the Q of its stack, which acts on the tops of the chunks. */
static arch_status reflect_from(const spread_qr *qr, size_t depth, spread_op op, spread_matrix *c)
{
    if (depth == qr->depth)
        return spread_bands_reflect(&qr->root, op, c);
    const spread_level *level = &qr->levels[depth];
    spread_matrix *stack = NULL;
    ARCH_TRY(spread_temporary(c, level->chunks * level->columns, spread_columns(c), SPREAD_ROWS,
                              &stack));
    if (op == SPREAD_TRANSPOSED)
        spread_level_reflect(level, op, c);
    spread_level_stack(level, stack, c);
    arch_status status = reflect_from(qr, depth + 1, op, stack);
    spread_level_unstack(level, c, stack);
    if (op == SPREAD_PLAIN)
        spread_level_reflect(level, op, c);
    spread_matrix_destroy(stack);
    return status;
}

arch_status(spread_qr_apply)(spread_matrix *c, spread_op op, const spread_qr *qr,
                             const spread_matrix *b)
{
    SPREAD_IS_SECOND(__func__, op, SPREAD_PLAIN, SPREAD_TRANSPOSED);
    check_factors(__func__, c, qr);
    spread_check_shapes(__func__, c, b);
    if (spread_rows(b) != qr->rows)
        ARCH_MISUSE("%s: Q is %zu x %zu, but B is %zu x %zu", __func__, qr->rows, qr->rows,
                    SPREAD_SHAPE(b));
    spread_check_same(__func__, (spread_arguments){{c, qr->r, b}, {op}});
    spread_copy(c, b);
    return reflect_from(qr, 0, op, c);
}

arch_status(spread_qr_form_q)(spread_matrix *q, const spread_qr *qr)
{
    check_factors(__func__, q, qr);
    if (spread_rows(q) != qr->rows || spread_columns(q) > qr->rows)
        ARCH_MISUSE("%s: a %zu x %zu matrix cannot hold columns of Q, which is %zu x %zu", __func__,
                    SPREAD_SHAPE(q), qr->rows, qr->rows);
    spread_check_same(__func__, (spread_arguments){.operands = {q, qr->r}});
    spread_fill(q, 0);
    for (size_t j = 0; j < spread_columns(q); j++) {
        void *element = spread_own_diagonal(q, j);
        if (element)
            spread_store(q->type, element, 0, 1);
    }
    return reflect_from(qr, 0, SPREAD_PLAIN, q);
}
