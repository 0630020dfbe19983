/* Calls OpenBLAS from many workers at once, each on its own thread alone.
 *
 * OpenBLAS maps a large buffer for each thread of its pool and each concurrent caller, and retries
 * for ever when it cannot. So its pool never starts, and a caller is let in only when a buffer is
 * known to be waiting. */
#include <cblas.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "blas/product/local_impl.h"

enum {
    MAX_CALLERS = 64,         /* its table of buffers overflows at twice that */
    BUFFER_BYTES = 129 << 20, /* what it maps for one */
};

/* Internals of OpenBLAS, which another BLAS lacks. */
extern int blas_thread_shutdown_(void) __attribute__((weak));
extern void *blas_memory_alloc(int position) __attribute__((weak));
extern void blas_memory_free(void *buffer) __attribute__((weak));

/* ---- The pool ---- */

/* OpenBLAS starts its pool as it loads, before any code of ours runs, unless this flag says that
 * there is one. The loader gives it our definition in place of its own, which is only ever 0 or 1.
 * Where OpenBLAS came first, its pool does start, and is stopped instead. */
enum { NO_POOL = 0, PRETENDED_POOL = 2 };
__attribute__((weak, visibility("default"))) int blas_server_avail = PRETENDED_POOL;

/* OpenBLAS starts a pool by itself if the program then asks for a threaded call. */
__attribute__((constructor)) static void stop_pool(void)
{
    if (blas_server_avail == PRETENDED_POOL)
        blas_server_avail = NO_POOL;
    if (blas_thread_shutdown_)
        blas_thread_shutdown_();
}

static void hold_to_one_thread(void)
{
    if (openblas_get_num_threads() == 1)
        return;
    if (blas_server_avail == NO_POOL)
        blas_server_avail = PRETENDED_POOL; /* or the next call would start one */
    openblas_set_num_threads(1);
    stop_pool();
}

/* ---- The buffers ---- */

static atomic_flag door = ATOMIC_FLAG_INIT; /* held while a caller enters; guards the next line */
static int buffers, buffers_asked_for;
static atomic_int callers;

/* Asks for twice the room, since other workers may allocate before OpenBLAS does. */
static bool has_room_for_buffer(void)
{
    size_t bytes = 2 * (size_t)BUFFER_BYTES;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

/* OpenBLAS keeps the buffers that it has mapped, and maps another only when all are taken. */
static void map_buffers(int wanted)
{
    while (atomic_load(&callers) > 0)
        sched_yield();
    void *taken[MAX_CALLERS];
    int count = 0;
    for (; count < wanted && (count < buffers || has_room_for_buffer()); count++)
        taken[count] = blas_memory_alloc ? blas_memory_alloc(0) : NULL;
    for (int i = 0; i < count && blas_memory_free; i++)
        blas_memory_free(taken[i]);
    buffers = count;
    buffers_asked_for = count ? wanted : 0;
}

/* Workers take turns if there is no room for a buffer each. Returns false if there is none. */
static bool enter(void)
{
    while (atomic_flag_test_and_set(&door))
        sched_yield();
    int wanted = atomic_load(&callers) + 1; /* more than one run may be calling */
    if (wanted < arch_worker_count(arch_self()))
        wanted = arch_worker_count(arch_self());
    if (wanted > MAX_CALLERS)
        wanted = MAX_CALLERS;
    if (wanted > buffers_asked_for)
        map_buffers(wanted);

    bool admitted = buffers > 0;
    if (admitted) {
        while (atomic_load(&callers) == buffers)
            sched_yield();
        atomic_fetch_add(&callers, 1);
        hold_to_one_thread();
    }
    atomic_flag_clear(&door);
    return admitted;
}

void spread_openblas_gemm(arch_type type, const spread_local_gemm *gemm)
{
    if (!enter())
        arch_abort(ARCH_ENOMEM,
                   "out of memory: OpenBLAS needs %d MiB of address space to spare, and this "
                   "process may have %zu MiB in all; raise ulimit -v",
                   2 * BUFFER_BYTES >> 20, arch_memory_limit() >> 20);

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
