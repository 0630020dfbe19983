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
#include "blas/product/local_impl.h"
#include "blas/solve/solve.h"

/* Which triangular matrix a square one stands for. */
typedef struct {
    bool upper, unit, transposed;
} spread_form;

/* ---- Leaves and crews (crew.c) ---- */

typedef struct {
    size_t leaf;         /* the greatest width of one; at least 2 */
    size_t narrow_band;  /* of Cholesky, where that need not move the rows */
    size_t solve_share;  /* the fewest right-hand sides that are worth a node */
    size_t panel_share;  /* the fewest rows that are worth a node in a search for pivots */
    size_t round;        /* the most lines across a leaf that a node stages at a time */
    size_t band;         /* the greatest width of one; see bands_impl.h */
    size_t banded_nodes; /* the most for which LU and Cholesky take bands, for each 32 of those */
    size_t chunk;        /* the fewest rows that are a leaf of the tree in a tall QR */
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

/* A patch for this node to change: where it is stored if that is at hand, or else a copy in
 * `stage`. Returning it puts such a copy back. */
spread_block spread_patch_borrow(const spread_matrix *a, spread_patch patch, void *stage);
void spread_patch_return(spread_matrix *a, spread_patch patch, spread_block block);

/* Replaces B by the solution of T X = B or X T = B. Uses the worker's scratch. */
void spread_local_solve(const spread_matrix *a, spread_side side, spread_form form, spread_block t,
                        spread_block b);

/* Element (i, i) if the calling node holds it, and otherwise NULL. */
void *spread_own_diagonal(const spread_matrix *a, size_t i);

/* Creates a matrix of zeros in blocks, with the type and the space of another. Collective. */
arch_status spread_temporary(const spread_matrix *like, size_t rows, size_t columns,
                             spread_distribution distribution, spread_matrix **out);

/* ---- Collective, and in place ---- */

/* Replaces B, which is apart from T, by the solution of T X = B or X T = B (triangular.c). */
void spread_substitute(spread_side side, spread_form form, const spread_matrix *t,
                       spread_matrix *b);

/* The same for op(L U) X = B, whose rows are in the order of the pivots, and for L L' X = B. */
void spread_lu_substitute(const spread_matrix *lu, bool transposed, spread_matrix *b);
void spread_cholesky_substitute(const spread_matrix *l, spread_matrix *b);

/* Multiplies each row or each column, by `dimension`, by its entry of `factors` (scaling.c). */
void spread_scale_lines(spread_matrix *a, int dimension, const double *factors);

/* The power of two that brings a magnitude near 1; and those for the largest of each line. */
double spread_scale_for(arch_type type, double largest);
void spread_find_scales(const spread_matrix *a, int dimension, double *factors);

/* Finds those factors, and scales the lines by them. */
void spread_equilibrate(spread_matrix *a, int dimension, double *factors);

/* The public estimates, for factors that are not empty (condition.c). */
arch_status spread_estimate_lu(double *condition, const spread_matrix *lu, double norm);
arch_status spread_estimate_cholesky(double *condition, const spread_matrix *l);
arch_status spread_estimate_upper(double *condition, const spread_matrix *r); /* zeros below */

/* The factorisations (cholesky.c, lu.c). The entries of `order` move as the rows do. */
arch_status spread_cholesky(spread_matrix *a);
arch_status spread_lu(spread_matrix *a, size_t *order);

/* Eliminates the columns of a leaf of LU without moving its rows, and lists the rows that gave the
 * pivots. Only a crew calls it, as `team`. Messages count the columns from `first` (panel.c). */
arch_status spread_panel_factor(spread_matrix *leaf, size_t first, spread_crew crew,
                                arch_team *team, size_t *pivot_rows);

/* The same within one node, which lends its workspace. */
arch_status spread_block_lu(const spread_matrix *like, spread_block block, size_t first,
                            size_t *pivot_rows);

/* Factors a square within one node. Messages count the columns from `first` (cholesky.c). */
arch_status spread_block_cholesky(const spread_matrix *a, spread_block l, size_t first);

/* Each node clears its own elements. */
void spread_clear_above_diagonal(spread_matrix *a);

/* Brings the listed rows, which differ, to the top in that order; those that they displace take
 * their places. The entries of `order` move alike. Waits for no node that holds other columns
 * (exchange.c). */
void spread_raise_rows(spread_matrix *a, size_t *order, const size_t *list, size_t count);

/* The same for `order` alone. Uses the node's workspace. */
void spread_raise_entries(arch_node *node, size_t *order, const size_t *list, size_t count);

typedef struct {
    size_t from, to;
} spread_move;

/* Lists the moves that these make, all at once, and returns their number: at most twice `count`. */
size_t spread_list_moves(arch_node *node, const size_t *list, size_t count, spread_move *moves);

/* Records why a column's pivot cannot be used, and returns ARCH_ENUMERIC (refusal.c). */
arch_status spread_refuse_pivot(double pivot, size_t column);

/* The same for a matrix that holds a NaN or an infinity; and whether one holds neither. */
arch_status spread_refuse_elements(void);
bool spread_is_finite(const spread_matrix *a);

/* Fails if LU's factors are too inexact for any digit of a solution. A had these norms. */
arch_status spread_accept_factors(const spread_matrix *lu, double one_norm, double largest);

/* Fail on every node unless the diagonal can be divided by, or unless the solution is finite. */
arch_status spread_accept_diagonal(const spread_matrix *t);
arch_status spread_accept_solution(const spread_matrix *x);

#endif
