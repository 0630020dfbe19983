/* Takes the place of blas/product/openblas.c, which holds OpenBLAS to one thread. Here only one
 * thread of a process multiplies, so the program's own BLAS serves as the program has set it up. */
#include "blas/product/local_impl.h"

/* Fortran passes the lengths of strings last. */
typedef void fortran_gemm(const char *op_a, const char *op_b, const int *m, const int *n,
                          const int *k, const void *alpha, const void *a, const int *lda,
                          const void *b, const int *ldb, const void *beta, void *c, const int *ldc,
                          size_t op_a_length, size_t op_b_length);
fortran_gemm sgemm_, dgemm_;

extern int openblas_get_num_threads(void) __attribute__((weak));

bool spread_openblas_is_threaded(void)
{
    return openblas_get_num_threads && openblas_get_num_threads() > 1;
}

void spread_openblas_gemm(arch_type type, const spread_local_gemm *gemm)
{
    const spread_local_gemm g = *gemm;
    const char *op_a = g.transpose_a ? "T" : "N", *op_b = g.transpose_b ? "T" : "N";
    int m = (int)g.m, n = (int)g.n, k = (int)g.k;
    int lda = (int)g.a_stride, ldb = (int)g.b_stride, ldc = (int)g.c_stride;
    float alpha = (float)g.alpha, beta = (float)g.beta;
    if (type == ARCH_FLOAT)
        sgemm_(op_b, op_a, &n, &m, &k, &alpha, g.b, &ldb, g.a, &lda, &beta, g.c, &ldc, 1, 1);
    else
        dgemm_(op_b, op_a, &n, &m, &k, &g.alpha, g.b, &ldb, g.a, &lda, &g.beta, g.c, &ldc, 1, 1);
}
