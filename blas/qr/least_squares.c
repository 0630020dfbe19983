/* Least squares by QR: of A if it is tall, and of its transpose if it is wide. */
#include <math.h>

#include "blas/qr/qr_impl.h"

/* A problem on its way, with all that it owns. */
typedef struct {
    spread_matrix a, b;   /* the operands, or a shorter problem with the same solution */
    spread_matrix *stack; /* that holds the shorter problem */
    spread_matrix *transpose, *sides;
    spread_qr *qr;
    double *scales;   /* of the columns of A, if it went up the tree, and then of B */
    double *rescales; /* that were given to R's columns */
} problem;

/* Where columns are exactly dependent, rounding leaves a few epsilon on R's diagonal. */
static const double rounding_margin = 16;

/* Scales R's columns to like sizes, with these factors, and refuses it if it is still singular. */
static arch_status accept_rank(spread_matrix *r, double *factors, const char *lines)
{
    if (!spread_is_finite(r))
        return spread_refuse_elements();
    double condition = 0;
    spread_equilibrate(r, SPREAD_COLUMN, factors);
    ARCH_TRY(spread_estimate_upper(&condition, r));
    if (rounding_margin * spread_element_of(r->type)->epsilon * condition < 1)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_ENUMERIC,
                     "the matrix does not have full rank: its %s are linearly dependent, or too "
                     "nearly so for %s; even scaled, they have a condition number of about %.1e",
                     lines, arch_type_name(r->type), condition);
}

/* Undoes all the scalings at once, since one alone could overflow. */
static void unscale(const problem *p, spread_matrix *y)
{
    spread_patch mine = spread_matrix_mine(y);
    const double *of_sides = p->scales + spread_rows(y);
    for (size_t i = 0; i < mine.rows.count; i++) {
        size_t row = spread_span_index(mine.rows, i);
        int up = ilogb(p->qr->scales[row]) + ilogb(p->rescales[row]) +
                 (p->stack ? ilogb(p->scales[row]) : 0);
        for (size_t j = 0; j < mine.columns.count; j++) {
            int down = ilogb(of_sides[spread_span_index(mine.columns, j)]);
            spread_block_set(y, y->local, i, j,
                             ldexp(spread_block_get(y, y->local, i, j), up - down));
        }
    }
    spread_block_charge(y, y->local, 1);
}

/* Takes [A B] up the tree. The first level scales the columns. */
static arch_status shorten(problem *p)
{
    size_t n = spread_columns(&p->a), k = spread_columns(&p->b);
    for (spread_level level; (level = spread_level_for(&p->a, &p->a)).chunks > 0;) {
        spread_matrix *stack = NULL;
        if (!p->stack)
            spread_find_scales(&p->a, SPREAD_COLUMN, p->scales);
        arch_status status =
            spread_level_factor(&level, &stack, &p->a, &p->b, p->stack ? NULL : p->scales);
        arch_free(level.memory);
        spread_matrix_destroy(p->stack);
        p->stack = stack;
        ARCH_TRY(status);
        p->a = spread_matrix_part(stack, 0, 0, spread_rows(stack), n);
        p->b = spread_matrix_part(stack, 0, n, spread_rows(stack), k);
    }
    return ARCH_OK;
}

/* R X = Q' B. The solution is the top of `sides`. */
static arch_status solve_tall(problem *p)
{
    size_t n = spread_columns(&p->a), k = spread_columns(&p->b);
    spread_find_scales(&p->b, SPREAD_COLUMN, p->scales + n);
    ARCH_TRY(shorten(p));
    const spread_matrix a = p->a, b = p->b;
    ARCH_TRY(spread_qr_create(&p->qr, &a));
    ARCH_TRY(accept_rank(p->qr->r, p->rescales, "columns"));
    ARCH_TRY(spread_temporary(&b, SPREAD_SHAPE(&b), SPREAD_ROWS, &p->sides));
    spread_copy(p->sides, &b);
    if (!p->stack) /* or else the tree has done it */
        spread_scale_lines(p->sides, SPREAD_COLUMN, p->scales + n);
    ARCH_TRY(spread_qr_apply(p->sides, SPREAD_TRANSPOSED, p->qr, p->sides));

    spread_matrix y = spread_matrix_part(p->sides, 0, 0, n, k);
    spread_substitute(SPREAD_LEFT, (spread_form){.upper = true}, p->qr->r, &y);
    unscale(p, &y);
    return ARCH_OK;
}

/* With A' = Q R, the solution of least norm is Q times that of R' Y = B, with zeros below. */
static arch_status solve_wide(problem *p)
{
    size_t m = spread_rows(&p->a), n = spread_columns(&p->a), k = spread_columns(&p->b);
    ARCH_TRY(spread_temporary(&p->a, n, m, SPREAD_GRID, &p->transpose));
    spread_transpose(p->transpose, &p->a);
    ARCH_TRY(spread_qr_create(&p->qr, p->transpose));
    ARCH_TRY(accept_rank(p->qr->r, p->rescales, "rows"));
    ARCH_TRY(spread_temporary(&p->b, n, k, SPREAD_ROWS, &p->sides));

    spread_matrix y = spread_matrix_part(p->sides, 0, 0, m, k);
    spread_copy(&y, &p->b);
    spread_scale_lines(&y, SPREAD_ROW, p->qr->scales);
    spread_scale_lines(&y, SPREAD_ROW, p->rescales);
    spread_substitute(SPREAD_LEFT, (spread_form){.upper = true, .transposed = true}, p->qr->r, &y);
    return spread_qr_apply(p->sides, SPREAD_PLAIN, p->qr, p->sides);
}

static arch_status solve(problem *p, spread_matrix *x)
{
    ARCH_TRY(spread_rows(&p->a) >= spread_columns(&p->a) ? solve_tall(p) : solve_wide(p));
    spread_matrix solution = spread_matrix_part(p->sides, 0, 0, SPREAD_SHAPE(x));
    ARCH_TRY(spread_accept_solution(&solution));
    spread_copy(x, &solution);
    return ARCH_OK;
}

arch_status(spread_least_squares)(spread_matrix *x, const spread_matrix *a, const spread_matrix *b)
{
    spread_check_pair(__func__, x, a);
    spread_check_pair(__func__, x, b);
    size_t m = spread_rows(a), n = spread_columns(a), k = spread_columns(b);
    if (spread_rows(b) != m || spread_rows(x) != n || spread_columns(x) != k)
        ARCH_MISUSE("%s: A is %zu x %zu, but X is %zu x %zu and B is %zu x %zu", __func__, m, n,
                    SPREAD_SHAPE(x), SPREAD_SHAPE(b));
    spread_check_same(__func__, (spread_arguments){.operands = {x, a, b}});
    if (m == 0 || n == 0) {
        spread_fill(x, 0);
        return ARCH_OK;
    }
    size_t rank = spread_min(m, n);
    problem p = {*a, *b, .scales = spread_alloc(a->node, (2 * rank + k) * sizeof *p.scales)};
    p.rescales = p.scales + rank + k;
    arch_status status = solve(&p, x);
    spread_qr_destroy(p.qr);
    spread_matrix_destroy(p.sides);
    spread_matrix_destroy(p.transpose);
    spread_matrix_destroy(p.stack);
    arch_free(p.scales);
    return status;
}
