/* The method class: how training changes the weights.
 *
 * An optimizer takes its steps through a layout's gradient and update, and so works with every
 * layout. A scheme has each node learn on a copy of its own. All that a method remembers is in its
 * rate, its memory and its state planes, which a checkpoint saves. Its functions are collective. */
#ifndef NN_TRAIN_METHOD_IMPL_H
#define NN_TRAIN_METHOD_IMPL_H

#include "nn/layout/layout_impl.h"
#include "nn/train/train.h"

typedef struct nn_method nn_method;

typedef struct {
    double error_sum; /* over the batches, of E times their rows */
    bool complete;    /* every step did the forward pass, the backward pass and the update */
    bool converged;
    bool diverged;
} nn_outcome;

typedef struct {
    size_t size;      /* of a struct that begins with an nn_method; 0 for a plain one */
    size_t states;    /* the layout's state planes that it uses; fewer than NN_MAX_STATES */
    bool whole_batch; /* it needs every pattern in every step, no dropout and no schedule */
    bool has_momentum;
    bool momentum_rule; /* as in nn_plan */
    bool whole_epochs;  /* its steps are its own affair: a run is an epoch, given as one batch */
    bool guarded;       /* it takes back a step that raises E, so E itself may leap */
    bool bounded;       /* a step's size does not grow with the gradient */
    double default_rate;

    /* Cuts run into batches of size rows, and takes a step for each. */
    nn_outcome (*train)(nn_method *method, const nn_batch *run, size_t size);

    /* The rest are optional. This adds what it keeps outside the layout, and is local. */
    void (*add_demand)(const nn_train_options *settings, nn_demand *demand);

    /* start is called once the layout is prepared, and before a checkpoint is restored. release
     * follows it, even after a failure. */
    arch_status (*start)(nn_method *method, const nn_patterns *patterns);
    void (*release)(nn_method *method);

    /* For a method that learns elsewhere: sets the layout's weights to what it has learned. */
    void (*publish)(nn_method *method);

    /* Gives plane k of the state that it keeps outside the layout, or false past the last. */
    bool (*own_state)(nn_method *method, size_t k, nn_plane *plane);

    /* Called after the last step, to leave the result in the weights. */
    void (*conclude)(nn_method *method);
} nn_method_ops;

enum { NN_METHOD_MEMORY = 4 };

struct nn_method {
    const nn_method_ops *ops;
    nn_layout *layout;
    const nn_train_options *settings;
    uint64_t seed;
    double rate, momentum, decay;
    double memory[NN_METHOD_MEMORY];
};

extern const nn_method_ops nn_vogl_ops, nn_sgd_ops, nn_adam_ops, nn_rprop_ops, nn_cg_ops,
    nn_scheme_ops;

/* The class of the scheme that settings name, or else of their optimizer; NULL if there is none. */
const nn_method_ops *nn_method_class(const nn_train_options *settings);

/* Fill in Vogl's two factors, if settings name that method, and check them in any case. */
void nn_vogl_complete(nn_train_options *settings);
arch_status nn_vogl_check(const nn_train_options *settings);

/* Copies one plane of the layout over another. */
void nn_plane_copy(nn_layout *layout, int to, int from);

/* The sum of all weights, or of their squares. */
double nn_weights_sum(nn_layout *layout, bool squared);

#endif
