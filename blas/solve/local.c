/* What one node does to its share of a leaf. */
#include "blas/product/local_impl.h"
#include "blas/solve/solve_impl.h"

enum {
    FEW_ROWS = 6, /* are substituted one by one */
    STRIP = 96    /* right-hand sides that stay in the cache while they are solved */
};

size_t spread_padded(const spread_matrix *a, size_t length)
{
    size_t line = SPREAD_CACHE_LINE / a->element_size;
    return length < line ? length : (spread_divide_up(length, line) | 1) * line;
}

void spread_patch_get_transposed(const spread_matrix *a, spread_patch patch, spread_block block,
                                 void *stage)
{
    spread_block from = spread_patch_direct(a, patch);
    if (!from.data) {
        from.data = stage;
        from.stride = from.columns;
        spread_patch_get(a, patch, stage, from.stride, NULL);
    }
    a->kernels->transpose(from.rows, from.columns, from.data, from.stride, block.data,
                          block.stride);
}

void spread_patch_put_transposed(spread_matrix *a, spread_patch patch, spread_block block,
                                 void *stage)
{
    a->kernels->transpose(block.rows, block.columns, block.data, block.stride, stage, block.rows);
    spread_patch_put(a, patch, stage, block.rows);
}

/* A reciprocal could overflow, and would not give exactly 1 for equal numbers. */
void spread_local_divide(const spread_matrix *a, size_t n, void *x, double divisor)
{
    if (a->type == ARCH_FLOAT)
        for (size_t i = 0; i < n; i++)
            ((float *)x)[i] /= (float)divisor;
    else
        for (size_t i = 0; i < n; i++)
            ((double *)x)[i] /= divisor;
}

void spread_local_subtract(const spread_matrix *a, spread_block c, bool transposed, spread_block f,
                           spread_block g)
{
    if (c.columns == 0)
        return;
    spread_local_product(a, &(spread_local_gemm){.transpose_a = transposed,
                                                 .m = c.rows,
                                                 .n = c.columns,
                                                 .k = g.rows,
                                                 .alpha = -1,
                                                 .beta = 1,
                                                 .a = f.data,
                                                 .b = g.data,
                                                 .c = c.data,
                                                 .a_stride = f.stride,
                                                 .b_stride = g.stride,
                                                 .c_stride = c.stride});
}

static void solve_by_rows(const spread_matrix *a, spread_form form, spread_block t, spread_block b)
{
    bool forward = form.upper == form.transposed;
    for (size_t step = 0; step < b.rows; step++) {
        size_t i = forward ? step : b.rows - 1 - step;
        void *row = spread_block_at(a, b, i, 0);
        for (size_t done = 0; done < step; done++) {
            size_t k = forward ? done : b.rows - 1 - done;
            size_t at = form.transposed ? k * t.stride + i : i * t.stride + k;
            a->kernels->combine(b.columns, -spread_load(a->type, t.data, at),
                                spread_block_at(a, b, k, 0), 1, row, row);
        }
        if (!form.unit)
            spread_local_divide(a, b.columns, row, spread_load(a->type, t.data, i * t.stride + i));
    }
    spread_charge(a, (double)(b.rows * b.rows * b.columns), b.columns);
}

static void solve_by_halves(const spread_matrix *a, spread_form form, spread_block t,
                            spread_block b)
{
    if (b.rows <= FEW_ROWS) {
        solve_by_rows(a, form, t, b);
        return;
    }
    size_t head = spread_halve(b.rows, FEW_ROWS), tail = b.rows - head;
    spread_block diagonal[] = {spread_block_part(a, t, 0, 0, head, head),
                               spread_block_part(a, t, head, head, tail, tail)};
    spread_block corner = form.upper ? spread_block_part(a, t, 0, head, head, tail)
                                     : spread_block_part(a, t, head, 0, tail, head);
    spread_block x[] = {spread_block_part(a, b, 0, 0, head, b.columns),
                        spread_block_part(a, b, head, 0, tail, b.columns)};
    int first = form.upper != form.transposed, second = !first;
    solve_by_halves(a, form, diagonal[first], x[first]);
    spread_local_subtract(a, x[second], form.transposed, corner, x[first]);
    solve_by_halves(a, form, diagonal[second], x[second]);
}

void spread_local_solve(const spread_matrix *a, spread_form form, spread_block t, spread_block b)
{
    for (size_t j = 0; j < b.columns; j += STRIP)
        solve_by_halves(a, form, t,
                        spread_block_part(a, b, 0, j, b.rows, spread_min(STRIP, b.columns - j)));
}
