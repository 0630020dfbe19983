/* Moving elements between spread matrices and plain arrays.
 *
 * A plain array has the matrix's element type and is stored by rows, `stride` elements apart.
 *
 * The get and put calls are one-sided: any node makes them alone, and may wait in them. As with all
 * remote memory, an arch_barrier must separate them from whatever another node does to the same
 * elements, before and after. That includes its share of an operator. */
#ifndef BLAS_MATRIX_ACCESS_H
#define BLAS_MATRIX_ACCESS_H

#include "blas/matrix/matrix.h"

ARCH_BEGIN_API

/* Read and write one element. One-sided. */
double spread_matrix_get(const spread_matrix *a, size_t row, size_t column);
void spread_matrix_put(spread_matrix *a, size_t row, size_t column, double value);

/* Read and write the rows x columns patch that starts at (row, column). One-sided. The array can
 * be used again on return. */
void spread_matrix_get_patch(const spread_matrix *a, size_t row, size_t column, size_t rows,
                             size_t columns, void *array, size_t stride);
void spread_matrix_put_patch(spread_matrix *a, size_t row, size_t column, size_t rows,
                             size_t columns, const void *array, size_t stride);

/* Reads the whole rows list[0], ..., list[count - 1], which may repeat. One-sided. */
void spread_matrix_get_rows(const spread_matrix *a, const size_t *list, size_t count, void *array,
                            size_t stride);

/* Fills `a` from an array on node `root`; the other nodes' arrays are ignored. Collective, and
 * needs no barrier. */
void spread_matrix_scatter(spread_matrix *a, int root, const void *array, size_t stride);

/* Copies `a` into `array` on each node that passes one; the others pass NULL. Collective, and needs
 * no barrier. */
void spread_matrix_gather(const spread_matrix *a, void *array, size_t stride);

ARCH_END_API

#define spread_matrix_get(...) (ARCH_HERE, spread_matrix_get(__VA_ARGS__))
#define spread_matrix_put(...) (ARCH_HERE, spread_matrix_put(__VA_ARGS__))
#define spread_matrix_get_patch(...) (ARCH_HERE, spread_matrix_get_patch(__VA_ARGS__))
#define spread_matrix_put_patch(...) (ARCH_HERE, spread_matrix_put_patch(__VA_ARGS__))
#define spread_matrix_get_rows(...) (ARCH_HERE, spread_matrix_get_rows(__VA_ARGS__))
#define spread_matrix_scatter(...) (ARCH_HERE, spread_matrix_scatter(__VA_ARGS__))
#define spread_matrix_gather(...) (ARCH_HERE, spread_matrix_gather(__VA_ARGS__))

#endif
