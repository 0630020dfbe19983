/* The spread layout. */
#ifndef NN_LAYOUT_SPREAD_SPREAD_IMPL_H
#define NN_LAYOUT_SPREAD_SPREAD_IMPL_H

#include "nn/layout/layout_impl.h"

/* A batch's way through the spread layout: the matrices of its activations and deltas, and the
 * operator sequences on them. Every function is collective. */

/* A matrix for each tensor in the design's list: transposed, or a vector for a vector. */
typedef struct {
    spread_matrix *tensors[NN_MAX_TENSORS];
} nn_spread_plane;

typedef enum {
    NN_PASS_FORWARD, /* loaded patterns, without a backward pass */
    NN_PASS_WHOLE,   /* loaded patterns */
    NN_PASS_BATCHES  /* selected rows */
} nn_spread_pass_use;

typedef struct {
    const nn_layout *layout;
    size_t rows;
    const spread_matrix *inputs; /* units[0] or, where that is NULL, the patterns' own */
    /* The paper's S. The last holds the outputs' sums until the loss makes them deltas. */
    spread_matrix *units[NN_MAX_LAYERS + 1];
    spread_matrix *deltas[NN_MAX_LAYERS + 1]; /* of units[l], for the hidden layers */
    spread_matrix *outputs; /* the last units or deltas, where the products are to have them */
    spread_matrix *targets;
} nn_spread_pass;

/* Makes the matrices for at most so many rows. Release must follow, even after a failure. */
arch_status nn_spread_pass_create(nn_spread_pass *pass, const nn_layout *layout, size_t rows,
                                  nn_spread_pass_use use);
void nn_spread_pass_release(nn_spread_pass *pass);

/* Take all the patterns, which must last while they are in use, or the rows that batch lists. */
void nn_spread_pass_load(nn_spread_pass *pass, const nn_patterns *patterns);
void nn_spread_pass_select(nn_spread_pass *pass, const nn_patterns *patterns,
                           const nn_batch *batch);

/* The three phases, in order. The second returns E. */
void nn_spread_pass_forward(nn_spread_pass *pass, const nn_spread_plane *net,
                            const nn_batch *batch);
double nn_spread_pass_loss(nn_spread_pass *pass, const double *class_weights);
void nn_spread_pass_backward(nn_spread_pass *pass, const nn_spread_plane *net,
                             const nn_batch *batch, const nn_spread_plane *gradient);

#endif
