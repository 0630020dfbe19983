/* The operators of Adamo's spread BLAS as a machine model sees them. Each takes the shapes of its
 * operands, and does a node's charges, gets and barriers without touching any data. Matrices lie in
 * blocks over the grid and vectors in blocks over all nodes, all in parallel space.
 *
 * The CM-5's constants are fitted to these: after a change, run "nnsim tables --fit".
 * Every function is collective. */
#ifndef NN_LAYOUT_SPREAD_COST_IMPL_H
#define NN_LAYOUT_SPREAD_COST_IMPL_H

#include "blas/spread.h"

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

#endif
