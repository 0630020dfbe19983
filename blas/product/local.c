#include "blas/product/local_impl.h"

#include <string.h>

/* y = alpha op(A) x + beta y, with A stored as rows x columns. */
typedef struct {
    spread_block a;
    bool transposed;
    const void *x;
    void *y;
    size_t x_step, y_step;
} vector_product;

/* A matrix product would spend longer packing A than this does on the whole sum. */
static void multiply_vector(const spread_matrix *c, vector_product p, double alpha, double beta)
{
    size_t width = p.a.columns;
    void *line = arch_scratch(c->node, width * c->element_size);
    if (p.transposed) {
        memset(line, 0, width * c->element_size);
        for (size_t i = 0; i < p.a.rows; i++)
            c->kernels->combine(width, spread_load(c->type, p.x, i * p.x_step),
                                spread_block_at(c, p.a, i, 0), 1, line, line);
    } else {
        for (size_t j = 0; j < width; j++)
            spread_store(c->type, line, j, spread_load(c->type, p.x, j * p.x_step));
    }
    for (size_t i = 0; i < (p.transposed ? width : p.a.rows); i++) {
        double sum = p.transposed ? spread_load(c->type, line, i)
                                  : c->kernels->dot(width, spread_block_at(c, p.a, i, 0), line);
        double old = beta == 0 ? 0 : beta * spread_load(c->type, p.y, i * p.y_step);
        spread_store(c->type, p.y, i * p.y_step, old + alpha * sum);
    }
}

static spread_block stored(const void *data, size_t stride, bool transposed, size_t rows,
                           size_t columns)
{
    return (spread_block){(void *)data, transposed ? columns : rows, transposed ? rows : columns,
                          stride};
}

static void multiply(const spread_matrix *c, const spread_local_gemm *gemm)
{
    const spread_local_gemm g = *gemm;
    if (g.n == 1) {
        vector_product p = {stored(g.a, g.a_stride, g.transpose_a, g.m, g.k),
                            g.transpose_a,
                            g.b,
                            g.c,
                            g.transpose_b ? 1 : g.b_stride,
                            g.c_stride};
        multiply_vector(c, p, g.alpha, g.beta);
    } else if (g.m == 1) {
        vector_product p = {stored(g.b, g.b_stride, g.transpose_b, g.k, g.n),
                            !g.transpose_b,
                            g.a,
                            g.c,
                            g.transpose_a ? g.a_stride : 1,
                            1};
        multiply_vector(c, p, g.alpha, g.beta);
    } else if (!c->storage->host_gemm || !c->storage->host_gemm(c->kernels, gemm)) {
        c->kernels->gemm(gemm, arch_scratch(c->node, SPREAD_GEMM_SCRATCH));
    }
}

void spread_local_product(const spread_matrix *c, const spread_local_gemm *gemm)
{
    if (!c->storage->hollow)
        multiply(c, gemm);
}
