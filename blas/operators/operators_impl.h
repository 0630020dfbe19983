/* What the operators share with each other, and with the layers above. */
#ifndef BLAS_OPERATORS_OPERATORS_IMPL_H
#define BLAS_OPERATORS_OPERATORS_IMPL_H

#include "blas/matrix/matrix_impl.h"
#include "blas/operators/operators.h"

enum { SPREAD_TILE = 1 << 14 }; /* elements that an operator stages at a time */

/* ---- operands.c ---- */

/* Ends the run unless x is as long as the direction asks for. */
void spread_check_direction(const char *call, const spread_matrix *a, spread_direction direction,
                            const spread_vector *x);

/* If *a overlaps c, points it at a new copy, which is also returned for the caller to destroy.
 * Otherwise returns NULL. Collective. */
spread_matrix *spread_separate(const spread_matrix **a, const spread_matrix *c);

/* ---- zip.c ---- */

/* Walks the calling node's elements of one matrix together with the corresponding ones of others,
 * wherever those lie. */
typedef struct spread_zip spread_zip;
struct spread_zip {
    const spread_matrix *lead;
    const spread_matrix *a, *b; /* of the lead's shape and type, or NULL */
    /* Sees n elements of each that lie side by side. */
    void (*visit)(spread_zip *zip, size_t n, void *lead, const void *a, const void *b);
    double u, v, total; /* for `visit` */
    double flops;       /* for each element */
};

/* Collective, but waits only if `a` or `b` is distributed unlike the lead. If `visit` writes to
 * the lead, each of these must be the lead itself or apart from it. */
void spread_zip_run(spread_zip *zip);

/* Whether each node holds the same elements of two matrices of one shape. */
bool spread_alike(const spread_matrix *a, const spread_matrix *b);

/* Copies the first `bytes` of an array until it holds them `count` times. */
void spread_repeat(void *array, size_t bytes, size_t count);

#endif
