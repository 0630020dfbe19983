/* What a network is, apart from its weights. Nothing here needs a run. */
#ifndef NN_DESIGN_DESIGN_H
#define NN_DESIGN_DESIGN_H

#include "arch/arch.h"

#include <stddef.h>

ARCH_BEGIN_API

typedef enum {
    NN_ACTIVATION_DEFAULT,
    NN_TANH,
    NN_LOGISTIC,
    NN_RELU,
    NN_LINEAR,
    NN_SOFTMAX, /* outputs only, like the next */
    NN_EXPONENTIAL
} nn_activation;

typedef enum {
    NN_LOSS_DEFAULT,
    NN_MSE,           /* the mean of (t - y)^2 over patterns and outputs */
    NN_CROSS_ENTROPY, /* summed over softmax or logistic outputs, averaged over patterns */
    NN_POISSON,       /* for counts: the mean of y - t - t log(y / t), with exponential outputs */
    NN_QUANTILE /* the mean of q (t - y) where t > y, and else of (1 - q) (y - t), at level q */
} nn_loss;

enum { NN_MAX_QUANTILES = 32 };

/* The quantiles to predict of each target. The levels rise, and lie between 0 and 1. */
typedef struct {
    size_t count;
    double levels[NN_MAX_QUANTILES];
} nn_quantiles;

typedef enum {
    NN_LAYOUT_AUTO,
    NN_LAYOUT_SPREAD,    /* weights and activations are spread matrices */
    NN_LAYOUT_REPLICATED /* patterns are spread, and every node has the weights */
} nn_layout_kind;

/* The spellings of files and flags, indexed by the values above and ended by NULL. */
extern const char *const nn_activation_names[];
extern const char *const nn_loss_names[];
extern const char *const nn_layout_names[];

enum { NN_MAX_LAYERS = 256, NN_MAX_MEMBERS = 100 };

/* Layer l has widths[l] inputs and widths[l + 1] units. An ensemble has several such nets, its
 * members, and applies the output units once, to the mean of their last sums. */
typedef struct {
    size_t layers; /* layers of weights: one more than the hidden layers */
    size_t widths[NN_MAX_LAYERS + 1];
    arch_type type;
    nn_activation activation; /* of every hidden layer */
    nn_activation output_activation;
    nn_loss loss;
    size_t members;         /* of an ensemble, which has two or more; 0 for a plain net */
    nn_quantiles quantiles; /* with NN_QUANTILE: those of its schema */
} nn_design;

/* The number of weights, biases not counted. Like the next, it counts all members. */
size_t nn_design_weights(const nn_design *design);

/* The number of weights and biases. An array of parameters holds, layer after layer, the
 * weights by rows (units x inputs) and then the biases; and so member after member. */
size_t nn_design_parameters(const nn_design *design);

/* The decimal digits that tell any two values of the design's type apart. */
int nn_design_digits(const nn_design *design);

ARCH_END_API

#endif
