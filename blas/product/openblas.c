/* Calls OpenBLAS from many workers at once, each on its own thread alone. */
#include <cblas.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "blas/product/local_impl.h"

enum {
    MAX_CALLERS = 64,        /* its table of buffers overflows at twice that */
    CALLER_BYTES = 129 << 20 /* what it maps for each concurrent caller */
};

extern int blas_thread_shutdown_(void) __attribute__((weak));

/* OpenBLAS starts a pool of threads as it loads, and they spin for a tenth of a second before they
 * sleep. It starts them again by itself if the program asks for a threaded call. */
__attribute__((constructor)) static void stop_pool(void)
{
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

static void hold_to_one_thread(void)
{
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
    if (openblas_get_num_threads() != 1) {
        openblas_set_num_threads(1);
        stop_pool();
    }
    atomic_flag_clear(&busy);
}

/* OpenBLAS retries for ever when it cannot map a buffer, so try first whenever it may need more. */
static bool has_address_space(int callers)
{
    static atomic_int provided_for;
    if (callers <= atomic_load(&provided_for))
        return true;
    size_t bytes = (size_t)callers * CALLER_BYTES;
    void *probe = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED)
        return false;
    munmap(probe, bytes);
    atomic_store(&provided_for, callers);
    return true;
}

void spread_openblas_gemm(arch_type type, const spread_local_gemm *gemm)
{
    static atomic_int callers;
    int count;
    while ((count = atomic_fetch_add(&callers, 1) + 1) > MAX_CALLERS) {
        atomic_fetch_sub(&callers, 1);
        sched_yield();
    }
    if (!has_address_space(count)) {
        atomic_fetch_sub(&callers, 1);
        arch_abort(ARCH_ENOMEM,
                   "OpenBLAS needs %d MiB of address space for each worker; raise ulimit -v",
                   CALLER_BYTES >> 20);
    }
    hold_to_one_thread();

    const spread_local_gemm g = *gemm;
    enum CBLAS_TRANSPOSE op_a = g.transpose_a ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE op_b = g.transpose_b ? CblasTrans : CblasNoTrans;
    int m = (int)g.m, n = (int)g.n, k = (int)g.k;
    int lda = (int)g.a_stride, ldb = (int)g.b_stride, ldc = (int)g.c_stride;
    if (type == ARCH_FLOAT)
        cblas_sgemm(CblasRowMajor, op_a, op_b, m, n, k, (float)g.alpha, g.a, lda, g.b, ldb,
                    (float)g.beta, g.c, ldc);
    else
        cblas_dgemm(CblasRowMajor, op_a, op_b, m, n, k, g.alpha, g.a, lda, g.b, ldb, g.beta, g.c,
                    ldc);
    atomic_fetch_sub(&callers, 1);
}

bool spread_openblas_is_threaded(void)
{
    return false;
}
