/* What programs use of ScaLAPACK, beyond what the adapter does. */
#ifndef TESTS_PBLAS_BLACS_H
#define TESTS_PBLAS_BLACS_H

#include "blas/pblas/scalapack_impl.h"

int numroc_(const int *n, const int *block, const int *process, const int *source,
            const int *count);
void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, const int *ranks, int leading, int rows, int columns);
void Cblacs_gridexit(int context);
void Cblacs_exit(int keep_mpi);

#endif
