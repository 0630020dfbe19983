/* Large products go to the program's own BLAS, as the program has set it up. Only one thread of a
 * process multiplies here, so that BLAS may have threads of its own, which our kernels lack. */
#include "blas/pblas/pblas_impl.h"

#include <limits.h>
#include <string.h>

enum { LARGE_SIDE = 384, FEW_TERMS = 128, WORTH_THREADS = 1 << 24 /* multiply-adds */ };

/* Fortran passes the lengths of strings last. */
typedef void fortran_gemm(const char *op_a, const char *op_b, const int *m, const int *n,
                          const int *k, const void *alpha, const void *a, const int *lda,
                          const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                          size_t op_a_length, size_t op_b_length);
fortran_gemm sgemm_, dgemm_;

extern int openblas_get_num_threads(void) __attribute__((weak));

/* A BLAS packs both factors, which pays once each element is used often enough. Our SIMD kernels
 * pack only B, and also save the pass that clears C. A BLAS takes its strides as int. */
static bool suits_host(const spread_kernels *kernels, const spread_local_gemm *g)
{
    if (spread_max(spread_max(g->a_stride, g->b_stride), g->c_stride) > INT_MAX)
        return false;
    if (strcmp(kernels->name, "portable") == 0)
        return true;
    bool threaded = openblas_get_num_threads && openblas_get_num_threads() > 1;
    if (threaded && g->m * g->n * g->k >= WORTH_THREADS)
        return true;
    return spread_min(g->m, g->n) >= LARGE_SIDE && (g->beta != 0 || g->k > FEW_TERMS);
}

bool pblas_host_gemm(const spread_kernels *kernels, const spread_local_gemm *gemm)
{
    if (!suits_host(kernels, gemm))
        return false;
    const spread_local_gemm g = *gemm;
    const char *op_a = g.transpose_a ? "T" : "N", *op_b = g.transpose_b ? "T" : "N";
    int m = (int)g.m, n = (int)g.n, k = (int)g.k;
    int lda = (int)g.a_stride, ldb = (int)g.b_stride, ldc = (int)g.c_stride;
    float alpha = (float)g.alpha, beta = (float)g.beta;
    if (kernels->type == ARCH_FLOAT)
        sgemm_(op_b, op_a, &n, &m, &k, &alpha, g.b, &ldb, g.a, &lda, &beta, g.c, &ldc, 1, 1);
    else
        dgemm_(op_b, op_a, &n, &m, &k, &g.alpha, g.b, &ldb, g.a, &lda, &g.beta, g.c, &ldc, 1, 1);
    return true;
}
