/* Getting the replicated layout ready to train: its learners, and its step strategy. */
#include "nn/layout/replicated/replicated_impl.h"

const nn_step_strategy *const nn_step_strategies[] = {
    &nn_step_online, &nn_step_sparse, &nn_step_shared_batch, &nn_step_gradients, NULL,
};

enum {
    /* Another learner must save more than it costs: the barriers of a step, and moving its share of
     * the gradient and the weights between caches. */
    LEAST_WORK = 1 << 17, /* weights times rows; twice that where every step ends an epoch */
    ROW_WORK = 1024,      /* what a row costs besides its weights */

    SLICE_UNIT = 64, /* elements; slices share no cache line */
    SAMPLE_ROWS = 256,
};

/* Looks at a sample of each node's rows. A wrong answer costs only time. */
static bool mostly_zero(const spread_matrix *inputs)
{
    spread_block own = spread_matrix_local(inputs);
    arch_type type = spread_matrix_type(inputs);
    double surplus = 0;
    for (size_t i = 0; i < own.rows; i += own.rows / SAMPLE_ROWS + 1) {
        for (size_t j = 0; j < own.columns; j++)
            surplus += spread_load(type, own.data, i * own.stride + j) != 0;
        surplus -= NN_SPARSE_DENSITY * (double)own.columns;
    }
    arch_allreduce(nn_world(), &surplus, &surplus, 1, arch_sum(ARCH_DOUBLE));
    return surplus < 0;
}

/* As many as a step keeps busy. */
static size_t count_learners(const nn_replicated *self)
{
    const nn_plan *plan = &self->training.plan;
    /* A sparse row is far less work, but the gradients to exchange are as large. */
    size_t rows = self->training.mostly_zero ? plan->batch / 2 : plan->batch;
    double work = (double)(self->packing.count + ROW_WORK) * (double)rows;
    double affordable = work / (plan->shuffled ? LEAST_WORK : 2 * LEAST_WORK);
    size_t limit = (size_t)fmax(1, fmin(affordable, (double)rows / NN_LEARNER_ROWS));
    return nn_least((size_t)arch_node_count(self->node),
                    plan->forced_learners ? plan->forced_learners : limit);
}

static arch_status choose_strategy(nn_replicated *self)
{
    const char *forced = self->training.plan.forced_strategy;
    for (const nn_step_strategy *const *row = nn_step_strategies; *row; row++) {
        const nn_step_strategy *s = *row;
        bool wanted = forced ? strcmp(s->name, forced) == 0 : !s->pays || s->pays(self);
        if (wanted && (!s->applicable || s->applicable(self))) {
            self->training.strategy = s;
            self->base.strategy = s->name;
            return ARCH_OK;
        }
    }
    return ARCH_FAIL(ARCH_EINVAL, "the step strategy does not apply to this training");
}

/* Gives this node its slice and its pass, if it is a learner. */
static arch_status join_learners(nn_replicated *self)
{
    nn_replicated_training *t = &self->training;
    size_t learner = 0;
    while (learner < t->learners && nn_learner_node(self, learner) != arch_node_id(self->node))
        learner++;
    self->base.resting = learner == t->learners;
    if (self->base.resting)
        return ARCH_OK;
    t->learner = learner;
    t->first = nn_least(learner * t->share, self->packing.count);
    t->count = nn_least(t->share, self->packing.count - t->first);
    t->pass = nn_pass_create(&(nn_pass_plan){
        .packing = &self->packing,
        .weights = self->weights.data,
        .patterns = t->plan.patterns,
        .rows = nn_pieces(t->plan.batch, t->learners),
        .backward = true,
        .fixed16 = t->plan.fixed16,
        .borrows = t->strategy->borrows_rows,
    });
    return t->pass ? ARCH_OK : ARCH_ENOMEM;
}

arch_status nn_replicated_prepare(nn_layout *layout, const nn_plan *plan)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_replicated_training *t = &self->training;
    *t = (nn_replicated_training){.plan = *plan, .mostly_zero = mostly_zero(plan->patterns.inputs)};
    t->learners = count_learners(self);
    t->share = nn_pieces(self->packing.count, t->learners * SLICE_UNIT) * SLICE_UNIT;
    ARCH_TRY(choose_strategy(self));
    ARCH_TRY(arch_agree(nn_world(), join_learners(self)));
    ARCH_TRY(arch_agree(nn_world(), t->strategy->prepare(self)));

    bool whole = t->strategy->keeps_plane;
    size_t held = plan->states * t->share + (whole ? self->packing.count : t->share);
    ARCH_TRY(
        arch_segment_create(self->node, t->pass ? nn_replicated_size(self, held) : 0, &t->segment));
    if (t->pass)
        t->gradient = nn_replicated_state(self, plan->states, whole ? t->first : 0);
    return ARCH_OK;
}

void nn_replicated_finish(nn_layout *layout)
{
    nn_replicated_training *t = &((nn_replicated *)layout)->training;
    arch_segment_destroy(t->segment);
    arch_segment_destroy(t->shared.segment);
    arch_free(t->own);
    arch_free(t->pass);
    arch_free(t->piece);
    *t = (nn_replicated_training){0};
}
