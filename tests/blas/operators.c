#include <math.h>

#include "tests/blas/sample.h"

typedef struct {
    const sample *a, *b;
    double u, v;
    const size_t *list;
    bool vertical;
} terms;

static double times(double factor, const double *element)
{
    return factor == 0 ? 0 : factor * *element;
}

static double sum_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return times(x->u, at(x->a, i, j)) + times(x->v, at(x->b, i, j));
}

static double shifted_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return x->u + times(x->v, at(x->a, i, j));
}

static double product_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return *at(x->a, i, j) * *at(x->b, i, j);
}

static sample *any_matrix(trial *t)
{
    size_t rows = draw_size(t);
    return sample_new(t, rows, draw_size(t));
}

PROPERTY(element_wise_operators_match_loops, 100)
{
    sample *c = any_matrix(t);
    terms x = {.a = sample_near(t, c, c->rows, c->columns)};
    sample *b = sample_near(t, c, c->rows, c->columns);
    x.b = b;
    x.u = draw_factor(t);
    x.v = draw_factor(t);
    switch (draw(t, 6)) {
    case 0:
        if (x.v == 0)
            sample_spoil(b);
        spread_add(c->matrix, x.u, x.a->matrix, x.v, b->matrix);
        sample_expect(t, c, sum_at, &x);
        break;
    case 1:
        spread_scale(c->matrix, x.u, x.a->matrix);
        sample_expect(t, c, sum_at, &(terms){x.a, b, .u = x.u});
        break;
    case 2:
        spread_copy(c->matrix, x.a->matrix);
        sample_expect(t, c, sum_at, &(terms){x.a, b, .u = 1});
        break;
    case 3:
        spread_shift(c->matrix, x.u, x.v, x.a->matrix);
        sample_expect(t, c, shifted_at, &x);
        break;
    case 4:
        sample_spoil(c);
        spread_fill(c->matrix, x.u);
        sample_expect(t, c, shifted_at, &(terms){x.a, .u = x.u});
        break;
    default:
        spread_multiply(c->matrix, x.a->matrix, b->matrix);
        sample_expect(t, c, product_at, &x);
    }
}

PROPERTY(tanh_matches_libm, 12)
{
    sample *c = any_matrix(t), *a = sample_near(t, c, c->rows, c->columns);
    spread_tanh(c->matrix, a->matrix);
    spread_block block = spread_matrix_local(c->matrix);
    for (size_t i = 0; i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++)
            EXPECT_NEAR(spread_load(t->type, block.data, i * block.stride + j),
                        tanh(*at(a, spread_matrix_global_row(c->matrix, i),
                                 spread_matrix_global_column(c->matrix, j))),
                        t->type == ARCH_FLOAT ? 3e-7 : 5e-16);
    spread_fill(c->matrix, 0);
    sample_expect(t, c, shifted_at, &(terms){.a = a});
}

static double transposed_at(size_t i, size_t j, const void *arg)
{
    return *at(arg, j, i);
}

static double selected_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return *at(x->a, x->list[i], j);
}

/* Sometimes larger than the tiles in which operators stage their operands. */
static sample *any_large_matrix(trial *t)
{
    static const size_t shapes[][2] = {{17000, 1}, {1, 17000}, {150, 140}};
    if (t->number >= (int)COUNT_OF(shapes) || arch_node_count(t->node) > 4)
        return any_matrix(t);
    return sample_new(t, shapes[t->number][0], shapes[t->number][1]);
}

PROPERTY(large_operands_are_added_tile_by_tile, 3)
{
    sample *c = any_large_matrix(t);
    terms x = {.a = sample_new(t, c->rows, c->columns), .u = 2, .v = -1};
    x.b = sample_new(t, c->rows, c->columns);
    spread_add(c->matrix, x.u, x.a->matrix, x.v, x.b->matrix);
    sample_expect(t, c, sum_at, &x);
}

PROPERTY(transpose_matches_loops, 24)
{
    sample *c = any_large_matrix(t), *a = sample_near(t, c, c->columns, c->rows);
    spread_transpose(c->matrix, a->matrix);
    sample_expect(t, c, transposed_at, a);
}

PROPERTY(selected_rows_match_loops, 20)
{
    size_t list[64];
    sample *c = any_matrix(t), *a = sample_near(t, c, draw_size(t) + 1, c->columns);
    for (size_t i = 0; i < c->rows; i++)
        list[i] = i > 0 && draw(t, 2) ? (list[i - 1] + 1) % a->rows : draw(t, a->rows);
    spread_select_rows(c->matrix, a->matrix, list);
    sample_expect(t, c, selected_at, &(terms){a, .list = list});
}

static double expanded_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    return *along(x->a, x->vertical ? j : i);
}

static double reduced_at(size_t i, size_t j, const void *arg)
{
    const terms *x = arg;
    double sum = 0;
    for (size_t k = 0; k < (x->vertical ? x->a->rows : x->a->columns); k++)
        sum += x->vertical ? *at(x->a, k, i + j) : *at(x->a, i + j, k);
    return sum;
}

PROPERTY(expansion_and_reduction_match_loops, 48)
{
    sample *a = any_large_matrix(t);
    bool vertical = draw(t, 2);
    spread_direction direction = vertical ? SPREAD_VERTICAL : SPREAD_HORIZONTAL;
    size_t size = vertical ? a->columns : a->rows;
    sample *x = draw(t, 2) ? sample_near(t, a, size, 1) : sample_near(t, a, 1, size);
    if (draw(t, 2)) {
        spread_expand(a->matrix, direction, x->matrix);
        sample_expect(t, a, expanded_at, &(terms){x, .vertical = vertical});
    } else {
        spread_reduce(x->matrix, direction, a->matrix);
        sample_expect(t, x, reduced_at, &(terms){a, .vertical = vertical});
    }
}

PROPERTY(dot_and_norms_match_loops, 24)
{
    sample *a = any_large_matrix(t), *b = sample_near(t, a, a->rows, a->columns);
    double dot = 0, squares = 0, largest = 0, one = 0, infinity = 0;
    for (size_t i = 0; i < a->rows; i++) {
        double sum = 0;
        for (size_t j = 0; j < a->columns; j++) {
            dot += *at(a, i, j) * *at(b, i, j);
            squares += *at(a, i, j) * *at(a, i, j);
            largest = fmax(largest, fabs(*at(a, i, j)));
            sum += fabs(*at(a, i, j));
        }
        infinity = fmax(infinity, sum);
    }
    for (size_t j = 0; j < a->columns; j++) {
        double sum = 0;
        for (size_t i = 0; i < a->rows; i++)
            sum += fabs(*at(a, i, j));
        one = fmax(one, sum);
    }
    EXPECT_NEAR(spread_dot(a->matrix, b->matrix), dot, 0);
    EXPECT_NEAR(spread_sum_squares(a->matrix), squares, 0);
    EXPECT_NEAR(spread_norm(a->matrix, SPREAD_NORM_EUCLID), sqrt(squares), 0);
    EXPECT_NEAR(spread_norm(a->matrix, SPREAD_NORM_MAX), largest, 0);
    EXPECT_NEAR(spread_norm(a->matrix, SPREAD_NORM_ONE), one, 0);
    EXPECT_NEAR(spread_norm(a->matrix, SPREAD_NORM_INFINITY), infinity, 0);
}

PROPERTY(norms_survive_extremes_and_report_nan, 4)
{
    double huge = t->type == ARCH_FLOAT ? 0x1p100 : 0x1p1000;
    spread_matrix *a = new_matrix(t->node, t->type, 4, 9, draw_options(t));
    spread_fill(a, huge);
    EXPECT_NEAR(spread_norm(a, SPREAD_NORM_EUCLID), 6 * huge, 0);
    spread_fill(a, 1 / huge);
    EXPECT_NEAR(spread_norm(a, SPREAD_NORM_EUCLID), 6 / huge, 0);
    if (arch_node_id(t->node) == 0)
        spread_matrix_put(a, 2, 5, NAN);
    arch_barrier(arch_world(t->node));
    for (int kind = SPREAD_NORM_EUCLID; kind <= SPREAD_NORM_MAX; kind++)
        EXPECT(isnan(spread_norm(a, (spread_norm_kind)kind)));
}

static void add_place(spread_block block, size_t row, size_t column, void *arg)
{
    const trial *t = arg;
    for (size_t i = 0; i < block.rows; i++) {
        for (size_t j = 0; j < block.columns; j++) {
            size_t index = i * block.stride + j;
            double place = (double)(100 * (row + i) + column + j);
            spread_store(t->type, block.data, index,
                         spread_load(t->type, block.data, index) + place);
        }
    }
}

static double placed_at(size_t i, size_t j, const void *arg)
{
    return *at(arg, i, j) + (double)(100 * i + j);
}

PROPERTY(apply_visits_each_element_once, 20)
{
    sample *a = any_matrix(t);
    spread_apply(a->matrix, add_place, t);
    sample_expect(t, a, placed_at, a);
}

PROPERTY(random_numbers_do_not_depend_on_the_distribution, 3)
{
    spread_matrix *a = new_matrix(t->node, t->type, 40, 50, draw_options(t));
    spread_matrix *b = new_matrix(t->node, t->type, 40, 50, draw_options(t));
    spread_fill_random(a, 7, -1, 1);
    EXPECT(spread_norm(a, SPREAD_NORM_MAX) <= 1);
    EXPECT_NEAR(spread_sum_squares(a) / 2000, 1.0 / 3, 0.03);
    spread_fill_random(b, 8, -1, 1);
    EXPECT_NEAR(spread_dot(a, b) / 2000, 0, 0.03);
    spread_fill_random(b, 7, -1, 1);
    spread_add(b, 1, a, -1, b);
    EXPECT_NEAR(spread_norm(b, SPREAD_NORM_MAX), 0, 0);
}
