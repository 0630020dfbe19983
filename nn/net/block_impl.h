/* Rows of blocks whose precision is known only at run time, for code off the hot path. */
#ifndef NN_NET_BLOCK_IMPL_H
#define NN_NET_BLOCK_IMPL_H

#include "blas/element_impl.h"
#include "blas/spread.h"

static inline void *nn_block_row(arch_type type, spread_block block, size_t row)
{
    size_t size = type == ARCH_FLOAT ? sizeof(float) : sizeof(double);
    return (char *)block.data + row * block.stride * size;
}

/* The class that a row of outputs or targets stands for: the column of its first largest value. */
static inline size_t nn_block_class(arch_type type, spread_block block, size_t row)
{
    const void *values = nn_block_row(type, block, row);
    size_t best = 0;
    for (size_t j = 1; j < block.columns; j++)
        if (spread_load(type, values, j) > spread_load(type, values, best))
            best = j;
    return best;
}

#endif
