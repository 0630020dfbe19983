/* The solvers' algorithms, on operands that have been checked.
 *
 * Each cuts its matrix into bands of rows or columns and joins these with spread_gemm, which thus
 * does nearly all the arithmetic and deals it evenly whatever the distribution. The cutting stops
 * at a leaf: a band that a crew of nodes fetches, works on and puts back.
 *
 * Leaves and crews follow from the grid and the operands alone, and so do the bits of a result. */
#ifndef BLAS_SOLVE_SOLVE_IMPL_H
#define BLAS_SOLVE_SOLVE_IMPL_H

#include "blas/operators/operators_impl.h"
#include "blas/solve/solve.h"

/* Which triangular matrix a square one stands for. */
typedef struct {
    bool upper, unit, transposed;
} spread_form;

/* ---- Leaves and crews (crew.c) ---- */

typedef struct {
    size_t leaf;        /* the greatest width of one; at least 2 */
    size_t narrow_band; /* of Cholesky, where that need not move the rows */
    size_t solve_share; /* the fewest right-hand sides that are worth a node */
    size_t panel_share; /* the fewest rows that are worth a node in a search for pivots */
    size_t round;       /* the most lines across a leaf that a node stages at a time */
} spread_grain;

/* The node's sizes. Tests shrink them, so that small matrices take every path. */
spread_grain *spread_grain_of(arch_node *node);

/* Where to cut an extent that exceeds a leaf: near the middle, after a whole number of leaves. */
static inline size_t spread_halve(size_t extent, size_t leaf)
{
    return spread_divide_up(extent, leaf) / 2 * leaf;
}

/* Whether the parts have about equal shares of any long range of the indices. */
static inline bool spread_is_well_mixed(const spread_axis *axis)
{
    return axis->parts == 1 || axis->block <= axis->extent / 4 / (size_t)axis->parts;
}

/* Nodes at even distances from node 0 on, which therefore tend to have different cores. */
typedef struct {
    int size;
    int member; /* the calling node's number in it, or ARCH_NONE */
} spread_crew;

/* A crew for so many lines, in which each member gets at least `share` unless it is alone. */
spread_crew spread_crew_make(const arch_node *node, size_t lines, size_t share);

/* The calling node's indices along an axis, to which the span may point; and the most of any. */
spread_span spread_crew_span(spread_crew crew, const spread_axis *axis);
size_t spread_crew_most(spread_crew crew, const spread_axis *axis);

/* ---- Within one node, on blocks of a's type (local.c) ---- */

static inline spread_block spread_block_part(const spread_matrix *a, spread_block block, size_t row,
                                             size_t column, size_t rows, size_t columns)
{
    return (spread_block){spread_block_at(a, block, row, column), rows, columns, block.stride};
}

/* A patch for this node to change: where it is stored if that is at hand, or else a copy in
 * `stage`. Returning it puts such a copy back. */
spread_block spread_patch_borrow(const spread_matrix *a, spread_patch patch, void *stage);
void spread_patch_return(spread_matrix *a, spread_patch patch, spread_block block);

/* The bytes of the stage for such a patch, in whole cache lines. */
size_t spread_stage_bytes(const spread_matrix *a, size_t rows, size_t columns);

/* Replaces B by the solution of T X = B or X T = B. Uses the worker's scratch. */
void spread_local_solve(const spread_matrix *a, spread_side side, spread_form form, spread_block t,
                        spread_block b);

/* ---- Collective, and in place ---- */

/* Replaces B, which is apart from T, by the solution of T X = B or X T = B (triangular.c). */
void spread_substitute(spread_side side, spread_form form, const spread_matrix *t,
                       spread_matrix *b);

/* The same for op(L U) X = B, whose rows are in the order of the pivots, and for L L' X = B. */
void spread_lu_substitute(const spread_matrix *lu, bool transposed, spread_matrix *b);
void spread_cholesky_substitute(const spread_matrix *l, spread_matrix *b);

/* Multiplies each row or each column, by `dimension`, by its entry of `factors` (scaling.c). */
void spread_scale_lines(spread_matrix *a, int dimension, const double *factors);

/* Does so with the factors that bring the largest element of each near 1, and stores those. */
void spread_equilibrate(spread_matrix *a, int dimension, double *factors);

/* The public estimates, for factors that are not empty (condition.c). */
arch_status spread_estimate_lu(double *condition, const spread_matrix *lu, double norm);
arch_status spread_estimate_cholesky(double *condition, const spread_matrix *l);

/* The factorisations (cholesky.c, lu.c). The entries of `order` move as the rows do. */
arch_status spread_cholesky(spread_matrix *a);
arch_status spread_lu(spread_matrix *a, size_t *order);

/* Eliminates the columns of a leaf of LU without moving its rows, and lists the rows that gave the
 * pivots. Only a crew calls it, as `team`. Messages count the columns from `first` (panel.c). */
arch_status spread_panel_factor(spread_matrix *leaf, size_t first, spread_crew crew,
                                arch_team *team, size_t *pivot_rows);

/* Brings the listed rows, which differ, to the top in that order; those that they displace take
 * their places. The entries of `order` move alike. Waits for no node that holds other columns
 * (exchange.c). */
void spread_raise_rows(spread_matrix *a, size_t *order, const size_t *list, size_t count);

/* Records why a column's pivot cannot be used, and returns ARCH_ENUMERIC (refusal.c). */
arch_status spread_refuse_pivot(double pivot, size_t column);

/* Fails if LU's factors are too inexact for any digit of a solution. A had these norms. */
arch_status spread_accept_factors(const spread_matrix *lu, double one_norm, double largest);

/* Fail on every node unless the diagonal can be divided by, or unless the solution is finite. */
arch_status spread_accept_diagonal(const spread_matrix *t);
arch_status spread_accept_solution(const spread_matrix *x);

#endif
