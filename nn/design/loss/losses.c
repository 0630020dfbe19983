/* The table of losses. */
#include "nn/design/design_impl.h"

/* A row gives the value, its spelling in files and flags, and the class. */
#define LOSSES(ROW)                                          \
    ROW(NN_MSE, "mse", nn_squared_error)                     \
    ROW(NN_CROSS_ENTROPY, "cross-entropy", nn_cross_entropy) \
    ROW(NN_POISSON, "poisson", nn_poisson)                   \
    ROW(NN_QUANTILE, "quantile", nn_pinball)

#define DECLARATION(value, name, class) extern const nn_loss_class class;
#define NAME(value, name, class) [value] = (name),
#define CLASS(value, name, class) [value] = &(class),

LOSSES(DECLARATION)
const char *const nn_loss_names[] = {"default", LOSSES(NAME) NULL};
static const nn_loss_class *const classes_by_loss[] = {LOSSES(CLASS)};

const nn_loss_class *nn_loss_class_of(nn_loss loss)
{
    size_t count = sizeof classes_by_loss / sizeof classes_by_loss[0];
    return (size_t)loss < count ? classes_by_loss[loss] : NULL;
}

bool nn_loss_allows(nn_loss loss, nn_activation output)
{
    const nn_loss_class *class = nn_loss_class_of(loss);
    return class && (class->outputs & NN_OUTPUT(output));
}

nn_activation nn_loss_default_output(nn_loss loss, bool classes)
{
    const nn_loss_class *class = nn_loss_class_of(loss);
    if (classes && (!class || nn_loss_allows(loss, NN_SOFTMAX)))
        return NN_SOFTMAX;
    return class ? class->default_output : NN_LINEAR;
}

nn_loss nn_loss_for_output(nn_activation output, bool classes)
{
    if (output == NN_EXPONENTIAL)
        return NN_POISSON;
    bool probabilities = output == NN_SOFTMAX || (classes && output == NN_LOGISTIC);
    return probabilities ? NN_CROSS_ENTROPY : NN_MSE;
}

double nn_loss_divisor(const nn_design *design, size_t patterns)
{
    size_t terms = nn_loss_class_of(design->loss)->per_output ? nn_design_outputs(design) : 1;
    return (double)patterns * (double)terms;
}

arch_status nn_loss_check_targets(nn_loss loss, const spread_matrix *targets)
{
    const nn_loss_class *class = nn_loss_class_of(loss);
    spread_block block = spread_matrix_local(targets);
    arch_type type = spread_matrix_type(targets);
    for (size_t i = 0; class->targets && i < block.rows; i++)
        for (size_t j = 0; j < block.columns; j++) {
            double t = spread_load(type, block.data, i * block.stride + j);
            if (t < class->least_target || t > class->greatest_target)
                return ARCH_FAIL(ARCH_EINVAL, "%s needs %s, but pattern %zu has the target %g",
                                 nn_loss_names[loss], class->targets,
                                 spread_matrix_global_row(targets, i) + 1, t);
        }
    return ARCH_OK;
}
