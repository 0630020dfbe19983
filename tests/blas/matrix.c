#include <stdint.h>

#include "tests/blas/sample.h"

/* Figure 3 of Adamo's report: 8 x 9 over a 2 x 3 grid. */
static arch_status check_figure(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a = new_matrix(node, ARCH_FLOAT, 8, 9, (spread_options){0});
    spread_block block = spread_matrix_local(a);
    EXPECT(block.rows == 4 && block.columns == 3 && block.stride == 3);
    EXPECT_EQ(spread_matrix_global_row(a, 1), 4 * arch_node_row(node) + 1);
    EXPECT_EQ(spread_matrix_global_column(a, 2), 3 * arch_node_column(node) + 2);
    for (size_t i = 0; i < 8; i++)
        for (size_t j = 0; j < 9; j++)
            EXPECT_EQ(spread_matrix_owner(a, i, j), i / 4 * 3 + j / 3);
    EXPECT_NEAR(spread_norm(a, SPREAD_NORM_MAX), 0, 0);
    return ARCH_OK;
}

TEST(blocks_lie_as_in_the_paper)
{
    test_run_on(2, 3, check_figure, NULL);
}

PROPERTY(each_element_lies_where_its_options_say, 12)
{
    size_t rows = draw_size(t), columns = draw_size(t), held = 0;
    spread_options options = draw_options(t);
    spread_matrix *a = new_matrix(t->node, t->type, rows, columns, options);
    size_t nodes = (size_t)arch_node_count(t->node), down = (size_t)arch_grid_rows(t->node);
    if (options.distribution != SPREAD_GRID)
        down = options.distribution == SPREAD_ROWS ? nodes : 1;
    size_t across = nodes / down;
    size_t height = options.block_rows ? options.block_rows : (rows + down - 1) / down;
    size_t width = options.block_columns ? options.block_columns : (columns + across - 1) / across;

    spread_block block = spread_matrix_local(a);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            int owner = spread_matrix_owner(a, i, j);
            EXPECT_EQ(owner, i / height % down * across + j / width % across);
            if (owner != arch_node_id(t->node))
                continue;
            EXPECT_EQ(spread_matrix_global_row(a, held / block.columns), i);
            EXPECT_EQ(spread_matrix_global_column(a, held++ % block.columns), j);
        }
    }
    EXPECT_EQ(held, block.rows * block.columns);
    EXPECT_EQ(block.data != NULL, held > 0);
    spread_matrix_destroy(a);
}

enum { STRIDE = 41 };

static void expect_array(const trial *t, const sample *a, size_t row, size_t column, size_t rows,
                         size_t columns, const void *array)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            EXPECT_NEAR(spread_load(t->type, array, i * STRIDE + j), *at(a, row + i, column + j),
                        0);
}

/* Draws new contents for a patch, into the array and into what is expected. */
static void draw_array(trial *t, sample *a, size_t row, size_t column, size_t rows, size_t columns,
                       void *array)
{
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            *at(a, row + i, column + j) = (double)draw(t, 1000);
            spread_store(t->type, array, i * STRIDE + j, *at(a, row + i, column + j));
        }
    }
}

PROPERTY(patches_and_elements_are_read_and_written, 24)
{
    size_t height = draw_size(t) + 1;
    sample *a = sample_new(t, height, draw_size(t) + 1);
    size_t row = draw(t, a->rows), column = draw(t, a->columns);
    size_t rows = draw(t, a->rows - row + 1), columns = draw(t, a->columns - column + 1);
    bool writer = (int)draw(t, (size_t)arch_node_count(t->node)) == arch_node_id(t->node);
    void *array = arch_alloc(t->node, STRIDE * STRIDE, sizeof(double));

    draw_array(t, a, row, column, rows, columns, array);
    *at(a, row, column) = 0.25;
    arch_barrier(arch_world(t->node));
    if (writer) {
        spread_matrix_put_patch(a->matrix, row, column, rows, columns, array, STRIDE);
        spread_matrix_put(a->matrix, row, column, 0.25);
    }
    arch_barrier(arch_world(t->node));

    EXPECT_NEAR(spread_matrix_get(a->matrix, row, column), 0.25, 0);
    spread_matrix_get_patch(a->matrix, row / 2, column / 2, rows, columns, array, STRIDE);
    expect_array(t, a, row / 2, column / 2, rows, columns, array);
    const size_t list[] = {row, 0, row / 2, row};
    spread_matrix_get_rows(a->matrix, list, COUNT_OF(list), array, STRIDE);
    for (size_t i = 0; i < COUNT_OF(list); i++)
        expect_array(t, a, list[i], 0, 1, a->columns,
                     (char *)array + i * STRIDE * arch_type_size(t->type));
    arch_free(array);
}

PROPERTY(gather_returns_what_scatter_was_given, 16)
{
    size_t height = draw_size(t);
    sample *a = sample_new(t, height, draw_size(t));
    int root = (int)draw(t, (size_t)arch_node_count(t->node)), self = arch_node_id(t->node);
    void *in = arch_alloc(t->node, STRIDE * STRIDE, sizeof(double));
    void *out = self % 2 ? NULL : arch_alloc(t->node, STRIDE * STRIDE, sizeof(double));
    draw_array(t, a, 0, 0, a->rows, a->columns, in);
    spread_matrix_scatter(a->matrix, root, self == root ? in : NULL, STRIDE);
    spread_matrix_gather(a->matrix, out, STRIDE);
    if (out)
        expect_array(t, a, 0, 0, a->rows, a->columns, out);
    arch_free(in);
    arch_free(out);
}

PROPERTY(a_view_of_a_view_adds_the_offsets, 8)
{
    sample *a = sample_new(t, 9, 11);
    spread_matrix *view = NULL;
    EXPECT_OK(spread_matrix_view(a->matrix, 2, 3, 4, 1, &view));
    spread_fill(view, 99);
    for (size_t i = 0; i < 4; i++)
        *at(a, 2 + i, 3) = 99;
    spread_matrix_destroy(view);
}

PROPERTY(a_dynamic_matrix_takes_any_shape, 4)
{
    spread_matrix *a = new_matrix(t->node, t->type, 5, 5, draw_options(t));
    for (int i = 0; i < 6; i++) {
        size_t rows = draw_size(t), columns = draw_size(t);
        if (draw(t, 2)) {
            spread_matrix_off(a);
            EXPECT_EQ(spread_matrix_rows(a) + spread_matrix_columns(a), 0);
        }
        EXPECT_OK(spread_matrix_on(a, rows, columns));
        EXPECT(spread_matrix_rows(a) == rows && spread_matrix_columns(a) == columns);
        spread_fill(a, 2);
        EXPECT_NEAR(spread_sum_squares(a), (double)(4 * rows * columns), 0);
    }
    spread_matrix_destroy(a);
}

static arch_status move_between_spaces(arch_node *node, void *arg)
{
    (void)arg;
    spread_vector *x = NULL, *view = NULL;
    EXPECT_OK(spread_vector_create(node, ARCH_DOUBLE, 12, &x));
    EXPECT_OK(spread_matrix_view(x, 1, 0, 3, 1, &view));
    EXPECT_EQ(spread_matrix_local(x).rows, 2);
    EXPECT_EQ(spread_matrix_space(x), SPREAD_SEQUENTIAL_SPACE);
    spread_fill(x, 1);
    spread_sequential_to_parallel_space(x);
    EXPECT_EQ(spread_matrix_space(view), SPREAD_PARALLEL_SPACE);
    EXPECT_NEAR(spread_sum_squares(x), 12, 0);
    spread_parallel_to_sequential_space(x);
    EXPECT_EQ(spread_matrix_space(x), SPREAD_SEQUENTIAL_SPACE);
    return ARCH_OK;
}

TEST(spaces_are_recorded_and_change_nothing)
{
    test_run_on(2, 3, move_between_spaces, NULL);
}

static arch_status ask_too_much(arch_node *node, void *arg)
{
    (void)arg;
    spread_matrix *a = NULL;
    EXPECT_STATUS(spread_matrix_create(node, ARCH_DOUBLE, SIZE_MAX, 3, NULL, &a), ARCH_ENOMEM,
                  " x 3 matrix");
    EXPECT(!a);
    a = new_matrix(node, ARCH_DOUBLE, 2, 2, (spread_options){0});
    EXPECT_STATUS(spread_matrix_on(a, 1 << 28, 1 << 28), ARCH_ENOMEM, "268435456 x 268435456");
    EXPECT_EQ(spread_matrix_rows(a), 0);
    EXPECT_OK(spread_matrix_on(a, 3, 3));
    spread_fill(a, 1);
    EXPECT_NEAR(spread_sum_squares(a), 9, 0);
    spread_matrix_destroy(a);
    return ARCH_OK;
}

TEST(a_matrix_that_is_too_large_fails_on_every_node)
{
    test_run_on(2, 2, ask_too_much, NULL);
}
