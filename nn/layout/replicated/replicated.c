/* The replicated layout's methods: the parts of a step that all strategies have in common. */
#include "nn/layout/replicated/replicated_impl.h"

/* What turns a sum of losses over so many rows into E. */
static double scale_of(const nn_replicated *self, size_t rows)
{
    return 1 / nn_loss_divisor(self->base.design, rows);
}

static double sum_over_nodes(const nn_replicated *self, double value)
{
    arch_allreduce(arch_world(self->node), &value, &value, 1, arch_sum(ARCH_DOUBLE));
    return value;
}

static void publish_slice(const nn_replicated *self)
{
    nn_copies_publish(&self->weights,
                      nn_packing_at(&self->packing, self->weights.data, self->training.first),
                      nn_replicated_size(self, self->training.count));
}

/* ---- A step ---- */

/* Learners take blocks as large as the patterns' own, so in a full batch each finds its rows at
 * home. Returns this node's sum of losses. */
static double learn_share(nn_replicated *self, const nn_batch *run, size_t first, size_t count)
{
    nn_replicated_training *t = &self->training;
    t->pending = run->error_only ? 0 : count;
    if (!t->pass)
        return 0;
    size_t block = nn_pieces(count, t->learners), row = nn_least(t->learner * block, count);
    nn_step_rows rows = {run, first + row, nn_least(block, count - row), row,
                         scale_of(self, count)};
    return t->strategy->learn(self, &rows);
}

/* Applies update to this learner's slice, piece by piece. Unless it is to be kept for another
 * update, a piece's collected gradient never leaves the cache. */
static void update_slice(nn_replicated *self, const nn_update *update, bool keep, double *sums)
{
    nn_replicated_training *t = &self->training;
    for (size_t done = 0; done < t->count;) {
        size_t first = t->first + done, left = t->count - done;
        void *own = nn_packing_at(&self->packing, t->gradient, done);
        nn_slice piece = {
            .kernels = self->base.kernels,
            .count = nn_least(left, NN_PIECE_BYTES / nn_replicated_size(self, 1)),
            .weights = nn_packing_at(&self->packing, self->weights.data, first),
            .gradient = own,
        };
        for (size_t k = 0; k < t->plan.states; k++)
            piece.state[k] = nn_replicated_state(self, k, done);
        if (t->pending)
            t->strategy->collect(self, first, left, keep ? own : t->piece, &piece);
        nn_update_apply(update, &piece, sums);
        done += piece.count;
    }
    t->pending = 0;
}

static double replicated_gradient(nn_layout *layout, const nn_batch *batch, double limit,
                                  bool *complete)
{
    nn_replicated *self = (nn_replicated *)layout;
    nn_batch run = nn_batch_under(batch, limit, complete);
    double loss = learn_share(self, &run, 0, batch->count);
    return sum_over_nodes(self, loss) * scale_of(self, batch->count);
}

static void replicated_update(nn_layout *layout, const nn_update *update, double *sums)
{
    nn_replicated *self = (nn_replicated *)layout;
    double own[NN_MAX_SUMS] = {0};
    update_slice(self, update, true, own);
    if (!update->keeps_weights)
        publish_slice(self);
    if (update->sum_count > 0)
        arch_allreduce(arch_world(self->node), own, sums, update->sum_count, arch_sum(ARCH_DOUBLE));
    else
        arch_barrier(arch_world(self->node));
}

/* ---- Many steps ---- */

static double sweep_batches(nn_replicated *self, const nn_batch *run, size_t size,
                            const spread_update *rule)
{
    bool together = self->training.learners > 1;
    spread_update now = *rule;
    nn_batch batch = *run;
    double loss = 0;
    for (size_t first = 0; first < run->count; first += size, batch.step++, now.step++) {
        loss += learn_share(self, &batch, first, nn_least(size, run->count - first));
        if (together)
            arch_barrier(arch_world(self->node));
        update_slice(self, &(nn_update){nn_apply_rule, .arg = &now}, false, NULL);
        if (together) {
            publish_slice(self);
            arch_barrier(arch_world(self->node));
        }
    }
    return loss;
}

/* A lone learner has nobody to wait for, or to tell, until the sweep ends. */
static double replicated_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                               const spread_update *rule)
{
    nn_replicated *self = (nn_replicated *)layout;
    const nn_replicated_training *t = &self->training;
    double loss = 0;
    if (t->learners > 1) {
        loss = sweep_batches(self, run, size, rule);
    } else if (t->pass) {
        loss = t->strategy->sweep ? t->strategy->sweep(self, run, scale_of(self, 1), rule)
                                  : sweep_batches(self, run, size, rule);
        publish_slice(self);
    }
    return sum_over_nodes(self, loss) * scale_of(self, 1);
}

/* ---- The class ---- */

static arch_status replicated_forward(nn_layout *layout, const nn_patterns *patterns,
                                      const double *class_weights, spread_matrix *outputs,
                                      double *error)
{
    nn_replicated *self = (nn_replicated *)layout;
    size_t rows = spread_matrix_local(patterns->inputs).rows;
    nn_pass_plan plan = {&self->packing, self->weights.data, *patterns, .rows = rows};
    nn_pass *pass = rows ? nn_pass_create(&plan) : NULL;
    arch_status status = arch_agree(arch_world(self->node), rows && !pass ? ARCH_ENOMEM : ARCH_OK);
    if (status == ARCH_OK) {
        spread_block block = outputs ? spread_matrix_local(outputs) : (spread_block){0};
        double loss =
            pass ? nn_pass_forward(pass, class_weights, (nn_rows){block.data, block.stride}) : 0;
        loss = sum_over_nodes(self, loss);
        if (patterns->targets)
            *error = loss * scale_of(self, patterns->count);
    }
    arch_free(pass);
    return status;
}

static void replicated_destroy(nn_layout *layout)
{
    arch_segment_destroy(((nn_replicated *)layout)->weights.segment);
    arch_free(layout);
}

static const nn_layout_ops replicated_ops = {
    .prepare = nn_replicated_prepare,
    .gradient = replicated_gradient,
    .update = replicated_update,
    .sweep = replicated_sweep,
    .finish = nn_replicated_finish,
    .forward = replicated_forward,
    .transfer = nn_replicated_transfer,
    .destroy = replicated_destroy,
};

static arch_status create(const nn_design *design, const spread_kernels *kernels, nn_layout **out)
{
    nn_replicated *self = nn_alloc_everywhere(1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    self->base = (nn_layout){&replicated_ops, design, .kernels = kernels};
    self->node = arch_self();
    *out = &self->base;
    ARCH_TRY(nn_packing_init(&self->packing, design, kernels)); /* alike on all nodes */
    return nn_copies_create(&self->weights, nn_replicated_size(self, self->packing.count));
}

const nn_layout_class nn_replicated_layout = {
    .bytes = nn_replicated_bytes,
    .preferred = nn_replicated_preferred,
    .create = create,
};
