/* A network inside a run. Every function that returns a status is collective over all nodes,
 * takes the same arguments on each, and fails alike on each. */
#ifndef NN_NET_NET_H
#define NN_NET_NET_H

#include "nn/data/dataset.h"
#include "nn/design/design.h"

#include <stdint.h>

ARCH_BEGIN_API

typedef struct nn_net nn_net;

typedef struct {
    /* The widths of the hidden layers. NULL leaves one layer whose width follows from the data;
     * any other pointer with a count of 0 means no hidden layer. */
    const size_t *hidden;
    size_t hidden_count;
    nn_activation activation;        /* default: tanh */
    nn_activation output_activation; /* default: softmax for classes, linear for numbers */
    nn_loss loss;                    /* default: cross-entropy for classes, else squared error */
    nn_layout_kind layout;
    uint64_t seed; /* of the initial weights, the validation split, batches and dropout */
    /* A safetensors file to start from, with or without our metadata. It supplies the widths,
     * and whichever of the activations and the loss are left at their defaults. */
    const char *init;
    const char *layer_order; /* of that file, as in nn_model_options */
} nn_net_options;

/* Makes a net that fits data, in its precision, with Glorot-uniform weights and zero biases.
 * The net keeps a copy of the data's schema, and nothing of options.
 * Fails with ARCH_EINVAL, ARCH_ENOMEM, or the errors of reading options->init, of which
 * ARCH_EFORMAT also covers a file that does not fit the data. */
arch_status nn_net_create(const nn_dataset *data, const nn_net_options *options, nn_net **out);

/* Frees the net. Collective. Accepts NULL. */
void nn_net_destroy(nn_net *net);

/* The net's design, with no default left open; it lives as long as the net. Local. */
const nn_design *nn_net_design(const nn_net *net);

/* The layout in use, never NN_LAYOUT_AUTO. Local. */
nn_layout_kind nn_net_layout(const nn_net *net);

/* Replace or copy out all nn_design_parameters() parameters. Only node 0's array is used.
 * Both fail with ARCH_ENOMEM. */
arch_status nn_net_set_parameters(nn_net *net, const double *parameters);
arch_status nn_net_get_parameters(nn_net *net, double *parameters);

/* Writes the model file from node 0, in bounded chunks. On failure an earlier file at path
 * stays intact. Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_net_save(nn_net *net, const char *path);

typedef struct {
    double loss;     /* in the units that the net sees */
    double accuracy; /* a fraction; NaN unless the targets are classes */
    double rmse;     /* in the targets' own units; NaN for classes */
} nn_score;

/* Scores the net on data, and gives every node the score. Fails with ARCH_ENOMEM, or with
 * ARCH_EINVAL if the data has other sizes, scaling, categories or labels than the net's own. */
arch_status nn_net_evaluate(nn_net *net, const nn_dataset *data, nn_score *score);

/* Makes a matrix of the output units' values, a row for each pattern, spread as the data's
 * inputs are. The caller destroys it. Fails as nn_net_evaluate does. */
arch_status nn_net_outputs(nn_net *net, const nn_dataset *data, spread_matrix **outputs);

ARCH_END_API

#define nn_net_create(...) (ARCH_HERE, nn_net_create(__VA_ARGS__))
#define nn_net_destroy(...) (ARCH_HERE, nn_net_destroy(__VA_ARGS__))
#define nn_net_set_parameters(...) (ARCH_HERE, nn_net_set_parameters(__VA_ARGS__))
#define nn_net_get_parameters(...) (ARCH_HERE, nn_net_get_parameters(__VA_ARGS__))
#define nn_net_save(...) (ARCH_HERE, nn_net_save(__VA_ARGS__))
#define nn_net_evaluate(...) (ARCH_HERE, nn_net_evaluate(__VA_ARGS__))
#define nn_net_outputs(...) (ARCH_HERE, nn_net_outputs(__VA_ARGS__))

#endif
