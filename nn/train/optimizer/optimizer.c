/* The list of optimizers, and the updates that they share with the training loop. */
#include "nn/train/optimizer/optimizer_impl.h"

#include <math.h>
#include <string.h>

const char *const nn_optimizer_names[ARCH_NAMES] = {"default", "vogl",  "sgd", "adam",
                                                    "adamw",   "rprop", "cg",  NULL};

const nn_optimizer_ops *nn_optimizer_class(nn_optimizer_kind kind)
{
    static const nn_optimizer_ops *const classes[] = {
        [NN_VOGL] = &nn_vogl_ops,   [NN_SGD] = &nn_sgd_ops,     [NN_ADAM] = &nn_adam_ops,
        [NN_ADAMW] = &nn_adamw_ops, [NN_RPROP] = &nn_rprop_ops, [NN_CG] = &nn_cg_ops,
    };
    return (size_t)kind < sizeof classes / sizeof classes[0] ? classes[kind] : NULL;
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
