/* The table of methods, and the updates that they share with the training loop. */
#include "nn/train/method_impl.h"

const char *const nn_optimizer_names[] = {"default", "vogl",  "sgd", "adam",
                                          "adamw",   "rprop", "cg",  NULL};

static const nn_method_ops *const optimizers[] = {
    [NN_VOGL] = &nn_vogl_ops,  [NN_SGD] = &nn_sgd_ops,     [NN_ADAM] = &nn_adam_ops,
    [NN_ADAMW] = &nn_adam_ops, [NN_RPROP] = &nn_rprop_ops, [NN_CG] = &nn_cg_ops,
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

static void *plane_of(const nn_slice *slice, int plane)
{
    return plane == NN_PLANE_WEIGHTS ? slice->weights : slice->state[plane - NN_PLANE_STATE];
}

static void copy_slice(const nn_slice *slice, const void *arg, double *sums)
{
    (void)sums;
    const int *to_from = arg;
    memcpy(plane_of(slice, to_from[0]), plane_of(slice, to_from[1]),
           slice->count * slice->kernels->element_size);
}

void nn_plane_copy(nn_layout *layout, int to, int from)
{
    nn_update update = {copy_slice, (int[]){to, from}, .keeps_weights = to != NN_PLANE_WEIGHTS};
    layout->ops->update(layout, &update, NULL);
}

static void add_up_slice(const nn_slice *slice, const void *squared, double *sums)
{
    const spread_kernels *k = slice->kernels;
    sums[0] += *(const bool *)squared ? k->dot(slice->count, slice->weights, slice->weights)
                                      : k->sum(slice->count, slice->weights);
}

double nn_weights_sum(nn_layout *layout, bool squared)
{
    double sum;
    layout->ops->update(layout, &(nn_update){add_up_slice, &squared, 1, .keeps_weights = true},
                        &sum);
    return sum;
}
