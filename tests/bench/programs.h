/* What the plain MPI versions of the examples share. Each takes SIZE and STEPS as its example takes
 * --size and --steps, has the same inner loops, and checks its result. */
#ifndef TESTS_BENCH_PROGRAMS_H
#define TESTS_BENCH_PROGRAMS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
    int rank, ranks;
    long size, steps;
} job;

static inline void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", otherwise);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static inline job begin(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc == 3, "the arguments are SIZE and STEPS");
    job self = {.size = strtol(argv[1], NULL, 10), .steps = strtol(argv[2], NULL, 10)};
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    return self;
}

/* Zeroed and touched, and on huge pages as arch_alloc's is, so that only the runtimes differ. */
static inline void *allocate(long count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    size_t bytes = (size_t)count * size;
    char *memory = malloc(bytes + 1);
    require(memory, "out of memory");
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

/* Where a block starts, when so many indices are cut into parts. */
static inline long block_start(long total, int parts, int part)
{
    return part * (total / parts) + (part < total % parts ? part : total % parts);
}

static inline double time_of_all(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static inline int end(job self, double seconds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (self.rank == 0)
        printf("The steps took %.6f s.\n", seconds);
    return MPI_Finalize();
}

#endif
