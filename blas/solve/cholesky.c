/* Cholesky's factorisation, by halves of the columns. Products reach above the diagonal within a
 * leaf's square, but nothing there is used, and it is cleared at the end. */
#include <math.h>
#include <string.h>

#include "blas/solve/solve_impl.h"

/* Factors a block as U'U, in its upper triangle. Messages count its columns from `first`. */
static arch_status factor_block(const spread_matrix *a, spread_block u, size_t first)
{
    if (u.rows == 1) {
        double pivot = spread_load(a->type, u.data, 0);
        if (!isfinite(pivot) && !(pivot < 0))
            return spread_refuse_pivot(pivot, first);
        if (pivot <= 0)
            return ARCH_FAIL(ARCH_ENUMERIC,
                             "the matrix is not positive definite: the pivot in column %zu "
                             "(counting from 0) is %s",
                             first, pivot == 0 ? "zero" : "negative");
        spread_store(a->type, u.data, 0, sqrt(pivot));
        return ARCH_OK;
    }
    size_t head = u.rows / 2, tail = u.rows - head;
    spread_block top = spread_block_part(a, u, 0, 0, head, head);
    spread_block corner = spread_block_part(a, u, 0, head, head, tail);
    spread_block rest = spread_block_part(a, u, head, head, tail, tail);
    arch_status status = factor_block(a, top, first);
    if (status != ARCH_OK)
        return status;
    spread_local_solve(a, (spread_form){.upper = true, .transposed = true}, top, corner);
    spread_local_subtract(a, rest, true, corner, corner);
    return factor_block(a, rest, first + head);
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
        spread_block u = {NULL, n, n, spread_padded(square, n)};
        u.data = spread_workspace(square->node, n * (u.stride + n) * square->element_size);
        void *stage = spread_block_at(square, u, n, 0);
        spread_patch_get_transposed(square, all, u, stage);
        status = factor_block(square, u, first);
        spread_patch_put_transposed(square, all, u, stage);
    }
    return arch_agree(world, status);
}

/* C -= F G', on and below C's diagonal, where G is the top of F. C is at least as tall as wide. */
static void subtract_lower(spread_matrix *c, const spread_matrix *f)
{
    size_t rows = spread_rows(c), columns = spread_columns(c), depth = spread_columns(f);
    size_t leaf = spread_grain_of(c->node)->leaf;
    if (columns <= leaf) {
        spread_matrix g = spread_matrix_part(f, 0, 0, columns, depth);
        spread_gemm(c, 1, c, -1, SPREAD_PLAIN, f, SPREAD_TRANSPOSED, &g);
        return;
    }
    size_t head = spread_halve(columns, leaf);
    spread_matrix top = spread_matrix_part(c, 0, 0, head, head);
    spread_matrix corner = spread_matrix_part(c, head, 0, rows - head, head);
    spread_matrix rest = spread_matrix_part(c, head, head, rows - head, columns - head);
    spread_matrix upper = spread_matrix_part(f, 0, 0, head, depth);
    spread_matrix lower = spread_matrix_part(f, head, 0, rows - head, depth);
    subtract_lower(&top, &upper);
    spread_gemm(&corner, 1, &corner, -1, SPREAD_PLAIN, &lower, SPREAD_TRANSPOSED, &upper);
    subtract_lower(&rest, &lower);
}

/* Factors `count` columns from `first` on, from which all earlier ones have been subtracted. */
static arch_status factor_columns(spread_matrix *a, size_t first, size_t count)
{
    size_t leaf = spread_grain_of(a->node)->leaf;
    size_t head = count <= leaf ? count : spread_halve(count, leaf), next = first + head;
    spread_matrix below = spread_matrix_part(a, next, first, spread_rows(a) - next, head);
    if (count <= leaf) {
        spread_matrix square = spread_matrix_part(a, first, first, count, count);
        arch_status status = factor_square(&square, first);
        if (status == ARCH_OK)
            spread_substitute(SPREAD_RIGHT, (spread_form){.transposed = true}, &square, &below);
        return status;
    }
    arch_status status = factor_columns(a, first, head);
    if (status != ARCH_OK)
        return status;
    spread_matrix rest = spread_matrix_part(a, next, next, spread_rows(a) - next, count - head);
    subtract_lower(&rest, &below);
    return factor_columns(a, next, count - head);
}

static void clear_above_diagonal(spread_matrix *a)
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

arch_status spread_cholesky(spread_matrix *a)
{
    arch_status status = spread_rows(a) ? factor_columns(a, 0, spread_rows(a)) : ARCH_OK;
    if (status == ARCH_OK)
        clear_above_diagonal(a);
    return status;
}
