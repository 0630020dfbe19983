/* The operators that only move elements. Each node fetches those of its own block. */
#include <string.h>

#include "blas/operators/operators_impl.h"

enum { TRANSPOSE_TILE = 128 };

/* Fills the calling node's block of c, which is not empty. */
typedef void fetch_function(spread_matrix *c, const spread_matrix *a, const void *arg);

static void fill_from(spread_matrix *c, const spread_matrix *a, fetch_function *fetch,
                      const void *arg)
{
    spread_matrix *copy = spread_separate(&a, c);
    arch_barrier(arch_world(c->node));
    if (c->local.data) {
        fetch(c, a, arg);
        double count = (double)(c->local.rows * c->local.columns);
        spread_charge(c, count, c->local.columns, count);
    }
    arch_barrier(arch_world(c->node));
    spread_matrix_destroy(copy);
}

static void fetch_same(spread_matrix *c, const spread_matrix *a, const void *arg)
{
    (void)arg;
    spread_patch_get(a, spread_matrix_mine(c), c->local.data, c->local.stride, NULL);
}

static void visit_copy(spread_zip *zip, size_t n, void *c, const void *a, const void *b)
{
    (void)b;
    memcpy(c, a, n * zip->lead->element_size);
}

void(spread_copy)(spread_matrix *c, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){.operands = {c, a}});
    spread_check_shapes(__func__, c, a);
    if (spread_matrix_same(c, a))
        return;
    if (spread_alike(c, a) && !spread_matrix_overlap(c, a))
        spread_zip_run(&(spread_zip){c, a, .visit = visit_copy, .flops = 1});
    else
        fill_from(c, a, fetch_same, NULL);
}

static void fetch_transposed(spread_matrix *c, const spread_matrix *a, const void *arg)
{
    (void)arg;
    spread_patch mine = spread_matrix_mine(c);
    size_t width =
        spread_min(mine.columns.count, SPREAD_TILE / spread_min(mine.rows.count, TRANSPOSE_TILE));
    size_t height = spread_min(mine.rows.count, SPREAD_TILE / width);
    void *stage = spread_workspace(c->node, height * width * c->element_size);
    for (size_t i = 0; i < mine.rows.count; i += height) {
        for (size_t j = 0; j < mine.columns.count; j += width) {
            spread_patch patch = {spread_span_slice(mine.columns, j, width),
                                  spread_span_slice(mine.rows, i, height)};
            spread_block from = spread_patch_direct(a, patch);
            if (!from.data) {
                from.data = stage;
                from.stride = from.columns;
                spread_patch_get(a, patch, stage, from.stride, NULL);
            }
            if (!c->storage->hollow)
                c->kernels->transpose(from.rows, from.columns, from.data, from.stride,
                                      spread_block_at(c, c->local, i, j), c->local.stride);
        }
    }
}

void(spread_transpose)(spread_matrix *c, const spread_matrix *a)
{
    spread_check_same(__func__, (spread_arguments){.operands = {c, a}});
    spread_check_pair(__func__, c, a);
    if (spread_rows(c) != spread_columns(a) || spread_columns(c) != spread_rows(a))
        ARCH_MISUSE("%s: a %zu x %zu matrix cannot hold the transpose of a %zu x %zu one", __func__,
                    SPREAD_SHAPE(c), SPREAD_SHAPE(a));
    fill_from(c, a, fetch_transposed, NULL);
}

static void fetch_rows(spread_matrix *c, const spread_matrix *a, const void *list)
{
    spread_patch mine = spread_matrix_mine(c);
    spread_rows_get(a, list, mine.rows, mine.columns, c->local.data, c->local.stride);
}

void(spread_select_rows)(spread_matrix *c, const spread_matrix *a, const size_t *list)
{
    spread_check_same(__func__, (spread_arguments){.operands = {c, a}});
    spread_check_pair(__func__, c, a);
    if (spread_columns(c) != spread_columns(a))
        ARCH_MISUSE("%s: a %zu x %zu matrix cannot hold rows of a %zu x %zu one", __func__,
                    SPREAD_SHAPE(c), SPREAD_SHAPE(a));
    spread_check_list(__func__, a, list, spread_matrix_mine(c).rows);
    if (list)
        arch_require_same(c->node, __func__, list, spread_rows(c) * sizeof *list);
    fill_from(c, a, fetch_rows, list);
}

void spread_repeat(void *array, size_t bytes, size_t count)
{
    size_t cached = spread_max(1, SPREAD_TILE / bytes); /* keeps the source in the cache */
    for (size_t done = 1, more; done < count; done += more) {
        more = spread_min(spread_min(done, cached), count - done);
        memcpy((char *)array + done * bytes, array, more * bytes);
    }
}

static void fetch_vertical(spread_matrix *c, const spread_vector *x, const void *arg)
{
    (void)arg;
    spread_block block = c->local;
    size_t bytes = block.columns * c->element_size;
    spread_patch_get(x, spread_vector_patch(x, spread_matrix_mine(c).columns), block.data, 1, NULL);
    if (c->storage->hollow)
        return;
    if (block.stride == block.columns)
        spread_repeat(block.data, bytes, block.rows);
    else
        for (size_t i = 1; i < block.rows; i++)
            memcpy(spread_block_at(c, block, i, 0), block.data, bytes);
}

static void fetch_horizontal(spread_matrix *c, const spread_vector *x, const void *arg)
{
    (void)arg;
    spread_span rows = spread_matrix_mine(c).rows;
    void *stage = spread_workspace(c->node, spread_min(rows.count, SPREAD_TILE) * c->element_size);
    for (size_t i = 0; i < rows.count; i++) {
        if (i % SPREAD_TILE == 0)
            spread_patch_get(x, spread_vector_patch(x, spread_span_slice(rows, i, SPREAD_TILE)),
                             stage, 1, NULL);
        if (c->storage->hollow)
            continue;
        void *row = spread_block_at(c, c->local, i, 0);
        memcpy(row, spread_at(c, stage, i % SPREAD_TILE), c->element_size);
        spread_repeat(row, c->element_size, c->local.columns);
    }
}

void(spread_expand)(spread_matrix *c, spread_direction direction, const spread_vector *x)
{
    spread_check_same(__func__, (spread_arguments){{c, x}, {direction}});
    spread_check_direction(__func__, c, direction, x);
    fill_from(c, x, direction == SPREAD_VERTICAL ? fetch_vertical : fetch_horizontal, NULL);
}
