#include "nn/design/design_impl.h"

static spread_loss_kernel *kernel(const spread_kernels *kernels)
{
    return kernels->squared_error;
}

const nn_loss_class nn_squared_error = {
    .kernel = kernel,
    .takes_outputs = true,
    .per_output = true,
    .halved = true,
    .outputs = ~NN_OUTPUT(NN_EXPONENTIAL),
    .default_output = NN_LINEAR,
};
