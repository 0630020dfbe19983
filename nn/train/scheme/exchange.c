/* The exchange rules: how the nodes share what they have learned. */
#include "nn/train/scheme/scheme_impl.h"

/* What the sum of so many nodes' changes is multiplied by. */
static double share(const nn_scheme *self, size_t nodes)
{
    return self->base.settings->combine == NN_COMBINE_MEAN ? 1 / (double)nodes : 1;
}

static const arch_op *addition(const nn_scheme *self)
{
    return arch_sum(self->layout->base.design->type);
}

static size_t node_count(const nn_scheme *self)
{
    return (size_t)arch_team_size(self->team);
}

/* ---- Standard: all nodes add all changes ---- */

static double standard_epoch(nn_scheme *self)
{
    double loss = self->local->learn(self, 0, self->count);
    arch_allreduce(self->team, self->change, self->change, self->length, addition(self));
    nn_scheme_combine(self, 1, self->weights, share(self, node_count(self)), self->change,
                      self->weights);
    return loss;
}

static void standard_conclude(nn_scheme *self, void *result)
{
    memcpy(result, self->weights, self->bytes);
}

const nn_exchange_rule nn_standard_rule = {
    .algorithms = {ARCH_ALGORITHM_ALTERNATE_DIRECTION},
    .epoch = standard_epoch,
    .conclude = standard_conclude,
};

/* ---- Pipelining: the manager applies a round's changes while the workers make the next ---- */

enum { MANAGER = 0 };

static void apply_gathered(nn_scheme *self, void *result)
{
    nn_scheme_combine(self, 1, self->weights, share(self, node_count(self) - 1), self->change,
                      result);
}

static double pipelining_epoch(nn_scheme *self)
{
    size_t rounds = self->base.settings->pipelining;
    double loss = 0;
    for (size_t round = 0; round < rounds; round++) {
        if (arch_team_index(self->team) == MANAGER) {
            apply_gathered(self, self->weights);
            memset(self->change, 0, self->bytes);
        } else {
            size_t first = nn_even_start(self->count, rounds, round);
            size_t end = nn_even_start(self->count, rounds, round + 1);
            loss += self->local->learn(self, first, end - first);
        }
        arch_broadcast(self->team, self->weights, self->bytes, MANAGER);
        arch_reduce(self->team, self->change, self->change, self->length, addition(self), MANAGER);
    }
    return loss;
}

static void pipelining_conclude(nn_scheme *self, void *result)
{
    if (arch_team_index(self->team) == MANAGER)
        apply_gathered(self, result);
}

const nn_exchange_rule nn_pipelining_rule = {
    .managed = true,
    .algorithms = {ARCH_ALGORITHM_HYPERCUBE_GATHERING, ARCH_ALGORITHM_SPANNING_TREE},
    .epoch = pipelining_epoch,
    .conclude = pipelining_conclude,
};

/* ---- Averaging: the mean of a neighbourhood's old weights, plus its changes ---- */

static double averaging_epoch(nn_scheme *self)
{
    size_t neighbors = nn_cube_dimension(arch_team_size(self->team));
    double loss = self->local->learn(self, 0, self->count);
    arch_exchange_neighbors(self->team, self->weights, self->heard, 2 * self->bytes);
    for (size_t k = 0; k < neighbors; k++) {
        const char *theirs = (const char *)self->heard + k * 2 * self->bytes;
        nn_scheme_combine(self, 1, self->weights, 1, theirs, self->weights);
        nn_scheme_combine(self, 1, self->change, 1, theirs + self->bytes, self->change);
    }
    nn_scheme_combine(self, 1 / (double)(neighbors + 1), self->weights, share(self, neighbors + 1),
                      self->change, self->weights);
    return loss;
}

/* The paper does not say whose net counts. Their mean favours no node's patterns. */
static void averaging_conclude(nn_scheme *self, void *result)
{
    arch_reduce(self->team, self->weights, result, self->length, addition(self), 0);
    if (arch_team_index(self->team) == 0)
        self->kernels->affine(self->length, 1 / (double)node_count(self), result, 0, result);
}

const nn_exchange_rule nn_averaging_rule = {
    .divergent = true,
    .algorithms = {ARCH_ALGORITHM_ALTERNATE_DIRECTION},
    .epoch = averaging_epoch,
    .conclude = averaging_conclude,
};
