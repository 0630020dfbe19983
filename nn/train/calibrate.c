/* Smoothed labels keep a net from growing sure of noise, but leave all its probabilities too timid.
 * One factor on its last sums mends that: temperature scaling, after Guo and others (2017). */
#include "nn/train/train_impl.h"

static const double STEP = 1.1;
enum { MOST_STEPS = 12 };

static arch_status scale_last_layer(nn_net *net, double factor, void *values)
{
    nn_plane weights = nn_net_weights(net);
    for (nn_part part = {0}; nn_design_next_part(&net->design, &part);) {
        if (part.tensor.layer + 1 < net->design.layers)
            continue;
        ARCH_TRY(weights.transfer(&weights, &part, values, false));
        if (values)
            net->layout->kernels->affine(part.count, factor, values, 0, values);
        ARCH_TRY(weights.transfer(&weights, &part, values, true));
    }
    return ARCH_OK;
}

/* Takes steps as long as they lower *error, and takes back the one that does not. */
static arch_status descend(nn_training *t, const nn_patterns *held, double step, double *error,
                           void *values)
{
    nn_layout *layout = t->net->layout;
    for (size_t i = 0; i < MOST_STEPS; i++) {
        double next;
        ARCH_TRY(scale_last_layer(t->net, step, values));
        ARCH_TRY(layout->ops->forward(layout, held, t->class_weights, NULL, &next));
        if (!(next < *error))
            return scale_last_layer(t->net, 1 / step, values);
        *error = next;
    }
    return ARCH_OK;
}

static arch_status calibrate(nn_training *t, void *values)
{
    /* As Platt does, this leaves a doubt of about one row, even if all that are held out are right.
     */
    nn_patterns held = t->split.validation;
    held.smoothing = 1 / ((double)held.count + 2);
    double first, error;
    ARCH_TRY(t->net->layout->ops->forward(t->net->layout, &held, t->class_weights, NULL, &first));
    error = first;
    ARCH_TRY(descend(t, &held, STEP, &error, values));
    return error < first ? ARCH_OK : descend(t, &held, 1 / STEP, &error, values);
}

arch_status nn_training_calibrate(nn_training *t)
{
    const nn_design *design = &t->net->design;
    if (t->state.settings.label_smoothing == 0 || t->split.validation.count == 0)
        return ARCH_OK;
    size_t count = nn_is_root() ? nn_design_largest_part(design) : 0;
    void *values = nn_alloc_everywhere(count, arch_type_size(design->type));
    arch_status status = values ? calibrate(t, count ? values : NULL) : ARCH_ENOMEM;
    arch_free(values);
    return status;
}
