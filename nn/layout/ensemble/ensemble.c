/* Training an ensemble. */
#include "nn/layout/ensemble/ensemble_impl.h"

enum { SAMPLED_ROWS = 32 };

static size_t members_of(const nn_ensemble *self)
{
    return self->base.design->members;
}

/* Learners lie evenly apart, so that they fall to different workers. */
static int node_of(const nn_ensemble *self, size_t member)
{
    size_t learners = self->training.learners;
    return (int)(member % learners * (size_t)arch_node_count(arch_self()) / learners);
}

/* Where a member's state k starts in its learner's segment. The gradient follows the last state. */
static size_t state_start(const nn_ensemble *self, size_t member, size_t k)
{
    const nn_ensemble_training *t = &self->training;
    return (member / t->learners * (t->plan.states + 1) + k) * self->packing.count;
}

static void *state_of(const nn_ensemble *self, size_t member, size_t k)
{
    return nn_packing_at(&self->packing, arch_segment_local(self->training.segment),
                         state_start(self, member, k));
}

static nn_slice slice_of(const nn_ensemble *self, size_t member, size_t first, size_t count,
                         const void *gradient)
{
    const nn_packing *packing = &self->packing;
    nn_slice slice = {self->base.kernels, count,
                      nn_packing_at(packing, nn_member_weights(self, member), first),
                      .gradient = nn_packing_at(packing, gradient, first)};
    for (size_t k = 0; k < self->training.plan.states; k++)
        slice.state[k] = nn_packing_at(packing, state_of(self, member, k), first);
    return slice;
}

static void publish(const nn_ensemble *self, size_t member)
{
    nn_copies_publish(&self->weights, nn_member_weights(self, member),
                      self->packing.count * self->base.kernels->element_size);
}

/* ---- Steps ---- */

/* A batch lists places among as many patterns as the member with the most has. Each member takes
 * them to its own rows in an order of its own, and one with fewer goes round again. */
static nn_batch own_batch(const nn_ensemble *self, size_t member, const nn_batch *batch)
{
    const nn_patterns *patterns = &self->training.plan.patterns;
    const size_t *bounds = patterns->folds
                               ? &patterns->folds->starts[member % patterns->folds->count]
                               : (const size_t[]){0, 0};
    size_t held = bounds[1] - bounds[0];
    size_t own = patterns->folds ? patterns->folds->rows - held : patterns->count;
    nn_batch mine = *batch;
    mine.rows = self->training.rows;
    mine.count = batch->rows ? batch->count : own;
    mine.seed = spread_random_key(batch->seed, member);
    for (size_t i = 0; i < mine.count; i++) {
        size_t place =
            batch->rows ? nn_shuffle(mine.seed, patterns->count, batch->rows[i]) % own : i;
        place += place < bounds[0] ? 0 : held;
        self->training.rows[i] = patterns->folds ? patterns->folds->order[place] : place;
    }
    return mine;
}

/* Returns the member's E. Its gradient is multiplied by share. */
static double learn(const nn_ensemble *self, size_t member, const nn_batch *batch, double share,
                    void *gradient)
{
    const nn_ensemble_training *t = &self->training;
    nn_batch own = own_batch(self, member, batch);
    double scale = 1 / nn_loss_divisor(self->base.design, own.count);
    t->pass->plan.weights = nn_member_weights(self, member);
    return scale * (t->sparse
                        ? nn_sparse_gradient(t->sparse, &own, 0, own.count, share * scale, gradient)
                        : nn_pass_gradient(t->pass, &own, 0, own.count, share * scale, gradient));
}

static double ensemble_gradient(nn_layout *layout, const nn_batch *batch, double limit,
                                bool *complete)
{
    const nn_ensemble *self = (const nn_ensemble *)layout;
    const nn_ensemble_training *t = &self->training;
    double errors[NN_MAX_MEMBERS] = {0}, share = 1 / (double)members_of(self);
    nn_batch run = nn_batch_under(batch, limit, complete);
    for (size_t m = t->first; m < members_of(self); m += t->learners)
        errors[m] = learn(self, m, &run, share, state_of(self, m, t->plan.states));
    return share * nn_ensemble_total(errors, members_of(self));
}

static void ensemble_update(nn_layout *layout, const nn_update *update, double *sums)
{
    const nn_ensemble *self = (const nn_ensemble *)layout;
    const nn_ensemble_training *t = &self->training;
    double terms[NN_MAX_SUMS][NN_MAX_MEMBERS] = {{0}};
    for (size_t m = t->first; m < members_of(self); m += t->learners) {
        double own[NN_MAX_SUMS] = {0};
        nn_slice all = slice_of(self, m, 0, self->packing.count, state_of(self, m, t->plan.states));
        nn_update_apply(update, &all, own);
        for (size_t i = 0; i < update->sum_count; i++)
            terms[i][m] = own[i];
        if (!update->keeps_weights)
            publish(self, m);
    }
    for (size_t i = 0; i < update->sum_count; i++)
        sums[i] = nn_ensemble_total(terms[i], members_of(self));
    arch_barrier(nn_world());
}

/* The lasso is for the first layer, where it silences the inputs that do not help. */
static void apply_rule(const nn_ensemble *self, size_t member, spread_update rule,
                       const void *gradient)
{
    const nn_packing *packing = &self->packing;
    size_t rest = packing->layers > 1 ? packing->layer[1].offset : packing->count;
    nn_slice first = slice_of(self, member, 0, rest, gradient);
    nn_slice others = slice_of(self, member, rest, packing->count - rest, gradient);
    const nn_update update = {nn_apply_rule, .arg = &rule};
    nn_update_apply(&update, &first, NULL);
    rule.lasso = 0;
    nn_update_apply(&update, &others, NULL);
}

/* A member takes all its steps before the next begins, and so stays in the cache. */
static double ensemble_sweep(nn_layout *layout, const nn_batch *run, size_t size,
                             const spread_update *rule)
{
    const nn_ensemble *self = (const nn_ensemble *)layout;
    const nn_ensemble_training *t = &self->training;
    double errors[NN_MAX_MEMBERS] = {0};
    for (size_t m = t->first; m < members_of(self); m += t->learners) {
        void *gradient = state_of(self, t->first, t->plan.states);
        spread_update now = *rule;
        nn_batch batch = *run;
        for (size_t first = 0; first < run->count; first += size, batch.step++, now.step++) {
            batch.rows = run->rows ? run->rows + first : NULL;
            batch.count = nn_least(size, run->count - first);
            errors[m] += learn(self, m, &batch, 1, gradient) * (double)batch.count;
            apply_rule(self, m, now, gradient);
        }
        publish(self, m);
    }
    return nn_ensemble_total(errors, members_of(self)) / (double)members_of(self);
}

/* ---- Before and after ---- */

/* Looks at a sample of the rows. */
static bool mostly_zero(const nn_ensemble *self)
{
    const nn_pass *pass = self->training.pass;
    size_t inputs = self->packing.layer[0].inputs, nonzero = 0;
    for (size_t i = 0; i < SAMPLED_ROWS; i++) {
        size_t row = i * self->training.plan.patterns.count / SAMPLED_ROWS;
        nn_tile tile = nn_pass_load(pass, &(nn_batch){.rows = &row}, 0, 1);
        for (size_t j = 0; j < inputs; j++)
            nonzero += spread_load(self->base.design->type, tile.inputs.data, j) != 0;
    }
    return (double)nonzero < NN_SPARSE_DENSITY * SAMPLED_ROWS * (double)inputs;
}

static arch_status equip_learner(nn_ensemble *self)
{
    nn_ensemble_training *t = &self->training;
    t->pass = nn_pass_create(&(nn_pass_plan){&self->packing, NULL, t->plan.patterns,
                                             .rows = t->plan.batch, .backward = true,
                                             .fixed16 = t->plan.fixed16});
    t->rows = arch_alloc(arch_self(), t->plan.batch, sizeof *t->rows);
    if (!t->pass || !t->rows)
        return ARCH_ENOMEM;
    if (mostly_zero(self) && !(t->sparse = nn_sparse_tiles_create(t->pass, false)))
        return ARCH_ENOMEM;
    return ARCH_OK;
}

static arch_status ensemble_prepare(nn_layout *layout, const nn_plan *plan)
{
    nn_ensemble *self = (nn_ensemble *)layout;
    nn_ensemble_training *t = &self->training;
    size_t members = members_of(self);
    *t = (nn_ensemble_training){*plan, .learners =
                                           nn_least(members, (size_t)arch_node_count(arch_self()))};
    while (t->first < members && node_of(self, t->first) != arch_node_id(arch_self()))
        t->first++;
    layout->strategy = "members";
    layout->resting = t->first == members;
    ARCH_TRY(arch_agree(nn_world(), layout->resting ? ARCH_OK : equip_learner(self)));
    size_t planes = 0;
    for (size_t m = t->first; m < members; m += t->learners)
        planes += plan->states + 1;
    return arch_segment_create(
        arch_self(), planes * self->packing.count * layout->kernels->element_size, &t->segment);
}

static void ensemble_finish(nn_layout *layout)
{
    nn_ensemble_training *t = &((nn_ensemble *)layout)->training;
    arch_segment_destroy(t->segment);
    arch_free(t->sparse);
    arch_free(t->rows);
    arch_free(t->pass);
    *t = (nn_ensemble_training){0};
}

/* ---- The class ---- */

static size_t locate(const nn_layout *layout, size_t state, size_t index, arch_address *address)
{
    const nn_ensemble *self = (const nn_ensemble *)layout;
    size_t member = index / self->packing.count, within = index % self->packing.count;
    *address = arch_at(self->training.segment, node_of(self, member),
                       (state_start(self, member, state) + within) * layout->kernels->element_size);
    return self->packing.count - within;
}

static arch_status ensemble_transfer(nn_layout *layout, int plane, const nn_part *part,
                                     void *values, bool writing)
{
    nn_ensemble *self = (nn_ensemble *)layout;
    nn_packed_planes planes = {layout, &self->packing, &self->weights, locate};
    return nn_packed_transfer(&planes, plane, part, values, writing);
}

static void ensemble_destroy(nn_layout *layout)
{
    arch_segment_destroy(((nn_ensemble *)layout)->weights.segment);
    arch_free(layout);
}

static const nn_layout_ops ensemble_ops = {
    .prepare = ensemble_prepare,
    .gradient = ensemble_gradient,
    .update = ensemble_update,
    .sweep = ensemble_sweep,
    .finish = ensemble_finish,
    .forward = nn_ensemble_forward,
    .transfer = ensemble_transfer,
    .destroy = ensemble_destroy,
};

static arch_status create(const nn_design *design, const spread_kernels *kernels, nn_layout **out)
{
    nn_ensemble *self = nn_alloc_everywhere(1, sizeof *self);
    if (!self)
        return ARCH_ENOMEM;
    self->base = (nn_layout){&ensemble_ops, design, .kernels = kernels};
    *out = &self->base;
    ARCH_TRY(nn_packing_init(&self->packing, design, kernels)); /* alike on all nodes */
    return nn_copies_create(&self->weights,
                            design->members * self->packing.count * kernels->element_size);
}

static arch_status supports(const nn_design *design, const nn_demand *demand)
{
    (void)design;
    if (!demand->node_planes)
        return ARCH_OK;
    return ARCH_FAIL(ARCH_EINVAL, "%s trains one plain net, not an ensemble", demand->method);
}

static double bytes(const nn_design *design, const spread_kernels *kernels, const nn_demand *demand,
                    int processes)
{
    return (processes + (double)demand->states) * nn_packing_elements(design, kernels) *
           (double)kernels->element_size;
}

const nn_layout_class nn_ensemble_layout = {
    .ensembles = true, .supports = supports, .bytes = bytes, .create = create};
