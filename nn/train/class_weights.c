/* The weights of the classes in the loss. */
#include "nn/train/train_impl.h"

arch_status nn_class_weights_check(const nn_training *t)
{
    const double *weights = t->options->class_weights;
    const nn_schema *schema = nn_dataset_schema(t->data);
    if (t->state.class_weights && nn_schema_task(schema) != NN_TASK_CLASSIFY)
        return ARCH_FAIL(ARCH_EINVAL, "class weights need classes, but the targets are numbers");
    if (!weights)
        return ARCH_OK;
    if (t->options->balance_classes)
        return ARCH_FAIL(ARCH_EINVAL, "class weights are either given or balanced, not both");

    double total = 0;
    for (size_t c = 0; c < nn_schema_outputs(schema); c++) {
        if (!(weights[c] >= 0 && isfinite(weights[c])))
            return ARCH_FAIL(ARCH_EINVAL, "the weight of class %s must be a number from 0, not %g",
                             nn_schema_label(schema, c), weights[c]);
        total += weights[c];
    }
    arch_require_same(arch_self(), "nn_net_train's class weights", weights,
                      nn_schema_outputs(schema) * sizeof *weights);
    return total > 0 ? ARCH_OK : ARCH_FAIL(ARCH_EINVAL, "every class has the weight 0");
}

/* Gives every class that is trained on the same total weight, and the patterns a mean of 1. */
static void balance(const nn_training *t, size_t classes)
{
    const size_t *members = nn_dataset_class_counts(t->data);
    double share = nn_settings_held_share(&t->state.settings), present = 0, all = 0;
    for (size_t c = 0; c < classes; c++) {
        present += members[c] > 0;
        all += (double)(members[c] - nn_split_quota(members[c], share));
    }
    for (size_t c = 0; c < classes; c++) {
        size_t trained = members[c] - nn_split_quota(members[c], share);
        if (trained)
            t->class_weights[c] = all / (present * (double)trained);
    }
}

arch_status nn_class_weights_make(nn_training *t)
{
    if (!t->state.class_weights)
        return ARCH_OK;
    size_t classes = nn_schema_outputs(nn_dataset_schema(t->data));
    t->class_weights = nn_alloc_everywhere(classes, sizeof(double));
    if (!t->class_weights)
        return ARCH_ENOMEM;
    if (t->options->class_weights)
        memcpy(t->class_weights, t->options->class_weights, classes * sizeof(double));
    else
        balance(t, classes);
    t->stepper.class_weights = t->class_weights;
    return ARCH_OK;
}
