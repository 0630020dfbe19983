/* Times a p?gemm on ScaLAPACK's own layouts, over all ranks. */
#ifndef TESTS_BENCH_SCALAPACK_H
#define TESTS_BENCH_SCALAPACK_H

#include "tests/bench/product.h"
#include "tests/pblas/blacs.h"

#include <mpi.h>

typedef struct {
    int rows, columns, block;
} layout;

typedef struct {
    int descriptor[9];
    void *data;
} distributed;

static layout best;

static distributed distribute(arch_type type, int context, int block, int rows, int columns,
                              bool transposed)
{
    int shape[] = {transposed ? columns : rows, transposed ? rows : columns};
    int grid[2], place[2], local[2], source = 0;
    Cblacs_gridinfo(context, &grid[0], &grid[1], &place[0], &place[1]);
    for (int d = 0; d < 2; d++)
        local[d] = numroc_(&shape[d], &block, &place[d], &source, &grid[d]);
    return (distributed){
        {1, context, shape[0], shape[1], block, block, 0, 0, local[0] ? local[0] : 1},
        filled_array(type, (size_t)local[0] * (size_t)local[1])};
}

static double time_layout(pblas_gemm *gemm, const problem *p, layout l)
{
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    bool single = p->type == ARCH_FLOAT;
    const void *beta = single ? (const void *)&floats[p->adds] : &doubles[p->adds];
    const void *one = single ? (const void *)&floats[1] : &doubles[1];
    int context, first = 1;
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", l.rows, l.columns);
    distributed a = distribute(p->type, context, l.block, p->m, p->k, p->transpose_a);
    distributed b = distribute(p->type, context, l.block, p->k, p->n, p->transpose_b);
    distributed c = distribute(p->type, context, l.block, p->m, p->n, false);

    double start = 0;
    for (int i = -warm_ups_of(p); i < repeats_of(p); i++) {
        if (i == 0) {
            MPI_Barrier(MPI_COMM_WORLD);
            start = arch_time();
        }
        gemm(p->transpose_a ? "T" : "N", p->transpose_b ? "T" : "N", &p->m, &p->n, &p->k, one,
             a.data, &first, &first, a.descriptor, b.data, &first, &first, b.descriptor, beta,
             c.data, &first, &first, c.descriptor);
    }
    double seconds = (arch_time() - start) / repeats_of(p);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    free(a.data);
    free(b.data);
    free(c.data);
    Cblacs_gridexit(context);
    return seconds;
}

static pblas_gemm *scalapack_gemm(const problem *p)
{
    return p->type == ARCH_FLOAT ? psgemm_ : pdgemm_;
}

/* Tries every grid with several block sizes. A part of a large product's sum is enough to tell. */
static const char *tune_scalapack(const problem *p)
{
    static char description[64];
    problem part = *p;
    if (flops_of(p) > 1e11)
        part.k /= 4;
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double least = INFINITY;
    for (int rows = 1; rows <= ranks; rows++) {
        for (int block = 32; ranks % rows == 0 && block <= 512; block *= 2) {
            layout l = {rows, ranks / rows, block};
            double seconds = time_layout(scalapack_gemm(p), &part, l);
            if (seconds < least) {
                least = seconds;
                best = l;
            }
        }
    }
    snprintf(description, sizeof description, "its best: %dx%d, blocks of %d", best.rows,
             best.columns, best.block);
    return description;
}

static double time_scalapack(const problem *p)
{
    return time_layout(scalapack_gemm(p), p, best);
}

#endif
