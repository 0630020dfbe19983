/* Times one operation of a peer: runtime_peers PEER OPERATION COUNT BYTES. Prints microseconds. */
#include "tests/bench/runtime_timing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef ARCH_HAVE_MPI
#include <mpi.h>
#include <stdbool.h>
#endif

enum { MOST_THREADS = 4096 };

static int count, bytes;
static operation *chosen;

/* ---- pthreads ---- */

typedef struct {
    _Alignas(64) double values[2]; /* taken in turns, so that one barrier per sum is enough */
    int turn;
    double result;
    pthread_t thread;
} member;

static member members[MOST_THREADS];
static pthread_barrier_t meeting;

static void pthread_barriers(void *self, long times)
{
    (void)self;
    for (long i = 0; i < times; i++)
        pthread_barrier_wait(&meeting);
}

static double pthread_sum(member *self, double value)
{
    int turn = self->turn ^= 1;
    double sum = 0;
    self->values[turn] = value;
    pthread_barrier_wait(&meeting);
    for (int i = 0; i < count; i++)
        sum += members[i].values[turn];
    return sum;
}

static void pthread_sums(void *self, long times)
{
    for (long i = 0; i < times; i++)
        ((member *)self)->result = pthread_sum(self, 1);
}

/* The members leave their last barrier together, so the mean serves as the slowest. */
static double pthread_slowest(void *self, double seconds)
{
    return pthread_sum(self, seconds) / count;
}

static void *pthread_member(void *self)
{
    ((member *)self)->result = time_operation(chosen, pthread_slowest, self);
    return NULL;
}

static double with_pthreads(void)
{
    pthread_barrier_init(&meeting, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        if (pthread_create(&members[i].thread, NULL, pthread_member, &members[i]) != 0)
            exit(EXIT_FAILURE);
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    return members[0].result;
}

/* ---- OpenMP and swapcontext, timed by one thread ---- */

static double own_time(void *context, double seconds)
{
    (void)context;
    return seconds;
}

static double with_one_timer(void)
{
    return time_operation(chosen, own_time, NULL);
}

#ifdef _OPENMP
static void openmp_barriers(void *context, long times)
{
    (void)context;
#pragma omp parallel num_threads(count)
    for (long i = 0; i < times; i++) {
#pragma omp barrier
    }
}

static void openmp_sums(void *context, long times)
{
    (void)context;
    static double sum;
#pragma omp parallel num_threads(count)
    for (long i = 0; i < times; i++) {
#pragma omp for reduction(+ : sum) schedule(static)
        for (int thread = 0; thread < count; thread++)
            sum += 1;
    }
}
#endif

static ucontext_t here, there;

static void bounce(void)
{
    for (;;)
        swapcontext(&there, &here);
}

static void context_switches(void *context, long times)
{
    (void)context;
    static char stack[1 << 16];
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&there, bounce, 0);
    for (volatile long i = 0; i < times / 2; i++)
        swapcontext(&here, &there);
}

/* ---- MPI ---- */

#ifdef ARCH_HAVE_MPI
static char *in, *out; /* each with a piece of so many bytes for every rank */
static MPI_Win window;

static void mpi_barriers(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void mpi_sums(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++) {
        double one = 1, sum;
        MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void mpi_long_sums(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++)
        MPI_Allreduce(in, out, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void mpi_alltoalls(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++)
        MPI_Alltoall(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void mpi_allgathers(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++)
        MPI_Allgather(in, bytes, MPI_BYTE, out, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

/* Ours is also a barrier. */
static void mpi_broadcasts(void *rank, long times)
{
    (void)rank;
    for (long i = 0; i < times; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Bcast(out, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
}

static void mpi_ping_pong(void *context, long times)
{
    int rank = *(int *)context;
    for (long i = 0; i < 2 * times; i++)
        if (i % 2 == rank)
            MPI_Send(out, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(out, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void mpi_puts(void *rank, long times)
{
    for (long i = 0; *(int *)rank == 0 && i < times; i++) {
        MPI_Put(in, bytes, MPI_BYTE, 1, i % STREAM, bytes, MPI_BYTE, window);
        if (i % STREAM == STREAM - 1 || i == times - 1)
            MPI_Win_flush(1, window);
    }
}

static void mpi_gets(void *rank, long times)
{
    for (long i = 0; *(int *)rank == 0 && i < times; i++) {
        MPI_Get(out, bytes, MPI_BYTE, 1, i % STREAM, bytes, MPI_BYTE, window);
        MPI_Win_flush_local(1, window);
    }
}

static double mpi_slowest(void *rank, double seconds)
{
    (void)rank;
    double most;
    MPI_Allreduce(&seconds, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return most;
}

static double with_mpi(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t all = (size_t)count * (size_t)bytes;
    in = new_buffer(all);
    out = new_buffer(all);
    bool is_one_sided = chosen == mpi_puts || chosen == mpi_gets;
    if (is_one_sided) {
        void *own;
        MPI_Win_allocate((MPI_Aint)STREAM * bytes, bytes, MPI_INFO_NULL, MPI_COMM_WORLD, &own,
                         &window);
        MPI_Win_lock_all(0, window);
    }
    double microseconds = time_operation(chosen, mpi_slowest, &rank);
    if (is_one_sided) {
        MPI_Win_unlock_all(window);
        MPI_Win_free(&window);
    }
    MPI_Finalize();
    if (rank > 0)
        exit(EXIT_SUCCESS);
    return microseconds;
}
#endif

static const struct {
    const char *peer, *name;
    double (*drive)(void);
    operation *run;
} measures[] = {
    {"pthread", "barrier", with_pthreads, pthread_barriers},
    {"pthread", "allreduce", with_pthreads, pthread_sums},
    {"swapcontext", "switch", with_one_timer, context_switches},
#ifdef _OPENMP
    {"OpenMP", "barrier", with_one_timer, openmp_barriers},
    {"OpenMP", "allreduce", with_one_timer, openmp_sums},
#endif
#ifdef ARCH_HAVE_MPI
    {"MPI", "barrier", with_mpi, mpi_barriers},
    {"MPI", "allreduce", with_mpi, mpi_sums},
    {"MPI", "long-allreduce", with_mpi, mpi_long_sums},
    {"MPI", "alltoall", with_mpi, mpi_alltoalls},
    {"MPI", "allgather", with_mpi, mpi_allgathers},
    {"MPI", "broadcast", with_mpi, mpi_broadcasts},
    {"MPI", "put", with_mpi, mpi_puts},
    {"MPI", "get", with_mpi, mpi_gets},
    {"MPI", "ping-pong", with_mpi, mpi_ping_pong},
#endif
};

/* Without arguments it lists the peers that this build has. */
int main(int argc, char **argv)
{
    count = argc == 5 ? (int)strtol(argv[3], NULL, 10) : 0;
    bytes = argc == 5 ? (int)strtol(argv[4], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof measures / sizeof measures[0]; i++)
        if (argc == 1) {
            printf("%s %s\n", measures[i].peer, measures[i].name);
        } else if (count > 0 && count <= MOST_THREADS && strcmp(argv[1], measures[i].peer) == 0 &&
                   strcmp(argv[2], measures[i].name) == 0) {
            chosen = measures[i].run;
            printf("%.6f\n", measures[i].drive());
            return 0;
        }
    return argc == 1 ? 0 : 2;
}
