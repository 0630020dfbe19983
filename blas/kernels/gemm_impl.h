/* The general product on ordinary rows, by way of panels in scratch memory. */
#ifndef BLAS_KERNELS_GEMM_IMPL_H
#define BLAS_KERNELS_GEMM_IMPL_H

#include "blas/kernels/pack_impl.h"
#include "blas/kernels/product_impl.h"

#include <string.h>

enum { GEMM_WIDTH = BLOCK_BYTES / BLOCK_DEPTH / sizeof(real), EDGE_ROWS = 16 * TILE_ROWS };
_Static_assert(GEMM_WIDTH % PANEL == 0, "a block is whole panels");
_Static_assert(BLOCK_BYTES + (size_t)EDGE_ROWS * PANEL * sizeof(real) <= SPREAD_GEMM_SCRATCH,
               "a block of B and an edge of C fit the scratch memory");

static void scale_rows(const spread_local_gemm *job)
{
    for (size_t i = 0; i < job->m && job->n > 0; i++) {
        real *row = (real *)job->c + i * job->c_stride;
        if (job->beta == 0)
            memset(row, 0, job->n * sizeof(real));
        else
            affine(job->n, job->beta, row, 0, row);
    }
}

/* A last panel of fewer than PANEL columns cannot be written in place. */
static void multiply_edge(const spread_product *edge, real *buffer)
{
    spread_product part = *edge;
    part.c = (spread_panels){buffer, PANEL, PANEL};
    for (size_t i = 0; i < edge->m; i += EDGE_ROWS) {
        real *c = (real *)edge->c.data + i * edge->c.row_stride;
        part.m = smaller(EDGE_ROWS, edge->m - i);
        part.a = (const real *)edge->a + i * edge->a_row_stride;
        if (part.accumulate)
            pack(false, part.m, part.n, c, edge->c.row_stride, &part.c);
        product(&part);
        for (size_t r = 0; r < part.m; r++)
            activate_as(SPREAD_UNIT_LINEAR, part.n, buffer + r * PANEL, c + r * edge->c.row_stride);
    }
}

static void gemm_block(const spread_local_gemm *job, size_t p, size_t depth, size_t j,
                       bool accumulate, real *scratch)
{
    size_t width = smaller(GEMM_WIDTH, job->n - j), whole = width / PANEL * PANEL;
    spread_product part = {
        .m = job->m,
        .n = whole,
        .k = depth,
        .a_row_stride = job->transpose_a ? 1 : job->a_stride,
        .a_column_stride = job->transpose_a ? job->a_stride : 1,
        .b = {scratch, PANEL, depth * PANEL},
        .c = {(real *)job->c + j, job->c_stride, PANEL},
        .accumulate = accumulate,
    };
    part.a = (const real *)job->a + p * part.a_column_stride;
    size_t b_at = job->transpose_b ? j * job->b_stride + p : p * job->b_stride + j;
    pack(job->transpose_b, depth, width, (const real *)job->b + b_at, job->b_stride, &part.b);
    if (job->alpha != 1)
        affine(pieces(width, PANEL) * PANEL * depth, job->alpha, scratch, 0, scratch);

    if (whole > 0)
        multiply_block(&part, (block){0, depth, 0, whole / PANEL});
    if (whole < width) {
        part.n = width - whole;
        part.b.data = scratch + whole * depth;
        part.c.data = (real *)part.c.data + whole;
        multiply_edge(&part, scratch + BLOCK_BYTES / sizeof(real));
    }
}

static void gemm(const spread_local_gemm *job, void *scratch)
{
    size_t k = job->alpha == 0 || job->m == 0 ? 0 : job->k, depth = even_piece(k, BLOCK_DEPTH);
    if (job->beta != 1 && (job->beta != 0 || k == 0))
        scale_rows(job);
    for (size_t p = 0; p < k; p += depth)
        for (size_t j = 0; j < job->n; j += GEMM_WIDTH)
            gemm_block(job, p, smaller(depth, k - p), j, p > 0 || job->beta != 0, scratch);
}

#endif
