/* The spread layout. */
#ifndef NN_LAYOUT_SPREAD_SPREAD_IMPL_H
#define NN_LAYOUT_SPREAD_SPREAD_IMPL_H

#include "nn/layout/layout_impl.h"

/* ---- Modelled costs ---- */

/* The operators of Adamo's spread BLAS as a machine model sees them. Each takes the shapes of its
 * operands, and does a node's charges, gets and barriers without touching any data. Matrices lie in
 * blocks over the grid and vectors in blocks over all nodes, all in parallel space.
 *
 * The CM-5's constants are fitted to these: after a change, run "nnsim tables --fit".
 * Every function is collective. */

typedef struct {
    size_t rows, columns;
    arch_type type;
    bool vector; /* then it has one row */
} nn_shape;

/* sequential_to_parallel_space, or the way back. */
void nn_cost_move(nn_shape a);

/* C_equal_A_plus_B and its kin, with so many flops for an element. */
void nn_cost_elementwise(nn_shape c, double flops);

/* TANH, which only the scalar processor can do. */
void nn_cost_tanh(nn_shape c);

/* glob_norm. */
void nn_cost_norm(nn_shape a);

/* Fills c with rows of a matrix like it. */
void nn_cost_select(nn_shape c);

/* Vector_to_Matrix_Vexpansion and Matrix_to_Vector_Vreduction. For a vector both are a copy. */
void nn_cost_expand(nn_shape c);
void nn_cost_reduce(nn_shape a);

/* C_equal_u_D_plus_v_A_mult_B and its transposed forms, with a and b as they are stored. If a is a
 * vector this is a vector times a matrix, and if b is one too, their outer product. */
void nn_cost_product(spread_op op_a, nn_shape a, spread_op op_b, nn_shape b);

/* ---- Passes ---- */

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

/* ---- The modelled layout ---- */

/* The spread layout under a machine model. Its numbers are computed with the clocks stopped, and
 * the paper's unfused sequence of operators is charged for them. So no tuning of the layout or of
 * the BLAS changes a modelled time. Both functions are collective. */

/* Makes a layout that computes with inner and, unless this fails with ARCH_ENOMEM, owns it. */
arch_status nn_modelled_layout_create(nn_layout *inner, nn_layout **out);

/* Takes the clocks through one full step of such a layout, without its arithmetic, and returns how
 * long that took. shuffled is as in nn_plan. */
double nn_modelled_step_seconds(const nn_design *design, size_t rows, bool shuffled);

#endif
