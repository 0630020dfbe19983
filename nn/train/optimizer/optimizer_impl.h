/* The optimizer class: how batches change the weights.
 *
 * An optimizer works through a layout's gradient and update methods, and so with every layout. All
 * that it remembers is in the layout's state planes, its rate and its memory, which a checkpoint
 * saves. Methods are collective. */
#ifndef NN_TRAIN_OPTIMIZER_OPTIMIZER_IMPL_H
#define NN_TRAIN_OPTIMIZER_OPTIMIZER_IMPL_H

#include "nn/layout/layout_impl.h"
#include "nn/train/train.h"

typedef struct nn_optimizer nn_optimizer;
typedef struct nn_scheme nn_scheme;

typedef struct {
    double error_sum; /* over the batches, of E times their rows */
    bool complete;    /* every step did the forward pass, the backward pass and the update */
    bool converged;
    bool diverged;
} nn_outcome;

typedef struct {
    size_t states;    /* the state planes that it uses; fewer than NN_MAX_STATES */
    bool whole_batch; /* it needs every pattern in every step, no dropout and no schedule */
    bool has_momentum;
    bool guarded; /* it takes back a step that raises E, so E itself may leap */
    bool bounded; /* a step's size does not grow with the gradient */
    double default_rate;

    /* Optional. Called before the first step, and before a checkpoint is restored. */
    void (*start)(nn_optimizer *optimizer);

    /* Cuts run into batches of size rows, and takes a step for each. */
    nn_outcome (*train)(nn_optimizer *optimizer, const nn_batch *run, size_t size);

    /* Optional. Called after the last step, to leave the result in the weights. */
    void (*conclude)(nn_optimizer *optimizer);
} nn_optimizer_ops;

enum { NN_OPTIMIZER_MEMORY = 4 };

struct nn_optimizer {
    const nn_optimizer_ops *ops;
    nn_layout *layout;
    double rate, momentum, decay;
    double memory[NN_OPTIMIZER_MEMORY];
    nn_scheme *scheme; /* the scheme that this stands in for, or NULL */
};

extern const nn_optimizer_ops nn_vogl_ops, nn_sgd_ops, nn_adam_ops, nn_adamw_ops, nn_rprop_ops,
    nn_cg_ops;

/* NULL for the default, and for a kind that does not exist. */
const nn_optimizer_ops *nn_optimizer_class(nn_optimizer_kind kind);

/* Copies one plane of the layout over another. */
void nn_plane_copy(nn_layout *layout, int to, int from);

/* Whether every weight is finite. */
bool nn_weights_are_finite(nn_layout *layout);

#endif
