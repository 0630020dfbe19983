/* The optimizers that are a fixed element-wise rule: SGD with momentum, Adam, AdamW and RPROP. */
#include "nn/train/method_impl.h"

static nn_outcome follow(nn_method *self, const nn_batch *run, size_t size, spread_update rule)
{
    nn_layout *layout = self->layout;
    rule.rate = self->rate;
    rule.momentum = self->momentum;
    rule.step = run->step;
    double sum = layout->ops->sweep(layout, run, size, &rule);
    return (nn_outcome){.error_sum = sum, .complete = true, .diverged = !isfinite(sum)};
}

static nn_outcome sgd_train(nn_method *self, const nn_batch *run, size_t size)
{
    return follow(self, run, size,
                  (spread_update){.rule = SPREAD_RULE_MOMENTUM, .decay = self->decay});
}

/* AdamW differs only in that its decay does not pass through the gradient. */
static nn_outcome adam_train(nn_method *self, const nn_batch *run, size_t size)
{
    spread_update rule = {.rule = SPREAD_RULE_ADAM, .momentum2 = 0.999, .epsilon = 1e-8};
    rule.lasso = self->settings->lasso;
    if (self->settings->optimizer == NN_ADAMW)
        rule.shrink = self->decay;
    else
        rule.decay = self->decay;
    return follow(self, run, size, rule);
}

static nn_outcome rprop_train(nn_method *self, const nn_batch *run, size_t size)
{
    return follow(self, run, size,
                  (spread_update){.rule = SPREAD_RULE_RPROP, .decay = self->decay});
}

const nn_method_ops nn_sgd_ops = {.states = 1,
                                  .has_momentum = true,
                                  .momentum_rule = true,
                                  .default_rate = 0.01,
                                  .train = sgd_train};

const nn_method_ops nn_adam_ops = {
    .states = 2, .bounded = true, .has_momentum = true, .default_rate = 0.001, .train = adam_train};

const nn_method_ops nn_rprop_ops = {
    .states = 2, .bounded = true, .whole_batch = true, .default_rate = 0.01, .train = rprop_train};
