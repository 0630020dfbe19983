/* A leaf of LU: Gaussian elimination on a tall panel, whose rows a crew shares.
 *
 * A member holds its rows transposed, so that a column's elements lie side by side. One all-reduce
 * finds a column's pivot and brings its row to everybody. That row joins `top`, of which each
 * member has a copy, and leaves zeros in its place, which take no part in what follows. */
#include <math.h>
#include <string.h>

#include "blas/solve/solve_impl.h"

enum { FEW_COLUMNS = 6 }; /* are eliminated one by one */

/* A member's best row for a pivot. */
typedef struct {
    double magnitude; /* infinite for a NaN, and negative if the member has no rows */
    size_t row;       /* in the leaf */
    size_t place;     /* among the member's rows */
    int member;
    double elements[]; /* of the leaf's type */
} candidate;

typedef struct {
    const spread_matrix *leaf;
    size_t first;
    arch_team *team;
    spread_span rows;
    spread_block columns, top;
    candidate *best;
    arch_op choice;
    size_t *pivot_rows;
    size_t *places; /* of the pivots' rows; SIZE_MAX for those of other members */
} panel;

static void keep_better(void *left, const void *right, size_t count, void *self)
{
    (void)count; /* always 1 */
    const candidate *a = left, *b = right;
    if (b->magnitude > a->magnitude || (b->magnitude == a->magnitude && b->row < a->row))
        memcpy(left, right, ((const arch_op *)self)->size);
}

static void propose(const panel *p, size_t j)
{
    const spread_matrix *a = p->leaf;
    const void *column = spread_block_at(a, p->columns, j, 0);
    double largest = -1;
    size_t place = 0;
    for (size_t i = 0; i < p->rows.count; i++) {
        double magnitude = fabs(spread_load(a->type, column, i));
        if (!(magnitude <= largest)) {
            largest = isnan(magnitude) ? INFINITY : magnitude;
            place = i;
        }
    }
    *p->best =
        (candidate){largest, spread_span_index(p->rows, place), place, arch_team_index(p->team)};
    for (size_t k = 0; k < p->columns.rows && p->rows.count > 0; k++)
        spread_store(a->type, p->best->elements, k,
                     spread_load(a->type, p->columns.data, k * p->columns.stride + place));
}

/* Moves the row with the largest element of column j to row j of the top. */
static void take_pivot(const panel *p, size_t j)
{
    const spread_matrix *a = p->leaf;
    candidate *best = p->best;
    propose(p, j);
    arch_allreduce(p->team, best, best, 1, &p->choice);
    memcpy(spread_block_at(a, p->top, j, 0), best->elements, p->top.columns * a->element_size);
    p->pivot_rows[j] = best->row;
    p->places[j] = best->member == arch_team_index(p->team) ? best->place : SIZE_MAX;
    for (size_t k = 0; k < p->columns.rows && p->places[j] != SIZE_MAX; k++)
        spread_store(a->type, p->columns.data, k * p->columns.stride + best->place, 0);
}

static arch_status eliminate_each(const panel *p, size_t first, size_t count)
{
    const spread_matrix *a = p->leaf;
    size_t height = p->rows.count;
    for (size_t j = first; j < first + count; j++) {
        take_pivot(p, j);
        const void *u = spread_block_at(a, p->top, j, 0);
        double pivot = spread_load(a->type, u, j);
        if (pivot == 0 || !isfinite(pivot))
            return spread_refuse_pivot(pivot, p->first + j);
        void *multipliers = spread_block_at(a, p->columns, j, 0);
        spread_local_divide(a, height, multipliers, pivot);
        for (size_t k = j + 1; k < first + count; k++) {
            void *column = spread_block_at(a, p->columns, k, 0);
            a->kernels->combine(height, -spread_load(a->type, u, k), multipliers, 1, column,
                                column);
        }
        spread_charge(a, (double)(2 * height * (first + count - j)), height);
    }
    return ARCH_OK;
}

static arch_status eliminate(const panel *p, size_t first, size_t count)
{
    if (count <= FEW_COLUMNS)
        return eliminate_each(p, first, count);
    const spread_matrix *a = p->leaf;
    size_t head = spread_halve(count, FEW_COLUMNS), tail = count - head, next = first + head;
    arch_status status = eliminate(p, first, head);
    if (status != ARCH_OK)
        return status;
    spread_block u = spread_block_part(a, p->top, first, next, head, tail);
    spread_local_solve(a, (spread_form){.unit = true},
                       spread_block_part(a, p->top, first, first, head, head), u);
    spread_local_subtract(a, spread_block_part(a, p->columns, next, 0, tail, p->rows.count), true,
                          u, spread_block_part(a, p->columns, first, 0, head, p->rows.count));
    return eliminate(p, next, tail);
}

/* Writes the finished top over the zeros that its rows left. */
static void return_pivot_rows(const panel *p)
{
    const spread_matrix *a = p->leaf;
    for (size_t k = 0; k < p->top.columns; k++)
        for (size_t j = 0; j < p->top.rows; j++)
            if (p->places[j] != SIZE_MAX)
                spread_store(a->type, p->columns.data, k * p->columns.stride + p->places[j],
                             spread_load(a->type, p->top.data, j * p->top.stride + k));
}

arch_status spread_panel_factor(spread_matrix *leaf, size_t first, spread_crew crew,
                                arch_team *team, size_t *pivot_rows)
{
    spread_span rows = spread_crew_span(crew, &leaf->axis[SPREAD_ROW]);
    size_t width = spread_columns(leaf);
    panel p = {
        .leaf = leaf,
        .first = first,
        .team = team,
        .rows = rows,
        .columns = {NULL, width, rows.count, spread_padded(leaf, rows.count)},
        .top = {NULL, width, width, spread_padded(leaf, width)},
        .choice = {.name = "the choice of a pivot",
                   .size = sizeof(candidate) + width * leaf->element_size,
                   .combine = keep_better,
                   .self = &p.choice},
    };
    p.pivot_rows = pivot_rows;
    p.best = spread_alloc(leaf->node, p.choice.size);
    p.places = spread_alloc(leaf->node, width * sizeof *p.places);
    size_t room = width * (p.top.stride + p.columns.stride + rows.count);
    p.top.data = spread_workspace(leaf->node, room * leaf->element_size);
    p.columns.data = spread_block_at(leaf, p.top, width, 0);
    void *stage = spread_block_at(leaf, p.columns, width, 0);

    spread_patch mine = {rows, spread_range(0, width)};
    spread_patch_get_transposed(leaf, mine, p.columns, stage);
    arch_status status = eliminate(&p, 0, width);
    if (status == ARCH_OK) {
        return_pivot_rows(&p);
        spread_patch_put_transposed(leaf, mine, p.columns, stage);
    }
    arch_free(p.places);
    arch_free(p.best);
    return status;
}
