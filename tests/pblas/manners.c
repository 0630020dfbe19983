/* Checks that products leave the program as they found it. It ends MPI with a grid still open. */
#include "tests/pblas/host.h"

#include <cblas.h>
#include <dirent.h>
#include <fenv.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 64, BLAS_THREADS = 2 };

typedef struct {
    void (*handlers[NSIG])(int);
    sigset_t blocked;
    void *signal_stack;
    cpu_set_t cpus;
    int threads, blas_threads, mpi_level;
    MPI_Errhandler errors;
} condition;

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

static void observe(condition *now)
{
    memset(now, 0, sizeof *now);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0)
            now->handlers[number] = action.sa_handler;
    sigprocmask(SIG_BLOCK, NULL, &now->blocked);
    stack_t stack;
    sigaltstack(NULL, &stack);
    now->signal_stack = stack.ss_sp;
    sched_getaffinity(0, sizeof now->cpus, &now->cpus);
    now->threads = count_threads();
    now->blas_threads = openblas_get_num_threads();
    MPI_Query_thread(&now->mpi_level);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &now->errors);
}

static void expect_same(const condition *a, const condition *b)
{
    EXPECT(memcmp(a->handlers, b->handlers, sizeof a->handlers) == 0, "a handler has changed");
    for (int number = 1; number < NSIG; number++)
        EXPECT(sigismember(&a->blocked, number) == sigismember(&b->blocked, number),
               "the mask has changed for signal %d", number);
    EXPECT(a->signal_stack == b->signal_stack, "the signal stack has changed");
    EXPECT(CPU_EQUAL(&a->cpus, &b->cpus), "the affinity has changed");
    EXPECT(a->threads == b->threads, "there are %d more threads", b->threads - a->threads);
    EXPECT(b->blas_threads == BLAS_THREADS, "OpenBLAS has %d threads", b->blas_threads);
    EXPECT(a->mpi_level == b->mpi_level && a->errors == b->errors, "MPI's settings have changed");
}

/* Squares an n x n matrix whose elements are all x, on a grid of one row. Returns C's first. */
static double square(int context, int n, double x)
{
    int descriptor[] = {1, context, n, n, BLOCK, BLOCK, 0, 0, n}, first = 1;
    size_t count = (size_t)n * (size_t)n;
    double *a = malloc(2 * count * sizeof *a), *c = a + count, one = 1, zero = 0;
    for (size_t i = 0; i < 2 * count; i++)
        a[i] = x;
    pdgemm_("N", "N", &n, &n, &n, &one, a, &first, &first, descriptor, a, &first, &first,
            descriptor, &zero, c, &first, &first, descriptor);
    double result = c[0];
    free(a);
    return result;
}

static void check_rounding(int context)
{
    fesetround(FE_UPWARD);
    double up = square(context, 1, 0.1);
    fesetround(FE_DOWNWARD);
    double down = square(context, 1, 0.1);
    EXPECT(fegetround() == FE_DOWNWARD, "the rounding mode has changed");
    fesetround(FE_TONEAREST);
    EXPECT(host_rank != 0 || down < up, "the rounding mode is not followed");
}

static size_t allocated(void)
{
    struct mallinfo2 now = mallinfo2();
    return now.uordblks + now.hblkhd;
}

static void check_that_grids_are_freed(void)
{
    size_t before = 0;
    for (int turn = 0; turn < 12; turn++) {
        if (turn == 2)
            before = allocated();
        int context = host_grid("Row", 1, host_ranks);
        square(context, 4 * BLOCK, 1);
        Cblacs_gridexit(context);
    }
    EXPECT(allocated() < before + (1 << 20), "ten grids left %zu bytes", allocated() - before);
}

int main(void)
{
    host_begin();
    openblas_set_num_threads(BLAS_THREADS);
    int context = host_grid("Row", 1, host_ranks), message = 0, arrived = 0;
    MPI_Request anything;
    MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &anything);

    condition before, after;
    observe(&before);
    int n = 7 * BLOCK * host_ranks; /* large enough for the BLAS */
    EXPECT(square(context, n, 2) == 4 * n, "the product is wrong");
    observe(&after);
    expect_same(&before, &after);
    MPI_Test(&anything, &arrived, MPI_STATUS_IGNORE);
    EXPECT(!arrived, "a message of the library's reached the program");
    MPI_Cancel(&anything);
    MPI_Wait(&anything, MPI_STATUS_IGNORE);

    check_rounding(context);
    check_that_grids_are_freed();
    MPI_Finalize();
    return 0;
}
