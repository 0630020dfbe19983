/* The spread product beside OpenBLAS with a thread on every core. */
#include "tests/bench/product.h"

#include <cblas.h>

extern int blas_thread_shutdown_(void) __attribute__((weak));

static int threads;

static double time_openblas(const problem *p)
{
    size_t m = (size_t)p->m, n = (size_t)p->n, k = (size_t)p->k;
    void *a = filled_array(p->type, m * k), *b = filled_array(p->type, k * n);
    void *c = filled_array(p->type, m * n);
    enum CBLAS_TRANSPOSE op_a = p->transpose_a ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE op_b = p->transpose_b ? CblasTrans : CblasNoTrans;
    int lda = p->transpose_a ? p->m : p->k, ldb = p->transpose_b ? p->k : p->n;

    openblas_set_num_threads(threads);
    double start = 0;
    for (int i = -warm_ups_of(p); i < repeats_of(p); i++) {
        if (i == 0)
            start = arch_time();
        if (p->type == ARCH_FLOAT)
            cblas_sgemm(CblasRowMajor, op_a, op_b, p->m, p->n, p->k, 1, a, lda, b, ldb, 0, c, p->n);
        else
            cblas_dgemm(CblasRowMajor, op_a, op_b, p->m, p->n, p->k, 1, a, lda, b, ldb, 0, c, p->n);
    }
    double seconds = (arch_time() - start) / repeats_of(p);

    /* Its idle threads would spin into our turn. */
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
    free(a);
    free(b);
    free(c);
    return seconds;
}

int main(int argc, char **argv)
{
    threads = openblas_get_num_threads();
    printf("%s, on %d threads\n", openblas_get_config(), threads);
    const peer openblas = {"OpenBLAS", {.rows = 4, .columns = 8}, .seconds = time_openblas};
    return compare_all(&openblas, true, argc, argv);
}
