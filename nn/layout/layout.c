/* What the layouts have in common. */
#include "nn/layout/layout_impl.h"

#include <math.h>

spread_unit nn_activation_unit(nn_activation activation)
{
    static const spread_unit units[] = {
        [NN_TANH] = SPREAD_UNIT_TANH,       [NN_LOGISTIC] = SPREAD_UNIT_LOGISTIC,
        [NN_RELU] = SPREAD_UNIT_RELU,       [NN_LINEAR] = SPREAD_UNIT_LINEAR,
        [NN_SOFTMAX] = SPREAD_UNIT_SOFTMAX,
    };
    return units[activation];
}

static void apply_rule(const nn_update *update, const nn_slice *slice, double *sums)
{
    (void)sums;
    const nn_rule_update *self = (const nn_rule_update *)update;
    self->kernels->update(&self->rule, slice->count, slice->gradient, slice->weights,
                          slice->state[0], slice->state[1]);
}

nn_rule_update nn_rule_update_make(const nn_layout *layout, const spread_update *rule)
{
    return (nn_rule_update){{.apply = apply_rule}, layout->kernels, *rule};
}

double nn_layout_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                       const spread_update *rule)
{
    nn_rule_update update = nn_rule_update_make(layout, rule);
    nn_batch batch = *run;
    double error_sum = 0;
    for (size_t first = 0; first < run->count; first += size) {
        bool complete;
        batch.rows = run->rows ? run->rows + first : NULL;
        batch.count = run->count - first < size ? run->count - first : size;
        error_sum +=
            layout->ops->gradient(layout, &batch, INFINITY, &complete) * (double)batch.count;
        layout->ops->update(layout, &update.base, NULL);
        batch.step++;
        update.rule.step++;
    }
    return error_sum;
}
