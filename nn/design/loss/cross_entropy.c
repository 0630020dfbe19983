#include "nn/design/design_impl.h"

static spread_loss_kernel *kernel(const spread_kernels *kernels)
{
    return kernels->cross_entropy;
}

const nn_loss_class nn_cross_entropy = {
    .kernel = kernel,
    .outputs = NN_OUTPUT(NN_SOFTMAX) | NN_OUTPUT(NN_LOGISTIC),
    .default_output = NN_LOGISTIC,
    .targets = "classes, or unscaled targets from 0 to 1", /* it has no minimum for others */
    .greatest_target = 1,
};
