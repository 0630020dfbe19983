/* The local rules: how a node learns its own patterns. */
#include "nn/train/scheme/scheme_impl.h"

static double gradient_scale(const nn_scheme *self)
{
    return nn_loss_class_of(self->layout->base.design->loss)->halved ? 0.5 : 1;
}

/* The pass counts rows through the blocks of all nodes. */
static size_t block_row(const nn_scheme *self, size_t row)
{
    return spread_matrix_global_row(self->inputs, 0) + row;
}

/* A pass charges for its gradients alone. A step scales each element, and adds it to a weight. */
static void charge_steps(const nn_scheme *self, size_t steps)
{
    arch_work work = {.vector_flops = 2 * (double)self->length * (double)steps};
    arch_charge(self->layout->node, &work);
}

static double backpropagate(nn_scheme *self, size_t first, size_t count)
{
    nn_pack_all(&self->layout->packing, self->weights, self->work);
    double loss = nn_pass_learn(self->pass, &self->batch, block_row(self, first), count,
                                gradient_scale(self), &self->rule, self->velocity);
    charge_steps(self, count);
    nn_unpack_all(&self->layout->packing, self->work, self->change);
    nn_scheme_combine(self, 1, self->change, -1, self->weights, self->change);
    return loss;
}

/* The step itself is the change: subtracting the old weights from the new would round it. */
static double descend(nn_scheme *self, size_t first, size_t count)
{
    nn_pack_all(&self->layout->packing, self->weights, self->work);
    double loss = nn_pass_gradient(self->pass, &self->batch, block_row(self, first), count,
                                   gradient_scale(self), self->gradient);
    spread_update rule = self->rule;
    rule.decay *= (double)count; /* once for each pattern, as on-line */
    self->kernels->update(&rule, self->layout->packing.count, self->gradient, self->work,
                          self->velocity, NULL);
    charge_steps(self, 1);
    nn_unpack_all(&self->layout->packing, self->velocity, self->change);
    return loss;
}

const nn_local_rule nn_backpropagation_rule = {.online = true, .learn = backpropagate};
const nn_local_rule nn_descent_rule = {.learn = descend};
