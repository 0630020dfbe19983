/* The table of methods, and the updates that they share with the training loop. */
#include "nn/train/method_impl.h"

#include "nn/base/base_impl.h"

#include <math.h>
#include <string.h>

const char *const nn_optimizer_names[] = {"default", "vogl",  "sgd", "adam",
                                          "adamw",   "rprop", "cg",  NULL};

static const nn_method_ops *const optimizers[] = {
    [NN_VOGL] = &nn_vogl_ops,   [NN_SGD] = &nn_sgd_ops,     [NN_ADAM] = &nn_adam_ops,
    [NN_ADAMW] = &nn_adamw_ops, [NN_RPROP] = &nn_rprop_ops, [NN_CG] = &nn_cg_ops,
};

const nn_method_ops *nn_method_class(const nn_train_options *settings)
{
    if (settings->scheme)
        return &nn_scheme_ops;
    size_t kind = (size_t)settings->optimizer;
    return kind < sizeof optimizers / sizeof optimizers[0] ? optimizers[kind] : NULL;
}

const char *nn_method_name(const nn_train_options *settings)
{
    return settings->scheme ? nn_scheme_names[settings->scheme]
                            : nn_optimizer_names[settings->optimizer];
}

arch_status nn_method_create(const nn_train_options *settings, uint64_t seed, nn_layout *layout,
                             const nn_patterns *patterns, nn_method **out)
{
    const nn_method_ops *ops = nn_method_class(settings);
    nn_method *method = *out = nn_alloc_everywhere(1, ops->size ? ops->size : sizeof *method);
    if (!method)
        return ARCH_ENOMEM;
    *method = (nn_method){.ops = ops,
                          .layout = layout,
                          .settings = settings,
                          .seed = seed,
                          .rate = settings->rate,
                          .momentum = settings->momentum,
                          .decay = settings->weight_decay};
    return ops->start ? ops->start(method, patterns) : ARCH_OK;
}

void nn_method_destroy(nn_method *method)
{
    if (method && method->ops->release)
        method->ops->release(method);
    arch_free(method);
}

void nn_method_publish(nn_method *method)
{
    if (method->ops->publish)
        method->ops->publish(method);
}

bool nn_method_state(nn_method *method, size_t layout_states, size_t k, nn_plane *plane)
{
    if (k >= layout_states)
        return method->ops->own_state && method->ops->own_state(method, k - layout_states, plane);
    *plane = nn_layout_plane(method->layout, NN_PLANE_STATE + (int)k);
    return true;
}

typedef struct {
    nn_update base;
    const spread_kernels *kernels;
    int to, from;
} plane_update;

static void *plane_of(const nn_slice *slice, int plane)
{
    return plane == NN_PLANE_WEIGHTS ? slice->weights : slice->state[plane - NN_PLANE_STATE];
}

static void copy_slice(const nn_update *update, const nn_slice *slice, double *sums)
{
    (void)sums;
    const plane_update *self = (const plane_update *)update;
    memcpy(plane_of(slice, self->to), plane_of(slice, self->from),
           slice->count * self->kernels->element_size);
}

void nn_plane_copy(nn_layout *layout, int to, int from)
{
    plane_update update = {
        {.apply = copy_slice, .keeps_weights = to != NN_PLANE_WEIGHTS}, layout->kernels, to, from};
    layout->ops->update(layout, &update.base, NULL);
}

static void add_up_slice(const nn_update *update, const nn_slice *slice, double *sums)
{
    sums[0] += ((const plane_update *)update)->kernels->sum(slice->count, slice->weights);
}

bool nn_weights_are_finite(nn_layout *layout)
{
    plane_update update = {.base = {.apply = add_up_slice, .sum_count = 1, .keeps_weights = true},
                           .kernels = layout->kernels};
    double sum;
    layout->ops->update(layout, &update.base, &sum);
    return isfinite(sum);
}
