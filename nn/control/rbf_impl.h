#ifndef NN_CONTROL_RBF_IMPL_H
#define NN_CONTROL_RBF_IMPL_H

#include "blas/kernels/kernels_impl.h"
#include "nn/control/rbf.h"

struct nn_rbf {
    const spread_kernels *kernels;
    size_t inputs, units, outputs;
    size_t per_axis; /* 0 if the centers are listed */
    double width;
    double *weights; /* outputs x (units + 1) */
    double *centers; /* inputs x units */
    double *work;    /* units + inputs x per_axis */
};

/* What a forward or a backward pass costs, for machine models. */
arch_work nn_rbf_work(const nn_rbf *net, bool backward);

#endif
