/* Element-wise operators, expansions and reductions.
 *
 * All are collective and need no barrier around them. The output comes first and may be, or
 * overlap, any input. An element-wise operator whose operands are distributed alike is purely
 * local and does not wait. Scalars are rounded to the element type. An operand whose factor is
 * zero is not read, so its NaNs do not spread. */
#ifndef BLAS_OPERATORS_OPERATORS_H
#define BLAS_OPERATORS_OPERATORS_H

#include "blas/matrix/matrix.h"

ARCH_BEGIN_API

/* Sets every element to u. */
void spread_fill(spread_matrix *c, double u);

/* Fills c with numbers uniform from low to high that depend on the seed, on c's shape and on their
 * place in it, but not on the grid or the distribution. */
void spread_fill_random(spread_matrix *c, uint64_t seed, double low, double high);

/* C = A. Between different distributions, this is redistribution. */
void spread_copy(spread_matrix *c, const spread_matrix *a);

/* C = the transpose of A. */
void spread_transpose(spread_matrix *c, const spread_matrix *a);

/* Row i of C = row list[i] of A, for each row of C. Every node passes the same list. */
void spread_select_rows(spread_matrix *c, const spread_matrix *a, const size_t *list);

/* C = u A + v B. */
void spread_add(spread_matrix *c, double u, const spread_matrix *a, double v,
                const spread_matrix *b);

/* C = u A. */
void spread_scale(spread_matrix *c, double u, const spread_matrix *a);

/* C = u + v A, with u added to every element. */
void spread_shift(spread_matrix *c, double u, double v, const spread_matrix *a);

/* C = A times B, element by element. */
void spread_multiply(spread_matrix *c, const spread_matrix *a, const spread_matrix *b);

/* C = tanh(A), element by element. */
void spread_tanh(spread_matrix *c, const spread_matrix *a);

/* Sees a block of elements that are adjacent in the matrix, the first being (row, column). */
typedef void spread_block_function(spread_block block, size_t row, size_t column, void *arg);

/* Calls `function` on each such block that this node holds: once at most, unless `a` is
 * block-cyclic. The function may change the elements, and must make no collective call. */
void spread_apply(spread_matrix *a, spread_block_function *function, void *arg);

typedef enum {
    SPREAD_VERTICAL,   /* down the columns: the vector has an element for each column */
    SPREAD_HORIZONTAL, /* along the rows: the vector has an element for each row */
} spread_direction;

/* Copies x into every row (vertical) or every column (horizontal) of C. */
void spread_expand(spread_matrix *c, spread_direction direction, const spread_vector *x);

/* x = the sum of A's rows (vertical) or of its columns (horizontal). */
void spread_reduce(spread_vector *x, spread_direction direction, const spread_matrix *a);

/* The sum of the products of corresponding elements. This and the next two return the same bits
 * on every node. */
double spread_dot(const spread_matrix *a, const spread_matrix *b);

/* The sum of the squares of the elements. */
double spread_sum_squares(const spread_matrix *a);

typedef enum {
    SPREAD_NORM_EUCLID,   /* root of the sum of squares (Frobenius), safe from overflow */
    SPREAD_NORM_ONE,      /* largest sum of magnitudes down a column */
    SPREAD_NORM_INFINITY, /* largest sum of magnitudes along a row */
    SPREAD_NORM_MAX,      /* largest magnitude */
} spread_norm_kind;

/* A norm of a matrix or a vector: 0 if it is empty, NaN if it holds one. */
double spread_norm(const spread_matrix *a, spread_norm_kind kind);

ARCH_END_API

#define spread_fill(...) (ARCH_HERE, spread_fill(__VA_ARGS__))
#define spread_fill_random(...) (ARCH_HERE, spread_fill_random(__VA_ARGS__))
#define spread_copy(...) (ARCH_HERE, spread_copy(__VA_ARGS__))
#define spread_transpose(...) (ARCH_HERE, spread_transpose(__VA_ARGS__))
#define spread_select_rows(...) (ARCH_HERE, spread_select_rows(__VA_ARGS__))
#define spread_add(...) (ARCH_HERE, spread_add(__VA_ARGS__))
#define spread_scale(...) (ARCH_HERE, spread_scale(__VA_ARGS__))
#define spread_shift(...) (ARCH_HERE, spread_shift(__VA_ARGS__))
#define spread_multiply(...) (ARCH_HERE, spread_multiply(__VA_ARGS__))
#define spread_tanh(...) (ARCH_HERE, spread_tanh(__VA_ARGS__))
#define spread_apply(...) (ARCH_HERE, spread_apply(__VA_ARGS__))
#define spread_expand(...) (ARCH_HERE, spread_expand(__VA_ARGS__))
#define spread_reduce(...) (ARCH_HERE, spread_reduce(__VA_ARGS__))
#define spread_dot(...) (ARCH_HERE, spread_dot(__VA_ARGS__))
#define spread_sum_squares(...) (ARCH_HERE, spread_sum_squares(__VA_ARGS__))
#define spread_norm(...) (ARCH_HERE, spread_norm(__VA_ARGS__))

#endif
