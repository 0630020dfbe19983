#include "nn/design/design_impl.h"

const char *const nn_activation_names[] = {"default", "tanh",    "logistic",    "relu",
                                           "linear",  "softmax", "exponential", NULL};
const char *const nn_layout_names[] = {"auto", "spread", "replicated", NULL};

/* Far above any machine, and low enough that no count of bytes overflows. */
static const double MAX_WEIGHTS = 0x1p48;

size_t nn_design_weights(const nn_design *design)
{
    size_t count = 0;
    for (size_t l = 0; l < design->layers; l++)
        count += design->widths[l] * design->widths[l + 1];
    return count * nn_design_nets(design);
}

size_t nn_design_parameters(const nn_design *design)
{
    size_t count = 0;
    for (nn_design_tensor tensor = {0}; nn_design_next_tensor(design, &tensor);)
        count += tensor.count;
    return count;
}

int nn_design_digits(const nn_design *design)
{
    const nn_precision *precision = nn_precision_of(design->type);
    return precision ? precision->digits : 0;
}

size_t nn_design_units(const nn_design *design)
{
    size_t count = 0;
    for (size_t l = 1; l <= design->layers; l++)
        count += design->widths[l];
    return count;
}

nn_activation nn_design_activation(const nn_design *design, size_t l)
{
    return l + 1 < design->layers ? design->activation : design->output_activation;
}

spread_unit nn_design_unit(const nn_design *design, size_t l)
{
    static const spread_unit units[] = {
        [NN_TANH] = SPREAD_UNIT_TANH,       [NN_LOGISTIC] = SPREAD_UNIT_LOGISTIC,
        [NN_RELU] = SPREAD_UNIT_RELU,       [NN_LINEAR] = SPREAD_UNIT_LINEAR,
        [NN_SOFTMAX] = SPREAD_UNIT_SOFTMAX, [NN_EXPONENTIAL] = SPREAD_UNIT_EXPONENTIAL,
    };
    return units[nn_design_activation(design, l)];
}

static arch_status check_loss(nn_loss loss, nn_activation output)
{
    if (!nn_loss_class_of(loss))
        return ARCH_FAIL(ARCH_EINVAL, "there is no loss %d", (int)loss);
    if (nn_loss_allows(loss, output))
        return ARCH_OK;
    char allowed[128] = "";
    for (nn_activation other = NN_EXPONENTIAL; other >= NN_TANH; other--) {
        size_t used = strlen(allowed);
        if (nn_loss_allows(loss, other))
            snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? " or " : "",
                     nn_activation_names[other]);
    }
    return ARCH_FAIL(ARCH_EINVAL, "%s needs %s outputs, not %s", nn_loss_names[loss], allowed,
                     nn_activation_names[output]);
}

static arch_status check_widths(const nn_design *design)
{
    if (design->layers < 1 || design->layers > NN_MAX_LAYERS)
        return ARCH_FAIL(ARCH_EINVAL, "a net has 1 to %d layers of weights, not %zu", NN_MAX_LAYERS,
                         design->layers);
    if (design->members == 1 || design->members > NN_MAX_MEMBERS)
        return ARCH_FAIL(ARCH_EINVAL, "an ensemble has 2 to %d members, not %zu", NN_MAX_MEMBERS,
                         design->members);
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
    if (!nn_precision_of(design->type))
        return ARCH_FAIL(ARCH_EINVAL, "a net's precision is float or double");
    if (hidden < NN_TANH || hidden > NN_LINEAR)
        return ARCH_FAIL(ARCH_EINVAL, "hidden units are tanh, logistic, relu or linear");
    if (output < NN_TANH || output > NN_EXPONENTIAL)
        return ARCH_FAIL(ARCH_EINVAL, "there is no output activation %d", (int)output);
    ARCH_TRY(check_loss(design->loss, output));
    ARCH_TRY(check_widths(design));
    if (output == NN_SOFTMAX && nn_design_outputs(design) < 2)
        return ARCH_FAIL(ARCH_EINVAL, "softmax needs two outputs or more, and the net has one");
    return ARCH_OK;
}
