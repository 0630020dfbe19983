/* A leaf of LU: Gaussian elimination on a tall panel, whose rows a crew shares.
 *
 * A member holds its rows transposed and packed, as the product kernel wants them. One all-reduce
 * finds a column's pivot and brings its row to everybody. That row joins `top`, of which each
 * member has a copy, and leaves zeros in its place, which take no part in what follows. */
#include <math.h>
#include <string.h>

#include "blas/solve/solve_impl.h"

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
    arch_team *team; /* NULL if the node has all the rows */
    int member;
    spread_span rows;
    spread_panels columns;
    spread_block top;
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

static spread_panels columns_from(const panel *p, size_t j)
{
    spread_panels columns = p->columns;
    columns.data = spread_at(p->leaf, columns.data, j * columns.row_stride);
    return columns;
}

/* Where one of the member's rows starts. Its elements are columns.row_stride apart. */
static void *row_at(const panel *p, size_t place)
{
    size_t width = p->leaf->kernels->panel;
    return spread_at(p->leaf, p->columns.data,
                     place / width * p->columns.panel_stride + place % width);
}

static void copy_row(const panel *p, const void *from, size_t from_step, void *to, size_t to_step)
{
    arch_type type = p->leaf->type;
    for (size_t k = 0; k < p->top.columns; k++)
        spread_store(type, to, k * to_step, spread_load(type, from, k * from_step));
}

/* Moves the row with the largest element of column j to row j of the top. */
static void take_pivot(const panel *p, size_t j)
{
    const spread_matrix *a = p->leaf;
    static const union {
        double as_double;
        float as_float;
    } zero;
    spread_panels column = columns_from(p, j);
    candidate *best = p->best;
    *best = (candidate){.magnitude = -1, .member = p->member};
    if (p->rows.count > 0) {
        best->place = a->kernels->largest(p->rows.count, &column);
        best->row = spread_span_index(p->rows, best->place);
        copy_row(p, row_at(p, best->place), column.row_stride, best->elements, 1);
        double value = spread_load(a->type, best->elements, j);
        best->magnitude = isnan(value) ? INFINITY : fabs(value);
    }
    if (p->team)
        arch_allreduce(p->team, best, best, 1, &p->choice);
    memcpy(spread_block_at(a, p->top, j, 0), best->elements, p->top.columns * a->element_size);
    p->pivot_rows[j] = best->row;
    p->places[j] = best->member == p->member ? best->place : SIZE_MAX;
    if (p->places[j] != SIZE_MAX)
        copy_row(p, &zero, 0, row_at(p, best->place), column.row_stride);
}

static arch_status eliminate_one(const panel *p, size_t j)
{
    const spread_matrix *a = p->leaf;
    take_pivot(p, j);
    double pivot = spread_load(a->type, p->best->elements, j);
    if (pivot == 0 || !isfinite(pivot))
        return spread_refuse_pivot(pivot, p->first + j);
    spread_panels column = columns_from(p, j);
    a->kernels->divide(p->rows.count, &column, pivot);
    spread_charge(a, 2 * (double)p->rows.count, p->rows.count);
    return ARCH_OK;
}

/* Subtracts the columns from `first` on, times U, from those that follow them. */
static void subtract_columns(const panel *p, size_t first, spread_block u)
{
    const spread_matrix *a = p->leaf;
    size_t count = u.rows * u.columns;
    void *negated = arch_scratch(a->node, count * a->element_size);
    a->kernels->transpose(u.rows, u.columns, u.data, u.stride, negated, u.rows);
    a->kernels->affine(count, -1, negated, 0, negated);
    a->kernels->product(&(spread_product){.m = u.columns,
                                          .n = p->rows.count,
                                          .k = u.rows,
                                          .a = negated,
                                          .a_row_stride = u.rows,
                                          .a_column_stride = 1,
                                          .b = columns_from(p, first),
                                          .c = columns_from(p, first + u.rows),
                                          .accumulate = true});
    spread_charge(a, 2 * (double)(count * p->rows.count), p->rows.count);
}

static arch_status eliminate(const panel *p, size_t first, size_t count)
{
    if (count == 1)
        return eliminate_one(p, first);
    const spread_matrix *a = p->leaf;
    size_t tile = a->kernels->tile_rows;
    size_t head = spread_halve(count, count > tile ? tile : 1), tail = count - head;
    ARCH_TRY(eliminate(p, first, head));
    spread_block u = spread_block_part(a, p->top, first, first + head, head, tail);
    spread_local_solve(a, SPREAD_LEFT, (spread_form){.unit = true},
                       spread_block_part(a, p->top, first, first, head, head), u);
    if (p->rows.count > 0)
        subtract_columns(p, first, u);
    return eliminate(p, first + head, tail);
}

/* An odd stride keeps a column from crowding into a few sets of the cache. */
static size_t panel_stride(const spread_matrix *a, size_t width)
{
    return (width | 1) * a->kernels->panel;
}

static size_t working_bytes(const spread_matrix *a, size_t rows, size_t width)
{
    return spread_stage_bytes(a, width, width) +
           spread_stage_bytes(a, spread_divide_up(rows, a->kernels->panel), panel_stride(a, width));
}

/* Completes a panel whose members up to `rows` are set, and factors those rows. */
static arch_status factor_rows(panel p, spread_block rows, char *memory, size_t *pivot_rows)
{
    const spread_matrix *a = p.leaf;
    size_t width = rows.columns;
    p.top = spread_block_over(memory, width, width);
    p.columns = (spread_panels){memory + spread_stage_bytes(a, width, width), a->kernels->panel,
                                panel_stride(a, width)};
    p.choice = (arch_op){.name = "the choice of a pivot",
                         .size = sizeof(candidate) + spread_stage_bytes(a, 1, width),
                         .combine = keep_better,
                         .self = &p.choice};
    p.pivot_rows = pivot_rows;
    p.best = spread_alloc(a->node, p.choice.size);
    p.places = spread_alloc(a->node, width * sizeof *p.places);

    a->kernels->pack(true, width, rows.rows, rows.data, rows.stride, &p.columns);
    arch_status status = eliminate(&p, 0, width);
    if (status == ARCH_OK) {
        a->kernels->unpack(true, width, rows.rows, &p.columns, rows.data, rows.stride);
        for (size_t j = 0; j < width; j++)
            if (p.places[j] != SIZE_MAX)
                copy_row(&p, spread_block_at(a, p.top, j, 0), 1,
                         spread_block_at(a, rows, p.places[j], 0), 1);
    }
    arch_free(p.places);
    arch_free(p.best);
    return status;
}

arch_status spread_panel_factor(spread_matrix *leaf, size_t first, spread_crew crew,
                                arch_team *team, size_t *pivot_rows)
{
    size_t width = spread_columns(leaf);
    spread_patch mine = {spread_crew_span(crew, &leaf->axis[SPREAD_ROW]), spread_range(0, width)};
    size_t bytes = working_bytes(leaf, mine.rows.count, width);
    char *memory =
        spread_workspace(leaf->node, bytes + spread_stage_bytes(leaf, mine.rows.count, width));
    spread_block rows = spread_patch_borrow(leaf, mine, memory + bytes);
    ARCH_TRY(factor_rows((panel){leaf, first, team, arch_team_index(team), .rows = mine.rows}, rows,
                         memory, pivot_rows));
    spread_patch_return(leaf, mine, rows);
    return ARCH_OK;
}

arch_status spread_block_lu(const spread_matrix *like, spread_block block, size_t first,
                            size_t *pivot_rows)
{
    char *memory = spread_workspace(like->node, working_bytes(like, block.rows, block.columns));
    return factor_rows((panel){like, first, .rows = spread_range(0, block.rows)}, block, memory,
                       pivot_rows);
}
