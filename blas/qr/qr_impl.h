/* The parts of QR.
 *
 * A panel's reflectors are kept as I - V T V' (Schreiber and Van Loan, SIAM J. Sci. Stat. Comput.
 * 10, 1989). V takes the panel's place, with its ones and zeros, and the note holds T and the
 * panel's square of R.
 *
 * A tall matrix is first cut into chunks of rows. Each is factored by one leader, and their R are
 * stacked into a shorter matrix: one level of a tree. The last stack is the root, and is factored
 * in bands by all the leaders.
 *
 * The columns are scaled by powers of two as they are loaded. That rounds nothing and leaves Q as
 * it is, and no norm can then overflow or underflow. */
#ifndef BLAS_QR_QR_IMPL_H
#define BLAS_QR_QR_IMPL_H

#include "blas/qr/qr.h"
#include "blas/solve/bands_impl.h"

/* ---- Reflectors in bands (reflect.c) ---- */

/* Describes bands with room for T and R in their notes. */
spread_bands spread_reflector_bands(const spread_matrix *like, size_t rows, size_t columns,
                                    size_t width);

spread_block spread_note_t(const spread_bands *bands, void *note);

/* Completes column j of T, which holds tau and above it the earlier reflectors times this one. */
void spread_extend_t(const spread_matrix *like, spread_block t, size_t j);

extern const spread_elimination spread_householder_elimination;

/* Applies op(Q) to the caller's bands of C. One-sided. */
void spread_reflect_own(const spread_bands *v, spread_op op, const spread_bands *c);

/* Puts what the caller's bands hold of R, on and above the diagonal. One-sided. */
void spread_bands_put_r(const spread_bands *bands, spread_matrix *r);

/* Replaces C by op(Q) C. Collective. */
arch_status spread_bands_reflect(const spread_bands *v, spread_op op, spread_matrix *c);

/* ---- A level of the tree (tree.c) ---- */

typedef struct {
    const spread_matrix *like;
    size_t rows, columns;
    size_t chunks; /* none if the matrix is not tall enough */
    char *memory;  /* the reflectors of the node's chunks */
} spread_level;

spread_level spread_level_for(const spread_matrix *like, const spread_matrix *a);

/* Factors the chunks, and creates their stack. Without B, the level keeps the reflectors. With it,
 * they are applied to B and dropped, and the stack holds the top of each Q' B beside its R.
 * `scales` is for the columns of A and then B, or NULL. Collective. The caller frees the stack and
 * the level's memory, even after a failure. */
arch_status spread_level_factor(spread_level *level, spread_matrix **stack, const spread_matrix *a,
                                const spread_matrix *b, const double *scales);

/* Applies each chunk's reflectors to its rows of C. Collective. */
void spread_level_reflect(const spread_level *level, spread_op op, spread_matrix *c);

/* Copy the top rows of C's chunks to a stack, and back. Collective. */
void spread_level_stack(const spread_level *level, spread_matrix *stack, const spread_matrix *c);
void spread_level_unstack(const spread_level *level, spread_matrix *c, const spread_matrix *stack);

/* ---- The whole (qr.c) ---- */

enum { SPREAD_MOST_LEVELS = 32 }; /* each leaves at most a quarter of the rows */

struct spread_qr {
    size_t rows, depth;
    spread_matrix *r; /* of the scaled columns */
    spread_level levels[SPREAD_MOST_LEVELS];
    spread_bands root;
    double scales[]; /* of the columns */
};

/* As spread_qr_factor, but NaNs and infinities just reach R. */
arch_status spread_qr_create(spread_qr **out, const spread_matrix *a);

#endif
