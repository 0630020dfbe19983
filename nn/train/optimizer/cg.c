/* Conjugate gradients on a dense net: a layout as the method's search space. An epoch is one
 * gradient and a line search, whose trials are forward passes. The rate is the length of the last
 * step. With weight decay, the error that must fall is E + decay / 2 * |W|^2. */
#include "nn/train/method_impl.h"

enum { PREVIOUS, DIRECTION, ORIGIN, STATES }; /* planes */
enum { PP, FIRST_STEP, SQUARES }; /* memory: the method's pp, the rate as given, and |W|^2 */

/* A bound on steps keeps cross-entropy, which on separable data falls for ever, from throwing the
 * weights far out. Halving takes the first step down to where single precision ends. */
static const double LONGEST_STEP = 16;
enum { HALVINGS = 30 };

typedef struct {
    nn_search_space base;
    nn_method *optimizer;
    const nn_batch *batch;
    double scalar; /* beta or t, for the update in hand */
} layout_space;

/* Has every node apply update to its slices, with the space as its arg. */
static void perform(nn_search_space *space, nn_update update, double scalar, double *sums)
{
    layout_space *self = (layout_space *)space;
    self->scalar = scalar;
    update.arg = self;
    self->optimizer->layout->ops->update(self->optimizer->layout, &update, sums);
}

/* Between compare and turn the origin is free, and holds the gradient with the decay added. */
static void compare_slice(const nn_slice *slice, const void *arg, double *sums)
{
    const layout_space *self = arg;
    const spread_kernels *k = slice->kernels;
    void *g = slice->state[ORIGIN];
    k->combine(slice->count, 1, slice->gradient, self->optimizer->decay, slice->weights, g);
    sums[0] += k->dot(slice->count, g, g);
    sums[1] += k->dot(slice->count, g, slice->state[PREVIOUS]);
    sums[2] += k->dot(slice->count, g, slice->state[DIRECTION]);
}

static void turn_slice(const nn_slice *slice, const void *arg, double *sums)
{
    const layout_space *self = arg;
    const spread_kernels *k = slice->kernels;
    void *g = slice->state[ORIGIN], *d = slice->state[DIRECTION];
    k->combine(slice->count, self->scalar, d, -1, g, d);
    sums[0] += k->dot(slice->count, d, d);
    memcpy(slice->state[PREVIOUS], g, slice->count * k->element_size);
    memcpy(slice->state[ORIGIN], slice->weights, slice->count * k->element_size);
}

static void move_slice(const nn_slice *slice, const void *arg, double *sums)
{
    const layout_space *self = arg;
    slice->kernels->combine(slice->count, 1, slice->state[ORIGIN], self->scalar,
                            slice->state[DIRECTION], slice->weights);
    if (self->optimizer->decay > 0)
        sums[0] += slice->kernels->dot(slice->count, slice->weights, slice->weights);
}

/* ---- The search space ---- */

static nn_gradient_products compare(nn_search_space *space)
{
    double sums[3];
    nn_update update = {.apply = compare_slice, .sum_count = 3, .keeps_weights = true};
    perform(space, update, 0, sums);
    return (nn_gradient_products){sums[0], sums[1], sums[2]};
}

static double turn(nn_search_space *space, double beta)
{
    double squares;
    nn_update update = {.apply = turn_slice, .sum_count = 1, .keeps_weights = true};
    perform(space, update, beta, &squares);
    return squares;
}

static void move(nn_search_space *space, double t)
{
    nn_method *self = ((layout_space *)space)->optimizer;
    perform(space, (nn_update){.apply = move_slice, .sum_count = 1}, t, &self->memory[SQUARES]);
}

static double penalty(const nn_method *self)
{
    return self->decay / 2 * self->memory[SQUARES];
}

static double error(nn_search_space *space)
{
    const nn_method *self = ((layout_space *)space)->optimizer;
    const nn_batch *batch = ((layout_space *)space)->batch;
    bool complete;
    return self->layout->ops->gradient(self->layout, batch, -INFINITY, &complete) + penalty(self);
}

/* ---- The optimizer ---- */

static arch_status cg_start(nn_method *self, const nn_patterns *patterns)
{
    (void)patterns;
    self->memory[FIRST_STEP] = self->rate;
    if (self->decay > 0)
        self->memory[SQUARES] = nn_weights_sum(self->layout, true);
    return ARCH_OK;
}

static nn_outcome cg_train(nn_method *self, const nn_batch *run, size_t size)
{
    nn_outcome outcome = {0};
    double measured = self->layout->ops->gradient(self->layout, run, INFINITY, &outcome.complete);
    outcome.error_sum = measured * (double)size;

    layout_space space = {{compare, turn, move, error}, self, .batch = run};
    nn_line_search search = {self->memory[FIRST_STEP], LONGEST_STEP, HALVINGS, .interpolate = true};
    nn_conjugate method = {self->rate, self->memory[PP]};
    nn_search_result result =
        nn_conjugate_iterate(&method, &search, &space.base, measured + penalty(self));
    self->rate = method.step;
    self->memory[PP] = method.pp;
    outcome.converged = result == NN_SEARCH_STALLED;
    outcome.diverged = result == NN_SEARCH_BROKEN;
    return outcome;
}

const nn_method_ops nn_cg_ops = {
    .states = STATES,
    .whole_batch = true,
    .guarded = true,
    .default_rate = 0.1,
    .start = cg_start,
    .train = cg_train,
};
