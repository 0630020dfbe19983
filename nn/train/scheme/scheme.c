/* Setting a scheme up, and taking it through an epoch. */
#include "nn/train/scheme/scheme_impl.h"

#include "nn/net/net_impl.h"

/* Fetches this node's patterns: a run of all of them, in their own order or in an epoch's. */
static void deal(nn_scheme *self, uint64_t epoch)
{
    uint64_t order = spread_random_key(spread_random_key(self->base.seed, NN_STREAM_ORDER), epoch);
    for (size_t i = 0; i < self->count; i++) {
        size_t place = self->first + i;
        self->rows[i] =
            self->base.settings->shuffle ? nn_shuffle(order, self->all.count, place) : place;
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
    ARCH_TRY(create_blocks(self->all.inputs, rows, &self->inputs));
    return create_blocks(self->all.targets, rows, &self->targets);
}

/* The weights, the change and a spare, and the first two of each neighbour. */
static size_t vector_count(const nn_exchange_rule *exchange)
{
    return 3 + (exchange->divergent ? 2 * nn_cube_dimension(arch_node_count(arch_self())) : 0);
}

static void add_demand(const nn_train_options *settings, nn_demand *demand)
{
    nn_scheme_kind kind = settings->scheme;
    demand->method = nn_scheme_names[kind];
    demand->node_planes = 3;
    demand->node_vectors = vector_count(nn_schemes[kind].exchange);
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
        .patterns = {self->inputs, self->targets, .count = spread_matrix_rows(self->inputs)},
        .rows = self->local->online ? 1 : spread_matrix_local(self->inputs).rows,
        .backward = true,
        .fixed16 = self->base.settings->fixed16,
    });
    return self->pass ? ARCH_OK : ARCH_ENOMEM;
}

/* A team of its own keeps the paper's algorithms out of the caller's collectives. */
static arch_status form_team(nn_scheme *self)
{
    ARCH_TRY(arch_team_split(nn_world(), 0, 0, &self->team));
    for (size_t i = 0; i < 2 && self->exchange->algorithms[i]; i++)
        ARCH_TRY(arch_team_use(self->team, self->exchange->algorithms[i]));
    return ARCH_OK;
}

static arch_status start(nn_method *method, const nn_patterns *patterns)
{
    nn_scheme *self = (nn_scheme *)method;
    nn_scheme_kind kind = method->settings->scheme;
    ARCH_TRY(nn_scheme_check_nodes(kind, arch_node_count(arch_self())));
    self->exchange = nn_schemes[kind].exchange;
    self->local = nn_schemes[kind].local;
    self->layout = (nn_replicated *)method->layout; /* no other supports the demand */
    self->kernels = method->layout->kernels;
    self->all = *patterns;
    self->length = nn_design_parameters(method->layout->design);
    self->bytes = self->length * self->kernels->element_size;

    ARCH_TRY(form_team(self));
    ARCH_TRY(share_patterns(self));
    ARCH_TRY(arch_agree(nn_world(), allocate(self)));
    nn_unpack_all(&self->layout->packing, self->layout->weights.data, self->weights);
    if (!method->settings->shuffle)
        deal(self, 0);
    arch_barrier(nn_world());
    return ARCH_OK;
}

static void release(nn_method *method)
{
    nn_scheme *scheme = (nn_scheme *)method;
    spread_matrix_destroy(scheme->inputs);
    spread_matrix_destroy(scheme->targets);
    arch_team_destroy(scheme->team);
    arch_free(scheme->rows);
    arch_free(scheme->weights);
    arch_free(scheme->work);
    arch_free(scheme->pass);
}

void nn_scheme_combine(const nn_scheme *scheme, double alpha, const void *x, double beta,
                       const void *y, void *z)
{
    double flops = 1 + (alpha != 1) + (beta != 1 && beta != -1);
    scheme->kernels->combine(scheme->length, alpha, x, beta, y, z);
    arch_charge(scheme->layout->node, &(arch_work){.vector_flops = flops * (double)scheme->length});
}

/* An epoch is one batch to the stepper, so a run's step is the epoch's number, from 1. */
static nn_outcome train_epoch(nn_method *method, const nn_batch *run, size_t size)
{
    (void)size;
    nn_scheme *self = (nn_scheme *)method;
    self->batch = *run;
    self->rule = (spread_update){.rule = SPREAD_RULE_MOMENTUM,
                                 .rate = method->rate,
                                 .momentum = method->momentum,
                                 .decay = method->decay};
    if (self->base.settings->shuffle)
        deal(self, run->step - 1);

    double loss = self->exchange->epoch(self);
    arch_allreduce(self->team, &loss, &loss, 1, arch_sum(ARCH_DOUBLE));
    loss /= nn_loss_divisor(method->layout->design, 1);
    return (nn_outcome){.error_sum = loss, .complete = true, .diverged = !isfinite(loss)};
}

const nn_method_ops nn_scheme_ops = {
    .size = sizeof(nn_scheme),
    .has_momentum = true,
    .whole_epochs = true,
    .train = train_epoch,
    .add_demand = add_demand,
    .start = start,
    .release = release,
    .publish = nn_scheme_publish,
    .own_state = nn_scheme_state,
};
