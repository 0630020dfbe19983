#include "nn/design/design_impl.h"

const char *const nn_activation_names[ARCH_NAMES] = {"default", "tanh",    "logistic", "relu",
                                                     "linear",  "softmax", NULL};
const char *const nn_loss_names[ARCH_NAMES] = {"default", "mse", "cross-entropy", NULL};
const char *const nn_layout_names[ARCH_NAMES] = {"auto", "spread", "replicated", NULL};

/* Far above any machine, and low enough that no count of bytes overflows. */
static const double MAX_WEIGHTS = 0x1p48;

size_t nn_design_weights(const nn_design *design)
{
    size_t count = 0;
    for (size_t l = 0; l < design->layers; l++)
        count += design->widths[l] * design->widths[l + 1];
    return count;
}

size_t nn_design_parameters(const nn_design *design)
{
    size_t count = nn_design_weights(design);
    for (size_t l = 0; l < design->layers; l++)
        count += design->widths[l + 1];
    return count;
}

static arch_status check_widths(const nn_design *design)
{
    if (design->layers < 1 || design->layers > NN_MAX_LAYERS)
        return ARCH_FAIL(ARCH_EINVAL, "a net has 1 to %d layers of weights, not %zu", NN_MAX_LAYERS,
                         design->layers);
    double weights = 0;
    for (size_t l = 0; l <= design->layers; l++) {
        if (design->widths[l] == 0)
            return ARCH_FAIL(ARCH_EINVAL, "layer %zu of the net has no units", l);
        if (l > 0)
            weights += (double)design->widths[l - 1] * (double)design->widths[l];
    }
    if (weights > MAX_WEIGHTS)
        return ARCH_FAIL(ARCH_ENOMEM, "a net of %.3g weights is too large for memory", weights);
    return ARCH_OK;
}

arch_status nn_design_check(const nn_design *design)
{
    nn_activation hidden = design->activation, output = design->output_activation;
    if (design->type != ARCH_FLOAT && design->type != ARCH_DOUBLE)
        return ARCH_FAIL(ARCH_EINVAL, "a net's precision is float or double");
    if (hidden < NN_TANH || hidden > NN_LINEAR)
        return ARCH_FAIL(ARCH_EINVAL, "hidden units are tanh, logistic, relu or linear");
    if (output < NN_TANH || output > NN_SOFTMAX)
        return ARCH_FAIL(ARCH_EINVAL, "there is no output activation %d", (int)output);
    if (design->loss != NN_MSE && design->loss != NN_CROSS_ENTROPY)
        return ARCH_FAIL(ARCH_EINVAL, "there is no loss %d", (int)design->loss);
    if (design->loss == NN_CROSS_ENTROPY && output != NN_SOFTMAX && output != NN_LOGISTIC)
        return ARCH_FAIL(ARCH_EINVAL, "cross-entropy needs softmax or logistic outputs, not %s",
                         nn_activation_names[output]);

    arch_status status = check_widths(design);
    if (status == ARCH_OK && output == NN_SOFTMAX && design->widths[design->layers] < 2)
        return ARCH_FAIL(ARCH_EINVAL, "softmax needs two outputs or more, and the net has one");
    return status;
}
