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
    size_t terms = p.transposed ? p.a.rows : p.a.columns;
    size_t count = p.transposed ? p.a.columns : p.a.rows;
    void *x = arch_scratch(c->node, (terms + count) * c->element_size);
    void *sums = spread_at(c, x, terms);
    spread_matvec job = {p.a.rows, p.a.columns, p.a.data, .stride = p.a.stride};
    for (size_t i = 0; i < terms; i++)
        spread_store(c->type, x, i, spread_load(c->type, p.x, i * p.x_step));
    if (p.transposed)
        job.u = x, job.ua = memset(sums, 0, count * c->element_size);
    else
        job.x = x, job.ax = sums;
    c->kernels->matvec(&job);
    for (size_t i = 0; i < count; i++) {
        double old = beta == 0 ? 0 : beta * spread_load(c->type, p.y, i * p.y_step);
        spread_store(c->type, p.y, i * p.y_step, old + alpha * spread_load(c->type, sums, i));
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
    if (g.n == 1 && !g.in_order) {
        vector_product p = {stored(g.a, g.a_stride, g.transpose_a, g.m, g.k),
                            g.transpose_a,
                            g.b,
                            g.c,
                            g.transpose_b ? 1 : g.b_stride,
                            g.c_stride};
        multiply_vector(c, p, g.alpha, g.beta);
    } else if (g.m == 1 && !g.in_order) {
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
