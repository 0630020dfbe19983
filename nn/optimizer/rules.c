/* The optimizers that are a fixed element-wise rule: SGD with momentum, Adam, AdamW and RPROP. */
#include "nn/optimizer/optimizer_impl.h"

#include <math.h>

typedef struct {
    nn_update base;
    const spread_kernels *kernels;
    spread_update rule;
} rule_update;

static void apply_rule(const nn_update *update, const nn_slice *slice, double *sums)
{
    (void)sums;
    const rule_update *self = (const rule_update *)update;
    self->kernels->update(&self->rule, slice->count, slice->gradient, slice->weights,
                          slice->state[0], slice->state[1]);
}

/* What a layout's sweep method does, for a layout without one. */
static double sweep(nn_layout *layout, const nn_batch *run, size_t size, const spread_update *rule)
{
    rule_update update = {{.apply = apply_rule}, layout->kernels, *rule};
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

static nn_outcome follow(nn_optimizer *self, const nn_batch *run, size_t size, spread_update rule)
{
    nn_layout *layout = self->layout;
    rule.rate = self->rate;
    rule.momentum = self->momentum;
    rule.step = run->step;
    double sum = (layout->ops->sweep ? layout->ops->sweep : sweep)(layout, run, size, &rule);
    return (nn_outcome){.error_sum = sum, .complete = true, .diverged = !isfinite(sum)};
}

static nn_outcome sgd_train(nn_optimizer *self, const nn_batch *run, size_t size)
{
    return follow(self, run, size,
                  (spread_update){.rule = SPREAD_RULE_MOMENTUM, .decay = self->decay});
}

static const spread_update adam = {.rule = SPREAD_RULE_ADAM, .momentum2 = 0.999, .epsilon = 1e-8};

static nn_outcome adam_train(nn_optimizer *self, const nn_batch *run, size_t size)
{
    spread_update rule = adam;
    rule.decay = self->decay;
    return follow(self, run, size, rule);
}

static nn_outcome adamw_train(nn_optimizer *self, const nn_batch *run, size_t size)
{
    spread_update rule = adam;
    rule.shrink = self->decay;
    return follow(self, run, size, rule);
}

static nn_outcome rprop_train(nn_optimizer *self, const nn_batch *run, size_t size)
{
    return follow(self, run, size,
                  (spread_update){.rule = SPREAD_RULE_RPROP, .decay = self->decay});
}

const nn_optimizer_ops nn_sgd_ops = {
    .states = 1, .has_momentum = true, .default_rate = 0.01, .train = sgd_train};

const nn_optimizer_ops nn_adam_ops = {
    .states = 2, .bounded = true, .has_momentum = true, .default_rate = 0.001, .train = adam_train};

const nn_optimizer_ops nn_adamw_ops = {.states = 2,
                                       .bounded = true,
                                       .has_momentum = true,
                                       .default_rate = 0.001,
                                       .train = adamw_train};

const nn_optimizer_ops nn_rprop_ops = {
    .states = 2, .bounded = true, .whole_batch = true, .default_rate = 0.01, .train = rprop_train};
