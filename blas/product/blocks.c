/* Arithmetic on plain blocks, as leaders do it. */
#include <string.h>

#include "blas/product/local_impl.h"

enum { SQUARE = 32 }; /* on the diagonal of a symmetric product, which is computed whole */

void spread_block_charge(const spread_matrix *like, spread_block block, double flops)
{
    spread_charge(like, flops * (double)(block.rows * block.columns), block.columns);
}

void spread_block_gemm(const spread_matrix *like, spread_block c, double u, double v,
                       spread_op op_a, spread_block a, spread_op op_b, spread_block b)
{
    const spread_local_gemm gemm = {
        .transpose_a = op_a == SPREAD_TRANSPOSED,
        .transpose_b = op_b == SPREAD_TRANSPOSED,
        .m = c.rows,
        .n = c.columns,
        .k = op_a == SPREAD_TRANSPOSED ? a.rows : a.columns,
        .alpha = v,
        .beta = u,
        .a = a.data,
        .b = b.data,
        .c = c.data,
        .a_stride = a.stride,
        .b_stride = b.stride,
        .c_stride = c.stride,
    };
    like->kernels->band_gemm(&gemm, arch_scratch(like->node, SPREAD_GEMM_SCRATCH));
    spread_block_charge(like, c, 2 * (double)gemm.k);
}

void spread_block_syrk(const spread_matrix *like, spread_block c, double v, spread_block a)
{
    size_t n = c.columns;
    for (size_t j = 0; j < n; j += SQUARE) {
        size_t width = spread_min(SQUARE, n - j);
        spread_block_gemm(like, spread_block_part(like, c, j, j, n - j, width), 1, v, SPREAD_PLAIN,
                          spread_block_rows(like, a, j, n - j), SPREAD_TRANSPOSED,
                          spread_block_rows(like, a, j, width));
    }
    spread_block_gemm(like, spread_block_rows(like, c, n, c.rows - n), 1, v, SPREAD_PLAIN,
                      spread_block_rows(like, a, n, c.rows - n), SPREAD_TRANSPOSED,
                      spread_block_rows(like, a, 0, n));
}

void spread_block_matvec(const spread_matrix *like, spread_block a, const void *x, void *ax,
                         const void *u, void *ua)
{
    like->kernels->matvec(&(spread_matvec){a.rows, a.columns, a.data, a.stride, x, u, ax, ua});
    spread_block_charge(like, a, x && u ? 4 : 2);
}

void spread_block_copy(const spread_matrix *like, spread_block to, spread_block from)
{
    for (size_t i = 0; i < to.rows; i++)
        memcpy(spread_block_at(like, to, i, 0), spread_block_at(like, from, i, 0),
               to.columns * like->element_size);
    spread_block_charge(like, to, 1);
}

void spread_block_clear(const spread_matrix *like, spread_block a)
{
    for (size_t i = 0; i < a.rows; i++)
        memset(spread_block_at(like, a, i, 0), 0, a.columns * like->element_size);
}

void spread_block_transpose(const spread_matrix *like, spread_block to, spread_block from)
{
    like->kernels->transpose(from.rows, from.columns, from.data, from.stride, to.data, to.stride);
    spread_block_charge(like, from, 1);
}

void spread_block_mirror(const spread_matrix *like, spread_block a)
{
    for (size_t i = 0; i < a.columns; i++)
        for (size_t j = 0; j < i; j++)
            spread_block_set(like, a, j, i, spread_block_get(like, a, i, j));
}
