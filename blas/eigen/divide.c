/* Divide and conquer, down to single elements. The values need only the ends of the vectors, so
 * they have the same bits whether vectors are wanted or not. */
#include <math.h>
#include <stdlib.h>

#include "blas/eigen/eigen_impl.h"

enum { ROW_BLOCK = 16 }; /* rows of Q that a leader gets in one piece */

typedef struct {
    double value;
    size_t column;
} ranked;

static int by_value(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->column < b->column ? -1 : a->column > b->column;
}

static void solve(const spread_conquest *c, size_t first, size_t end)
{
    if (end - first == 1) {
        spread_run row = spread_axis_place(&c->rows, first);
        c->tops[first] = c->bottoms[first] = 1;
        if (c->q.data && row.part == c->rows.mine)
            spread_block_set(c->like, c->q, row.local, first, 1);
        return;
    }
    size_t middle = first + (end - first) / 2;
    c->t.diagonal[middle - 1] -= fabs(c->t.beside[middle - 1]);
    c->t.diagonal[middle] -= fabs(c->t.beside[middle - 1]);
    solve(c, first, middle);
    solve(c, middle, end);
    spread_merge(c, first, middle, end);
}

static void put_vectors(const spread_conquest *c, const ranked *order, bool descending,
                        spread_matrix *vectors)
{
    const spread_matrix *like = c->like;
    size_t count = spread_columns(vectors);
    spread_span own = spread_axis_span(&c->rows, c->rows.mine);
    spread_block stage = spread_block_over(
        spread_workspace(like->node, spread_stage_bytes(like, ROW_BLOCK, count)), ROW_BLOCK, count);
    for (size_t top = 0; top < own.count; top += ROW_BLOCK) {
        spread_span rows = spread_span_slice(own, top, ROW_BLOCK);
        for (size_t i = 0; i < rows.count; i++) {
            for (size_t j = 0; j < count; j++) {
                size_t column = order[descending ? c->t.n - 1 - j : j].column;
                spread_block_set(like, stage, i, j, spread_block_get(like, c->q, top + i, column));
            }
        }
        spread_patch_put(vectors, (spread_patch){rows, spread_range(0, count)}, stage.data, count);
        arch_fence(like->node);
    }
}

void spread_divide_and_conquer(spread_tridiagonal t, const spread_matrix *like, arch_team *leaders,
                               spread_matrix *vectors, bool descending)
{
    arch_node *node = like->node;
    double largest = 0;
    for (size_t i = 0; i < t.n; i++)
        largest = fmax(largest, fmax(fabs(t.diagonal[i]), fabs(t.beside[i])));
    spread_conquest c = {
        .t = t,
        .like = like,
        .leaders = leaders,
        .negligible = spread_element_of(like->type)->epsilon * largest,
        .tops = spread_alloc(node, t.n * sizeof *c.tops),
        .bottoms = spread_alloc(node, t.n * sizeof *c.bottoms),
        .rows = {.extent = t.n,
                 .block = ROW_BLOCK,
                 .parts = arch_team_size(leaders),
                 .mine = arch_team_index(leaders)},
    };
    size_t rows = spread_axis_span(&c.rows, c.rows.mine).count;
    if (vectors)
        c.q = spread_block_over(spread_alloc(node, spread_stage_bytes(like, rows, t.n)), rows, t.n);
    solve(&c, 0, t.n);

    ranked *order = spread_alloc(node, t.n * sizeof *order);
    for (size_t i = 0; i < t.n; i++)
        order[i] = (ranked){t.diagonal[i], i};
    qsort(order, t.n, sizeof *order, by_value);
    for (size_t i = 0; i < t.n; i++)
        t.diagonal[i] = order[i].value;
    if (vectors)
        put_vectors(&c, order, descending, vectors);
    arch_free(order);
    arch_free(c.q.data);
    arch_free(c.bottoms);
    arch_free(c.tops);
}
