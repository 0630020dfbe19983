/* The adapter from ScaLAPACK's p?gemm to the spread product. */
#ifndef BLAS_PBLAS_PBLAS_IMPL_H
#define BLAS_PBLAS_PBLAS_IMPL_H

#include "arch/transport/guest_impl.h"
#include "blas/pblas/scalapack_impl.h"
#include "blas/product/plan_impl.h"

/* What one process tells the others of a call. */
typedef struct {
    spread_placement placements[SPREAD_OPERANDS];
    uint64_t digest; /* of what must be the same everywhere */
} pblas_notice;

/* What is kept for a BLACS context, until the program leaves that. */
typedef struct {
    MPI_Comm communicator;
    arch_guest *guest;
    arch_segment *memory; /* all that each process has, since any array may be an operand */
    pblas_notice *notices;
    spread_placement *placements[SPREAD_OPERANDS]; /* all three by node */
} pblas_grid;

/* Where a process's block of `memory` starts. It cannot be at NULL. */
enum { PBLAS_LOWEST_ADDRESS = 64 };

/* A submatrix. Pairs are rows, columns. */
typedef struct {
    const void *data;
    pblas_descriptor descriptor;
    int first[2];
    int dimension[2]; /* of the product */
} pblas_operand;

typedef struct {
    pblas_grid *grid;
    arch_type type;
    int size[SPREAD_DIMENSIONS];
    double alpha, beta;
    pblas_operand operands[SPREAD_OPERANDS];
} pblas_product;

/* Without terms, a product only scales C, and reads neither A nor B. */
static inline bool pblas_has_terms(const pblas_product *p)
{
    return p->alpha != 0 && p->size[SPREAD_K] > 0;
}

/* The grid of a context that this process is in. The first call is collective. */
arch_status pblas_grid_find(int context, pblas_grid **grid);

/* A body for the grid's guest, whose argument is a valid product with a C that is not empty. */
arch_body pblas_multiply;

#endif
