/* Cholesky's factorisation in place, by bands of columns. Two products subtract all that lies to
 * the left of a band, which is then factored. They write above the diagonal of its square, but
 * nothing there is used, and it is cleared at the end. */
#include <math.h>
#include <string.h>

#include "blas/solve/solve_impl.h"

static arch_status take_root(const spread_matrix *a, void *element, size_t column)
{
    double pivot = spread_load(a->type, element, 0);
    if (!isfinite(pivot))
        return spread_refuse_pivot(pivot, column);
    if (pivot <= 0)
        return ARCH_FAIL(ARCH_ENUMERIC,
                         "the matrix is not positive definite: the pivot in column %zu "
                         "(counting from 0) is %s",
                         column, pivot == 0 ? "zero" : "negative");
    spread_store(a->type, element, 0, sqrt(pivot));
    return ARCH_OK;
}

arch_status spread_block_cholesky(const spread_matrix *a, spread_block l, size_t first)
{
    if (l.rows == 1)
        return take_root(a, l.data, first);
    size_t head = l.rows / 2, tail = l.rows - head;
    spread_block top = spread_block_part(a, l, 0, 0, head, head);
    spread_block below = spread_block_part(a, l, head, 0, tail, head);
    spread_block rest = spread_block_part(a, l, head, head, tail, tail);
    ARCH_TRY(spread_block_cholesky(a, top, first));
    spread_local_solve(a, SPREAD_RIGHT, (spread_form){.transposed = true}, top, below);
    spread_block_syrk(a, rest, -1, below);
    return spread_block_cholesky(a, rest, first + head);
}

/* The owner of a leaf's first element factors the square at its top. */
static arch_status factor_square(spread_matrix *square, size_t first)
{
    arch_team *world = arch_world(square->node);
    arch_status status = ARCH_OK;
    arch_barrier(world);
    if (spread_element_address(square, 0, 0).owner == arch_node_id(square->node)) {
        size_t n = spread_rows(square);
        spread_patch all = {spread_range(0, n), spread_range(0, n)};
        void *stage = spread_workspace(square->node, spread_stage_bytes(square, n, n));
        spread_block l = spread_patch_borrow(square, all, stage);
        status = spread_block_cholesky(square, l, first);
        spread_patch_return(square, all, l);
    }
    return arch_agree(world, status);
}

/* Subtracts from a band of `width` columns the terms of L L' from `first` up to it. */
static void subtract_terms(spread_matrix *a, size_t first, size_t band, size_t width)
{
    if (band == first)
        return;
    size_t next = band + width, below = spread_rows(a) - next;
    spread_matrix square = spread_matrix_part(a, band, band, width, width);
    spread_matrix c = spread_matrix_part(a, next, band, below, width);
    spread_matrix f = spread_matrix_part(a, next, first, below, band - first);
    spread_matrix g = spread_matrix_part(a, band, first, width, band - first);
    spread_syrk(&square, 1, &square, -1, SPREAD_PLAIN, &g);
    spread_gemm(&c, 1, &c, -1, SPREAD_PLAIN, &f, SPREAD_TRANSPOSED, &g);
}

static arch_status factor_leaf(spread_matrix *a, size_t first, size_t count)
{
    size_t next = first + count;
    spread_matrix square = spread_matrix_part(a, first, first, count, count);
    spread_matrix below = spread_matrix_part(a, next, first, spread_rows(a) - next, count);
    ARCH_TRY(factor_square(&square, first));
    spread_substitute(SPREAD_RIGHT, (spread_form){.transposed = true}, &square, &below);
    return ARCH_OK;
}

/* Factors the columns from `first` up to `end`, from which all earlier ones have been subtracted.
 */
static arch_status factor_bands(spread_matrix *a, size_t first, size_t end, size_t width)
{
    size_t leaf = spread_grain_of(a->node)->leaf;
    for (size_t j = first; j < end; j += width) {
        size_t count = spread_min(width, end - j);
        subtract_terms(a, first, j, count);
        ARCH_TRY(count > leaf ? factor_bands(a, j, j + count, leaf) : factor_leaf(a, j, count));
    }
    return ARCH_OK;
}

void spread_clear_above_diagonal(spread_matrix *a)
{
    spread_patch mine = spread_matrix_mine(a);
    size_t j = 0;
    for (size_t i = 0; i < mine.rows.count; i++) {
        size_t row = spread_span_index(mine.rows, i);
        while (j < mine.columns.count && spread_span_index(mine.columns, j) <= row)
            j++;
        if (j < mine.columns.count)
            memset(spread_block_at(a, a->local, i, j), 0,
                   (mine.columns.count - j) * a->element_size);
    }
}

/* Each band passes over the rows to its left. If those stay where they are, narrow bands keep
 * the triangular solves small. If they must move, wide bands move them least often. */
arch_status spread_cholesky(spread_matrix *a)
{
    const spread_grain *grain = spread_grain_of(a->node);
    bool rows_stay =
        a->axis[SPREAD_COLUMN].parts == 1 && spread_is_well_mixed(&a->axis[SPREAD_ROW]);
    ARCH_TRY(factor_bands(a, 0, spread_rows(a), rows_stay ? grain->narrow_band : 2 * grain->leaf));
    spread_clear_above_diagonal(a);
    return ARCH_OK;
}
