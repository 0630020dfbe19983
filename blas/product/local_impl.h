/* Products within one node. */
#ifndef BLAS_PRODUCT_LOCAL_IMPL_H
#define BLAS_PRODUCT_LOCAL_IMPL_H

#include "blas/matrix/matrix_impl.h"
#include "blas/product/product.h"

/* Multiplies blocks of c's type, none of them empty. Does not wait, and uses the worker's
 * scratch. The bits depend on the shapes and the kernels, never on addresses. */
void spread_local_product(const spread_matrix *c, const spread_local_gemm *gemm);

/* ---- Plain blocks, whose node, type and space are those of the matrix `like` ---- */

static inline spread_block spread_block_over(void *memory, size_t rows, size_t columns)
{
    return (spread_block){memory, rows, columns, columns};
}

static inline spread_block spread_block_part(const spread_matrix *like, spread_block block,
                                             size_t row, size_t column, size_t rows, size_t columns)
{
    return (spread_block){spread_block_at(like, block, row, column), rows, columns, block.stride};
}

static inline spread_block spread_block_rows(const spread_matrix *like, spread_block block,
                                             size_t first, size_t count)
{
    return spread_block_part(like, block, first, 0, count, block.columns);
}

static inline double spread_block_get(const spread_matrix *like, spread_block block, size_t row,
                                      size_t column)
{
    return spread_load(like->type, block.data, row * block.stride + column);
}

static inline void spread_block_set(const spread_matrix *like, spread_block block, size_t row,
                                    size_t column, double value)
{
    spread_store(like->type, block.data, row * block.stride + column, value);
}

/* The bytes of a block, in whole cache lines. */
static inline size_t spread_stage_bytes(const spread_matrix *like, size_t rows, size_t columns)
{
    return spread_divide_up(rows * columns * like->element_size, SPREAD_CACHE_LINE) *
           SPREAD_CACHE_LINE;
}

/* A stride for rows of so many elements: an odd number of cache lines, which spreads the rows over
 * the cache's sets. */
static inline size_t spread_padded_stride(const spread_matrix *like, size_t columns)
{
    size_t line = SPREAD_CACHE_LINE / like->element_size;
    return (spread_divide_up(columns, line) | 1) * line;
}

/* The calls below do not wait, and charge for their work. Blocks may be empty
 * (block_arithmetic.c). */

/* C = u C + v op(A) op(B), with the worker's scratch. However C is cut into pieces that are
 * computed apart, the bits are the same. */
void spread_block_gemm(const spread_matrix *like, spread_block c, double u, double v,
                       spread_op op_a, spread_block a, spread_op op_b, spread_block b);

/* Likewise adds the first columns of v A A' to C, on and below the diagonal. It spoils some
 * elements just above it. */
void spread_block_syrk(const spread_matrix *like, spread_block c, double v, spread_block a);

/* As the matvec kernel. */
void spread_block_matvec(const spread_matrix *like, spread_block a, const void *x, void *ax,
                         const void *u, void *ua);

void spread_block_copy(const spread_matrix *like, spread_block to, spread_block from);
void spread_block_clear(const spread_matrix *like, spread_block a);
void spread_block_transpose(const spread_matrix *like, spread_block to, spread_block from);

/* Copies the lower triangle of the square at a block's top to the upper. */
void spread_block_mirror(const spread_matrix *like, spread_block a);

/* Accounts for so many operations on each element, in so many arrays of the block's size. */
void spread_block_charge(const spread_matrix *like, spread_block block, double flops, int arrays);

#endif
