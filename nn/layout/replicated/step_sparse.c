/* The plain step for inputs that are mostly zero, which the first layer skips. */
#include "nn/layout/replicated/replicated_impl.h"

/* The kernels number the columns in 32 bits. */
static bool applicable(const nn_replicated *self)
{
    return self->packing.layer[0].inputs <= UINT32_MAX;
}

static bool pays(const nn_replicated *self)
{
    return self->training.mostly_zero;
}

static arch_status prepare(nn_replicated *self)
{
    nn_replicated_training *t = &self->training;
    if (t->pass && !(t->own = nn_sparse_tiles_create(t->pass, !t->plan.shuffled)))
        return ARCH_ENOMEM;
    return nn_gradients_prepare(self);
}

static double learn(nn_replicated *self, const nn_step_rows *rows)
{
    return nn_sparse_gradient(self->training.own, rows->run, rows->first, rows->count, rows->scale,
                              nn_replicated_state(self, self->training.plan.states, 0));
}

const nn_step_strategy nn_step_sparse = {
    .name = "sparse",
    .applicable = applicable,
    .pays = pays,
    .keeps_plane = true,
    .prepare = prepare,
    .learn = learn,
    .collect = nn_gradients_collect,
};
