/* Vogl's method: gradient descent whose rate grows while the error falls, and which takes back a
 * step that raises it. With weight decay, the error that must fall is E + decay / 2 * |W|^2. */
#include "nn/train/method_impl.h"

enum { KEPT, GRADIENT, DELTA, STATES }; /* planes: the best W, its gradient, the last step */
enum { BEST, SQUARES };                 /* memory: the least error, and |W|^2 */
enum { SUM_SQUARES, SUM_MOVED, SUM_GRADIENT, SUMS }; /* of an update */

enum { RUN = 1024 }; /* elements that stay in the cache through the passes of an update */

typedef struct {
    const nn_method *optimizer;
    bool accepted;
} vogl_update;

static void move_slice(const nn_slice *slice, const void *arg, double *sums)
{
    const vogl_update *self = arg;
    const nn_method *o = self->optimizer;
    const spread_kernels *k = slice->kernels;

    for (size_t first = 0; first < slice->count; first += RUN) {
        size_t n = nn_least(slice->count - first, RUN);
        size_t at = first * k->element_size, bytes = n * k->element_size;
        void *w = (char *)slice->weights + at, *kept = (char *)slice->state[KEPT] + at;
        void *g = (char *)slice->state[GRADIENT] + at, *delta = (char *)slice->state[DELTA] + at;

        if (self->accepted) {
            memcpy(kept, w, bytes);
            k->combine(n, 1, (const char *)slice->gradient + at, o->decay, w, g);
            k->combine(n, o->momentum, delta, -o->rate, g, delta);
            sums[SUM_GRADIENT] += k->sum(n, g);
        } else {
            k->affine(n, -o->rate, g, 0, delta);
        }
        k->combine(n, 1, kept, 1, delta, w);
        sums[SUM_MOVED] += memcmp(w, kept, bytes) != 0;
        if (o->decay > 0)
            sums[SUM_SQUARES] += k->dot(n, w, w);
    }
}

static arch_status vogl_start(nn_method *self, const nn_patterns *patterns)
{
    (void)patterns;
    self->memory[BEST] = INFINITY;
    if (self->decay > 0)
        self->memory[SQUARES] = nn_weights_sum(self->layout, true);
    return ARCH_OK;
}

static nn_outcome vogl_train(nn_method *self, const nn_batch *run, size_t size)
{
    nn_layout *layout = self->layout;
    nn_outcome outcome = {0};
    double penalty = self->decay / 2 * self->memory[SQUARES];
    double limit = self->memory[BEST] - penalty;
    double error = layout->ops->gradient(layout, run, limit, &outcome.complete);
    outcome.error_sum = error * (double)size;

    vogl_update update = {self, error < limit};
    if (update.accepted)
        self->memory[BEST] = error + penalty;
    self->rate *= update.accepted ? self->settings->acceleration : self->settings->deceleration;

    double sums[SUMS];
    layout->ops->update(layout, &(nn_update){move_slice, &update, .sum_count = SUMS}, sums);
    self->memory[SQUARES] = sums[SUM_SQUARES];
    outcome.converged = sums[SUM_MOVED] == 0;
    /* Either leaves no sound point to go back to. */
    outcome.diverged = !isfinite(self->memory[BEST]) || !isfinite(sums[SUM_GRADIENT]);
    return outcome;
}

static void vogl_conclude(nn_method *self)
{
    if (isfinite(self->memory[BEST]))
        nn_plane_copy(self->layout, NN_PLANE_WEIGHTS, NN_PLANE_STATE + KEPT);
}

void nn_vogl_complete(nn_train_options *settings)
{
    if (nn_method_class(settings) != &nn_vogl_ops)
        return;
    settings->acceleration = settings->acceleration != 0 ? settings->acceleration : 1.05;
    settings->deceleration = settings->deceleration != 0 ? settings->deceleration : 0.7;
}

arch_status nn_vogl_check(const nn_train_options *settings)
{
    double up = settings->acceleration, down = settings->deceleration;
    if (nn_method_class(settings) != &nn_vogl_ops && (up != 0 || down != 0))
        return ARCH_FAIL(ARCH_EINVAL, "only vogl has an acceleration and a deceleration, not %s",
                         nn_method_name(settings));
    if (up != 0 && !(up >= 1 && isfinite(up)))
        return ARCH_FAIL(ARCH_EINVAL, "the acceleration must be a number from 1, not %g", up);
    if (!(down >= 0 && down < 1))
        return ARCH_FAIL(ARCH_EINVAL, "the deceleration must lie between 0 and 1, not %g", down);
    return ARCH_OK;
}

const nn_method_ops nn_vogl_ops = {
    .states = STATES,
    .whole_batch = true,
    .has_momentum = true,
    .guarded = true,
    .default_rate = 0.75,
    .start = vogl_start,
    .train = vogl_train,
    .conclude = vogl_conclude,
};
