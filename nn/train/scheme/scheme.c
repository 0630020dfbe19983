/* Setting a scheme up, and taking it through an epoch. */
#include "nn/train/scheme/scheme_impl.h"

#include "nn/base/base_impl.h"
#include "nn/net/net_impl.h"

#include <math.h>

/* Fetches this node's patterns: a run of all of them, in their own order or in an epoch's. */
static void deal(nn_scheme *self, uint64_t epoch)
{
    uint64_t order = spread_random_key(spread_random_key(self->seed, NN_STREAM_ORDER), epoch);
    for (size_t i = 0; i < self->count; i++) {
        size_t place = self->first + i;
        self->rows[i] = self->settings.shuffle ? nn_shuffle(order, self->all.count, place) : place;
    }
    spread_block inputs = spread_matrix_local(self->inputs);
    spread_block targets = spread_matrix_local(self->targets);
    spread_matrix_get_rows(self->all.inputs, self->rows, self->count, inputs.data, inputs.stride);
    spread_matrix_get_rows(self->all.targets, self->rows, self->count, targets.data,
                           targets.stride);
}

static arch_status create_blocks(const spread_matrix *like, size_t rows, spread_matrix **out)
{
    return spread_matrix_create(arch_self(), spread_matrix_type(like), rows,
                                spread_matrix_columns(like),
                                &(spread_options){.distribution = SPREAD_ROWS}, out);
}

/* A dataset's blocks are not as even as possible, and leave no node out, so patterns are copied. */
static arch_status share_patterns(nn_scheme *self)
{
    size_t nodes = (size_t)arch_team_size(self->team), id = (size_t)arch_team_index(self->team);
    size_t managers = self->exchange->managed, learners = nodes - managers;
    if (id >= managers) {
        self->first = nn_even_start(self->all.count, learners, id - managers);
        self->count = nn_even_start(self->all.count, learners, id - managers + 1) - self->first;
    }
    size_t rows = nodes * nn_pieces(self->all.count, learners);
    arch_status status = create_blocks(self->all.inputs, rows, &self->inputs);
    return status == ARCH_OK ? create_blocks(self->all.targets, rows, &self->targets) : status;
}

/* The weights, the change and a spare, and the first two of each neighbour. */
static size_t vector_count(const nn_exchange_rule *exchange)
{
    return 3 + (exchange->divergent ? 2 * nn_cube_dimension(arch_node_count(arch_self())) : 0);
}

void nn_scheme_add_demand(nn_scheme_kind kind, nn_demand *demand)
{
    demand->method = nn_scheme_names[kind];
    demand->node_planes = 3;
    demand->node_vectors = vector_count(nn_scheme_exchange_rule(kind));
}

static arch_status allocate(nn_scheme *self)
{
    arch_node *node = self->layout->node;
    const nn_packing *packing = &self->layout->packing;
    size_t size = self->kernels->element_size;
    self->rows = arch_alloc(node, self->count, sizeof *self->rows);
    self->weights = arch_alloc(node, vector_count(self->exchange), self->bytes);
    self->work = arch_alloc(node, self->local->online ? 2 : 3, packing->count * size);
    if (!self->rows || !self->weights || !self->work)
        return ARCH_ENOMEM;
    self->change = nn_packing_at(packing, self->weights, self->length);
    self->spare = nn_packing_at(packing, self->change, self->length);
    self->heard = nn_packing_at(packing, self->spare, self->length);
    self->velocity = nn_packing_at(packing, self->work, packing->count);
    self->gradient = nn_packing_at(packing, self->velocity, packing->count);

    self->pass = nn_pass_create(&(nn_pass_plan){
        .packing = packing,
        .weights = self->work,
        .patterns = {self->inputs, self->targets, spread_matrix_rows(self->inputs)},
        .rows = self->local->online ? 1 : spread_matrix_local(self->inputs).rows,
        .backward = true,
    });
    return self->pass ? ARCH_OK : ARCH_ENOMEM;
}

/* A team of its own keeps the paper's algorithms out of the caller's collectives. */
static arch_status form_team(nn_scheme *self)
{
    arch_status status = arch_team_split(nn_world(), 0, 0, &self->team);
    for (size_t i = 0; i < 2 && status == ARCH_OK && self->exchange->algorithms[i]; i++)
        status = arch_team_use(self->team, self->exchange->algorithms[i]);
    return status;
}

arch_status nn_scheme_create(nn_layout *layout, const nn_patterns *patterns,
                             const nn_train_options *settings, uint64_t seed, nn_scheme **out)
{
    *out = NULL;
    if (nn_scheme_check_nodes(settings->scheme, arch_node_count(arch_self())) != ARCH_OK)
        return ARCH_EINVAL;
    nn_scheme *self = *out = nn_alloc_everywhere(1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    size_t length = nn_design_parameters(layout->design);
    *self = (nn_scheme){
        .exchange = nn_scheme_exchange_rule(settings->scheme),
        .local = nn_scheme_local_rule(settings->scheme),
        .layout = (nn_replicated *)layout,
        .kernels = layout->kernels,
        .settings = *settings,
        .seed = seed,
        .all = *patterns,
        .length = length,
        .bytes = length * layout->kernels->element_size,
    };

    arch_status status = form_team(self);
    if (status == ARCH_OK)
        status = share_patterns(self);
    if (status == ARCH_OK)
        status = arch_agree(nn_world(), allocate(self));
    if (status != ARCH_OK)
        return status;
    nn_scheme_unpack(self, self->layout->weights.data, self->weights);
    if (!settings->shuffle)
        deal(self, 0);
    arch_barrier(nn_world());
    return ARCH_OK;
}

void nn_scheme_destroy(nn_scheme *scheme)
{
    if (!scheme)
        return;
    spread_matrix_destroy(scheme->inputs);
    spread_matrix_destroy(scheme->targets);
    arch_team_destroy(scheme->team);
    arch_free(scheme->rows);
    arch_free(scheme->weights);
    arch_free(scheme->work);
    arch_free(scheme->pass);
    arch_free(scheme);
}

/* An epoch is one batch to the stepper, so a run's step is the epoch's number, from 1. */
static nn_outcome train_epoch(nn_optimizer *optimizer, const nn_batch *run, size_t size)
{
    (void)size;
    nn_scheme *self = optimizer->scheme;
    self->batch = *run;
    self->rule = (spread_update){.rule = SPREAD_RULE_MOMENTUM,
                                 .rate = optimizer->rate,
                                 .momentum = optimizer->momentum,
                                 .decay = optimizer->decay};
    if (self->settings.shuffle)
        deal(self, run->step - 1);

    double loss = self->exchange->epoch(self);
    arch_allreduce(self->team, &loss, &loss, 1, arch_sum(ARCH_DOUBLE));
    loss /= nn_loss_divisor(optimizer->layout->design, 1);
    return (nn_outcome){.error_sum = loss, .complete = true, .diverged = !isfinite(loss)};
}

const nn_optimizer_ops nn_scheme_optimizer_ops = {.has_momentum = true, .train = train_epoch};
