/* The adapter from ScaLAPACK's p?gemm to the spread product. */
#ifndef BLAS_PBLAS_PBLAS_IMPL_H
#define BLAS_PBLAS_PBLAS_IMPL_H

#include "arch/run/guest_impl.h"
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

/* An operand as a spread matrix, as far as one process knows it. An array that is stored by columns
 * is its own transpose stored by rows, so it is the transpose that this describes. */
typedef struct {
    spread_axis axis[2];
    int own_copy; /* the origin of the copy that this process has a part of */
    spread_placement placement;
} pblas_layout;

/* Without terms, a product only scales C, and reads neither A nor B. */
static inline bool pblas_has_terms(const pblas_product *p)
{
    return p->alpha != 0 && p->size[SPREAD_K] > 0;
}

/* The grid of a context that this process is in. The first call is collective. */
arch_status pblas_grid_find(int context, pblas_grid **grid);

/* How many of `extent` rows or columns of a submatrix one axis can describe. An axis may start with
 * a short block, but if it starts with a long one it must end there too. */
int pblas_longest_axis(const arch_node *node, const pblas_operand *x, int which, int extent);

/* The layout of an operand whose sides are no longer than that. */
pblas_layout pblas_layout_of(const arch_node *node, const pblas_product *p, int which);

/* Multiplies on the program's BLAS, or returns false if our kernels would be faster. */
bool pblas_host_gemm(const spread_kernels *kernels, const spread_local_gemm *gemm);

/* A body for the grid's guest, whose argument is a valid product with a C that is not empty. */
arch_body pblas_multiply;

#endif
