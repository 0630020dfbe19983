/* A radial-basis net in double precision: Gaussian hidden units at fixed centers, and sigmoid
 * outputs.
 *
 *     unit j   = exp(-|x - center j|^2 / (2 width^2))
 *     output o = sigmoid(bias o + sum over j of weight(o, j) * unit j)
 *
 * A net is local to its node, and works outside a run too. */
#ifndef NN_CONTROL_RBF_H
#define NN_CONTROL_RBF_H

#include "arch/arch.h"

ARCH_BEGIN_API

typedef struct nn_rbf nn_rbf;

/* The centers are a lattice from -1 to 1 on every axis, the last axis running fastest, unless they
 * are listed. A lattice needs an exponential per point of each axis, a list one per center. */
typedef struct {
    size_t per_axis;       /* 3 */
    const double *centers; /* center_count x inputs; copied */
    size_t center_count;
    double width; /* 1.5 times the lattice's spacing; has no default for a list */
} nn_rbf_options;

/* Makes a net whose weights are zero. Fails with ARCH_EINVAL or ARCH_ENOMEM. */
arch_status nn_rbf_create(size_t inputs, size_t outputs, const nn_rbf_options *options,
                          nn_rbf **out);

/* Frees the net. Accepts NULL. */
void nn_rbf_destroy(nn_rbf *net);

/* The number of Gaussian units. */
size_t nn_rbf_units(const nn_rbf *net);

/* The net's own weights, to read or change: for each output, one per unit and then the bias. */
double *nn_rbf_weights(nn_rbf *net);
size_t nn_rbf_weight_count(const nn_rbf *net);

/* Draws each weight uniformly from -bound to bound, by the seed alone. */
void nn_rbf_randomize(nn_rbf *net, uint64_t seed, double bound);

/* Computes the outputs y, and the values of the units, which the backward pass needs. */
void nn_rbf_forward(nn_rbf *net, const double *x, double *units, double *y);

/* Given a forward pass and dE/dy, adds dE/dw to gradient and sets dE/dx. */
void nn_rbf_backward(nn_rbf *net, const double *x, const double *units, const double *y,
                     const double *by_y, double *gradient, double *by_x);

/* Writes a safetensors file, whole or not at all, with the tensors "weight" (outputs x units),
 * "bias", "centers" (units x inputs) and "width". Fails with ARCH_EIO or ARCH_ENOMEM. */
arch_status nn_rbf_save(const nn_rbf *net, const char *path);

/* Reads the weights of such a file, whose centers and width must be the net's. Fails with ARCH_EIO,
 * ARCH_EFORMAT, ARCH_ENOMEM or, for a newer format, ARCH_EUNSUPPORTED, and then leaves the net as
 * it was. */
arch_status nn_rbf_read(nn_rbf *net, const char *path);

ARCH_END_API

#endif
