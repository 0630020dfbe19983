/* Single elements of arrays whose precision is known only at run time, for code off the hot path.
 */
#ifndef NN_NET_ELEMENT_IMPL_H
#define NN_NET_ELEMENT_IMPL_H

#include "blas/spread.h"

static inline double nn_element_get(arch_type type, const void *array, size_t i)
{
    return type == ARCH_FLOAT ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline void nn_element_set(arch_type type, void *array, size_t i, double value)
{
    if (type == ARCH_FLOAT)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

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
        if (nn_element_get(type, values, j) > nn_element_get(type, values, best))
            best = j;
    return best;
}

#endif
