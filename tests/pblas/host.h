/* What the programs share that are linked with libarchpblas ahead of ScaLAPACK. They print nothing
 * unless a check fails, which aborts the job. */
#ifndef TESTS_PBLAS_HOST_H
#define TESTS_PBLAS_HOST_H

#include "tests/pblas/blacs.h"

#include <mpi.h>
#include <stdbool.h>

extern int host_rank, host_ranks;

/* Lets BLACS initialise MPI, for one thread, and checks whose p?gemm the program has. */
void host_begin(void);

#define EXPECT(condition, ...) ((condition) ? (void)0 : host_fail(__VA_ARGS__))
__attribute__((noreturn, format(printf, 1, 2))) void host_fail(const char *format, ...);

/* A context, or -1 for a process outside it. The order is "Row" or "Column". Collective. */
int host_grid(const char *order, int rows, int columns);

#endif
