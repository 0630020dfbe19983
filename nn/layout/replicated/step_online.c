/* The on-line step: one visit to a layer's weights passes the deltas back and applies the momentum
 * rule, and no gradient is stored. */
#include "nn/layout/replicated/replicated_impl.h"

static bool applicable(const nn_replicated *self)
{
    const nn_replicated_training *t = &self->training;
    return t->plan.batch == 1 && t->plan.momentum_rule && t->learners == 1;
}

static double sweep(nn_replicated *self, const nn_batch *run, double scale,
                    const spread_update *rule)
{
    return nn_pass_learn(self->training.pass, run, 0, run->count, scale, rule,
                         nn_replicated_state(self, 0, 0));
}

const nn_step_strategy nn_step_online = {
    .name = "online",
    .applicable = applicable,
    .keeps_plane = true,
    .prepare = nn_gradients_prepare,
    .learn = nn_gradients_learn,
    .collect = nn_gradients_collect,
    .sweep = sweep,
};
