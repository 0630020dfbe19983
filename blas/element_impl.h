/* Single elements of arrays whose type, ARCH_FLOAT or ARCH_DOUBLE, is known only at run time. */
#ifndef BLAS_ELEMENT_IMPL_H
#define BLAS_ELEMENT_IMPL_H

#include "arch/arch.h"

static inline double spread_load(arch_type type, const void *array, size_t index)
{
    return type == ARCH_FLOAT ? ((const float *)array)[index] : ((const double *)array)[index];
}

static inline void spread_store(arch_type type, void *array, size_t index, double value)
{
    if (type == ARCH_FLOAT)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

#endif
