/* Sums and norms. Each node sums its own elements, and the nodes' totals, always doubles, are
 * combined along the runtime's fixed tree. */
#include <math.h>
#include <string.h>

#include "blas/operators/operators_impl.h"

enum {
    LINES = 1 << 12, /* rows or columns that are summed at a time */
    SHORT_SUM = 64   /* terms that are added in the element type */
};

static double combine_all(const spread_matrix *a, double value, const arch_op *op)
{
    arch_allreduce(arch_world(a->node), &value, &value, 1, op);
    return value;
}

/* A NaN wins. */
static double larger(double a, double b)
{
    return a >= b || isnan(a) ? a : b;
}

/* ---- Along one direction ---- */

/* Adds to `sums` the sums along `direction` of a block. `spare` holds one of its rows. */
typedef void sum_function(const spread_matrix *a, spread_block block, spread_direction direction,
                          double *sums, void *spare);

static void sum_values(const spread_matrix *a, spread_block block, spread_direction direction,
                       double *sums, void *spare)
{
    for (size_t i = 0; i < block.rows; i++) {
        const void *row = spread_block_at(a, block, i, 0);
        if (direction == SPREAD_HORIZONTAL) {
            sums[i] += a->kernels->sum(block.columns, row);
            continue;
        }
        if (i % SHORT_SUM == 0)
            memcpy(spare, row, block.columns * a->element_size);
        else
            a->kernels->combine(block.columns, 1, spare, 1, row, spare);
        if ((i + 1) % SHORT_SUM == 0 || i + 1 == block.rows)
            for (size_t j = 0; j < block.columns; j++)
                sums[j] += spread_load(a->type, spare, j);
    }
}

static void sum_magnitudes(const spread_matrix *a, spread_block block, spread_direction direction,
                           double *sums, void *spare)
{
    (void)spare;
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            sums[direction == SPREAD_VERTICAL ? j : i] +=
                fabs(spread_load(a->type, block.data, i * block.stride + j));
}

/* Sums each column (vertical) or row of `a`, and stores the sums in x unless that is NULL. Returns
 * the largest of those that this node takes part in. */
static double sum_lines(const spread_matrix *a, spread_direction direction, sum_function *sum,
                        spread_vector *x)
{
    bool vertical = direction == SPREAD_VERTICAL;
    const spread_axis *along = &a->axis[vertical ? SPREAD_ROW : SPREAD_COLUMN];
    arch_team *team = spread_axis_team(along, a->node);
    spread_patch mine = spread_matrix_mine(a);
    spread_span *lines = vertical ? &mine.columns : &mine.rows, all = *lines;
    size_t room = spread_min(all.count, LINES);
    double *sums = spread_workspace(a->node, 2 * room * sizeof *sums), *spare = sums + room;
    double largest = 0;

    for (size_t at = 0; at < all.count; at += LINES) {
        *lines = spread_span_slice(all, at, LINES);
        spread_block block = spread_patch_direct(a, mine);
        memset(sums, 0, lines->count * sizeof *sums);
        if (block.data && !a->storage->hollow)
            sum(a, block, direction, sums, spare);
        double count = (double)(block.rows * block.columns);
        spread_charge(a, count, block.columns, count);
        if (team) {
            spread_charge_crossing(a, lines->count);
            arch_reduce(team, sums, sums, lines->count, arch_sum(ARCH_DOUBLE), 0);
        }
        if (along->mine != 0)
            continue;
        for (size_t i = 0; i < lines->count; i++) {
            largest = larger(largest, sums[i]);
            spread_store(a->type, spare, i, sums[i]);
        }
        if (x)
            spread_patch_put(x, spread_vector_patch(x, *lines), spare, 1);
    }
    return largest;
}

void(spread_reduce)(spread_vector *x, spread_direction direction, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){{x, a}, {direction}});
    spread_check_direction(__func__, a, direction, x);
    spread_matrix *copy = spread_separate(&a, x);
    arch_barrier(arch_world(x->node));
    sum_lines(a, direction, sum_values, x);
    arch_barrier(arch_world(x->node));
    spread_matrix_destroy(copy);
}

/* ---- Over all elements ---- */

static void visit_dot(spread_zip *zip, size_t n, void *x, const void *y, const void *unused)
{
    (void)unused;
    zip->total += zip->lead->kernels->dot(n, x, y);
}

static void visit_largest(spread_zip *zip, size_t n, void *x, const void *a, const void *b)
{
    (void)a, (void)b;
    for (size_t i = 0; i < n; i++)
        zip->total = larger(zip->total, fabs(spread_load(zip->lead->type, x, i)));
}

static void visit_scaled_squares(spread_zip *zip, size_t n, void *x, const void *a, const void *b)
{
    (void)a, (void)b;
    for (size_t i = 0; i < n; i++) {
        double scaled = spread_load(zip->lead->type, x, i) / zip->u;
        zip->total += scaled * scaled;
    }
}

static double fold(spread_zip zip, const arch_op *op)
{
    spread_zip_run(&zip);
    return combine_all(zip.lead, zip.total, op);
}

double(spread_dot)(const spread_matrix *a, const spread_matrix *b)
{
    spread_check_same(__func__, (spread_arguments){.operands = {a, b}});
    spread_check_shapes(__func__, a, b);
    return fold((spread_zip){a, b, .visit = visit_dot, .flops = 2}, arch_sum(ARCH_DOUBLE));
}

double(spread_sum_squares)(const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){.operands = {a}});
    spread_check(__func__, a);
    return spread_dot(a, a);
}

static double largest_magnitude(const spread_matrix *a)
{
    return fold((spread_zip){a, .visit = visit_largest, .flops = 1}, arch_max(ARCH_DOUBLE));
}

static double euclidean_norm(const spread_matrix *a)
{
    /* Squares that underflowed cannot matter to a sum above this. */
    const spread_element *element = spread_element_of(a->type);
    double safe = element->least_normal / element->epsilon;
    double squares = spread_sum_squares(a);
    if ((isfinite(squares) && squares > safe) || a->storage->hollow)
        return sqrt(squares);

    double scale = largest_magnitude(a);
    if (scale == 0 || !isfinite(scale))
        return scale;
    spread_zip scaled = {a, .visit = visit_scaled_squares, .u = scale, .flops = 3};
    return scale * sqrt(fold(scaled, arch_sum(ARCH_DOUBLE)));
}

double(spread_norm)(const spread_matrix *a, spread_norm_kind kind)
{
    spread_check_same(__func__, (spread_arguments){{a}, {kind}});
    spread_check(__func__, a);
    if ((unsigned)kind > SPREAD_NORM_MAX)
        ARCH_MISUSE("%s: %d is not a kind of norm", __func__, (int)kind);
    if (spread_rows(a) == 0 || spread_columns(a) == 0)
        return 0;
    if (kind == SPREAD_NORM_EUCLID)
        return euclidean_norm(a);
    if (kind == SPREAD_NORM_MAX)
        return largest_magnitude(a);
    spread_direction direction = kind == SPREAD_NORM_ONE ? SPREAD_VERTICAL : SPREAD_HORIZONTAL;
    return combine_all(a, sum_lines(a, direction, sum_magnitudes, NULL), arch_max(ARCH_DOUBLE));
}
